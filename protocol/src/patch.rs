//! Changes to files: those that a patch would make, has made, or has had undone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PatchReport {
    /// Whether the files were changed. A preview changes none, and nor does a refusal.
    pub applied: bool,
    pub files: Vec<FileDiff>,
    /// Null unless a diff is refused.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    /// Relative to the project root. Empty for a diff that names no file.
    pub path: String,
    #[serde(flatten)]
    pub effect: Effect,
    pub added: usize,
    pub removed: usize,
    /// A unified diff of what is really written. If it is refused, the diff as it was given.
    pub diff: String,
    /// Why it cannot be applied.
    pub refused: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    #[default]
    Modify,
    Create,
    Delete,
    Rename {
        from: String,
    },
}

/// For an editor that makes its own diffs.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FixupTexts {
    pub files: Vec<FileTexts>,
    /// Why each of the other diffs cannot be applied.
    pub refusals: Vec<String>,
}

/// Both texts are redacted, and null where there is no file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct FileTexts {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileDiff {
    /// "the diff for src/lib.rs cannot be applied: …", if that is so.
    pub fn refusal(&self) -> Option<String> {
        let reason = self.refused.as_ref()?;
        Some(match self.path.as_str() {
            "" => format!("a diff cannot be applied: {reason}"),
            path => format!("the diff for {path} cannot be applied: {reason}"),
        })
    }
}
