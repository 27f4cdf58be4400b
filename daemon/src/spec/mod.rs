//! The spec pipeline, from idea to hand-over. It knows nothing of RPC or the queue.

mod admit;
mod approval;
mod attempt;
mod brief;
mod clarify;
mod design;
mod desk;
mod doings;
mod draft;
mod drift;
mod fixup;
mod goal;
mod handover;
mod idea;
mod import;
mod input;
mod lint;
mod lockfile;
mod memo;
pub mod outline;
mod outlook;
mod patching;
mod preview;
mod progress;
mod prompt;
mod provenance;
mod rebase;
mod revision;
mod run;
#[cfg(test)]
pub mod sample;
mod snapshot;
mod symbols;
pub mod tasks;
#[cfg(test)]
mod tests;
mod validate;
mod verify;
mod versions;
mod why;

use std::sync::Mutex;

use xchecker_protocol::job::RunRequest;
use xchecker_protocol::status::{SpecList, SpecStatus};
use xchecker_protocol::{Failure, SpecId};

pub use self::approval::approve;
pub use self::clarify::answer;
pub use self::design::Sections;
use self::doings::Doings;
use self::drift::Repository;
pub use self::drift::Sent;
pub use self::fixup::texts as fixup_texts;
pub use self::handover::show_verdicts;
pub use self::idea::checked as checked_text;
pub use self::import::import;
pub use self::lint::paths_in;
use self::lint::{Linted, Survey};
use self::lockfile::Programs;
pub use self::memo::{Memo, Reads};
pub use self::outlook::own_files;
pub use self::outlook::{Author, Outlook};
pub use self::patching::{patch, undo};
pub(crate) use self::prompt::prompts;
pub use self::prompt::templates;
pub use self::provenance::Provenance;
pub use self::run::Run;
pub use self::snapshot::Snapshot;
pub use self::symbols::symbols;
pub use self::verify::verify;
pub use self::versions::Versions;
pub use self::why::why;
use crate::config::{Project, ProviderKind};
use crate::context::Index;
use crate::llm::{Purse, Throttle};
use crate::net::Clients;
use crate::parallel;
use crate::store::{self, SpecDir};

/// What stays warm between requests. All of it can be rebuilt.
#[derive(Debug, Default)]
pub struct Engine {
    pub index: Index,
    pub clients: Clients,
    pub throttle: Throttle,
    pub purse: Purse,
    doings: Doings,
    lints: Memo<SpecId, Linted>,
    /// Every spec, as it was when all were last looked at.
    survey: Mutex<Option<Survey>>,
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
        let mut progress = Snapshot::read(&project.state_dir, &dir)?.progress(project);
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
    let ids = store::spec_ids(&project.state_dir)?;
    // Specs are sent much the same files, which each share then reads once.
    let shares: Vec<_> = ids.chunks(ids.len().div_ceil(parallel::threads()).max(1)).collect();
    let specs = parallel::map(&shares, |ids| {
        let repository = Repository::at(&project.root);
        let progress = |id: &SpecId| match Snapshot::of(project, id) {
            Ok(snapshot) => snapshot.progress_in(project, &repository),
            Err(error) => progress::unreadable(id.clone(), &error),
        };
        ids.iter().map(progress).collect::<Vec<_>>()
    });
    Ok(SpecList { specs: specs.into_iter().flatten().collect() })
}
