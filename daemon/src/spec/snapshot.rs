//! A spec as its files stand at one moment, and which of its documents are stale.

use std::collections::{BTreeMap, BinaryHeap};
use std::path::Path;

use xchecker_protocol::history::Origin;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::approval::Approvals;
use super::input::Input;
use crate::config::Project;
use crate::store::receipt::{FixupRecord, Inputs, Lineage, Receipt};
use crate::store::{Hash, History, SpecDir, SpecWriter, StoreError, files};

/// How many earlier attempts at a phase are searched for one that fits its files.
const LOOKED_BACK: usize = 50;

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub dir: SpecDir,
    /// Those that exist and are not blank.
    texts: BTreeMap<Input, Text>,
    /// For each phase, its latest attempt first, and last the one that its document counts from.
    attempts: BTreeMap<Phase, Vec<(String, Receipt)>>,
    pub approvals: Approvals,
    /// The files that had to be passed over, and why.
    pub corrupt: Vec<String>,
}

#[derive(Debug, Clone)]
struct Text {
    text: String,
    meaning: Hash,
}

impl Snapshot {
    /// Fails for an id that names no spec.
    pub fn of_existing(project: &Project, id: &SpecId) -> Result<Self, Failure> {
        Ok(Self::read(&project.state_dir, &SpecDir::existing(&project.state_dir, id)?)?)
    }

    /// A spec that is not there has no files.
    pub fn of(project: &Project, id: &SpecId) -> Result<Self, StoreError> {
        Self::read(&project.state_dir, &SpecDir::open(&project.state_dir, id)?)
    }

