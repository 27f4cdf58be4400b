//! The exec step: runs the tests, settles why each failure has failed, and records the verdicts.

use std::borrow::Cow;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::Offset;
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{
    Basis, Class, Confidence, Decider, Heal, Judgement, TestRun, Verdicts,
};
use xchecker_protocol::{Failure, FailureKind};

use super::classify::model::{self, Change, Question};
use super::graph::{Graph, Spec, Words};
use super::runs::{self, REMEMBERED};
use super::scenario::Scenario;
use super::step::Step;
use super::story::Story;
use super::suite::Suite;
use super::trial::{Trial, Tried};
use super::{classify, feature, folder, junit};
use crate::config::Project;
use crate::store::{Hash, SpecDir, SpecWriter, stamp};

const MAX_CHANGES: usize = 3;
const MAX_PAGE_BYTES: usize = 6000;
const MAX_CALLS: usize = 8;
const MAX_BODY_BYTES: usize = 400;
/// Of one scenario's, in the run's file.
const MAX_VIOLATIONS: usize = 10;

/// A trial, and the verdicts that were recorded for it. Tests and judgements are in one order.
pub struct Ran {
    pub trial: Trial,
    pub judgements: Vec<Judgement>,
}

impl Ran {
    pub fn has_drifted(&self) -> bool {
        self.judgements.iter().any(|judgement| judgement.class == Class::SelectorDrift)
    }
}

pub async fn exec(step: &mut Step<'_>, grep: Option<&str>) -> Result<Ran, Failure> {
    let mut suite = Suite::of_job(step.job)?;
    if step.job.qa.adapter.is_some() {
        suite.meta.adapter = step.job.qa.adapter;
        suite.meta.save(step.job.spec)?;
    }
    if feature::is_stale(&suite) {
        step.warn(format!(
            "the story has changed since the scenarios were written; `xc qa run {}` revises them",
            suite.spec.id
        ));
    }
    let trial = Trial::run(step, suite, grep).await?;
    let judgements = record(step, &trial, Vec::new()).await?;
    Ok(Ran { trial, judgements })
}

/// How the command ends. Tests that fail are told from an application that cannot be tested.
pub fn outcome(verdicts: &Verdicts) -> Result<(), Failure> {
    let (failed, all) =
        (verdicts.count(Class::is_a_failure), count(verdicts.scenarios.len(), "scenario"));
    match verdicts.verdict {
        _ if verdicts.is_a_success() => Ok(()),
        Class::Environment => Err(Failure::unavailable("the tests could not be run: ENVIRONMENT")
            .hint("`xc doctor --strict` checks what they need")),
        verdict if failed == 0 => {
            Err(Failure::failed(format!("no test was run to its end: {verdict}")))
        }
        verdict => Err(Failure::failed(format!("{failed} of {all} failed: {verdict}"))),
    }
}

/// The verdicts on a trial of any spec's tests.
pub async fn judge(
    step: &mut Step<'_>,
    trial: &Trial,
    heals: Vec<Heal>,
) -> Result<TestRun, Failure> {
    let (job, at, spec) = (step.job, Timestamp::now(), &trial.suite.spec);
    let earlier = runs::recent(spec)?;
    let run_id = stamp::after(earlier.first().and_then(|run| stamp::parse(&run.run_id)));
    let mut judgements: Vec<Judgement> =
        trial.tests.iter().map(|test| judgement(job.project, trial, test, &earlier, at)).collect();
    if judgements.iter().any(|it| it.class.is_a_failure()) {
        let graph = job.graph()?;
        let own = graph.spec(&spec.id)?;
        judgements.iter_mut().for_each(|it| own.correct(&run_id, it));
        let changes = later_changes(job.project, &graph, &own, &judgements);
        match settle(step, trial, &mut judgements, &earlier, &changes).await {
            Err(failure) if failure.kind != FailureKind::Cancelled => {
                step.warn(format!("rules alone have judged this run: {}", failure.message))
            }
            settled => settled?,
        }
    }
    let threshold = job.project.config.ai.confidence_threshold;
    let mut verdicts = classify::verdicts(judgements, &trial.errors, threshold, &trial.scrubber);
    verdicts.errors.iter_mut().for_each(|error| *error = job.project.fit_to_commit(error));
    let env = job.project.environment(trial.suite.adapter)?.0.to_owned();
    Ok(TestRun {
        run_id,
        at,
        env,
        grep: trial.grep.clone(),
        verdicts,
        heals,
        suite: trial.suite.hash(),
    })
}

