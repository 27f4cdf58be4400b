//! Checks a spec's documents against their receipts, and each receipt against those of its inputs.

use std::collections::HashSet;

use xchecker_protocol::audit::DiscrepancyKind::{self, Edited, Inconsistent, Missing};
use xchecker_protocol::audit::{Discrepancy, SpecVerification, Verification};
use xchecker_protocol::history::Origin;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::approval::{self, Approvals};
use super::input::Input;
use super::provenance::Provenance;
use super::snapshot::Snapshot;
use super::{Engine, own_files};
use crate::config::Project;
use crate::parallel;
use crate::store::receipt::{Lineage, Receipt};
use crate::store::{self, Hash, History, SpecDir, StoreError};

impl Engine {
    /// With no ids, verifies every spec. One that cannot be read is a finding, and costs only itself.
    pub fn verify(&self, project: &Project, ids: Vec<SpecId>) -> Result<Verification, Failure> {
        let specs = parallel::map(&store::named_or_all(&project.state_dir, ids)?, |id| {
            let known = self.verifications.get(id, |reads| {
                reads.note(own_files(project, id));
                let folder = SpecDir::at(&project.state_dir, id).path;
                ["receipts", "history"]
                    .into_iter()
                    .for_each(|it| reads.note_all_in(folder.join(it)));
                verified(&Snapshot::of(project, id)?)
            });
            known.map(|it| SpecVerification::clone(&it)).unwrap_or_else(|error| {
                let path = format!("{STATE_DIR}/specs/{id}");
                let findings =
                    vec![Discrepancy { kind: Inconsistent, path, message: error.to_string() }];
                SpecVerification { spec_id: id.clone(), documents: 0, receipts: 0, findings }
            })
        });
        Ok(Verification { ok: specs.iter().all(|spec| spec.findings.is_empty()), specs })
    }
}

fn verified(snapshot: &Snapshot) -> Result<SpecVerification, StoreError> {
    let (provenance, history) = (&Provenance::of(&snapshot.dir)?, &History::of(&snapshot.dir)?);
    let mut audit =
        Audit { snapshot, provenance, history, followed: HashSet::new(), findings: Vec::new() };
    for phase in Phase::ALL {
        audit.document(phase);
    }
    audit.receipts();
    Ok(SpecVerification {
        spec_id: snapshot.dir.id.clone(),
        documents: Phase::ALL.into_iter().filter_map(|phase| snapshot.document(phase)).count(),
        receipts: provenance.receipts.len() + provenance.corrupt.len(),
        findings: audit.findings,
    })
}

struct Audit<'a> {
    snapshot: &'a Snapshot,
    provenance: &'a Provenance,
    history: &'a History,
    /// The versions of inputs that have been traced.
    followed: HashSet<(&'static str, Hash)>,
    findings: Vec<Discrepancy>,
}

impl Audit<'_> {
    fn report(&mut self, kind: DiscrepancyKind, within: &str, message: impl Into<String>) {
        let finding = Discrepancy {
            kind,
            path: self.snapshot.dir.public_path(within),
            message: message.into(),
        };
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    fn document(&mut self, phase: Phase) {
        let (snapshot, within) = (self.snapshot, phase.document_path());
        let Some((id, lineage)) = snapshot.lineage(phase) else {
            if snapshot.document(phase).is_some() {
                self.report(Missing, &within, "it has no receipt");
            }
            return;
        };
        if snapshot.document(phase).is_none() {
            self.report(Missing, &within, format!("it is gone, and the receipt {id} has it"));
        } else if snapshot.is_edited(phase) && !snapshot.is_approved(phase) {
            let approve = format!("xc approve {} --phase {phase}", snapshot.dir.id);
            self.report(
                Edited,
                &within,
                format!("it differs from the receipt {id}; `{approve}` accepts that"),
            );
        }
        let changed: Vec<&str> =
            snapshot.changed_inputs(phase).map(|(input, _)| input.name()).collect();
        if !changed.is_empty() {
            let message = format!(
                "it is stale: its receipt has another version of the {}",
                changed.join(" and the ")
            );
            self.report(Inconsistent, &within, message);
        }
        self.follow(phase, id, lineage);
    }

    /// Checks that what a receipt says it wrote was written, and that what it was given existed.
    fn follow(&mut self, phase: Phase, id: &str, lineage: &Lineage) {
        let within = Receipt::path(id);
        match self.provenance.receipt(id) {
            Some(receipt) => self.outputs(&within, receipt),
            None => self.report(
                Missing,
                &within,
                "it is gone, and the receipt of the fixups builds on it",
            ),
        }
        for input in Input::of(phase) {
            let Some(&meaning) = lineage.inputs.get(input.name()) else { continue };
            if !self.followed.insert((input.name(), meaning)) {
                continue;
            }
            let kept =
                self.history.find(&input.within(), meaning).map(|(version, _)| version.origin);
            let name = input.name();
            if let Input::Document(earlier) = input
                && let Some((id, lineage)) = self.provenance.lineages(earlier, meaning).last()
            {
                self.follow(earlier, id, lineage);
            } else if matches!(input, Input::Document(_)) && kept == Some(Origin::Written) {
                self.report(
                    Missing,
                    &within,
                    format!("the receipt of the {name} that it was given is gone"),
                );
            } else if kept.is_none() && self.snapshot.meaning_of(input) != Some(meaning) {
                self.report(
                    Missing,
                    &within,
                    format!("there is no trace of the {name} that it was given"),
                );
            }
        }
    }

    fn outputs(&mut self, within: &str, receipt: &Receipt) {
        let (Some(output), Some(lineage)) = (receipt.outputs.first(), &receipt.lineage) else {
            return self.report(Inconsistent, within, "it names no document");
        };
        let file = receipt.phase.document_path();
        let current = self.snapshot.document(receipt.phase).map(str::to_owned);
        let kept = self.history.accepted(&file).map(|version| self.history.text(version));
        let mut texts = current.into_iter().chain(kept);
        if texts.any(|text| Hash::of_markdown(&text) == output.blake3_canonicalized) {
            return;
        }
        let is_there = self.snapshot.meaning(receipt.phase) == Some(lineage.document)
            || self.history.find(&file, lineage.document).is_some();
        match is_there {
            true => self.report(
                Inconsistent,
                within,
                "its hash is not that of the document that it wrote",
            ),
            false => {
                self.report(Missing, within, "the version that it wrote is not in the history")
            }
        }
    }

    fn receipts(&mut self) {
        let (provenance, dir) = (self.provenance, &self.snapshot.dir);
        for (id, _) in &provenance.corrupt {
            self.report(Inconsistent, &Receipt::path(id), "it is corrupt");
        }
        let kept: HashSet<&str> =
            self.history.versions.iter().map(|version| version.path.as_str()).collect();
        for (id, receipt) in &provenance.receipts {
            if receipt.spec_id != dir.id || !id.starts_with(receipt.step()) {
                let message =
                    format!("it is the receipt of {} in {}", receipt.step(), receipt.spec_id);
                self.report(Inconsistent, &Receipt::path(id), message);
            }
            for path in receipt.kept.iter().filter(|path| !kept.contains(path.as_str())) {
                self.report(Missing, path, format!("it is gone, and the receipt {id} has it"));
            }
        }
        if let Err(problem) = Approvals::read(dir) {
            self.report(Inconsistent, approval::FILE, problem);
        }
    }
}
