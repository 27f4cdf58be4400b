//! A spec as its files stand at one moment, and what follows from them.

use std::collections::{BTreeMap, BinaryHeap};
use std::path::Path;

use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::status::{Artifact, Freshness, PhaseState, PhaseStatus, SpecProgress};
use xchecker_protocol::{Phase, SpecId};

use super::{fixup, handover};
use crate::context::Document;
use crate::store::receipt::{FixupRecord, Inputs, Lineage, Receipt};
use crate::store::{Hash, IDEA_FILE, PRINCIPLES_FILE, SpecDir, StoreError, document_path, files};

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub dir: SpecDir,
    pub idea: Option<Text>,
    principles: Option<Text>,
    documents: BTreeMap<Phase, Text>,
    /// For each phase, its attempts back to the last that wrote its document, newest first.
    attempts: BTreeMap<Phase, Vec<(String, Receipt)>>,
    corrupt_receipts: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Text {
    pub text: String,
    pub meaning: Hash,
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { meaning: Hash::of_meaning(&text), text }
    }
}

impl Snapshot {
    pub fn read(state_dir: &Path, dir: &SpecDir) -> Result<Self, StoreError> {
        let principles = files::read_text(&state_dir.join(PRINCIPLES_FILE))?
            .filter(|text| !text.trim().is_empty());
        let mut snapshot = Self {
            dir: dir.clone(),
            idea: dir.text(IDEA_FILE)?.map(Text::from),
            principles: principles.map(Text::from),
            documents: BTreeMap::new(),
            attempts: BTreeMap::new(),
            corrupt_receipts: Vec::new(),
        };
        let ids = dir.receipt_ids()?;
        for phase in Phase::ALL {
            if let Some(text) = dir.text(&document_path(phase))? {
                snapshot.documents.insert(phase, text.into());
            }
            let own = ids
                .iter()
                .filter(|id| id.split_once('-').is_some_and(|(name, _)| name == phase.name()));
            snapshot.read_attempts(phase, own.collect());
        }
        Ok(snapshot)
    }

    fn read_attempts(&mut self, phase: Phase, mut ids: BinaryHeap<&String>) {
        let attempts = self.attempts.entry(phase).or_default();
        while let Some(id) = ids.pop() {
            match self.dir.receipt(id) {
                Ok(receipt) if receipt.stands() => {
                    return attempts.push((id.clone(), receipt));
                }
                Ok(receipt) if attempts.is_empty() => attempts.push((id.clone(), receipt)),
                Ok(_) => {}
                Err(problem) => self.corrupt_receipts.push(problem),
            }
        }
    }

    pub fn document(&self, phase: Phase) -> Option<&str> {
        self.documents.get(&phase).map(|document| document.text.as_str())
    }

    /// Takes the file at this public path to have `text`, if it is one of the spec's documents.
    pub fn suppose(&mut self, path: &str, text: Option<&str>) {
        let is_named = |&phase: &Phase| self.dir.public_path(&document_path(phase)) == path;
        let Some(phase) = Phase::ALL.into_iter().find(is_named) else { return };
        match text.filter(|text| !text.trim().is_empty()) {
            Some(text) => self.documents.insert(phase, text.to_owned().into()),
            None => self.documents.remove(&phase),
        };
    }

    pub fn meaning(&self, phase: Phase) -> Option<Hash> {
        self.documents.get(&phase).map(|document| document.meaning)
    }

    fn last_written(&self, phase: Phase) -> Option<&(String, Receipt)> {
        self.attempts.get(&phase)?.last().filter(|(_, receipt)| receipt.stands())
    }

    pub fn fixup_record(&self) -> Option<&FixupRecord> {
        self.last_written(Phase::Fixup)?.1.fixups.as_ref()
    }

    /// What the phase's document was made from, with the id of the receipt that says so.
    pub fn lineage(&self, phase: Phase) -> Option<(&str, &Lineage)> {
        let (id, receipt) = self.last_written(phase)?;
        let rebased = self.fixup_record().and_then(|record| record.rebased.get(id));
        Some((id, rebased.or(receipt.lineage.as_ref())?))
    }

    pub fn is_post_hook_due(&self, phase: Phase) -> bool {
        self.last_written(phase).is_some_and(|(_, receipt)| receipt.post_hook_due)
    }

    /// Has the receipt of an attempt that writes nothing vouch for the document that is there.
    pub fn carry_over(&self, receipt: &mut Receipt) {
        let Some((_, last)) = self.last_written(receipt.phase) else { return };
        receipt.lineage = self.lineage(receipt.phase).map(|(_, lineage)| lineage.clone());
        receipt.packet = last.packet.clone();
        receipt.outputs = last.outputs.clone();
        receipt.fixups = last.fixups.clone();
    }

