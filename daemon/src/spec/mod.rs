//! The spec pipeline, from idea to hand-over. It knows nothing of RPC or the queue.

mod admit;
mod attempt;
mod brief;
mod draft;
mod fixup;
mod handover;
mod idea;
mod lockfile;
mod outline;
mod patching;
mod preview;
mod prompt;
mod run;
#[cfg(test)]
pub mod sample;
mod snapshot;
#[cfg(test)]
mod tests;
mod validate;

use xchecker_protocol::job::RunRequest;
use xchecker_protocol::status::{SpecList, SpecStatus};
use xchecker_protocol::{Failure, SpecId};

use self::lockfile::Programs;
pub use self::patching::{patch, undo};
pub use self::run::Run;
use self::snapshot::Snapshot;
use crate::config::{Project, ProviderKind};
use crate::context::Index;
use crate::llm::{Clients, Purse, Throttle};
use crate::store::{self, SpecDir};

/// What stays warm between requests. All of it can be rebuilt.
#[derive(Debug, Default)]
pub struct Engine {
    pub index: Index,
    pub clients: Clients,
    throttle: Throttle,
    purse: Purse,
}

impl Engine {
    /// Fails for a run that cannot work as asked, and changes nothing. Returns the provider that
    /// the run would call, if any.
    pub fn admit(
        &self,
        project: &Project,
        request: &RunRequest,
    ) -> Result<Option<ProviderKind>, Failure> {
        project.require_consent()?;
        admit::provider(self, project, request, &admit::spec(project, request)?)
    }

    pub async fn status(&self, project: &Project, id: &SpecId) -> Result<SpecStatus, Failure> {
        let dir = SpecDir::existing(&project.state_dir, id)?;
        let mut progress = Snapshot::read(&project.state_dir, &dir)?.progress();
        progress.warnings.extend(project.warnings());
        let drift = self.lock_drift(project, &dir, Programs::Trusted).await;
        progress.warnings.extend(drift.as_ref().err().map(ToString::to_string));
        Ok(SpecStatus {
            progress,
            spec_path: dir.path,
            strict_validation: project.config.defaults.strict_validation,
            effective_config: project.effective(),
            held_by: store::lock::holder(&project.state_dir, id),
            lock_drift: drift.ok().flatten(),
        })
    }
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
