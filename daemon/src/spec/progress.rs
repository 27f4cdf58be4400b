//! How far a spec has come, as clients are told.

use xchecker_protocol::status::{Artifact, Freshness, PhaseState, PhaseStatus, SpecProgress};
use xchecker_protocol::{FailureKind, Phase, SpecId};

use super::drift::Repository;
use super::snapshot::Snapshot;
use super::{fixup, revision};
use crate::config::Project;
use crate::store::{Hash, StoreError};

impl Snapshot {
    /// What to say of a spec that the xchecker CLI has written, until it is imported.
    pub fn awaits_import(&self) -> Option<String> {
        (self.idea().is_none() && super::import::has_an_old_idea(&self.dir.path))
            .then(|| "it is a spec of the xchecker CLI, which `xc import .` takes over".into())
    }

    /// `None` if the phase has no document.
    pub fn freshness(&self, phase: Phase, repository: &Repository) -> Option<Freshness> {
        self.document(phase)?;
        Some(if !self.is_current(phase) {
            Freshness::Stale
        } else if self.drifted_files(phase, repository).next().is_some() {
            Freshness::Drifted
        } else {
            Freshness::Fresh
        })
    }

    pub fn progress(&self, project: &Project) -> SpecProgress {
        self.progress_in(project, &Repository::at(&project.root))
    }

    /// For one of many specs, which then read each file of the repository once between them.
    pub fn progress_in(&self, project: &Project, repository: &Repository) -> SpecProgress {
        let phase_statuses: Vec<PhaseStatus> =
            Phase::ALL.map(|phase| self.phase_status(phase, repository)).into();
        let artifacts = Phase::ALL.into_iter().filter_map(|phase| {
            let blake3_first8 = Hash::of_markdown(self.document(phase)?).prefix(8);
            Some(Artifact { path: phase.document_path(), blake3_first8 })
        });
        SpecProgress {
            spec_id: self.dir.id.clone(),
            has_idea: self.idea().is_some(),
            has_errors: phase_statuses.iter().any(|status| status.error.is_some()),
            phase_statuses,
            artifacts: artifacts.collect(),
            pending_fixups: self.pending_fixups(),
            flagged_tasks: self.flagged_tasks(),
            awaiting_approval: self.awaiting_approval(project),
            warnings: self.corrupt.iter().cloned().chain(self.awaits_import()).collect(),
        }
    }

    /// The number of files that the review's unapplied diffs would change.
    pub fn pending_fixups(&self) -> usize {
        fixup::Proposal::current(self).pending_files()
    }

    pub fn flagged_tasks(&self) -> Vec<String> {
        revision::flagged(self.document(Phase::Tasks).unwrap_or_default())
    }

    /// The document that must be approved before the next call.
    pub fn awaiting_approval(&self, project: &Project) -> Option<Phase> {
        let mut to_call = Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup);
        self.approval_awaited(project, to_call.find(|&phase| !self.is_current(phase))?)
    }

    /// Why the latest attempt at the phase failed, if it did.
    pub fn error(&self, phase: Phase) -> Option<&str> {
        let (_, receipt) =
            self.latest_attempt(phase).filter(|(_, receipt)| receipt.exit_code != 0)?;
        Some(receipt.error_reason.as_deref().unwrap_or_default())
    }

    pub fn state(&self, phase: Phase) -> PhaseState {
        let kind = self.latest_attempt(phase).and_then(|(_, receipt)| receipt.error_kind);
        let is_undone = kind != Some(FailureKind::Cancelled) && !self.is_current(phase);
        match (self.error(phase), self.document(phase)) {
            (Some(_), _) if self.is_post_hook_due(phase) || is_undone => PhaseState::Failed,
            (_, Some(_)) => PhaseState::Success,
            (_, None) => PhaseState::NotStarted,
        }
    }

    fn phase_status(&self, phase: Phase, repository: &Repository) -> PhaseStatus {
        let latest = self.latest_attempt(phase);
        PhaseStatus {
            phase_id: phase,
            status: self.state(phase),
            freshness: self.freshness(phase, repository),
            edited: self.is_edited(phase),
            approved: self.is_approved(phase),
            receipt_id: latest.map(|(id, _)| id.clone()),
            last_run: latest.map(|(_, receipt)| receipt.emitted_at),
            error: self.error(phase).map(str::to_owned),
        }
    }
}

/// The progress of a spec whose files cannot be read.
pub fn unreadable(spec_id: SpecId, error: &StoreError) -> SpecProgress {
    SpecProgress {
        spec_id,
        has_idea: false,
        phase_statuses: Vec::new(),
        artifacts: Vec::new(),
        pending_fixups: 0,
        flagged_tasks: Vec::new(),
        awaiting_approval: None,
        has_errors: true,
        warnings: vec![error.to_string()],
    }
}
