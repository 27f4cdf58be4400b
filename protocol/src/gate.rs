//! Whether specs meet a policy.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SpecId};

/// What is given here overrides the policy file.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GateRequest {
    /// With none, every spec.
    pub spec_ids: Vec<SpecId>,
    /// A policy file to read in place of the usual one.
    pub policy: Option<PathBuf>,
    pub min_phase: Option<Phase>,
    pub fail_on_pending_fixups: Option<bool>,
    /// `7d`, `24h`, `90 minutes`.
    pub max_phase_age: Option<String>,
    pub fail_on_lint: Option<LintLevel>,
    /// The share of the criteria that tasks must cite, from 0 to 100.
    pub min_coverage: Option<u8>,
    pub require_approval: Option<bool>,
    pub require_tasks_done: Option<bool>,
    pub require_verified: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LintLevel {
    Never,
    Errors,
    /// Errors too.
    Warnings,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct GateReport {
    /// Whether there are specs, and all have passed.
    pub passed: bool,
    pub specs: Vec<Verdict>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub spec_id: SpecId,
    pub passed: bool,
    pub summary: String,
    pub conditions: Vec<Condition>,
    pub failure_reasons: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub name: String,
    pub description: String,
    pub passed: bool,
    pub actual: String,
    pub expected: String,
}
