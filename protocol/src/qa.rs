//! Acceptance tests: the steps that can be asked for, and what they leave.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::graph::Similar;
use crate::job::{Outcome, Usage};
use crate::verdict::{Heal, TestRun};
use crate::{Failure, SpecId, Stage};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QaRequest {
    pub step: QaStep,
    /// The ticket to fetch and report to, if the spec is not named after it. It is remembered.
    pub ticket: Option<String>,
    /// It is remembered too. By default, the first of the config's `adapters`.
    pub adapter: Option<Adapter>,
    /// Only draft the comment, whatever the config says.
    #[serde(default)]
    pub no_post: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum QaStep {
    /// Fetch, feature, impact, script, exec, heal and report, each if it has work to do.
    Run {
        grep: Option<String>,
        #[serde(default)]
        no_impact: bool,
    },
    Fetch,
    /// With `from_openapi`, code writes the story and the scenarios from those operations.
    Feature {
        from_openapi: Option<OperationFilter>,
    },
    Script,
    Exec {
        grep: Option<String>,
    },
    /// With `approve`, applies the changes to assertions that the last heal proposed.
    Heal {
        approve: bool,
    },
    Report,
    /// Proposes adversarial scenarios. With no categories, the adapter's usual ones.
    Explore {
        categories: Vec<Category>,
    },
    /// Adds proposals to `explore.feature`, by number. With none, all.
    Accept {
        numbers: Vec<usize>,
    },
    /// Moves a page object to the shared folder.
    Promote {
        page_object: String,
    },
    /// Drafts scenarios for the criteria that have none.
    Draft,
    /// Adds drafts to `test.feature`, by number. With none, all.
    Adopt {
        numbers: Vec<usize>,
    },
    /// Links the spec to similar ones, and its untagged scenarios to criteria.
    Enrich,
}

/// An operation is taken if it matches an entry of each list that has any.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OperationFilter {
    pub tags: Vec<String>,
    pub operations: Vec<String>,
    /// Paths, or the beginnings of paths.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Adapter {
    Web,
    Http,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Negative,
    Boundary,
    Race,
    Security,
    StateCombination,
    ErrorRecovery,
    Accessibility,
    NonFunctional,
}

spelt_as_serialized!(Adapter, Category);

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct QaReport {
    /// The latest, if this job has run the tests or reported on them.
    pub run: Option<TestRun>,
    /// That run's JUnit file.
    pub junit: Option<PathBuf>,
    /// The comment, as Markdown.
    pub comment: Option<PathBuf>,
    /// The ticket's page, if the comment is there.
    pub posted_to: Option<String>,
    pub transitioned_to: Option<String>,
    /// Proven changes to assertions, which wait for `approve`.
    pub proposed_heals: Vec<Heal>,
    /// The adversarial or drafted scenarios that can be accepted.
    pub proposals: Vec<Proposal>,
    /// The other specs' scenarios that the impact step has run.
    pub reruns: BTreeMap<SpecId, TestRun>,
    /// After the `enrich` step.
    pub enriched: Option<Enriched>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enriched {
    pub similar: Vec<Similar>,
    /// The criteria that untagged scenarios verify, by title.
    pub mapped: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub number: usize,
    pub title: String,
    pub criteria: Vec<String>,
    /// Null for a draft, as is `severity`.
    pub category: Option<String>,
    pub severity: Option<String>,
}

/// A file in a spec's `qa/receipts/`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QaReceipt {
    /// `qa-1`.
    pub schema_version: String,
    #[schemars(with = "String")]
    pub emitted_at: Timestamp,
    pub xchecker_version: String,
    pub spec_id: SpecId,
    pub step: Stage,
    pub outcome: Outcome,
    pub exit_code: u8,
    pub failure: Option<Failure>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub usage: Usage,
    pub elapsed_ms: u64,
    /// The hash of each file that it wrote, by its path in the spec's folder.
    pub outputs: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct QaLog {
    /// Oldest first.
    pub receipts: Vec<QaReceipt>,
}

/// The answers to `xc qa init`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QaSetup {
    pub jira: Option<JiraSetup>,
    /// `owner/repo`. Empty if it is still to be filled in.
    pub github_repo: Option<String>,
    pub web: Option<WebSetup>,
    pub http: Option<HttpSetup>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct JiraSetup {
    pub base_url: Option<String>,
    pub project_keys: Vec<String>,
    pub story_field: String,
    pub criteria_field: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WebSetup {
    pub base_url: String,
    /// With none, nobody logs in.
    pub roles: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct HttpSetup {
    pub base_url: String,
    pub openapi: String,
    pub strategy: String,
    pub roles: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Scaffold {
    /// The files that were made or added to.
    pub changed: Vec<PathBuf>,
    /// Those that were there already, and stay as they are.
    pub kept: Vec<PathBuf>,
    /// The variables that have no value yet.
    pub unset: Vec<String>,
    /// Where `npm install` has yet to be run, if anywhere.
    pub install_in: Option<PathBuf>,
    pub warnings: Vec<String>,
}
