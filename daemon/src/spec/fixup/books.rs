//! What a spec writes about its fixups: their document, their status in the hand-over, and the
//! lineage that keeps both from making anything stale.

use std::collections::BTreeMap;

use xchecker_protocol::{Failure, Phase};

use super::placed::Placed;
use super::proposal::Proposal;
use crate::config::Project;
use crate::patch::{Bookkeeping, Change, Content, Tree};
use crate::spec::handover;
use crate::spec::snapshot::Snapshot;
use crate::store::receipt::{FixupRecord, Inputs, Lineage, Receipt};
use crate::store::{Hash, SpecWriter, document_path};

pub struct Books {
    pub document: String,
    /// The hand-over, if it needs to change.
    pub handover: Option<String>,
    inputs: Inputs,
    record: FixupRecord,
}

impl Books {
    /// For a preview of diffs that the spec's later documents have not been written from.
    pub fn of_new_preview(snapshot: &Snapshot, placed: &Placed) -> Self {
        let document = placed.document(snapshot);
        let record = FixupRecord {
            offered: Some(Proposal::of_review(snapshot).hash()),
            applied: placed.applied.then(|| Proposal::parse(&document).hash()),
            touched: BTreeMap::new(),
            rebased: snapshot
                .fixup_record()
                .map(|record| record.rebased.clone())
                .unwrap_or_default(),
        };
        Self { document, handover: None, inputs: snapshot.inputs(Phase::Fixup), record }
    }

    /// For the spec as it will be once `changes` are made, as fresh then as it is now.
    pub fn following(before: &Snapshot, placed: &Placed, changes: &[Change]) -> Self {
        let Self { document, mut record, .. } = Self::of_new_preview(before, placed);
        let mut after = before.clone();
        for change in changes {
            after.suppose(&change.name, change.after.as_ref().map(|content| content.text.as_str()));
            record.touched.insert(
                change.name.clone(),
                change.after.as_ref().map(|content| hash(change, content)),
            );
        }
        let name = |phase| before.dir.public_path(&document_path(phase));
        after.suppose(&name(Phase::Fixup), Some(&document));
        let proposal = Proposal { applied: placed.applied, ..Proposal::parse(&document) };
        let handover = before.document(Phase::Final).and_then(|old| {
            Some(handover::with_computed(old, &after, &proposal)).filter(|new| new != old)
        });
        if let Some(handover) = &handover {
            after.suppose(&name(Phase::Final), Some(handover));
        }
        record.rebased = rebase(before, &after);
        Self { document, handover, inputs: after.inputs(Phase::Fixup), record }
    }

    pub fn enter_in(&self, receipt: &mut Receipt) {
        receipt.wrote(&self.document, self.inputs.clone());
        receipt.fixups = Some(self.record.clone());
    }

    /// The documents and the receipt, as part of a transaction. Returns the receipt's id too.
    pub fn to_commit(
        &self,
        project: &Project,
        spec: &SpecWriter,
        mut receipt: Receipt,
    ) -> Result<(String, Bookkeeping), Failure> {
        let tree = Tree::of(project);
        let change = |within: &str, text: String| {
            let name = spec.public_path(within);
            Change::to_text(&tree, name.clone(), text).map_err(|refusal| {
                Failure::failed(format!("{name} cannot be replaced: {refusal}"))
                    .hint("save it as UTF-8")
            })
        };
        let texts = [(Phase::Fixup, Some(&self.document)), (Phase::Final, self.handover.as_ref())];
        let mut documents = Vec::new();
        for (phase, text) in texts.into_iter().filter_map(|(phase, text)| Some((phase, text?))) {
            documents.push(change(&document_path(phase), text.clone())?);
        }
        documents.retain(|change| change.before != change.after);
        keep_replaced(spec, &documents)?;

        self.enter_in(&mut receipt);
        receipt.seal(|text| project.fit_to_commit(text));
        let (id, json) = spec.next_receipt(&receipt)?;
        let receipt = change(&Receipt::path(&id), json)?;
        Ok((id, Bookkeeping { spec_id: spec.id.clone(), documents, receipt }))
    }
}

/// Files in the spec's history each of its documents that `changes` replace.
pub fn keep_replaced(spec: &SpecWriter, changes: &[Change]) -> Result<(), Failure> {
    for change in changes {
        let own = change.name.strip_prefix(&spec.public_path(""));
        if let Some((within, before)) = own.zip(change.before.as_ref()) {
            spec.keep(within, "replaced", before.text.as_bytes())?;
        }
    }
    Ok(())
}

fn hash(change: &Change, Content { text, .. }: &Content) -> Hash {
    if change.name.ends_with(".md") { Hash::of_markdown(text) } else { Hash::of_bytes(text) }
}

/// Each phase's lineage, with the hashes that the fixups replaced moved on. What was fresh stays
/// fresh, and what was stale or edited stays so.
fn rebase(before: &Snapshot, after: &Snapshot) -> BTreeMap<String, Lineage> {
    // Striking a diff out of the preview is part of applying it, not an edit.
    let unstruck = before.lineage(Phase::Fixup).map(|(_, lineage)| lineage.document);
    let move_on = |hash: &mut Hash, phase| {
        if before.meaning(phase) == Some(*hash)
            || (phase == Phase::Fixup && unstruck == Some(*hash))
        {
            *hash = after.meaning(phase).unwrap_or(*hash);
        }
    };
    let rebased =
        Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup).filter_map(|phase| {
            let (id, lineage) = before.lineage(phase)?;
            let mut lineage = lineage.clone();
            move_on(&mut lineage.document, phase);
            for earlier in phase.earlier() {
                if let Some(hash) = lineage.inputs.get_mut(earlier.name()) {
                    move_on(hash, earlier);
                }
            }
            Some((id.to_owned(), lineage))
        });
    rebased.collect()
}
