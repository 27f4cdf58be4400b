//! The fixup phase: previews the review's diffs, or applies them. It calls no model.

mod books;
mod placed;
mod proposal;
mod repair;

use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{Fixups, Goal, RunRequest};
use xchecker_protocol::patch::{FileTexts, FixupTexts};
use xchecker_protocol::{Failure, Phase, SpecId};

use self::books::Books;
pub use self::books::keep_versions;
use self::placed::Placed;
pub use self::proposal::{Proposal, why_none};
use self::proposal::{previews_current_review, split_at_plan};
pub use self::repair::Misplaced;
use super::input::Input;
use super::run::Run;
use super::snapshot::Snapshot;
use crate::config::Project;
use crate::hooks::{Hook, When};
use crate::patch::{Bookkeeping, Change, Journal, Tree};
use crate::store::SpecWriter;
use crate::store::receipt::Receipt;

pub struct Done {
    pub fixups: Fixups,
    /// The id of the attempt's receipt, if a transaction has written that already.
    pub receipt_id: Option<String>,
}

pub fn has_diffs_to_apply(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    phase == Phase::Fixup && request.apply_fixups && Proposal::current(snapshot).pending_files() > 0
}

/// A fixup document without its diffs, which the review already holds.
pub fn summary(document: &str) -> &str {
    split_at_plan(document).0
}

/// What the phase would find. Fails as it would, and changes nothing.
pub fn plan(
    project: &Project,
    request: &RunRequest,
    snapshot: &Snapshot,
) -> Result<Fixups, Failure> {
    let placed = place(project, request, snapshot)?;
    Ok(Fixups { applied_earlier: placed.applied, ..placed.report(project) })
}

pub fn texts(project: &Project, id: &SpecId) -> Result<FixupTexts, Failure> {
    let snapshot = Snapshot::of_existing(project, id)?;
    let placed = Placed::new(project, &snapshot.dir, &Proposal::current(&snapshot));
    let refusals = placed.refusals().collect();
    let file = |Change { name, before, after }| {
        let [before, after] =
            [before, after].map(|side| Some(project.scanner.redact(&side?.text).into_owned()));
        FileTexts { path: name, before, after }
    };
    Ok(FixupTexts { files: placed.changes.into_iter().map(file).collect(), refusals })
}

pub fn run(run: &Run<'_>, snapshot: &Snapshot, receipt: &mut Receipt) -> Result<Done, Failure> {
    let (project, request) = (run.project, run.request);
    let journal = Journal::open(&Tree::of(project))?;
    let mut placed = place(project, request, snapshot)?;
    receipt.warnings.extend(placed.refusals());

    let applied_earlier = placed.applied;
    let applies = request.apply_fixups && !applied_earlier && !placed.entries.is_empty();
    let changes = if applies { std::mem::take(&mut placed.changes) } else { Vec::new() };
    placed.applied |= applies;
    let is_same_offer =
        previews_current_review(snapshot) && !matches!(request.goal, Goal::Reply { .. });
    let books = match applies || is_same_offer {
        true => Books::following(project, snapshot, &placed, &changes),
        false => Books::of_new_preview(snapshot, &placed),
    };

    snapshot.keep(run.spec, Input::of(Phase::Fixup))?;
    let mut receipt_id = None;
    if applies || books.handover.is_some() {
        // A hook may take long, so it runs after the commit, and adds a receipt of its own.
        let post_hook_due = Hook::of(project, When::PostPhase, Phase::Fixup).is_some();
        keep_versions(run.spec, &changes)?;
        let (id, own) =
            books.to_commit(project, run.spec, Receipt { post_hook_due, ..receipt.clone() })?;
        let _ours = applies.then(|| run.engine.doings.writing());
        journal.commit(changes, Some(own))?;
        receipt_id = (!post_hook_due).then_some(id);
    } else {
        let (within, seen) = (Phase::Fixup.document_path(), snapshot.document(Phase::Fixup));
        receipt.kept.push(run.spec.replace_seen(
            &within,
            seen,
            &books.document,
            Origin::Written,
        )?);
    }
    books.enter_in(receipt);
    Ok(Done { fixups: Fixups { applied_earlier, ..placed.report(project) }, receipt_id })
}

/// What makes the fixups pending again as `undone` reverts them. `None` if the spec has moved on to
/// another review, to which the undo is an edit like any other.
pub fn reopen(
    project: &Project,
    spec: &SpecWriter,
    undone: &[Change],
) -> Result<Option<Bookkeeping>, Failure> {
    let mut snapshot = Snapshot::read(&project.state_dir, spec)?;
    let proposal = Proposal::current(&snapshot);
    if !proposal.applied {
        return Ok(None);
    }
    // A document that the user has put back by hand is no edit either.
    for change in undone {
        snapshot.suppose(&change.name, change.before.as_ref().map(|content| content.text.as_str()));
    }
    let placed = Placed::as_given(&Proposal { applied: false, ..proposal });
    let mut receipt = Receipt::new(spec.id.clone(), Phase::Fixup);
    receipt.flags.insert("undo".into(), "true".into());
    let (_, own) =
        Books::following(project, &snapshot, &placed, undone).to_commit(project, spec, receipt)?;
    Ok(Some(own))
}

/// Fails if the request is to apply diffs that cannot all be applied.
fn place(project: &Project, request: &RunRequest, snapshot: &Snapshot) -> Result<Placed, Failure> {
    let (proposal, source) = match &request.goal {
        Goal::Reply { text, .. } => (Proposal::of_reply(&project.scanner.redact(text))?, None),
        _ if previews_current_review(snapshot) => (Proposal::current(snapshot), Some(Phase::Fixup)),
        _ => (Proposal::current(snapshot), Some(Phase::Review)),
    };
    let placed = Placed::new(project, &snapshot.dir, &proposal);
    if !request.apply_fixups || proposal.pending_files() == 0 {
        return Ok(placed);
    }
    refuse_if_unseen(request, snapshot)?;
    let Some(reason) = placed.refusals().next() else { return Ok(placed) };
    Err(Failure {
        location: source.map(|phase| snapshot.dir.public_path(&phase.document_path())),
        ..Failure::failed(format!("no file was changed, because {reason}"))
            .hint("correct or delete that diff there, then apply again")
    })
}

/// "Apply" means the preview that the user saw, not diffs that a model has written since.
fn refuse_if_unseen(request: &RunRequest, snapshot: &Snapshot) -> Result<(), Failure> {
    let was_replaced =
        Proposal::previewed(snapshot).pending_files() > 0 && !previews_current_review(snapshot);
    if was_replaced && matches!(request.goal, Goal::Phase(_)) && !snapshot.is_edited(Phase::Review)
    {
        return Err(Failure::failed("the review has been redone since its diffs were previewed")
            .hint(format!("see the new ones first: xc resume {} --phase fixup", request.spec_id)));
    }
    Ok(())
}
