//! A workspace: a named list of specs with tags, and how each of them stands.

mod file;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use xchecker_protocol::status::PhaseState;
use xchecker_protocol::workspace::{Member, Standing, Timeline, WorkspaceStatus, WorkspaceSummary};
use xchecker_protocol::{Failure, Phase, SpecId};

use self::file::{Entry, File};
use crate::config::Project;
use crate::memo::Memo;
use crate::parallel;
use crate::spec::{Engine, Snapshot, own_files};
use crate::store::{SpecDir, StoreError};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Default)]
pub struct Workspaces {
    files: Memo<PathBuf, File>,
    /// By spec, and whether approval is required. Without tags, and whatever the time is.
    members: Memo<(SpecId, bool), Member>,
    editing: Mutex<()>,
}

impl Workspaces {
    pub fn init(&self, project: &Project, name: &str) -> Result<WorkspaceStatus, Failure> {
        if name.trim().is_empty() {
            return Err(
                Failure::usage("the workspace's name is empty").hint("xc project init my-project")
            );
        }
        let path = project.cwd.join(file::NAME);
        file::create(&path, name)?;
        self.status(project, Some(&path), |_| true)
    }

    pub fn add(
        &self,
        project: &Project,
        named: Option<&Path>,
        id: &SpecId,
        tags: Vec<String>,
        force: bool,
    ) -> Result<WorkspaceStatus, Failure> {
        let path = file::find(project, named)?;
        let _one_at_a_time = self.editing.lock().unwrap_or_else(PoisonError::into_inner);
        file::add(&path, id.clone(), tags, force)?;
        self.status(project, Some(&path), |entry| entry.id == *id)
    }

    pub fn tagged(
        &self,
        project: &Project,
        named: Option<&Path>,
        tags: &[String],
    ) -> Result<WorkspaceStatus, Failure> {
        self.status(project, named, |entry| tags.iter().all(|tag| entry.tags().contains(tag)))
    }

    fn status(
        &self,
        project: &Project,
        named: Option<&Path>,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Result<WorkspaceStatus, Failure> {
        let path = file::find(project, named)?;
        let file = self.files.get(&path, |reads| {
            reads.note([path.clone()]);
            File::read(&path)
        })?;
        let entries: Vec<&Entry> = file.specs().iter().filter(|entry| is_wanted(entry)).collect();
        let now = Timestamp::now();
        let specs = parallel::map(&entries, |entry| {
            let mut member =
                Member { tags: entry.tags().to_vec(), ..self.member(project, &entry.id) };
            let is_idle =
                member.last_activity.is_some_and(|last| now.duration_since(last) > STALE_AFTER);
            if is_idle && member.status != Standing::Failed {
                member.status = Standing::Stale;
            }
            member
        });
        let that_are = |standing| specs.iter().filter(|member| member.status == standing).count();
        let summary = WorkspaceSummary {
            total_specs: specs.len(),
            successful_specs: that_are(Standing::Success),
            failed_specs: that_are(Standing::Failed),
            pending_specs: that_are(Standing::Pending),
            not_started_specs: that_are(Standing::NotStarted),
            stale_specs: that_are(Standing::Stale),
        };
        Ok(WorkspaceStatus {
            workspace_name: file.name.clone(),
            workspace_path: path,
            specs,
            summary,
        })
    }

    fn member(&self, project: &Project, id: &SpecId) -> Member {
        let known =
            self.members.get(&(id.clone(), project.config.defaults.require_approval), |reads| {
                reads.note(own_files(project, id));
                Ok(standing(project, &Snapshot::of(project, id)?))
            });
        let unreadable = |_: StoreError| Member {
            spec_id: id.clone(),
            tags: Vec::new(),
            status: Standing::Failed,
            latest_phase: None,
            last_activity: None,
            pending_fixups: 0,
            has_errors: true,
        };
        known.map_or_else(unreadable, |member| Member::clone(&member))
    }
}

fn standing(project: &Project, snapshot: &Snapshot) -> Member {
    let any = |holds: &dyn Fn(Phase) -> bool| Phase::ALL.into_iter().any(holds);
    let latest_phase = Phase::ALL.into_iter().rfind(|&phase| snapshot.document(phase).is_some());
    let status = if any(&|phase| snapshot.state(phase) == PhaseState::Failed) {
        Standing::Failed
    } else if latest_phase.is_none() {
        Standing::NotStarted
    } else if snapshot.awaiting_approval(project).is_some() {
        Standing::Pending
    } else if any(&|phase| snapshot.document(phase).is_some() && !snapshot.is_current(phase)) {
        Standing::Stale
    } else {
        Standing::Success
    };
    Member {
        spec_id: snapshot.dir.id.clone(),
        tags: Vec::new(),
        status,
        latest_phase,
        last_activity: snapshot.attempts().map(|(_, receipt)| receipt.emitted_at).max(),
        pending_fixups: snapshot.pending_fixups(),
        has_errors: any(&|phase| snapshot.error(phase).is_some()),
    }
}

pub fn timeline(engine: &Engine, project: &Project, id: &SpecId) -> Result<Timeline, Failure> {
    let attempts = engine.attempts(&SpecDir::existing(&project.state_dir, id)?)?;
    let (timeline, metrics) = (attempts.executions.clone(), attempts.metrics.clone());
    Ok(Timeline { spec_id: id.clone(), timeline, metrics })
}