/// Writes a run's evidence, and then its verdicts. Returns its JUnit file and the verdicts' text.
pub fn save(spec: &SpecWriter, trial: &Trial, run: &TestRun) -> Result<(PathBuf, String), Failure> {
    let junit = junit::save(spec, run)?;
    let numbered = trial.tests.iter().zip(1..);
    for (test, number) in numbered.filter(|(test, _)| test.ruling.class.is_a_failure()) {
        let evidence = folder::pretty(&question(trial, test, String::new()));
        folder::save_private(spec, &format!("{}/{number}.json", run.run_id), evidence.as_bytes())?;
        if let Some(picture) = &test.screenshot {
            folder::save_private(spec, &format!("{}/{number}.png", run.run_id), picture)?;
        }
    }
    Ok((junit, runs::save(spec, run)?))
}

pub async fn record(
    step: &mut Step<'_>,
    trial: &Trial,
    heals: Vec<Heal>,
) -> Result<Vec<Judgement>, Failure> {
    let (job, run) = (step.job, judge(step, trial, heals).await?);
    let (junit, text) = save(job.spec, trial, &run)?;
    step.wrote(folder::path(&runs::file_name(&run.run_id)), &text);
    step.receipt.failure = outcome(&run.verdicts).err();
    let judgements = run.verdicts.scenarios.clone();
    job.found(|report| (report.run, report.junit) = (Some(run), Some(junit)));
    Ok(judgements)
}

fn judgement(
    project: &Project,
    trial: &Trial,
    test: &Tried,
    runs: &[TestRun],
    at: Timestamp,
) -> Judgement {
    let (judgement, scenario) =
        (classify::judgement(&test.case, &test.ruling, &trial.scrubber), trial.scenario(test));
    let earlier = runs
        .iter()
        .take(REMEMBERED - 1)
        .flat_map(|run| &run.verdicts.scenarios)
        .filter(|it| it.title == judgement.title);
    let classes: Vec<Class> = earlier
        .map(|it| it.class)
        .chain([judgement.class])
        .filter(|&class| class != Class::Skipped)
        .collect();
    let mut violations = test.violations.clone();
    violations.dedup();
    violations.truncate(MAX_VIOLATIONS);
    let evidence = project.fit_to_commit(&judgement.evidence);
    Judgement {
        basis: scenario
            .map(|it| basis(&trial.suite, it, judgement.class.is_a_failure().then_some(&evidence))),
        evidence,
        criteria: scenario
            .into_iter()
            .flat_map(|it| it.criteria(&trial.suite.story))
            .map(|it| it.id.clone())
            .collect(),
        quarantined: judgement.class == Class::Flaky
            && scenario.is_some_and(|it| it.is_quarantined_on(Offset::UTC.to_datetime(at).date())),
        flake_rate: classes.iter().filter(|&&class| class == Class::Flaky).count() as f64
            / classes.len().max(1) as f64,
        violations,
        ..judgement
    }
}

/// Running old scenarios again proves nothing of a criterion that has been reworded under them.
fn basis(suite: &Suite, scenario: &Scenario, failure: Option<&String>) -> Basis {
    let (Words { name, steps }, agreed) = (scenario.words(), &suite.meta.agreed);
    let criteria = scenario.criteria(&suite.story).map(|it| {
        agreed
            .criteria
            .get(&it.id)
            .copied()
            .filter(|_| agreed.steps.contains(&steps))
            .unwrap_or(it.digest())
    });
    let symptom =
        failure.map(|evidence| Hash::of_bytes(format!("{steps}{}", lasting(evidence))).digest());
    Basis { name, steps, criteria: criteria.collect(), symptom }
}

/// Counts of retries and unique names differ from run to run.
fn lasting(evidence: &str) -> Cow<'_, str> {
    pattern!(r"\d+ ×|\d{6,}|\d+ms").replace_all(evidence, "")
}

fn could_be_meant(test: &Judgement) -> bool {
    use Class::{ContractDrift, RealBug, SelectorDrift, TestBug, Unclassified};
    test.decided_by == Decider::Rule
        && matches!(test.class, RealBug | ContractDrift | TestBug | SelectorDrift | Unclassified)
}

