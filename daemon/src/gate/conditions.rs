//! The conditions that a policy can ask for, each as a pure function.

use std::collections::BTreeMap;

use jiff::Timestamp;
use xchecker_protocol::Phase;
use xchecker_protocol::check::{Diagnostic, Severity};
use xchecker_protocol::coverage::Standing;
use xchecker_protocol::gate::{Condition, LintLevel};
use xchecker_protocol::status::PhaseState;
use xchecker_protocol::text::{count, roughly};

use super::policy::Age;
use crate::qa::graph::Spec;
use crate::spec::Snapshot;
use crate::spec::outline::{self, Outline};
use crate::spec::tasks::Plan;

/// A reason names this many of the things at fault.
const NAMED: usize = 5;

/// A condition, and the reasons why it fails.
pub type Judged = (Condition, Vec<String>);

pub fn condition(
    name: impl Into<String>,
    description: &str,
    actual: impl Into<String>,
    expected: impl Into<String>,
    reasons: Vec<String>,
) -> Judged {
    let (name, actual, expected) = (name.into(), actual.into(), expected.into());
    (
        Condition {
            name,
            description: description.into(),
            passed: reasons.is_empty(),
            actual,
            expected,
        },
        reasons,
    )
}

fn some_of(names: &[String]) -> String {
    let more = names
        .len()
        .checked_sub(NAMED)
        .filter(|&more| more > 0)
        .map(|more| format!(" and {more} more"));
    names[..names.len().min(NAMED)].join(", ") + &more.unwrap_or_default()
}

pub fn phases(snapshot: &Snapshot, least: Phase) -> Judged {
    let id = &snapshot.dir.id;
    let fault = |phase: Phase| match (snapshot.state(phase), snapshot.document(phase)) {
        (PhaseState::Failed, _) => {
            Some(format!("{phase} has failed: {}", snapshot.error(phase).unwrap_or_default()))
        }
        (_, None) => Some(format!("{phase} has no document")),
        (_, Some(text)) if outline::conflict_in(text).is_some() => {
            Some(format!("{phase} has a merge conflict"))
        }
        // Nothing then says what it was made from, and so whether it is stale.
        _ if snapshot.lineage(phase).is_none() => {
            let remedy = || format!("`xc run {id} --through {phase}` records one");
            Some(format!(
                "{phase} has no receipt; {}",
                snapshot.awaits_import().unwrap_or_else(remedy)
            ))
        }
        _ if snapshot.is_post_hook_due(phase) => {
            Some(format!("{phase} has not got past its post_phase hook"))
        }
        _ if !snapshot.is_current(phase) => Some(format!("{phase} is stale; see `xc why {id}`")),
        _ => None,
    };
    let reached = Phase::ALL.into_iter().take_while(|&phase| fault(phase).is_none()).last();
    let description = "Every phase up to this one has a document that is not stale";
    let reasons = least.and_earlier().filter_map(fault).collect();
    condition(
        format!("Minimum phase: {least}"),
        description,
        reached.map_or("none", Phase::name),
        least.name(),
        reasons,
    )
}

pub fn fixups(snapshot: &Snapshot) -> Judged {
    let (pending, id) = (snapshot.pending_fixups(), &snapshot.dir.id);
    let files = count(pending, "file");
    let reason = (pending > 0)
        .then(|| format!("fixups to {files} are pending; `xc resume {id} --phase fixup --apply-fixups` applies them"));
    condition(
        "Pending fixups",
        "The review's diffs are applied or struck out",
        files,
        "0 files",
        reason.into_iter().collect(),
    )
}

pub fn age(succeeded_at: Option<Timestamp>, Age { length, written }: &Age) -> Judged {
    let age = succeeded_at.map(|at| Timestamp::now().duration_since(at));
    let reason = match age {
        None => Some("no phase has succeeded".into()),
        Some(age) => (age > *length)
            .then(|| format!("the last phase to succeed did so {} ago", roughly(age))),
    };
    let (name, actual) = (format!("Phase age: {written}"), age.map_or("never".into(), roughly));
    condition(
        name,
        "A phase has succeeded lately",
        actual,
        format!("<= {written}"),
        reason.into_iter().collect(),
    )
}

