//! A named list of specs with tags, which `workspace.yaml` holds.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::canonical::Canonical;
use crate::{Phase, SpecId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceStatus {
    pub workspace_name: String,
    pub workspace_path: PathBuf,
    /// In the order of the file.
    pub specs: Vec<Member>,
    pub summary: WorkspaceSummary,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub spec_id: SpecId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub status: Standing,
    /// The furthest phase that has a document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_phase: Option<Phase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_activity: Option<Timestamp>,
    pub pending_fixups: usize,
    pub has_errors: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Success,
    /// It waits for an approval.
    Pending,
    /// A phase has failed and has no fresh document, or the spec cannot be read.
    Failed,
    NotStarted,
    /// A document is stale, or nothing has run for 7 days.
    Stale,
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceSummary {
    pub total_specs: usize,
    pub successful_specs: usize,
    pub failed_specs: usize,
    pub pending_specs: usize,
    pub not_started_specs: usize,
    pub stale_specs: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub spec_id: SpecId,
    /// One for each receipt, oldest first.
    pub timeline: Canonical<Vec<Execution>>,
    pub metrics: Metrics,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    /// A phase, or `clarify`.
    pub phase: String,
    #[schemars(with = "String")]
    pub timestamp: Timestamp,
    pub exit_code: u8,
    pub success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_input: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_output: Option<u64>,
    /// The files that its fixups changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixup_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Metrics {
    pub total_executions: usize,
    pub successful_executions: usize,
    pub failed_executions: usize,
    pub total_tokens_input: u64,
    pub total_tokens_output: u64,
    pub total_fixups: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub first_execution: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_execution: Option<Timestamp>,
}
