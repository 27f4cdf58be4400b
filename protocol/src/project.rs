//! Setting up and checking a project, and making and removing specs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SpecId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProjectSetup {
    pub config_path: PathBuf,
    /// False if the project had a config already. It is never replaced.
    pub created: bool,
    pub provider: String,
    /// What the provider still needs, if it cannot be used as things are.
    pub missing: Option<String>,
    /// A provider that can be used: this one if it can, else another.
    pub usable: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpecSetup {
    pub spec_id: SpecId,
    pub spec_path: PathBuf,
    pub created: bool,
    /// The lockfile, if one was asked for.
    pub lock: Option<Lockfile>,
}

/// A spec's `lock.json`: what it is meant to be written with.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lockfile {
    pub schema_version: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    /// The model for requirements, and for each phase that is not in `phase_models`.
    pub model_full_name: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub phase_models: BTreeMap<Phase, String>,
    /// The version of the provider's program. Empty if it has none.
    pub claude_cli_version: String,
}

/// How much of a spec to remove.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CleanScope {
    /// Documents, receipts and saved packets. The idea stays, and the documents go to `history/`.
    #[default]
    Outputs,
    /// The spec's folder.
    Everything,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cleaned {
    pub spec_id: SpecId,
    pub removed: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    #[schemars(with = "String")]
    pub emitted_at: Timestamp,
    /// Whether no check failed.
    pub ok: bool,
    /// Sorted by name.
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub name: String,
    pub status: CheckStatus,
    pub details: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    Warn,
    Fail,
}

/// A coding agent that can be told of `xc mcp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Claude,
    Cursor,
    Codex,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Registration {
    /// The files that were made or added to.
    pub changed: Vec<PathBuf>,
    /// Those that had an entry for xchecker already.
    pub kept: Vec<PathBuf>,
}
