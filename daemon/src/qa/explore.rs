//! The explore step: a model proposes scenarios that try to break the feature, and a person picks.

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::Failure;
use xchecker_protocol::qa::{Adapter, Category};

use super::author::Finding;
use super::folder::EXPLORED;
use super::proposals::Proposals;
use super::scenario::Scenario;
use super::step::Step;
use super::suite::Suite;

const PROPOSALS: Proposals = Proposals {
    file: "proposals.feature",
    template: "explore.md",
    command: "explore",
    target: EXPLORED,
};
const SEVERITIES: [&str; 3] = ["high", "medium", "low"];

pub async fn propose(step: &mut Step<'_>, asked: &[Category]) -> Result<(), Failure> {
    let (project, suite) = (step.job.project, Suite::of_job(step.job)?);
    suite.scenarios(project)?;
    let is_api = suite.adapter == Adapter::Http;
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
        roles => Serde(suite.roles(project)),
        categories => Serde(&categories),
    };
    let is_rated = |it: &&Scenario| {
        categories.iter().any(|category| it.has(category))
            && it.values("severity").any(|it| SEVERITIES.contains(&it))
    };
    let unrated = |it: &Scenario| {
        Finding::new(&it.file, it.line, "the scenario needs a category's tag and a severity")
    };
    PROPOSALS
        .write(step, &suite, values, |new| {
            new.iter().filter(|it| !is_rated(it)).map(unrated).collect()
        })
        .await?;
    PROPOSALS.offer(step, &suite, &categories)
}

pub fn accept(step: &mut Step<'_>, numbers: &[usize]) -> Result<(), Failure> {
    let heading = format!("@adversarial\nFeature: Attempts to break {}\n", step.job.spec.id);
    PROPOSALS.accept(step, Suite::of_job(step.job)?, numbers, heading)
}
