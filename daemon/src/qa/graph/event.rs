//! The lines of the event log. They hold what the files do not: what was so earlier, and what
//! people and models have added.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ulid::Ulid;
use xchecker_protocol::SpecId;
use xchecker_protocol::coverage::Totals;
use xchecker_protocol::graph::Similar;
use xchecker_protocol::ticket::Link;
use xchecker_protocol::verdict::{Class, Digest};

use crate::store::SchemaVersion;

/// The actor of all that no person has said.
pub const US: &str = "xchecker";

#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    pub schema_version: SchemaVersion,
    pub id: Ulid,
    pub at: Timestamp,
    pub actor: String,
    /// Null for what is about the whole project.
    pub spec_id: Option<SpecId>,
    #[serde(flatten)]
    pub change: Change,
}

impl Event {
    /// The log gives it its id.
    pub fn new(spec_id: Option<&SpecId>, at: Timestamp, change: Change) -> Self {
        let (id, spec_id) = (Ulid::nil(), spec_id.cloned());
        Self { schema_version: SchemaVersion::One, id, at, actor: US.into(), spec_id, change }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", content = "payload")]
pub enum Change {
    #[serde(rename = "ticket.fetched")]
    Fetched(Box<Ticket>),
    #[serde(rename = "ticket.enriched")]
    Enriched { basis: Digest, similar: Vec<Similar> },
    #[serde(rename = "scenario.generated")]
    Generated { scenario: Digest, name: Digest, steps: Digest },
    #[serde(rename = "scenario.retired")]
    Retired { scenario: Digest },
    #[serde(rename = "ac-coverage.backfilled")]
    Mapped { steps: Digest, criteria: Vec<Digest> },
    #[serde(rename = "run.classified")]
    Classified(Verdict),
    #[serde(rename = "run.completed")]
    Completed { run_id: String },
    #[serde(rename = "classification.disputed")]
    Disputed(Box<Correction>),
    #[serde(rename = "coverage.snapshot")]
    Counted { env: Option<String>, totals: Totals },
}

/// All that is known of a ticket once its folder has gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub key: Option<String>,
    pub url: Option<String>,
    pub title: String,
    pub summary: String,
    pub areas: Vec<String>,
    pub links: Vec<Link>,
    /// When its text was first seen as it is.
    pub changed_at: Option<Timestamp>,
}

/// The worst of one scenario's tests in one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub run_id: String,
    pub env: String,
    pub scenario: Digest,
    pub class: Class,
    pub steps: Digest,
    pub criteria: Vec<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<Digest>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub quarantined: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Correction {
    pub run_id: String,
    pub title: String,
    pub steps: Digest,
    pub symptom: Option<Digest>,
    pub from: Class,
    pub to: Class,
    pub reason: String,
}

impl Correction {
    /// It holds for every failure that is like the disputed one, and for a pass in that run alone.
    pub fn holds_for(&self, run_id: &str, steps: Digest, symptom: Option<Digest>) -> bool {
        (self.steps, self.symptom) == (steps, symptom)
            && (symptom.is_some() || self.run_id == run_id)
    }
}