pub fn lint(findings: &[Diagnostic], level: LintLevel) -> Judged {
    let counts =
        |finding: &&Diagnostic| level == LintLevel::Warnings || finding.severity == Severity::Error;
    let describe = |found: &Diagnostic| {
        format!("{}:{}: {} [{}]", found.path, found.line, found.message, found.code)
    };
    let reasons: Vec<String> = findings.iter().filter(counts).map(describe).collect();
    let noun = if level == LintLevel::Warnings { "finding" } else { "error" };
    condition(
        "Lint",
        "`xc check` has nothing to say",
        count(reasons.len(), noun),
        count(0, noun),
        reasons,
    )
}

pub fn verified(spec: &Spec<'_>) -> Judged {
    let (criteria, mut unverified) = (&spec.subject.criteria, BTreeMap::<_, Vec<String>>::new());
    for (criterion, proof) in
        criteria.iter().zip(spec.proofs()).filter(|(_, it)| it.status != Standing::Verified)
    {
        unverified.entry((proof.status, proof.in_a_word())).or_default().push(criterion.id.clone());
    }
    let reasons =
        unverified.iter().map(|((status, why), ids)| format!("{}: {status} ({why})", some_of(ids)));
    let none = criteria.is_empty().then(|| "there are no criteria to verify".into());
    let verified = criteria.len() - unverified.values().map(Vec::len).sum::<usize>();
    condition(
        "Verified criteria",
        "Each criterion has a scenario that has passed lately, and none that is failing",
        verified.to_string(),
        criteria.len().to_string(),
        spec.subject.problems.iter().cloned().chain(reasons).chain(none).collect(),
    )
}

pub fn coverage(spec: &Spec<'_>, least: u8) -> Judged {
    let (rows, tasks) = (&spec.subject.criteria, &spec.subject.tasks);
    let uncited = rows
        .iter()
        .enumerate()
        .filter(|(place, _)| !tasks.iter().any(|it| it.criteria.contains(place)));
    let uncovered: Vec<String> = uncited.map(|(_, criterion)| criterion.id.clone()).collect();
    let share = ((rows.len() - uncovered.len()) * 100).checked_div(rows.len()).unwrap_or(0);
    let reason = (share < usize::from(least)).then(|| match rows.is_empty() {
        true => "there are no criteria to cover".into(),
        false => format!("no task cites {}", some_of(&uncovered)),
    });
    condition(
        "Coverage",
        "Tasks cite the criteria",
        format!("{share}%"),
        format!(">= {least}%"),
        reason.into_iter().collect(),
    )
}

pub fn approval(snapshot: &Snapshot, least: Phase) -> Judged {
    let (wanted, id) = (least.min(Phase::Tasks).and_earlier(), &snapshot.dir.id);
    let (approved, not): (Vec<Phase>, Vec<Phase>) =
        wanted.partition(|&phase| snapshot.is_approved(phase));
    let reasons = not.iter().map(|phase| {
        format!("{phase} is not approved as it reads now; see `xc approve {id} --phase {phase}`")
    });
    let [actual, expected] =
        [approved.len(), approved.len() + not.len()].map(|number| count(number, "document"));
    condition(
        "Approval",
        "The requirements, design and tasks are approved",
        actual,
        expected,
        reasons.collect(),
    )
}

pub fn tasks(snapshot: &Snapshot) -> Judged {
    let text = snapshot.document(Phase::Tasks).unwrap_or_default();
    let outline = Outline::of(text);
    let plan = Plan::of(&outline);
    let (open, flagged): (Vec<String>, _) =
        (plan.outstanding().map(|task| plan.id(task)).collect(), snapshot.flagged_tasks());
    let reasons = [
        plan.tasks.is_empty().then(|| "there are no tasks".into()),
        (!outline.hidden_tasks(text).is_empty())
            .then(|| format!("some tasks cannot be read; see `xc check {}`", snapshot.dir.id)),
        (!open.is_empty()).then(|| format!("these tasks are not done: {}", some_of(&open))),
        (!flagged.is_empty()).then(|| {
            format!(
                "these tasks are to be rechecked, and ticked again with `xc task done`: {}",
                some_of(&flagged)
            )
        }),
    ];
    let actual = format!("{} left", open.len() + flagged.len());
    condition(
        "Finished tasks",
        "Every task that is not optional is done",
        actual,
        "0 left",
        reasons.into_iter().flatten().collect(),
    )
}
