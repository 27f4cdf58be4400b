//! The draft step: a model proposes scenarios for the criteria that have none, and a person picks.

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::Failure;

use super::author::Finding;
use super::folder::{self, FEATURE};
use super::proposals::Proposals;
use super::scenario::Scenario;
use super::step::Step;
use super::suite::Suite;
use crate::store::Hash;

const DRAFTS: Proposals =
    Proposals { file: "draft.feature", template: "draft.md", command: "fill-gap", target: FEATURE };

/// A draft that has a scenario for every gap is not paid for again.
pub async fn draft(step: &mut Step<'_>) -> Result<(), Failure> {
    let (job, suite) = (step.job, Suite::before_setup(step.job)?);
    let graph = job.atlas.of(job.project, std::slice::from_ref(&job.spec.id))?;
    let own = graph.spec(&job.spec.id)?;
    let criteria = own.subject.criteria.iter().enumerate();
    let gaps: Vec<&str> = criteria
        .filter(|(place, _)| own.scenarios_of(*place).next().is_none())
        .map(|(_, it)| &*it.id)
        .collect();
    if gaps.is_empty() {
        return Ok(());
    }
    let check = |drafts: &[Scenario]| {
        let open = gaps.iter().filter(|id| !drafts.iter().any(|it| it.has(id)));
        let open =
            open.map(|id| Finding::new(DRAFTS.file, 1, format!("no scenario is tagged @{id}")));
        let untagged = drafts.iter().filter(|it| it.criteria(&suite.story).next().is_none());
        let untagged = untagged
            .map(|it| Finding::new(DRAFTS.file, it.line, "the scenario needs a criterion's tag"));
        open.chain(untagged).collect::<Vec<_>>()
    };
    if job.request.fresh || !DRAFTS.read(&suite).is_ok_and(|drafts| check(&drafts).is_empty()) {
        let [now, written] =
            [job.spec.text(&folder::path(DRAFTS.file))?, step.last_written(DRAFTS.file)?]
                .map(|text| text.as_deref().map(Hash::of_markdown));
        if now.is_some() && now != written && !job.request.fresh {
            return Err(Failure::usage("the draft has edits, and does not close every gap")
                .at(suite.public_path(DRAFTS.file))
                .hint("pass --accept-all to take it, or --fresh to replace it; it then stays in `xc history`"));
        }
        let values = context! {
            story => suite.story.with_ids(),
            features => suite.features_text(),
            adapter => suite.adapter.to_string(),
            roles => Serde(suite.roles(job.project)),
            areas => Serde(&own.areas),
            gaps => Serde(&gaps),
        };
        DRAFTS.write(step, &suite, values, check).await?;
    }
    DRAFTS.offer(step, &suite, &[])
}

pub fn adopt(step: &mut Step<'_>, numbers: &[usize]) -> Result<(), Failure> {
    DRAFTS.accept(
        step,
        Suite::before_setup(step.job)?,
        numbers,
        format!("Feature: {}\n", step.job.spec.id),
    )
}
