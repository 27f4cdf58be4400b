//! The feature step: a Gherkin scenario for each criterion.

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::qa::Adapter;

use super::author::{self, Commission, Finding};
use super::folder::{Agreed, FEATURE, Made};
use super::scenario::{self, Scenario};
use super::step::Step;
use super::suite::{Files, Suite};
use crate::store::Hash;

/// Only a person may excuse a scenario.
const EXCUSES: [&str; 2] = ["@skip", "@quarantine"];

/// Whether the story has changed since the scenarios were written.
pub fn is_stale(suite: &Suite) -> bool {
    suite.meta.feature.is_some_and(|made| made.inputs != inputs(suite))
}

pub fn require_current(suite: &Suite) -> Result<(), Failure> {
    let changed = Failure::usage("the story has changed since the scenarios were written");
    if is_stale(suite) { Err(changed.hint(format!("xc qa run {}", suite.spec.id))) } else { Ok(()) }
}

fn inputs(suite: &Suite) -> Hash {
    Hash::of_meaning(&format!("{}\n{}", suite.adapter, suite.story.text))
}

pub async fn write(step: &mut Step<'_>) -> Result<(), Failure> {
    let (job, suite) = (step.job, Suite::of_job(step.job)?);
    let (seen, roles) = (suite.features.get(FEATURE).map(String::as_str), suite.roles(job.project));
    let revised = seen.filter(|_| !job.request.fresh);
    if let Some(text) = revised.filter(|_| !is_stale(&suite)) {
        return conclude(step, suite.clone(), text);
    }
    let current: Files = revised.map(|text| (FEATURE.into(), text.into())).into_iter().collect();
    let asked = context! {
        story => suite.story.with_ids(),
        example => &suite.story.criteria[0].id,
        adapter => if suite.adapter == Adapter::Web { "web" } else { "http" },
        areas => Serde(job.graph()?.area_names()),
        roles => Serde(&roles),
        current => Serde(&current),
    };
    let commission = Commission {
        prompt: step.prompt("feature.md", asked)?,
        main: FEATURE,
        may_write: |name| name == FEATURE,
        current,
        repairs: vec![job.project.config.ai.max_retries.validate_feature.0],
    };
    let gates = async |_: &Step<'_>, files: &Files| {
        let (text, old) = (&files[FEATURE], revised.unwrap_or_default());
        let mut findings = check(&suite, &roles, text).err().unwrap_or_default();
        findings.extend(added_excuses(FEATURE, old, text));
        Ok((!findings.is_empty()).then_some((0, findings)))
    };
    let files = author::compose(step, commission, gates).await?;
    step.write(FEATURE, seen, &files[FEATURE], Origin::Written)?;
    conclude(step, suite.clone(), &files[FEATURE])
}

pub fn added_excuses(file: &str, old: &str, new: &str) -> Vec<Finding> {
    let added =
        EXCUSES.into_iter().filter(|tag| new.matches(tag).count() > old.matches(tag).count());
    added.map(|tag| Finding::new(file, 1, format!("only a person may add {tag}"))).collect()
}

/// Records that `text` is the feature of the story as it is now. Fails unless it is sound.
pub fn conclude(step: &Step<'_>, mut suite: Suite, text: &str) -> Result<(), Failure> {
    let checked = check(&suite, &suite.roles(step.job.project), text);
    suite.unless_any(checked.as_ref().err().map_or(&[], Vec::as_slice))?;
    let scenarios = checked.unwrap_or_default();
    suite.meta.agreed = Agreed {
        criteria: suite.story.criteria.iter().map(|it| (it.id.clone(), it.digest())).collect(),
        steps: scenarios.iter().map(|it| it.words().steps).collect(),
    };
    let areas = scenario::areas(&scenarios);
    if !areas.is_empty() {
        suite.meta.areas = areas;
    }
    suite.meta.adapter = Some(suite.adapter);
    suite.meta.feature = Made::after(suite.meta.feature, inputs(&suite), Hash::of_markdown(text));
    suite.meta.save(step.job.spec)
}

fn check(suite: &Suite, roles: &[&str], text: &str) -> Result<Vec<Scenario>, Vec<Finding>> {
    let scenarios = scenario::parse(FEATURE, text).map_err(|finding| vec![finding])?;
    let mut findings = scenario::check(&scenarios, &suite.story, roles);
    let untagged =
        scenarios.iter().filter(|scenario| scenario.criteria(&suite.story).next().is_none());
    let example = &suite.story.criteria[0].id;
    findings.extend(untagged.map(|it| {
        Finding::new(
            FEATURE,
            it.line,
            format!("the scenario needs a criterion's tag, such as @{example}"),
        )
    }));
    let uncovered = suite
        .story
        .criteria
        .iter()
        .filter(|criterion| !scenarios.iter().any(|it| it.has(&criterion.id)));
    findings.extend(
        uncovered.map(|it| Finding::new(FEATURE, 1, format!("no scenario is tagged @{}", it.id))),
    );
    findings.extend(
        scenario::problem_with_areas(&scenario::areas(&scenarios))
            .map(|problem| Finding::new(FEATURE, 1, problem)),
    );
    if findings.is_empty() { Ok(scenarios) } else { Err(findings) }
}
