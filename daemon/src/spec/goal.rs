//! Which phases a request covers, and which of those need work.

use xchecker_protocol::Phase;
use xchecker_protocol::job::{Goal, RunRequest};

use super::fixup;
use super::snapshot::Snapshot;

/// In order.
pub fn phases(goal: &Goal, snapshot: &Snapshot) -> Vec<Phase> {
    let has_run = |&phase: &Phase| {
        snapshot.document(phase).is_some() && snapshot.missing_prerequisite(phase).is_none()
    };
    match *goal {
        Goal::Through(last) => last.and_earlier().collect(),
        Goal::Phase(phase)
        | Goal::Reply { phase, .. }
        | Goal::Revise { phase: Some(phase), .. } => vec![phase],
        Goal::Revise { phase: None, .. } => Phase::ALL
            .into_iter()
            .filter(|phase| *phase == Phase::Requirements || has_run(phase))
            .collect(),
        Goal::Refresh { .. } => Phase::ALL.into_iter().filter(has_run).collect(),
        Goal::Clarify | Goal::Task { .. } | Goal::Qa(_) => Vec::new(),
    }
}

pub fn is_needed(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    has_work(request, snapshot, phase) || snapshot.is_post_hook_due(phase)
}

/// Whether there is something to write, hooks aside.
pub fn has_work(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    request.goal.only_phase().is_some()
        || matches!(&request.goal, Goal::Refresh { drifted } if drifted.contains(&phase))
        || !snapshot.is_current(phase)
        || fixup::has_diffs_to_apply(request, snapshot, phase)
}

pub fn changes_the_idea(request: &RunRequest) -> bool {
    request.idea.is_some() || matches!(request.goal, Goal::Revise { phase: None, .. })
}

pub fn calls_a_model(goal: &Goal, phase: Phase) -> bool {
    phase != Phase::Fixup && !matches!(goal, Goal::Reply { .. })
}
