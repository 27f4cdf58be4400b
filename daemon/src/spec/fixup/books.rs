//! What a spec writes about its fixups: their document, their status in the hand-over, and the
//! lineage that keeps both from making anything stale.

use std::collections::BTreeMap;

use xchecker_protocol::history::Origin;
use xchecker_protocol::{Failure, Phase};

use super::placed::Placed;
use super::proposal::Proposal;
use crate::config::Project;
use crate::patch::{Bookkeeping, Change, Content, Tree};
use crate::spec::drift::Repository;
use crate::spec::handover;
use crate::spec::input::Input;
use crate::spec::rebase::{self, Rebase};
use crate::spec::snapshot::Snapshot;
use crate::store::receipt::{FixupRecord, Inputs, Lineage, Receipt, Sources};
use crate::store::{Hash, SpecWriter};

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
    pub fn following(
        project: &Project,
        before: &Snapshot,
        placed: &Placed,
        changes: &[Change],
    ) -> Self {
        let Self { document, mut record, .. } = Self::of_new_preview(before, placed);
        let mut after = before.clone();
        for change in changes {
            after.suppose(&change.name, text(&change.after));
            record.touched.insert(
                change.name.clone(),
                change.after.as_ref().map(|content| hash(change, content)),
            );
        }
        let name = |phase: Phase| before.dir.public_path(&phase.document_path());
        after.suppose(&name(Phase::Fixup), Some(&document));
        let proposal = Proposal { applied: placed.applied, ..Proposal::parse(&document) };
        // A stale hand-over is brought up to date by its own phase.
        let is_ours_to_update = before.is_current(Phase::Final)
            || !changes.is_empty()
            || before.is_edited(Phase::Fixup);
        let handover =
            before.document(Phase::Final).filter(|_| is_ours_to_update).and_then(|old| {
                Some(handover::with_computed(old, &after, &proposal)).filter(|new| new != old)
            });
        if let Some(handover) = &handover {
            after.suppose(&name(Phase::Final), Some(handover));
        }
        record.rebased = rebased(project, before, &after, changes);
        Self { document, handover, inputs: after.inputs(Phase::Fixup), record }
    }

    pub fn enter_in(&self, receipt: &mut Receipt) {
        receipt.wrote(&self.document, self.inputs.clone(), Sources::new());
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
            documents.push(change(&phase.document_path(), text.clone())?);
        }
        documents.retain(|change| change.before != change.after);
        keep_versions(spec, &documents)?;

        self.enter_in(&mut receipt);
        receipt.seal(|text| project.fit_to_commit(text));
        let (id, json) = spec.next_receipt(&receipt)?;
        let receipt = change(&Receipt::path(&id), json)?;
        Ok((id, Bookkeeping { spec_id: spec.id.clone(), documents, receipt }))
    }
}

/// Files in the spec's history both versions of each of its documents that `changes` replace.
pub fn keep_versions(spec: &SpecWriter, changes: &[Change]) -> Result<(), Failure> {
    for change in changes {
        let Some(within) = change.name.strip_prefix(&spec.public_path("")) else { continue };
        for (content, origin) in
            [(&change.before, Origin::Edited), (&change.after, Origin::Patched)]
        {
            text(content).map(|text| spec.keep(within, origin, text.as_bytes())).transpose()?;
        }
    }
    Ok(())
}

fn hash(change: &Change, Content { text, .. }: &Content) -> Hash {
    if change.name.ends_with(".md") { Hash::of_markdown(text) } else { Hash::of_bytes(text) }
}

/// Each other phase's lineage as it counts once `changes` are made, by the id of its receipt.
fn rebased(
    project: &Project,
    before: &Snapshot,
    after: &Snapshot,
    changes: &[Change],
) -> BTreeMap<String, Lineage> {
    let [mut old, mut new] = [(); 2].map(|()| Repository::at(&project.root));
    for change in changes {
        old.suppose(&change.name, text(&change.before));
        new.suppose(&change.name, text(&change.after));
    }
    // Striking a diff out of the preview is part of applying it, not an edit.
    let unstruck = before.lineage(Phase::Fixup).zip(after.meaning(Phase::Fixup));
    let unstruck =
        unstruck.map(|((_, was), now)| (Input::Document(Phase::Fixup), was.document, now));
    let moves = rebase::moves(before, after).chain(unstruck).collect();
    let rebase = Rebase { moves, before: &old, after: &new };
    let others = Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup);
    let rebased = others.filter_map(|phase| {
        let (id, lineage) = before.lineage(phase)?;
        Some((id.to_owned(), rebase.of(phase, lineage)))
    });
    rebased.collect()
}

fn text(content: &Option<Content>) -> Option<&str> {
    content.as_ref().map(|content| content.text.as_str())
}