/// Asks a model about what rules are unsure of, and what a later ticket may have meant to change.
async fn settle(
    step: &mut Step<'_>,
    trial: &Trial,
    judgements: &mut [Judgement],
    runs: &[TestRun],
    changes: &[Change],
) -> Result<(), Failure> {
    let basis =
        format!("{}{}{}", trial.suite.hash(), trial.suite.story.text, folder::pretty(&changes));
    let mut open = Vec::new();
    for (test, judgement) in
        trial.tests.iter().zip(judgements).filter(|(_, it)| it.class.is_a_failure())
    {
        if judgement.confidence == Confidence::High
            && (changes.is_empty() || !could_be_meant(judgement))
        {
            continue;
        }
        let lasting = lasting(&judgement.evidence);
        judgement.signature =
            Some(Hash::of_bytes(format!("{basis}{}{lasting}", judgement.title)).prefix(16));
        let mut earlier = runs.iter().flat_map(|run| &run.verdicts.scenarios);
        match earlier.find(|it| it.signature == judgement.signature) {
            Some(Judgement { class, confidence, evidence, decided_by, outdated_by, .. }) => {
                (judgement.class, judgement.confidence, judgement.decided_by) =
                    (*class, *confidence, *decided_by);
                (judgement.evidence, judgement.outdated_by) =
                    (evidence.clone(), outdated_by.clone());
            }
            None => open.push((question(trial, test, judgement.evidence.clone()), judgement)),
        }
    }
    if open.is_empty() {
        return Ok(());
    }
    let consulted = model::consult(step, &trial.suite.story.text, changes, &mut open).await;
    // What a model has not answered is asked again next time.
    open.iter_mut()
        .filter(|(_, it)| consulted.is_err() && it.decided_by == Decider::Rule)
        .for_each(|(_, it)| it.signature = None);
    consulted
}

pub fn question(trial: &Trial, test: &Tried, evidence: String) -> Question {
    let cut = |text: &str, bytes: usize| {
        let scrubbed = trial.scrubber.scrub(text);
        scrubbed[..scrubbed.floor_char_boundary(bytes)].to_owned()
    };
    let calls = test.case.calls.iter().skip(test.case.calls.len().saturating_sub(MAX_CALLS));
    let call = |call: &super::contract::har::Call| {
        let body = cut(call.body.as_deref().unwrap_or_default(), MAX_BODY_BYTES);
        format!("{} {} {} {body}\n", call.method, trial.scrubber.scrub(&call.url), call.status)
    };
    Question {
        scenario: trial.scenario(test).map_or(&test.case.title, |scenario| &scenario.text).clone(),
        evidence: if evidence.is_empty() {
            cut(&test.case.error, MAX_PAGE_BYTES)
        } else {
            evidence
        },
        source: trial.scrubber.without_credentials(&test.case.source),
        calls: calls.map(call).collect(),
        page: cut(&test.case.seen.snapshot, MAX_PAGE_BYTES),
        is_an_element_absent: test.ruling.absent.is_some(),
    }
}

/// The latest specs that have modified a failing scenario's area since its test was written.
fn later_changes(
    project: &Project,
    graph: &Graph<'_>,
    own: &Spec<'_>,
    tests: &[Judgement],
) -> Vec<Change> {
    let failing: Vec<_> =
        tests.iter().filter(|it| could_be_meant(it)).filter_map(|it| it.basis.as_ref()).collect();
    let failing = own
        .scenarios
        .iter()
        .filter(|it| failing.iter().any(|test| test.name == it.scenario.words.name));
    let areas: Vec<&String> = failing.flat_map(|it| &it.areas).collect();
    let mut others = graph.specs();
    others.retain(|other| {
        let is_later =
            own.subject.scripted_at.is_some_and(|at| other.subject.ticket.changed_at > Some(at));
        is_later && other.id != own.id && other.areas.iter().any(|area| areas.contains(&area))
    });
    others.sort_by_key(|other| std::cmp::Reverse(other.subject.ticket.changed_at));
    let change = |other: &Spec<'_>| {
        let story = Story::of(&SpecDir::at(&project.state_dir, other.id)).ok()?;
        Some(Change { story: story.text, id: other.id.to_string() })
    };
    others.iter().filter_map(change).take(MAX_CHANGES).collect()
}
