//! Puts the failures that rules have not settled to a model, all in one call.

use minijinja::context;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use xchecker_protocol::Failure;
use xchecker_protocol::verdict::{Class, Confidence, Decider, Judgement};

use crate::qa::prompt;
use crate::qa::step::Step;

/// How sure a model must be that a change was meant.
const INTENDED: f64 = 0.7;

/// One failure, scrubbed.
#[derive(Serialize)]
pub struct Question {
    pub scenario: String,
    pub evidence: String,
    pub source: String,
    pub calls: String,
    pub page: String,
    #[serde(skip)]
    pub is_an_element_absent: bool,
}

/// A later ticket in the same area.
#[derive(Serialize)]
pub struct Change {
    pub id: String,
    pub story: String,
}

#[derive(Deserialize)]
struct Opinion {
    number: usize,
    class: Class,
    confidence: f64,
    rationale: String,
    changed_by: Option<String>,
}

pub async fn consult(
    step: &mut Step<'_>,
    story: &str,
    changes: &[Change],
    open: &mut [(Question, &mut Judgement)],
) -> Result<(), Failure> {
    let failures: Vec<&Question> = open.iter().map(|(question, _)| question).collect();
    let asked = context! { story, changes => Serde(changes), failures => Serde(&failures) };
    let reply = step.ask(&step.prompt("classify.md", asked)?, &[]).await?;
    for opinion in prompt::json_in::<Vec<Opinion>>(&reply)? {
        let Some((question, judgement)) = open.get_mut(opinion.number.wrapping_sub(1)) else {
            continue;
        };
        let change = changes.iter().find(|change| Some(&change.id) == opinion.changed_by.as_ref());
        let is_taken = match opinion.class {
            Class::TestOutdated => change.is_some() && opinion.confidence >= INTENDED,
            _ if judgement.confidence == Confidence::High => false,
            // Otherwise a wrong value could be healed away.
            Class::SelectorDrift => question.is_an_element_absent,
            class => matches!(
                class,
                Class::RealBug | Class::TestBug | Class::Environment | Class::Unclassified
            ),
        };
        if is_taken {
            let rationale =
                opinion.rationale.split_whitespace().take(80).collect::<Vec<_>>().join(" ");
            judgement.evidence =
                format!("{}\n{}", step.job.scrubber.scrub(&rationale), judgement.evidence);
            (judgement.class, judgement.confidence) =
                (opinion.class, prompt::confidence(opinion.confidence));
            judgement.outdated_by =
                change.filter(|_| opinion.class == Class::TestOutdated).map(|it| it.id.clone());
            judgement.decided_by = Decider::Model;
        }
    }
    Ok(())
}
