//! The explore step: a model proposes scenarios that try to break the feature, and a person picks.

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::qa::{Adapter, Category, Proposal};

use super::author::{self, Commission, Finding};
use super::folder::{self, EXPLORED};
use super::scenario::{self, Scenario};
use super::step::Step;
use super::suite::{Files, Suite};

const PROPOSALS: &str = "proposals.feature";
const SEVERITIES: [&str; 3] = ["high", "medium", "low"];

pub async fn propose(step: &mut Step<'_>, asked: &[Category]) -> Result<(), Failure> {
    let (job, suite) = (step.job, Suite::of_job(step.job)?);
    let (existing, roles, is_api) =
        (suite.scenarios(job.project)?, suite.roles(job.project), suite.adapter == Adapter::Http);
    let usual = [Category::Negative, Category::Boundary, Category::Race, Category::Security]
        .into_iter()
        .chain(is_api.then_some(Category::ErrorRecovery));
    let categories = if asked.is_empty() { usual.collect() } else { asked.to_vec() };
    if is_api && categories.contains(&Category::Accessibility) {
        return Err(Failure::usage("an API has no accessibility to explore")
            .hint("leave that category out"));
    }
    let categories: Vec<String> = categories.iter().map(ToString::to_string).collect();
    let values = context! {
        story => suite.story.with_ids(),
        features => suite.features_text(),
        adapter => suite.adapter.to_string(),
        roles => Serde(&roles),
        categories => Serde(&categories),
    };
    let commission = Commission {
        prompt: step.prompt("explore.md", values)?,
        main: PROPOSALS,
        may_write: |name| name == PROPOSALS,
        current: Files::new(),
        repairs: vec![job.project.config.ai.max_retries.validate_feature.0],
    };
    let gates = async |_: &Step<'_>, files: &Files| {
        let findings = match scenario::parse(PROPOSALS, &files[PROPOSALS]) {
            Err(finding) => vec![finding],
            Ok(new) => {
                let is_rated = |it: &&Scenario| {
                    categories.iter().any(|category| it.has(category))
                        && it.values("severity").any(|it| SEVERITIES.contains(&it))
                };
                let unrated = new.iter().filter(|it| !is_rated(it)).map(|it| {
                    Finding::new(
                        PROPOSALS,
                        it.line,
                        "the scenario needs a category's tag and a severity",
                    )
                });
                unrated
                    .chain(scenario::check(&[&existing[..], &new].concat(), &suite.story, &roles))
                    .collect()
            }
        };
        Ok((!findings.is_empty()).then_some((0, findings)))
    };
    let text =
        author::compose(step, commission, gates).await?.remove(PROPOSALS).unwrap_or_default();
    step.write(
        PROPOSALS,
        job.spec.text(&folder::path(PROPOSALS))?.as_deref(),
        &text,
        Origin::Written,
    )?;
    let proposal = |(scenario, number): (&Scenario, usize)| Proposal {
        number,
        title: scenario.title.clone(),
        category: categories
            .iter()
            .find(|category| scenario.has(category))
            .cloned()
            .unwrap_or_default(),
        severity: scenario.values("severity").next().unwrap_or_default().into(),
    };
    let proposals = scenario::parse(PROPOSALS, &text)
        .unwrap_or_default()
        .iter()
        .zip(1..)
        .map(proposal)
        .collect();
    job.found(|report| report.proposals = proposals);
    Ok(())
}

pub fn accept(step: &mut Step<'_>, numbers: &[usize]) -> Result<(), Failure> {
    let (job, mut suite) = (step.job, Suite::of_job(step.job)?);
    let (id, existing) = (&job.spec.id, suite.scenarios(job.project)?);
    let proposed = job.spec.text(&folder::path(PROPOSALS))?;
    let proposed = proposed.ok_or_else(|| {
        Failure::usage(format!("{id} has no proposals")).hint(format!("xc qa explore {id}"))
    })?;
    let proposals = scenario::parse(PROPOSALS, &proposed)
        .map_err(|finding| Failure::failed(finding.to_string()))?;
    if let Some(number) = numbers.iter().find(|&number| !(1..=proposals.len()).contains(number)) {
        return Err(Failure::usage(format!("there is no proposal {number}"))
            .hint(format!("they are numbered from 1 to {}", proposals.len())));
    }
    let seen = suite.features.get(EXPLORED).cloned();
    let mut text =
        seen.clone().unwrap_or_else(|| format!("@adversarial\nFeature: Attempts to break {id}\n"));
    let chosen = proposals.iter().zip(1..).filter(|(it, number)| {
        (numbers.is_empty() || numbers.contains(number))
            && existing.iter().all(|own| own.title != it.title)
    });
    for (scenario, _) in chosen {
        // Its role may be a tag of the feature that it leaves behind.
        let inherited: Vec<String> = scenario
            .tags
            .iter()
            .map(|tag| format!("@{tag}"))
            .filter(|tag| !scenario.source.contains(tag))
            .collect();
        let tags = if inherited.is_empty() {
            String::new()
        } else {
            format!("  {}\n", inherited.join(" "))
        };
        text = format!("{}\n\n{tags}{}", text.trim_end(), scenario.source);
    }
    suite.features.insert(EXPLORED.into(), text.clone());
    suite.scenarios(job.project)?;
    step.write(EXPLORED, seen.as_deref(), &text, Origin::Written)
}
