//! The versions of a spec's files.

use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::SpecId;
use crate::patch::FileDiff;
use crate::status::SpecProgress;

/// How a version came about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// By a run, or from the idea that a command gave.
    Written,
    /// Outside xchecker: by hand, or by another tool.
    Edited,
    /// By fixups, `xc patch` or `xc undo`.
    Patched,
    /// By a hook.
    Hooked,
    Restored,
    /// From another tool.
    Imported,
    /// A reply that failed a check.
    Rejected,
    /// A reply that came after the user had saved the document.
    Superseded,
    /// A reply that broke off.
    Unfinished,
    /// A reply whose patch could not be placed.
    Unplaced,
}

impl Origin {
    /// Whether the version has been the file's content.
    pub fn was_accepted(self) -> bool {
        !matches!(self, Self::Rejected | Self::Superseded | Self::Unfinished | Self::Unplaced)
    }
}

spelt_as_serialized!(Origin);

impl FromStr for Origin {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(word.into_deserializer())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct VersionList {
    pub spec_id: SpecId,
    /// Oldest first.
    pub versions: Vec<VersionInfo>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct VersionInfo {
    /// From 1, over all of the spec's files. Null for an edit that is so far only in its file.
    pub number: Option<usize>,
    /// `10-design.md`, `problem_statement.txt` and so on.
    pub file: String,
    pub origin: Origin,
    /// When it was put in the history.
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    /// Whether the file reads like this now.
    pub current: bool,
    /// Lines, against the version that was the file's content before it.
    pub added: usize,
    pub removed: usize,
    /// The model that wrote it.
    pub model: Option<String>,
    /// The change that was asked for.
    pub instruction: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct VersionText {
    pub number: usize,
    pub file: String,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Differences {
    /// Only those that differ.
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    /// Only those that have changed.
    pub files: Vec<FileDiff>,
    pub progress: SpecProgress,
}
