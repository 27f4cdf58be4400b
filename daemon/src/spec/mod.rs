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

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use xchecker_protocol::audit::SpecVerification;
use xchecker_protocol::canonical::Canonical;
use xchecker_protocol::job::RunRequest;
use xchecker_protocol::status::{SpecList, SpecProgress, SpecStatus};
use xchecker_protocol::{Failure, Phase, SpecId};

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
pub use self::outlook::own_files;
pub use self::outlook::{Author, Outlook};
pub use self::patching::{patch, undo};
pub(crate) use self::prompt::prompts;
pub use self::prompt::templates;
use self::provenance::Attempts;
pub use self::run::Run;
pub use self::snapshot::Snapshot;
pub use self::symbols::symbols;
pub use self::versions::Versions;
pub use self::why::why;
use crate::config::{Project, ProviderKind};
use crate::context::Index;
use crate::llm::{Purse, Throttle};
use crate::memo::{Look, Memo};
use crate::net::Clients;
use crate::parallel;
use crate::store::{self, SpecDir, StoreError};

/// What stays warm between requests. All of it can be rebuilt.
#[derive(Debug, Default)]
pub struct Engine {
    pub index: Index,
    pub clients: Clients,
    pub throttle: Throttle,
    pub purse: Purse,
    doings: Doings,
    lints: Memo<SpecId, Linted>,
    /// By spec, project root, and whether approval is required.
    progresses: Memo<(SpecId, PathBuf, bool), Canonical<SpecProgress>>,
    verifications: Memo<SpecId, SpecVerification>,
    attempts: Memo<SpecId, Attempts>,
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
        let progress = self.progress(project, id, &Look::now(), &Repository::at(&project.root))?;
        let mut progress = progress.read()?;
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

    /// A spec that cannot be read is listed with the reason, and costs only itself.
    pub fn list(&self, project: &Project) -> Result<SpecList, Failure> {
        let ids = store::spec_ids(&project.state_dir)?;
        // Specs are sent much the same files, which each share then looks at once.
        let shares: Vec<_> = ids.chunks(ids.len().div_ceil(parallel::threads()).max(1)).collect();
        let specs = parallel::map(&shares, |ids| {
            let (look, repository) = (Look::now(), Repository::at(&project.root));
            let progress = |id: &SpecId| {
                self.progress(project, id, &look, &repository)
                    .unwrap_or_else(|it| Canonical::of(&progress::unreadable(id.clone(), &it)))
            };
            ids.iter().map(progress).collect::<Vec<_>>()
        });
        Ok(SpecList { specs: specs.into_iter().flatten().collect() })
    }

    fn progress(
        &self,
        project: &Project,
        id: &SpecId,
        look: &Look,
        repository: &Repository,
    ) -> Result<Canonical<SpecProgress>, StoreError> {
        let key = (id.clone(), project.root.clone(), project.config.defaults.require_approval);
        let known = self.progresses.get_in(look, &key, |reads| {
            reads.note(own_files(project, id));
            let snapshot = Snapshot::of(project, id)?;
            let sources: BTreeSet<_> = Phase::ALL
                .into_iter()
                .flat_map(|it| snapshot.sources(it))
                .map(|(path, _)| path)
                .collect();
            reads
                .note_shared(look, sources.into_iter().filter_map(|path| repository.file_at(path)));
            Ok(Canonical::of(&snapshot.progress_in(project, repository)))
        });
        known.map(Arc::unwrap_or_clone)
    }
}
