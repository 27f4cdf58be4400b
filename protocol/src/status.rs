//! The state of a spec.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::canonical::Canonical;
use crate::lock::LockInfo;
use crate::{Failure, Phase, SpecId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpecStatus {
    #[serde(flatten)]
    pub progress: SpecProgress,
    pub spec_path: PathBuf,
    pub strict_validation: bool,
    /// Keys of `[defaults]` and `[llm]` go by their own name, the others by their dotted path.
    pub effective_config: BTreeMap<String, ConfigValue>,
    /// Who is working on the spec, if anyone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<LockInfo>,
    /// Left out unless the spec has a lockfile that no longer holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lock_drift: Option<LockDrift>,
}

/// How things differ from a spec's `lock.json`. What has not changed is null.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LockDrift {
    pub model_full_name: Option<Drift>,
    pub claude_cli_version: Option<Drift>,
    pub schema_version: Option<Drift>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    pub locked: String,
    pub current: String,
}

impl LockDrift {
    /// Each difference, in words.
    pub fn describe(&self) -> Vec<String> {
        let all = [
            ("the model", &self.model_full_name),
            ("the program's version", &self.claude_cli_version),
            ("the lockfile's format", &self.schema_version),
        ];
        let describe = |(what, drift): (&str, &Option<Drift>)| {
            let Drift { locked, current } = drift.as_ref()?;
            Some(format!("{what} is {current}, and lock.json has {locked}"))
        };
        all.into_iter().filter_map(describe).collect()
    }
}

/// How far a spec has come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpecProgress {
    pub spec_id: SpecId,
    pub has_idea: bool,
    /// All six phases, in order. Empty if the spec cannot be read; `warnings` then says why.
    pub phase_statuses: Vec<PhaseStatus>,
    pub artifacts: Vec<Artifact>,
    /// The number of files that the review's unapplied diffs would change.
    pub pending_fixups: usize,
    /// The ticked tasks that are flagged, because a criterion has changed under them.
    pub flagged_tasks: Vec<String>,
    /// The document that must be approved before the next phase can run.
    pub awaiting_approval: Option<Phase>,
    /// Whether the latest attempt at any phase failed.
    pub has_errors: bool,
    pub warnings: Vec<String>,
}

impl SpecProgress {
    pub fn freshness(&self, phase: Phase) -> Option<Freshness> {
        self.phase_statuses.iter().find(|status| status.phase_id == phase)?.freshness
    }

    /// The first phase that a run would redo.
    pub fn next_phase(&self) -> Option<Phase> {
        let mut phases = self.phase_statuses.iter();
        let next = phases.find(|phase| {
            matches!(phase.freshness, None | Some(Freshness::Stale))
                || phase.status == PhaseState::Failed
        });
        next.map(|phase| phase.phase_id)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseStatus {
    pub phase_id: Phase,
    pub status: PhaseState,
    /// Null when the phase has no document.
    pub freshness: Option<Freshness>,
    /// Whether someone has changed the document since xchecker wrote it.
    pub edited: bool,
    /// Whether the document has been approved as it reads now.
    pub approved: bool,
    /// The receipt of the latest attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_run: Option<Timestamp>,
    /// Why the latest attempt failed. A fresh document outlives a failed attempt to redo it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PhaseState {
    Success,
    Failed,
    NotStarted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Fresh,
    /// The idea, the principles or an earlier document has changed since it was written.
    Stale,
    /// Only repository text that it was given has changed. A run leaves it as it is.
    Drifted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Artifact {
    /// Relative to the spec's folder.
    pub path: String,
    pub blake3_first8: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConfigValue {
    pub value: serde_json::Value,
    pub source: ConfigSource,
}

/// Where a setting came from, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConfigSource {
    Default,
    UserConfig,
    Config,
    Dotenv,
    Env,
    Cli,
}

impl ConfigSource {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::UserConfig => "user config",
            Self::Config => "project config",
            Self::Dotenv => ".env",
            Self::Env => "environment",
            Self::Cli => "flag",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SpecList {
    /// Sorted by id.
    pub specs: Vec<Canonical<SpecProgress>>,
}

impl SpecList {
    pub fn read(&self) -> Result<Vec<SpecProgress>, Failure> {
        self.specs.iter().map(Canonical::read).collect()
    }
}
