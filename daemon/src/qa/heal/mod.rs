//! The heal step: rewrites locators that have drifted, on a copy, and keeps what a re-run proves.

mod propose;

use serde::{Deserialize, Serialize};
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::Outcome;
use xchecker_protocol::qa::{Adapter, QaStep};
use xchecker_protocol::verdict::{Class, Heal};
use xchecker_protocol::{Failure, FailureKind};

use super::exec::{self, Ran};
use super::step::Step;
use super::suite::{self, SHARED, Suite};
use super::trial::{Trial, Tried};
use super::{folder, runs};
use crate::store::{self, SchemaVersion, SpecDir, files};

/// One scenario may meet one renamed element after another.
const MAX_ROUNDS: usize = 5;
const PENDING: &str = "proposed-heals.json";

/// Heals that change what a test asserts, and so wait for a person.
#[derive(Serialize, Deserialize)]
struct Pending {
    schema_version: SchemaVersion,
    suite: String,
    heals: Vec<Heal>,
}

struct Attempt {
    heal: Heal,
    is_an_assertion: bool,
}

pub async fn heal(
    step: &mut Step<'_>,
    Ran { trial: first, judgements }: Ran,
) -> Result<(), Failure> {
    let (grep, suite) = (first.grep.as_deref(), &first.suite);
    // A failing API test is mostly a finding, so only `heal` by itself pays for a look at it.
    let may_realign =
        suite.adapter == Adapter::Http && matches!(step.job.qa.step, QaStep::Heal { .. });
    let is_a_patient = |test: &Tried, class| {
        class == Class::SelectorDrift || may_realign && propose::may_be_misaligned(test)
    };
    let patients = first
        .tests
        .iter()
        .zip(&judgements)
        .filter(|(test, judgement)| is_a_patient(test, judgement.class));
    let patients: Vec<&str> = patients.map(|(test, _)| test.case.title.as_str()).collect();

    let (mut attempts, mut given_up, mut latest) =
        (Vec::<Attempt>::new(), Vec::new(), None::<Trial>);
    for _ in 0..MAX_ROUNDS {
        let (trial, before) = (latest.as_ref().unwrap_or(&first), attempts.len());
        for test in trial.tests.iter().filter(|test| {
            patients.contains(&&*test.case.title)
                && (latest.is_none() || is_a_patient(test, test.ruling.class))
        }) {
            if given_up.contains(&test.case.title) {
                continue;
            }
            match propose::propose(step, trial, test, &attempts).await {
                Ok(attempt) => attempts.push(attempt),
                Err(failure) if failure.kind == FailureKind::Cancelled => return Err(failure),
                Err(failure) => {
                    step.warn(format!("{:?} was not healed: {}", test.case.title, failure.message));
                    given_up.push(test.case.title.clone());
                }
            }
        }
        if attempts.len() == before {
            break;
        }
        latest =
            Some(Trial::run(step, with(suite, attempts.iter().map(|it| &it.heal)), grep).await?);
    }
    let Some(mut proof) = latest else { return Ok(()) };
    step.receipt.outcome = Outcome::Unchanged;

    let tried = attempts.len();
    for test in proof.tests.iter().filter(|test| {
        test.ruling.class != Class::Pass
            && attempts.iter().any(|it| it.heal.scenario == test.case.title)
    }) {
        step.warn(format!(
            "{:?} was not healed: with the change it is {}. {}",
            test.case.title,
            test.ruling.class,
            proof.scrubber.scrub(&test.ruling.reason)
        ));
    }
    attempts.retain(|attempt| passes(&proof, &attempt.heal.scenario));
    let heals: Vec<Heal> = attempts.iter().map(|attempt| attempt.heal.clone()).collect();
    if heals.is_empty() {
        return Ok(());
    } else if heals.len() < tried {
        proof = Trial::run(step, with(suite, &heals), grep).await?;
    }
    let passed = first
        .tests
        .iter()
        .filter(|test| test.ruling.class == Class::Pass)
        .map(|test| &test.case.title);
    if let Some(harmed) =
        harmed(step, suite, &proof, passed.chain(heals.iter().map(|heal| &heal.scenario))).await?
    {
        step.warn(format!("nothing was healed: with the changes, {harmed} fails"));
    } else if attempts.iter().any(|attempt| attempt.is_an_assertion) {
        let pending = Pending { schema_version: SchemaVersion::One, suite: suite.hash(), heals };
        folder::save_private(step.job.spec, PENDING, folder::pretty(&pending).as_bytes())?;
        step.job.found(|report| report.proposed_heals = shown(suite, pending.heals));
    } else {
        return keep(step, suite, &proof, heals).await;
    }
    Ok(())
}

