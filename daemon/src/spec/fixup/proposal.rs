//! The diffs that a spec has on offer, and whether they have been applied.

use std::collections::BTreeSet;

use xchecker_protocol::{Failure, Phase};

use crate::patch::{self, FilePatch};
use crate::spec::snapshot::Snapshot;
use crate::store::Hash;

pub const PLAN_LINE: &str = "FIXUP PLAN:";

#[derive(Debug, Clone)]
pub struct Proposal {
    pub(super) patches: Vec<FilePatch>,
    pub applied: bool,
}

impl Proposal {
    /// Those of the preview, so that what is applied is what was seen, with any that the user has
    /// struck out gone. Those of the review, if it is newer.
    pub fn current(snapshot: &Snapshot) -> Self {
        if previews_current_review(snapshot) {
            return Self::previewed(snapshot);
        }
        Self::offered_in(snapshot.document(Phase::Review).unwrap_or_default(), snapshot)
    }

    /// The diffs of a review, which are applied if an earlier one had the same.
    pub fn offered_in(review: &str, snapshot: &Snapshot) -> Self {
        let mut proposal = Self::parse(review);
        proposal.applied = snapshot.fixup_record().is_some_and(|record| {
            record.applied.is_some() && record.offered == Some(proposal.hash())
        });
        proposal
    }

    pub(super) fn previewed(snapshot: &Snapshot) -> Self {
        let mut proposal = Self::parse(snapshot.document(Phase::Fixup).unwrap_or_default());
        proposal.applied =
            snapshot.fixup_record().is_some_and(|record| record.applied == Some(proposal.hash()));
        proposal
    }

    pub(super) fn of_review(snapshot: &Snapshot) -> Self {
        Self::parse(snapshot.document(Phase::Review).unwrap_or_default())
    }

    /// A reply with no diff strikes out the review's, so it has to say that it means to.
    pub(super) fn of_reply(text: &str) -> Result<Self, Failure> {
        let proposal = Self::parse(text);
        if proposal.patches.is_empty() && !split_at_plan(text).1.to_lowercase().contains("none") {
            return Err(Failure::provider("the reply holds no diff")
                .hint("it needs `FIXUP PLAN:` and then diffs, or `FIXUP PLAN: none`"));
        }
        Ok(proposal)
    }

    /// The diffs of the plan, or of the whole text if it has none.
    pub(super) fn parse(text: &str) -> Self {
        let plan = Some(split_at_plan(text).1).filter(|plan| !plan.is_empty());
        Self { patches: patch::parse(plan.unwrap_or(text)), applied: false }
    }

    pub(super) fn hash(&self) -> Hash {
        Hash::of_markdown(&self.patches.iter().map(|patch| patch.text.as_str()).collect::<String>())
    }

    pub fn files(&self) -> usize {
        self.patches.iter().map(|patch| &patch.path).collect::<BTreeSet<_>>().len()
    }

    pub fn pending_files(&self) -> usize {
        if self.applied { 0 } else { self.files() }
    }
}

/// Whether the fixup document was made from the diffs that the review has now.
pub fn previews_current_review(snapshot: &Snapshot) -> bool {
    let previewed = snapshot
        .lineage(Phase::Fixup)
        .and_then(|(_, lineage)| lineage.inputs.get(Phase::Review.name()).copied());
    let offered = snapshot.fixup_record().and_then(|record| record.offered);
    // One that was imported is a report of another program's, and previews nothing.
    snapshot.document(Phase::Fixup).and(snapshot.fixup_record()).is_some()
        && (previewed == snapshot.meaning(Phase::Review)
            || offered == Some(Proposal::of_review(snapshot).hash()))
}

/// What is said of a spec with no diffs on offer.
pub fn why_none(snapshot: &Snapshot) -> &'static str {
    match Proposal::of_review(snapshot).files() {
        0 => "The review proposed no changes.",
        _ => "All of the review's changes were struck out.",
    }
}

/// The text before the `FIXUP PLAN:` line, and the text from it on.
pub fn split_at_plan(text: &str) -> (&str, &str) {
    let opens_plan = |line: &str| {
        let words = line.trim_start_matches(['#', '*', '_', '`', ' ']).get(.."fixup plan".len());
        words.is_some_and(|words| words.eq_ignore_ascii_case("fixup plan"))
    };
    text.split_at(
        text.split_inclusive('\n').take_while(|line| !opens_plan(line)).map(str::len).sum(),
    )
}
