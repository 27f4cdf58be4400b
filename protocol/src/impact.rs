//! The scenarios that a ticket or a change of the code endangers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImpactRequest {
    pub of: Cause,
    /// 1 for direct hits, 2 (the default) for linked tickets too, 3 for similar ones too.
    pub depth: Option<u8>,
    pub min_score: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Spec(SpecId),
    /// What has changed since the work branched from this git revision, or within `A..B`.
    Diff(String),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    /// Those that the cause modifies.
    pub areas: Vec<String>,
    /// Those that it changes, or that its tasks name.
    pub files: Vec<String>,
    /// The changed files that are in no known area, and that no task names.
    pub unplaced: Vec<String>,
    /// The highest score first.
    pub scenarios: Vec<Endangered>,
    /// The criteria that rest on one of `files`, and have no scenario.
    pub unguarded: Vec<Unguarded>,
    /// What to give the `exec` step, to run those of `scenarios` that have a test.
    pub reruns: Vec<Rerun>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Endangered {
    pub spec_id: SpecId,
    pub id: String,
    pub title: String,
    pub priority: Priority,
    /// The sum of `terms`.
    pub score: f64,
    pub level: Level,
    pub terms: Terms,
    /// Since it last passed or, if it never has, was written.
    pub days: usize,
    pub depth: u8,
    /// How it was reached, in words.
    pub via: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Priority {
    P0,
    P1,
    P2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// From 7.
    High,
    /// From 4.
    Medium,
    Low,
}

spelt_as_serialized!(Priority, Level);

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// 9, 6 or 3.
    pub priority: f64,
    pub edge: f64,
    /// Twice the edge's confidence, if it has one.
    pub confidence: f64,
    /// 0.1 for each of `days`, up to the window.
    pub staleness: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Unguarded {
    pub spec_id: SpecId,
    pub file: String,
    /// Their ids.
    pub criteria: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rerun {
    pub spec_id: SpecId,
    pub grep: String,
}