    /// What the phase would be made from now.
    pub fn inputs(&self, phase: Phase) -> Inputs {
        let given = [("idea", &self.idea), ("principles", &self.principles)];
        let given =
            given.into_iter().filter_map(|(name, text)| Some((name, text.as_ref()?.meaning)));
        let earlier =
            phase.earlier().filter_map(|earlier| Some((earlier.name(), self.meaning(earlier)?)));
        given.chain(earlier).map(|(name, hash)| (name.to_owned(), hash)).collect()
    }

    /// The first document that the phase needs and does not have.
    pub fn missing_prerequisite(&self, phase: Phase) -> Option<Phase> {
        phase.prerequisites().find(|&earlier| self.document(earlier).is_none())
    }

    /// `None` if the phase has no document.
    pub fn freshness(&self, phase: Phase) -> Option<Freshness> {
        self.document(phase)?;
        let is_fresh = match self.lineage(phase) {
            Some((_, lineage)) => lineage.inputs == self.inputs(phase),
            None => self.is_unrecorded(phase) && self.missing_prerequisite(phase).is_none(),
        };
        Some(if is_fresh { Freshness::Fresh } else { Freshness::Stale })
    }

    /// Whether the document has no receipt to say where it came from: someone wrote it by hand, or
    /// a crash came between the two. It is taken as it is. A fixup preview is free to make again.
    pub fn is_unrecorded(&self, phase: Phase) -> bool {
        phase != Phase::Fixup && self.document(phase).is_some() && self.lineage(phase).is_none()
    }

    pub fn is_edited(&self, phase: Phase) -> bool {
        let written = self.lineage(phase).map(|(_, lineage)| lineage.document);
        self.meaning(phase).is_some_and(|now| written != Some(now))
    }

    /// What every packet for the phase must hold: the idea, the principles, the earlier documents,
    /// and the phase's own if it is being redone.
    pub fn packet_documents(&self, phase: Phase) -> Vec<Document> {
        let document = |title: &str, path, text: &str| Document {
            title: title.into(),
            path,
            text: text.into(),
        };
        let idea = self
            .idea
            .iter()
            .map(|idea| document("The idea", self.dir.public_path(IDEA_FILE), &idea.text));
        let principles_path = format!("{STATE_DIR}/{PRINCIPLES_FILE}");
        let principles = self
            .principles
            .iter()
            .map(|text| document("The project's principles", principles_path.clone(), &text.text));
        let written = phase.and_earlier().filter_map(|written| {
            let title = if written == phase {
                format!("The current {phase} document")
            } else {
                format!("The {written} document")
            };
            let text = match written {
                Phase::Fixup => fixup::summary(self.document(written)?).to_owned(),
                Phase::Final => handover::without_computed(self.document(written)?),
                _ => self.document(written)?.to_owned(),
            };
            Some(document(&title, self.dir.public_path(&document_path(written)), &text))
        });
        idea.chain(principles).chain(written).collect()
    }

    pub fn progress(&self) -> SpecProgress {
        let phase_statuses: Vec<PhaseStatus> =
            Phase::ALL.map(|phase| self.phase_status(phase)).into();
        let artifacts = self.documents.iter().map(|(&phase, document)| Artifact {
            path: document_path(phase),
            blake3_first8: Hash::of_markdown(&document.text).prefix(8),
        });
        SpecProgress {
            spec_id: self.dir.id.clone(),
            has_idea: self.idea.is_some(),
            has_errors: phase_statuses.iter().any(|status| status.error.is_some()),
            phase_statuses,
            artifacts: artifacts.collect(),
            pending_fixups: fixup::Proposal::current(self).pending_files(),
            warnings: self.corrupt_receipts.clone(),
        }
    }

    fn phase_status(&self, phase: Phase) -> PhaseStatus {
        let latest = self.attempts.get(&phase).and_then(|attempts| attempts.first());
        let failed = latest.filter(|(_, receipt)| receipt.exit_code != 0);
        let freshness = self.freshness(phase);
        PhaseStatus {
            phase_id: phase,
            status: match (freshness, failed) {
                (_, Some(_)) if self.is_post_hook_due(phase) => PhaseState::Failed,
                (Some(Freshness::Fresh), _) | (Some(_), None) => PhaseState::Success,
                (_, Some(_)) => PhaseState::Failed,
                (None, None) => PhaseState::NotStarted,
            },
            freshness,
            edited: self.is_edited(phase),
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
        has_errors: true,
        warnings: vec![error.to_string()],
    }
}
