//! What a run of acceptance tests has shown.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Worst first. A run's verdict is the worst of its scenarios'.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Class {
    /// The application contradicts the story.
    RealBug,
    /// A response contradicts the OpenAPI document.
    ContractDrift,
    AuthExpired,
    RateLimited,
    /// A later ticket has changed the behaviour on purpose.
    TestOutdated,
    TestBug,
    /// The element is there, under another name.
    SelectorDrift,
    /// The application or the browser could not be reached.
    Environment,
    /// It failed, and the evidence does not say why.
    Unclassified,
    /// It failed, and passed when it was run again.
    Flaky,
    Pass,
    /// It was not run, and verifies nothing.
    Skipped,
}

impl Class {
    pub fn is_a_failure(self) -> bool {
        self < Self::Pass
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decider {
    Rule,
    Model,
    /// By a dispute.
    Person,
}

spelt_as_serialized!(Class, Confidence, Decider);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    /// The test's own.
    pub title: String,
    pub class: Class,
    pub confidence: Confidence,
    /// What was seen, scrubbed of secrets.
    pub evidence: String,
    pub decided_by: Decider,
    /// The ids of the criteria that its scenario is tagged with.
    pub criteria: Vec<String>,
    /// Where its calls left the contract, whether or not that made it fail.
    pub violations: Vec<Violation>,
    pub elapsed_ms: u64,
    /// Whether it is flaky within its quarantine, and so does not fail the run.
    pub quarantined: bool,
    /// The share of its recorded runs that were flaky, this one included.
    pub flake_rate: f64,
    /// For `TEST_OUTDATED`, the spec that made the change.
    pub outdated_by: Option<String>,
    /// Names the way in which it failed. A like failure is given the same class without a model.
    pub signature: Option<String>,
    /// Null for a test of no known scenario.
    pub basis: Option<Basis>,
}

/// The words that a verdict is on. It counts for as long as they stand.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Basis {
    /// Of the scenario's title.
    pub name: Digest,
    pub steps: Digest,
    /// Of the text of each criterion that the scenario was written for.
    pub criteria: Vec<Digest>,
    /// Of the steps and what went wrong, if anything did.
    pub symptom: Option<Digest>,
}

/// The start of a hash, as 16 hex digits.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Digest(pub u64);

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> Self {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&hex, 16).map(Self)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Verdicts {
    pub verdict: Class,
    /// The lowest among the scenarios of that class.
    pub confidence: Confidence,
    pub scenarios: Vec<Judgement>,
    /// What went wrong outside any test.
    pub errors: Vec<String>,
}

impl Verdicts {
    /// Whether something passed, and nothing failed outside quarantine.
    pub fn is_a_success(&self) -> bool {
        let is_excused =
            |scenario: &Judgement| !scenario.class.is_a_failure() || scenario.quarantined;
        matches!(self.verdict, Class::Pass | Class::Flaky) && self.scenarios.iter().all(is_excused)
    }

    pub fn count(&self, counts: impl Fn(Class) -> bool) -> usize {
        self.scenarios.iter().filter(|scenario| counts(scenario.class)).count()
    }
}

/// A file in a spec's `qa/verdicts/`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TestRun {
    /// The name of its folder in `qa/runs/`.
    pub run_id: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub env: String,
    /// What chose its tests, if not all were run.
    pub grep: Option<String>,
    #[serde(flatten)]
    pub verdicts: Verdicts,
    /// The heals that it has proven.
    pub heals: Vec<Heal>,
    /// A hash of the scenarios and tests that were run.
    pub suite: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Heal {
    pub scenario: String,
    pub file: String,
    pub line: usize,
    pub old: String,
    pub new: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Violation {
    pub method: String,
    /// Scrubbed of secrets.
    pub url: String,
    /// The operation's path in the document, if it has one.
    pub operation: Option<String>,
    /// A JSON pointer into the response's body. Empty for the body or the response as a whole.
    pub pointer: String,
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ContractReport {
    /// The calls that were held against the document.
    pub checked: usize,
    /// Those that are none of its business: pages, assets and other services.
    pub ignored: usize,
    /// The first 20,000.
    pub violations: Vec<Violation>,
    pub violation_count: usize,
    pub warnings: Vec<String>,
}
