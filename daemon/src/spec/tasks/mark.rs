//! Changes a task's checkbox, and nothing else that a person has written.

use xchecker_protocol::job::RunReport;
use xchecker_protocol::task::TaskState;
use xchecker_protocol::{Failure, Phase};

use super::{Board, Plan, document, evidence};
use crate::spec::outline::{Kind, Mark, Outline, spliced};
use crate::spec::run::Run;
use crate::spec::snapshot::Snapshot;
use crate::store::canonical::RECHECK;

/// Returns the task's id and title as the document has them.
pub fn check_request(
    snapshot: &Snapshot,
    id: &str,
    state: TaskState,
    out_of_turn: bool,
) -> Result<(String, String), Failure> {
    let text = document(snapshot)?;
    let outline = Outline::of(text);
    let board = Board::of(snapshot, text, &outline)?;
    let (task, plan) = (board.find(id)?, &board.plan);
    let is_open_part =
        |&part: &usize| state == TaskState::Done && !plan.is_optional(part) && !plan.is_done(part);
    let parts = plan.children(task).iter().copied().filter(is_open_part);
    let first: Vec<String> =
        plan.blockers(task).into_iter().chain(parts).map(|other| plan.id(other)).collect();
    if !first.is_empty() && !out_of_turn && state != TaskState::Open {
        return Err(Failure::usage(format!("task {id} waits for {}", first.join(", "))).hint(
            format!("`xc task next {}` gives one that is ready; --force goes ahead", board.spec_id),
        ));
    } else if state == TaskState::Started
        && plan.tasks[task].mark() == Some(Mark::Ticked)
        && !out_of_turn
    {
        return Err(Failure::usage(format!("task {id} is done")).hint("--force starts it again"));
    } else if state == TaskState::Open && plan.parts_are_done(task) {
        return Err(Failure::usage(format!("task {id} is done because its parts are"))
            .hint("reopen one of those"));
    }
    Ok((plan.id(task), plan.tasks[task].text.clone()))
}

pub async fn mark(
    run: &Run<'_>,
    (id, state, out_of_turn): (&str, TaskState, bool),
    report: &mut RunReport,
) -> Result<(), Failure> {
    let (id, title) = check_request(&run.snapshot()?, id, state, out_of_turn)?;
    if let Some(command) =
        run.project.config.tasks.verify.as_deref().filter(|_| state == TaskState::Done)
    {
        evidence::gather(run, command, id.clone(), title.clone()).await?;
    }
    // The command may have taken minutes, and the document may have been saved since.
    let mut changed = Vec::new();
    run.spec.amend(&Phase::Tasks.document_path(), |text| {
        let outline = Outline::of(text);
        let plan = Plan::of(&outline);
        let task =
            plan.find(&id).filter(|&task| plan.tasks[task].text == title).ok_or_else(|| {
                Failure::failed(format!(
                    "task {id} was rewritten meanwhile, and so is left as it is"
                ))
                .hint("run the command again")
            })?;
        let (text, tasks) = marked(text, &plan, task, state);
        changed = tasks;
        Ok(text)
    })?;
    let snapshot = run.snapshot()?;
    let text = document(&snapshot)?;
    let outline = Outline::of(text);
    let board = Board::of(&snapshot, text, &outline)?;
    report.tasks =
        changed.iter().filter_map(|id| board.plan.find(id)).map(|task| board.info(task)).collect();
    Ok(())
}

/// A milestone is ticked with its last part, and opened with any. Also returns the ids of those that change.
fn marked(text: &str, plan: &Plan<'_>, task: usize, state: TaskState) -> (String, Vec<String>) {
    let mut changing = vec![task];
    for above in plan.lineage(task).skip(1) {
        let (is_ticked, below) =
            (plan.tasks[above].mark() == Some(Mark::Ticked), changing[changing.len() - 1]);
        let is_settled =
            |&part: &usize| part == below || plan.is_optional(part) || plan.is_done(part);
        let follows = match state {
            _ if plan.is_optional(below) => false,
            TaskState::Done => !is_ticked && plan.children(above).iter().all(is_settled),
            TaskState::Open | TaskState::Started => is_ticked,
        };
        if !follows {
            break;
        }
        changing.push(above);
    }
    let letter = match state {
        TaskState::Open => " ",
        TaskState::Started => "-",
        TaskState::Done => "x",
    };
    let mut edits = Vec::new();
    for item in changing.iter().map(|&task| plan.tasks[task]) {
        let is_so_already = state == TaskState::Done && item.mark() == Some(Mark::Ticked);
        if let Kind::Task { mark_at, .. } = item.kind
            && !is_so_already
        {
            edits.push((mark_at..mark_at + 1, letter.to_owned()));
        }
    }
    // Finishing a flagged task again is what answers its flag.
    let mut start = plan.tasks[task].own.start;
    for (number, line) in text[plan.tasks[task].own.clone()].split_inclusive('\n').enumerate() {
        if state == TaskState::Done && number > 0 && line.contains(RECHECK) {
            edits.push((start..start + line.len(), String::new()));
        }
        start += line.len();
    }
    (spliced(text, edits), changing.into_iter().map(|task| plan.id(task)).collect())
}
