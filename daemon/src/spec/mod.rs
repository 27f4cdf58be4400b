//! The spec pipeline, from idea to hand-over. It knows nothing of RPC or the queue.

mod admit;
mod brief;
mod draft;
mod fixup;
mod handover;
mod idea;
mod outline;
mod preview;
mod prompt;
mod run;
mod snapshot;
mod validate;

use xchecker_protocol::job::RunRequest;
use xchecker_protocol::status::{SpecList, SpecStatus};
use xchecker_protocol::{Failure, SpecId};

pub use self::run::Run;
use self::snapshot::Snapshot;
use crate::config::Project;
use crate::context::Index;
use crate::llm::Clients;
use crate::store::{self, SpecDir};

/// What stays warm between requests. All of it can be rebuilt.
#[derive(Debug, Default)]
pub struct Engine {
    pub index: Index,
    pub clients: Clients,
}

impl Engine {
    /// Fails for a run that cannot work as asked. Changes nothing.
    pub fn admit(&self, project: &Project, request: &RunRequest) -> Result<(), Failure> {
        admit::request(self, project, request).map(drop)
    }
}

pub fn status(project: &Project, id: &SpecId) -> Result<SpecStatus, Failure> {
    let dir = SpecDir::existing(&project.state_dir, id)?;
    let mut progress = Snapshot::read(&project.state_dir, &dir)?.progress();
    progress.warnings.extend(project.warnings());
    Ok(SpecStatus {
        progress,
        spec_path: dir.path,
        strict_validation: project.config.defaults.strict_validation,
        effective_config: project.effective(),
    })
}

/// A spec that cannot be read is listed with the reason, and costs only itself.
pub fn list(project: &Project) -> Result<SpecList, Failure> {
    let specs = store::spec_ids(&project.state_dir)?.into_iter().map(|id| {
        let snapshot = SpecDir::open(&project.state_dir, &id)
            .and_then(|dir| Snapshot::read(&project.state_dir, &dir));
        snapshot
            .map_or_else(|error| snapshot::unreadable(id, &error), |snapshot| snapshot.progress())
    });
    Ok(SpecList { specs: specs.collect() })
}
