//! The enrich step: links a spec to similar ones, and its untagged scenarios to criteria.

use std::collections::BTreeMap;

use jiff::Timestamp;
use minijinja::context;
use minijinja::value::Serde;
use serde::Deserialize;
use xchecker_protocol::graph::Similar;
use xchecker_protocol::job::Outcome;
use xchecker_protocol::qa::Enriched;
use xchecker_protocol::{Failure, Stage};

use super::graph::{Change, Event, MAX_SIMILAR, SIMILAR};
use super::prompt;
use super::step::Step;
use super::suite::Suite;
use crate::llm::Provider;

/// A model is shown only the specs that share at least this much of their words.
const WORTH_ASKING: f64 = 0.15;
const MAX_CANDIDATES: usize = 15;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Opinion {
    similar: BTreeMap<String, f64>,
    /// By the scenario's number.
    verifies: BTreeMap<usize, Vec<String>>,
}

pub async fn enrich(step: &mut Step<'_>) -> Result<(), Failure> {
    let (job, graph) = (step.job, step.job.graph()?);
    let (own, all) = (graph.spec(&job.spec.id)?, graph.specs());
    if own.is_enriched() && !job.request.fresh {
        return Ok(());
    }
    let (mut candidates, untagged) = (own.likest(&all), own.untagged().collect::<Vec<_>>());
    candidates.retain(|&(likeness, _)| likeness >= WORTH_ASKING);
    candidates.truncate(MAX_CANDIDATES);
    let has_a_question = !candidates.is_empty() || !untagged.is_empty();
    let opinion = match Provider::if_available(job.project, &job.engine.clients, Stage::Enrich)? {
        Some(_) if has_a_question => {
            let values = context! {
                story => own.text(),
                others => Serde(candidates.iter().map(|(_, it)| (it.id, it.text())).collect::<Vec<_>>()),
                features => (!untagged.is_empty()).then(|| Suite::before_setup(job)).transpose()?.map(|it| it.features_text()),
                untagged => Serde(untagged.iter().map(|it| &it.scenario.title).collect::<Vec<_>>()),
            };
            prompt::json_in(&step.ask(&step.prompt("enrich.md", values)?, &[]).await?)?
        }
        _ => {
            if has_a_question {
                step.warn(
                    "there is no model to ask, so only specs with nearly the same words are linked",
                );
            }
            let similar = candidates.iter().map(|(likeness, it)| (it.id.to_string(), *likeness));
            Opinion { similar: similar.collect(), ..Opinion::default() }
        }
    };
    let rated = candidates.iter().filter_map(|(_, other)| {
        let confidence = (opinion.similar.get(other.id.as_str())?.min(1.0) * 100.0).round() / 100.0;
        (confidence >= SIMILAR).then(|| Similar { spec_id: other.id.clone(), confidence })
    });
    let mut similar: Vec<Similar> = rated.collect();
    similar.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    similar.truncate(MAX_SIMILAR);

    let (mut changes, mut mapped) =
        (vec![Change::Enriched { basis: own.basis(), similar: similar.clone() }], BTreeMap::new());
    for (ids, tracked) in untagged
        .iter()
        .zip(1..)
        .filter_map(|(it, number)| Some((opinion.verifies.get(&number)?, it)))
    {
        let criteria = own.subject.criteria.iter().filter(|it| ids.contains(&it.id));
        let (ids, criteria): (Vec<_>, _) = criteria.map(|it| (it.id.clone(), it.digest)).unzip();
        changes.push(Change::Mapped { steps: tracked.scenario.words.steps, criteria });
        mapped.extend((!ids.is_empty()).then(|| (tracked.scenario.title.clone(), ids)));
    }
    let events =
        changes.into_iter().map(|change| Event::new(Some(own.id), Timestamp::now(), change));
    job.events.borrow_mut().extend(events);
    job.found(|report| report.enriched = Some(Enriched { similar, mapped }));
    step.receipt.outcome = Outcome::Written;
    Ok(())
}
