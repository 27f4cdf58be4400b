//! What is sent to the model, and what is not.

use std::collections::HashSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An account of a packet. Receipts hold it too, with only the first of `left_out`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PacketManifest {
    /// The spec's own documents, then repository excerpts, best first.
    pub files: Vec<PacketFile>,
    /// Files that could not be sent, then those that did not fit, best first. At most 200 for each
    /// reason are named.
    pub left_out: Vec<LeftOut>,
    pub left_out_count: usize,
    pub used_bytes: usize,
    pub used_lines: usize,
    pub max_bytes: usize,
    pub max_lines: usize,
}

impl PacketManifest {
    /// The same account with at most `most` left-out files named.
    #[must_use]
    pub fn abridged(&self, most: usize) -> Self {
        Self {
            files: self.files.clone(),
            left_out: self.left_out.iter().take(most).cloned().collect(),
            ..*self
        }
    }

    /// The number of files, however many excerpts each has.
    pub fn distinct_files(&self) -> usize {
        self.files.iter().map(|file| &file.path).collect::<HashSet<_>>().len()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PacketFile {
    /// Relative to the project root, with `/`.
    pub path: String,
    /// `L10-L80`, or null for the whole file.
    pub range: Option<String>,
    /// The hash of the whole file.
    pub blake3_pre_redaction: String,
    pub priority: Priority,
    /// For a file of the repository, why it was chosen. With none, there was room for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The idea or a document names it.
    Named,
    /// It is the README or the manifest.
    Introduction,
    /// It defines something that they speak of.
    Definitions,
    /// Its path has their words.
    Path,
    /// Its text has their words.
    Words,
    /// It has changed lately, or for reasons like theirs.
    History,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Named => "named",
            Self::Introduction => "introduction",
            Self::Definitions => "definitions",
            Self::Path => "path",
            Self::Words => "words",
            Self::History => "history",
        })
    }
}

/// How strong a file's claim on the packet is.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Priority {
    /// It belongs to the spec.
    Upstream,
    /// The idea or a document names it.
    High,
    /// It is related to the idea or a document.
    Medium,
    /// There was room for it.
    Low,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: Omission,
    /// For a secret, its kind and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// Why a file is not in a packet.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    Secret,
    Credentials,
    Unreadable,
    Symlink,
    NotText,
    TooLarge,
    Generated,
    Empty,
    NoRoom,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Secret => "holds a secret",
            Self::Credentials => "credential file",
            Self::Unreadable => "unreadable",
            Self::Symlink => "symbolic link",
            Self::NotText => "not UTF-8 text",
            Self::TooLarge => "over 1 MiB",
            Self::Generated => "generated",
            Self::Empty => "empty",
            Self::NoRoom => "no room",
        })
    }
}