/// Applies exactly what was proposed, if a re-run still proves it.
pub async fn approve(step: &mut Step<'_>) -> Result<(), Failure> {
    let (suite, id) = (Suite::of_job(step.job)?, &step.job.spec.id);
    let pending =
        suite.spec.json::<Pending>(&folder::path(&format!("runs/{PENDING}"))).ok().flatten();
    let Pending { heals, .. } =
        pending.filter(|pending| pending.suite == suite.hash()).ok_or_else(|| {
            Failure::usage("no heal has been proposed for the tests as they are")
                .hint(format!("xc qa heal {id}"))
        })?;
    let proof = Trial::run(step, with(&suite, &heals), None).await?;
    let passed = last_passed(&suite)?;
    match harmed(step, &suite, &proof, passed.iter().chain(heals.iter().map(|heal| &heal.scenario)))
        .await?
    {
        Some(harmed) => {
            Err(Failure::failed(format!("no file was changed: with the heal, {harmed} fails"))
                .hint(format!("xc qa heal {id}")))
        }
        None => keep(step, &suite, &proof, heals).await,
    }
}

fn with<'a>(suite: &Suite, heals: impl IntoIterator<Item = &'a Heal>) -> Suite {
    let mut healed = suite.clone();
    for Heal { file, line, old, new, .. } in heals {
        if let Some(text) = healed.code.get_mut(file) {
            let changed = |(own, number): (&str, usize)| {
                if number == *line && own.trim() == old {
                    own.replacen(old, new, 1)
                } else {
                    own.into()
                }
            };
            *text = text.split_inclusive('\n').zip(1..).map(changed).collect();
        }
    }
    healed
}

fn passes(trial: &Trial, title: &str) -> bool {
    trial.tests.iter().any(|test| test.case.title == title && test.ruling.class == Class::Pass)
}

fn last_passed(suite: &Suite) -> Result<Vec<String>, Failure> {
    let scenarios = runs::latest(&suite.spec)?.into_iter().flat_map(|run| run.verdicts.scenarios);
    Ok(scenarios.filter(|it| it.class == Class::Pass).map(|it| it.title).collect())
}

/// A test that has to pass and does not: here, or in another spec that uses a changed page object.
async fn harmed(
    step: &mut Step<'_>,
    before: &Suite,
    proof: &Trial,
    mut must_pass: impl Iterator<Item = &String>,
) -> Result<Option<String>, Failure> {
    if let Some(title) = must_pass.find(|title| !passes(proof, title)) {
        return Ok(Some(format!("{title:?}")));
    }
    let (project, mut shared) = (step.job.project, proof.suite.code.clone());
    shared.retain(|name, text| name.starts_with(SHARED) && before.code.get(name) != Some(text));
    let others = if shared.is_empty() { Vec::new() } else { store::spec_ids(&project.state_dir)? };
    for id in others.iter().filter(|&id| *id != before.spec.id) {
        let Some(other) = Suite::read(project, &SpecDir::at(&project.state_dir, id), None)
            .ok()
            .filter(|it| it.used_code().keys().any(|name| shared.contains_key(name)))
        else {
            continue;
        };
        let mut changed = other.clone();
        changed.code.extend(shared.clone());
        let after = Trial::run(step, changed, None).await?;
        if after.tests.iter().any(|test| test.ruling.class.is_a_failure()) {
            // It may fail for reasons of its own.
            let now = Trial::run(step, other, None).await?;
            if let Some(test) = after
                .tests
                .iter()
                .find(|test| test.ruling.class.is_a_failure() && passes(&now, &test.case.title))
            {
                return Ok(Some(format!("{:?} of {id}", test.case.title)));
            }
        }
    }
    Ok(None)
}

/// Each changed line once, under its path in the project.
fn shown(suite: &Suite, mut heals: Vec<Heal>) -> Vec<Heal> {
    heals.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    heals.dedup_by(|a, b| (&a.file, a.line, &a.new) == (&b.file, b.line, &b.new));
    heals.into_iter().map(|heal| Heal { file: suite.public_path(&heal.file), ..heal }).collect()
}

async fn keep(
    step: &mut Step<'_>,
    before: &Suite,
    proof: &Trial,
    heals: Vec<Heal>,
) -> Result<(), Failure> {
    if Suite::of_job(step.job)?.hash() != before.hash() {
        return Err(Failure::failed("the tests were edited meanwhile, and that version stays")
            .hint("run the command again"));
    }
    for (name, text) in proof.suite.code.iter().filter(|(name, text)| before.code[*name] != **text)
    {
        match name.strip_prefix(SHARED).map(|name| suite::shared_dir(step.job.project).join(name)) {
            Some(path) => {
                files::write_seen(&path, files::read(&path)?.as_deref(), text.as_bytes())?
            }
            None => step.write(name, Some(&before.code[name]), text, Origin::Patched)?,
        }
    }
    exec::record(step, proof, shown(before, heals)).await.map(drop)
}
