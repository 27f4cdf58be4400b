//! How far a spec has come, as clients are told.

use xchecker_protocol::status::{Artifact, Freshness, PhaseState, PhaseStatus, SpecProgress};
use xchecker_protocol::{Phase, SpecId};

use super::drift::Repository;
use super::snapshot::Snapshot;
use super::{fixup, revision};
use crate::config::Project;
use crate::store::{Hash, StoreError, document_path};

impl Snapshot {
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
            Some(Artifact { path: document_path(phase), blake3_first8 })
        });
        let mut to_run = Phase::ALL.into_iter().filter(|&phase| !self.is_current(phase));
        let next_call = to_run.find(|&phase| phase != Phase::Fixup);
        SpecProgress {
            spec_id: self.dir.id.clone(),
            has_idea: self.idea().is_some(),
            has_errors: phase_statuses.iter().any(|status| status.error.is_some()),
            phase_statuses,
            artifacts: artifacts.collect(),
            pending_fixups: fixup::Proposal::current(self).pending_files(),
            flagged_tasks: revision::flagged(self.document(Phase::Tasks).unwrap_or_default()),
            awaiting_approval: next_call.and_then(|phase| self.approval_awaited(project, phase)),
            warnings: self.corrupt.clone(),
        }
    }

    fn phase_status(&self, phase: Phase, repository: &Repository) -> PhaseStatus {
        let latest = self.latest_attempt(phase);
        let failed = latest.filter(|(_, receipt)| receipt.exit_code != 0);
        let freshness = self.freshness(phase, repository);
        PhaseStatus {
            phase_id: phase,
            status: match (freshness, failed) {
                (_, Some(_)) if self.is_post_hook_due(phase) => PhaseState::Failed,
                (None | Some(Freshness::Stale), Some(_)) => PhaseState::Failed,
                (Some(_), _) => PhaseState::Success,
                (None, None) => PhaseState::NotStarted,
            },
            freshness,
            edited: self.is_edited(phase),
            approved: self.is_approved(phase),
            receipt_id: latest.map(|(id, _)| id.clone()),
            last_run: latest.map(|(_, receipt)| receipt.emitted_at),
            error: failed.map(|(_, receipt)| receipt.error_reason.clone().unwrap_or_default()),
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
