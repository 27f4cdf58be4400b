//! Judges specs against a policy, by their files as they are now. It calls no model and runs nothing.

mod policy;

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use xchecker_protocol::check::{Diagnostic, Severity};
use xchecker_protocol::coverage::Standing;
use xchecker_protocol::gate::{Condition, GateReport, GateRequest, LintLevel, Verdict};
use xchecker_protocol::status::PhaseState;
use xchecker_protocol::task::{Coverage, TraceRow};
use xchecker_protocol::text::{count, roughly};
use xchecker_protocol::{Failure, Phase, SpecId};

use self::policy::{Age, Policy};
use crate::config::Project;
use crate::qa::graph::Atlas;
use crate::spec::outline::{self, Outline};
use crate::spec::tasks::Plan;
use crate::spec::{Engine, Snapshot};
use crate::{parallel, store, trace};

/// A reason names this many of the things at fault.
const NAMED: usize = 5;

pub fn gate(
    engine: &Engine,
    atlas: &Atlas,
    project: &Project,
    request: &GateRequest,
) -> Result<GateReport, Failure> {
    let policy = Policy::of(project, request)?;
    let mut ids = store::named_or_all(&project.state_dir, request.spec_ids.clone())?;
    let takes_tickets = policy.require_verified || !request.spec_ids.is_empty();
    ids.retain(|id| takes_tickets || !store::SpecDir::at(&project.state_dir, id).is_only_tested());
    let needs_the_graph = policy.require_verified || policy.min_coverage.is_some();
    let graph = atlas.of(project, if needs_the_graph { &ids } else { &[] })?;
    let mut findings: HashMap<SpecId, Vec<Diagnostic>> = HashMap::new();
    if policy.fail_on_lint != LintLevel::Never {
        for finding in engine.check(project, request.spec_ids.clone(), &[])?.diagnostics {
            findings.entry(finding.spec_id.clone()).or_default().push(finding);
        }
    }
    let specs = parallel::map(&ids, |id| {
        let judged = match Snapshot::of(project, id) {
            Ok(snapshot) => {
                let spec = needs_the_graph.then(|| graph.spec(id).ok()).flatten();
                let problems = spec.as_ref().map_or(&[][..], |spec| &spec.subject.problems);
                let rows =
                    spec.map(|spec| trace::rows(project, &snapshot, &spec)).unwrap_or_default();
                judge(
                    &policy,
                    &snapshot,
                    (&rows, problems),
                    findings.get(id).map_or(&[], Vec::as_slice),
                )
            }
            Err(error) => vec![condition(
                "Readable",
                "The spec's files can be read",
                "no",
                "yes",
                vec![error.to_string()],
            )],
        };
        let (conditions, reasons): (Vec<Condition>, Vec<Vec<String>>) = judged.into_iter().unzip();
        let passed = conditions.iter().all(|condition| condition.passed);
        let summary = format!("{id} {} the gate", if passed { "passes" } else { "fails" });
        Verdict {
            spec_id: id.clone(),
            passed,
            summary,
            conditions,
            failure_reasons: reasons.concat(),
        }
    });
    Ok(GateReport { passed: !specs.is_empty() && specs.iter().all(|spec| spec.passed), specs })
}

/// A condition, and the reasons why it fails.
type Judged = (Condition, Vec<String>);

fn condition(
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

fn judge(
    policy: &Policy,
    snapshot: &Snapshot,
    (rows, problems): (&[TraceRow], &[String]),
    findings: &[Diagnostic],
) -> Vec<Judged> {
    let verified = policy.require_verified.then(|| verified(&snapshot.dir.id, rows, problems));
    if verified.is_some() && snapshot.dir.is_only_tested() {
        return verified.into_iter().collect();
    }
    let conditions = [
        Some(phases(snapshot, policy.min_phase)),
        policy.fail_on_pending_fixups.then(|| fixups(snapshot)),
        policy.max_phase_age.as_ref().map(|most| age(snapshot, most)),
        (policy.fail_on_lint != LintLevel::Never).then(|| lint(findings, policy.fail_on_lint)),
        policy.min_coverage.map(|least| coverage(rows, least)),
        policy.require_approval.then(|| approval(snapshot, policy.min_phase)),
        policy.require_tasks_done.then(|| tasks(snapshot)),
        verified,
    ];
    conditions.into_iter().flatten().collect()
}

fn some_of(names: &[String]) -> String {
    let more = names
        .len()
        .checked_sub(NAMED)
        .filter(|&more| more > 0)
        .map(|more| format!(" and {more} more"));
    names[..names.len().min(NAMED)].join(", ") + &more.unwrap_or_default()
}

fn phases(snapshot: &Snapshot, least: Phase) -> Judged {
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
            Some(format!("{phase} has no receipt; `xc run {id} --through {phase}` records one"))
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

fn fixups(snapshot: &Snapshot) -> Judged {
    let (pending, id) = (snapshot.pending_fixups(), &snapshot.dir.id);
    let files = count(pending, "file");
    let reason = (pending > 0)
        .then(|| format!("fixups to {files} are pending; see `xc resume {id} --phase fixup`"));
    condition(
        "Pending fixups",
        "The review's diffs are applied or struck out",
        files,
        "0 files",
        reason.into_iter().collect(),
    )
}

fn age(snapshot: &Snapshot, Age { length, written }: &Age) -> Judged {
    let succeeded =
        snapshot.attempts().map(|(_, receipt)| receipt).filter(|receipt| receipt.exit_code == 0);
    let age = succeeded.map(|receipt| Timestamp::now().duration_since(receipt.emitted_at)).min();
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

fn lint(findings: &[Diagnostic], level: LintLevel) -> Judged {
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

/// `problems` say why some scenarios cannot be read.
fn verified(id: &SpecId, rows: &[TraceRow], problems: &[String]) -> Judged {
    let mut unverified: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for row in rows.iter().filter(|row| row.proof.status != Standing::Verified) {
        unverified
            .entry((row.proof.status, row.proof.in_a_word()))
            .or_default()
            .push(row.criterion.clone());
    }
    let reasons =
        unverified.iter().map(|((status, why), ids)| format!("{}: {status} ({why})", some_of(ids)));
    let none = rows
        .is_empty()
        .then(|| format!("there are no criteria to verify; see `xc qa coverage {id}`"));
    let verified = rows.len() - unverified.values().map(Vec::len).sum::<usize>();
    condition(
        "Verified criteria",
        "Each criterion has a scenario that has passed lately, and none that is failing",
        verified.to_string(),
        rows.len().to_string(),
        problems.iter().cloned().chain(reasons).chain(none).collect(),
    )
}

fn coverage(rows: &[TraceRow], least: u8) -> Judged {
    let uncovered: Vec<String> = rows
        .iter()
        .filter(|row| row.state == Coverage::Uncovered)
        .map(|row| row.criterion.clone())
        .collect();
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

fn approval(snapshot: &Snapshot, least: Phase) -> Judged {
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

fn tasks(snapshot: &Snapshot) -> Judged {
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
        (!flagged.is_empty())
            .then(|| format!("these tasks are to be rechecked: {}", some_of(&flagged))),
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