    pub fn read(state_dir: &Path, dir: &SpecDir) -> Result<Self, StoreError> {
        let mut snapshot = Self {
            dir: dir.clone(),
            texts: BTreeMap::new(),
            attempts: BTreeMap::new(),
            approvals: Approvals::default(),
            corrupt: Vec::new(),
        };
        for input in Input::all() {
            snapshot.set(input, files::read_text(&input.file(state_dir, dir))?);
        }
        match Approvals::read(dir) {
            Ok(approvals) => snapshot.approvals = approvals,
            Err(problem) => snapshot.corrupt.push(problem),
        }
        let ids = dir.receipt_ids()?;
        // The receipt of the fixups has a say in what the others count as.
        let others = Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup);
        for phase in [Phase::Fixup].into_iter().chain(others) {
            let own = ids
                .iter()
                .filter(|id| id.split_once('-').is_some_and(|(name, _)| name == phase.name()));
            snapshot.read_attempts(phase, own.collect());
        }
        Ok(snapshot)
    }

    fn read_attempts(&mut self, phase: Phase, mut ids: BinaryHeap<&String>) {
        let mut attempts = Vec::new();
        while let Some(id) = ids.pop() {
            match self.dir.receipt(id) {
                Ok(receipt) if receipt.stands() => {
                    attempts.push((id.clone(), receipt));
                    break;
                }
                Ok(receipt) if attempts.is_empty() => attempts.push((id.clone(), receipt)),
                Ok(_) => {}
                Err(problem) => self.corrupt.push(problem),
            }
        }
        // The files may have gone back, by an undo or a `git stash` that leaves new receipts behind.
        if let Some(document) = self.meaning(phase).filter(|_| !ids.is_empty()) {
            let inputs = self.inputs(phase);
            let fits = |(id, receipt): &(String, Receipt)| {
                let lineage = self.lineage_in(id, receipt).filter(|_| receipt.stands());
                lineage
                    .is_some_and(|lineage| lineage.document == document && lineage.inputs == inputs)
            };
            if !attempts.last().is_some_and(fits) {
                let earlier = std::iter::from_fn(|| ids.pop()).take(LOOKED_BACK);
                attempts.extend(
                    earlier
                        .filter_map(|id| Some((id.clone(), self.dir.receipt(id).ok()?)))
                        .find(fits),
                );
            }
        }
        self.attempts.insert(phase, attempts);
    }

    /// Takes the input to have this text, whatever its file has.
    pub fn set(&mut self, input: Input, text: Option<String>) {
        match text.filter(|text| !text.trim().is_empty()) {
            Some(text) => self.texts.insert(input, Text { meaning: Hash::of_meaning(&text), text }),
            None => self.texts.remove(&input),
        };
    }

    /// As [`Self::set`], for the file at this public path if it is one of the spec's.
    pub fn suppose(&mut self, path: &str, text: Option<&str>) {
        if let Some(input) = Input::all().find(|input| input.public_path(&self.dir) == path) {
            self.set(input, text.map(str::to_owned));
        }
    }

    pub fn text(&self, input: Input) -> Option<&str> {
        self.texts.get(&input).map(|found| found.text.as_str())
    }

    pub fn meaning_of(&self, input: Input) -> Option<Hash> {
        self.texts.get(&input).map(|found| found.meaning)
    }

    pub fn idea(&self) -> Option<&str> {
        self.text(Input::Idea)
    }

    pub fn document(&self, phase: Phase) -> Option<&str> {
        self.text(Input::Document(phase))
    }

    pub fn meaning(&self, phase: Phase) -> Option<Hash> {
        self.meaning_of(Input::Document(phase))
    }

    pub fn latest_attempt(&self, phase: Phase) -> Option<&(String, Receipt)> {
        self.attempts.get(&phase)?.first()
    }

    /// For each phase, the latest and the one that its document counts from.
    pub fn attempts(&self) -> impl Iterator<Item = &(String, Receipt)> {
        self.attempts.values().flatten()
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
        Some((id, self.lineage_in(id, receipt)?))
    }

    fn lineage_in<'a>(&'a self, id: &str, receipt: &'a Receipt) -> Option<&'a Lineage> {
        let rebased = self.fixup_record().and_then(|record| record.rebased.get(id));
        rebased.or(receipt.lineage.as_ref())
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
        let hashed = |input: Input| Some((input.name().to_owned(), self.meaning_of(input)?));
        Input::of(phase).filter_map(hashed).collect()
    }

    /// The inputs that are not what the phase's document was made from, each with what it was.
    pub fn changed_inputs(&self, phase: Phase) -> impl Iterator<Item = (Input, Option<Hash>)> {
        let given = self.document(phase).and(self.lineage(phase)).map(|(_, given)| &given.inputs);
        Input::of(phase).filter_map(move |input| {
            let was = given?.get(input.name()).copied();
            (was != self.meaning_of(input)).then_some((input, was))
        })
    }

    /// The first document that the phase needs and does not have.
    pub fn missing_prerequisite(&self, phase: Phase) -> Option<Phase> {
        phase.prerequisites().find(|&earlier| self.document(earlier).is_none())
    }

    /// Whether the phase has a document, and that is not stale.
    pub fn is_current(&self, phase: Phase) -> bool {
        match self.document(phase).and(self.lineage(phase)) {
            Some(_) => self.changed_inputs(phase).next().is_none(),
            None => self.is_unrecorded(phase) && self.missing_prerequisite(phase).is_none(),
        }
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

    /// Sees to it that the history has these as they read now, so that a later change can be shown.
    pub fn keep(
        &self,
        spec: &SpecWriter,
        inputs: impl IntoIterator<Item = Input>,
    ) -> Result<(), StoreError> {
        let history = History::of(spec)?;
        for (input, found) in
            inputs.into_iter().filter_map(|input| self.texts.get_key_value(&input))
        {
            let latest = history.accepted(&input.within()).next().map(|kept| history.text(kept));
            if latest
                .is_none_or(|text| text != found.text && Hash::of_meaning(&text) != found.meaning)
            {
                spec.keep(&input.within(), Origin::Edited, found.text.as_bytes())?;
            }
        }
        Ok(())
    }
}
