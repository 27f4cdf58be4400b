//! The brief for one task: all that a coding agent needs to start on it.

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::packet::Priority;
use xchecker_protocol::task::NextTask;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::{Board, document};
use crate::config::Project;
use crate::spec::input::Input;
use crate::spec::outline::{Item, Outline};
use crate::spec::snapshot::Snapshot;
use crate::spec::{Engine, design, lint, prompt};

/// How many files of the repository are named beyond those that the task names.
const RELATED_FILES: usize = 6;

impl Engine {
    pub fn next_task(
        &self,
        project: &Project,
        id: &SpecId,
        wanted: Option<&str>,
    ) -> Result<NextTask, Failure> {
        let snapshot = Snapshot::of_existing(project, id)?;
        let text = document(&snapshot)?;
        let outline = Outline::of(text);
        let board = Board::of(&snapshot, text, &outline)?;
        let task =
            wanted.map(|wanted| board.find(wanted)).transpose()?.or_else(|| board.plan.next());
        if task.is_none()
            && (board.plan.tasks.is_empty() || board.plan.outstanding().next().is_some())
        {
            let problem = if board.plan.tasks.is_empty() {
                "has no `- [ ]` tasks"
            } else {
                "has only tasks that wait for each other"
            };
            return Err(
                Failure::failed(format!("{id} {problem}")).hint(format!("see `xc check {id}`"))
            );
        }
        let stale = (!snapshot.is_current(Phase::Tasks))
            .then(|| format!("the tasks are stale; see `xc why {id}`"));
        let unapproved = snapshot
            .approval_awaited(project, Phase::Review)
            .map(|phase| format!("{phase} is not approved"));
        Ok(NextTask {
            spec_id: id.clone(),
            brief: task.map(|task| self.brief(project, &snapshot, &board, task)).transpose()?,
            task: task.map(|task| board.info(task)),
            warnings: stale.into_iter().chain(unapproved).collect(),
        })
    }

    fn brief(
        &self,
        project: &Project,
        snapshot: &Snapshot,
        board: &Board<'_>,
        task: usize,
    ) -> Result<String, Failure> {
        let (plan, item) = (&board.plan, board.plan.tasks[task]);
        let lines = board.text[item.span.clone()].replace("\r\n", "\n");
        let margin = lines.len() - lines.trim_start().len();
        let lines: String = lines
            .split_inclusive('\n')
            .map(|line| line.strip_prefix(&lines[..margin]).unwrap_or(line))
            .collect();

        let requirements = Outline::of(snapshot.document(Phase::Requirements).unwrap_or_default());
        let citing = plan
            .lineage(task)
            .map(|above| plan.tasks[above])
            .find(|above| !above.serves.is_empty());
        let is_served = |criterion: &&Item| {
            !criterion.is_withdrawn() && citing.is_some_and(|task| task.serves(&criterion.id))
        };
        let criteria: Vec<&Item> = requirements.criteria().filter(is_served).collect();

        let named = lint::paths_in(&lines, &Outline::of(&lines));
        let mut named: Vec<String> = named.into_iter().map(|mention| mention.path).collect();
        named.sort();
        named.dedup();
        let sections = design::Sections::of(snapshot);
        let sections = sections.for_work(&criteria, &named);

        let query =
            criteria.iter().fold(lines.clone(), |query, criterion| query + "\n" + &criterion.text);
        let mut related: Vec<(String, Vec<String>)> = Vec::new();
        for file in self
            .query_context(project, query)?
            .files
            .into_iter()
            .filter(|file| file.priority < Priority::Low)
        {
            match related.iter_mut().find(|(path, _)| *path == file.path) {
                Some((_, ranges)) => ranges.extend(file.range),
                None => related.push((file.path, file.range.into_iter().collect())),
            }
        }
        related.retain(|(path, _)| !named.iter().any(|named| path.ends_with(named)));
        // An imported plan's source, which is not the copy to tick.
        related.retain(|(path, _)| !path.ends_with("/tasks.md"));
        related.truncate(RELATED_FILES);

        let named: Vec<_> =
            named.iter().map(|path| (path, project.root.join(path).exists())).collect();
        let brief = prompt::render(
            "brief.md",
            context! {
                spec => snapshot.dir.id.as_str(),
                task => Serde(board.info(task)),
                milestone => plan.parent(task).map(|parent| &plan.tasks[parent].text),
                lines => lines.trim_end(),
                criteria => Serde(criteria.iter().map(|criterion| (&criterion.id, &criterion.text)).collect::<Vec<_>>()),
                sections => Serde(sections),
                design => snapshot.document(Phase::Design).map(|_| snapshot.dir.public_path(&Phase::Design.document_path())),
                named => Serde(named),
                related => Serde(related),
                principles => snapshot.text(Input::Principles).map(str::trim),
                verify => project.config.tasks.verify.as_ref(),
            },
        )?;
        Ok(project.scanner.redact(&brief).trim_end().to_owned() + "\n")
    }
}
