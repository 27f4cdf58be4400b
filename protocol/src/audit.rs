//! Why a document is not fresh, and whether a spec's files agree with its receipts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::status::SpecProgress;
use crate::{Phase, SpecId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub progress: SpecProgress,
    /// The spec's own inputs in the order of the pipeline, then the repository's files.
    pub changes: Vec<InputChange>,
}

/// How an input differs from what some phases were given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InputChange {
    /// `idea`, `principles`, the name of a phase, or `repository`.
    pub input: String,
    /// From the project root.
    pub path: String,
    pub change: ChangeKind,
    /// Those that it makes stale or, if it is in the repository, drifted.
    pub phases: Vec<Phase>,
    /// A unified diff. Null if the text that they were given is not at hand.
    pub diff: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Changed,
    Added,
    Removed,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// Whether no spec has a finding.
    pub ok: bool,
    pub specs: Vec<SpecVerification>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpecVerification {
    pub spec_id: SpecId,
    /// How many were checked.
    pub documents: usize,
    pub receipts: usize,
    pub findings: Vec<Discrepancy>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Discrepancy {
    pub kind: DiscrepancyKind,
    /// From the project root.
    pub path: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiscrepancyKind {
    /// A document differs from its receipt.
    Edited,
    /// A document, a receipt or a version that should be there is not.
    Missing,
    /// Files that are there contradict each other, or one cannot be read.
    Inconsistent,
}
