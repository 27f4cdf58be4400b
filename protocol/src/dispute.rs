//! A person's correction of a verdict.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;
use crate::verdict::Class;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisputeRequest {
    pub spec_id: SpecId,
    /// Its id, or its title or a part of that. It may be left out if just one is failing.
    pub scenario: Option<String>,
    /// By default, the scenario's latest.
    pub run_id: Option<String>,
    /// Any failure. Only a run can pass a scenario.
    pub class: Class,
    pub reason: String,
    /// By default, git's `user.name`.
    pub by: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Dispute {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub spec_id: SpecId,
    pub run_id: String,
    /// Its title, or its id if the log may hold no text.
    pub scenario: String,
    pub from: Class,
    pub to: Class,
    pub by: String,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DisputeList {
    /// Newest first.
    pub disputes: Vec<Dispute>,
    pub warnings: Vec<String>,
}
