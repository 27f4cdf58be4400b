//! Specs that come from a template or another tool, and specs that leave as one document.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Phase, SpecId};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TemplateList {
    /// Sorted by id.
    pub templates: Vec<TemplateInfo>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TemplateInfo {
    pub id: String,
    pub description: String,
    /// False for one of the project's own.
    pub built_in: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Started {
    pub spec_id: SpecId,
    /// The file that has the idea.
    pub idea_path: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub specs: Vec<Imported>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub spec_id: SpecId,
    pub format: Format,
    pub source: PathBuf,
    pub outcome: ImportOutcome,
    /// Why it was refused.
    pub reason: Option<String>,
    pub phases: Vec<Phase>,
    pub criteria: usize,
    pub tasks: usize,
    pub ticked: usize,
    /// The source's other files, which are copied to the spec's `imported/`.
    pub attachments: Vec<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Kiro,
    SpecKit,
    Openspec,
    OpenspecChange,
    Xchecker,
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportOutcome {
    /// With `dry_run`, it would be.
    Imported,
    /// The spec has these very documents already.
    Unchanged,
    Refused,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[default]
    Markdown,
    Html,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    pub spec_id: SpecId,
    pub format: ExportFormat,
    pub text: String,
}
