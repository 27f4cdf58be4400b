//! A review whose diffs cannot all be placed, and the model's one chance to correct them.

use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::patch::FileDiff;

use super::placed::{Entry, Placed};
use super::proposal::{PLAN_LINE, Proposal, split_at_plan};
use crate::spec::run::Run;

pub struct Misplaced<'a> {
    run: &'a Run<'a>,
    review: &'a str,
    refused: Vec<Entry>,
}

impl<'a> Misplaced<'a> {
    pub fn in_review(run: &'a Run<'a>, review: &'a str) -> Option<Self> {
        let mut refused = Placed::new(run.project, run.spec, &Proposal::parse(review)).entries;
        refused.retain(|entry| entry.refusal.is_some());
        (!refused.is_empty()).then_some(Self { run, review, refused })
    }

    /// Only the files that were sent are quoted, or a diff could be used to read any other.
    pub fn reasons(&self, sent: &PacketManifest) -> Vec<String> {
        let reason = |Entry { file, refusal }: &Entry| {
            if sent.files.iter().any(|sent| sent.path == file.path) {
                return file.refusal();
            }
            let refused = refusal.as_ref().map(|refusal| refusal.without_quoting_the_file());
            FileDiff { refused, ..file.clone() }.refusal()
        };
        self.refused.iter().filter_map(reason).collect()
    }

    /// The review with the plan of `answer` in place of its own, unless that is no better.
    pub fn corrected_by(&self, answer: &str) -> Option<String> {
        let plan = match split_at_plan(answer).1 {
            "" if Proposal::parse(answer).files() == 0 => return None,
            "" => format!("{PLAN_LINE}\n\n{answer}"),
            plan => plan.to_owned(),
        };
        let review = format!("{}\n\n{plan}", split_at_plan(self.review).0.trim_end());
        let left = Misplaced::in_review(self.run, &review).map_or(0, |left| left.refused.len());
        (left < self.refused.len()).then_some(review)
    }
}
