//! What the checks that need no model have found.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;

macro_rules! rules {
    ($($rule:ident $code:literal $severity:ident $about:literal,)+) => {
        /// A rule's code never changes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum Rule {
            $(#[doc = $about] #[serde(rename = $code)] $rule,)+
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule),+];

            pub fn severity(self) -> Severity {
                match self { $(Self::$rule => Severity::$severity,)+ }
            }

            pub fn about(self) -> &'static str {
                match self { $(Self::$rule => $about,)+ }
            }
        }
    };
}

rules! {
    Unreadable "unreadable" Error "A document cannot be read",
    MergeConflict "merge-conflict" Error "A document has a merge conflict",
    DuplicateId "duplicate-id" Error "Two items have one id",
    UnknownReference "unknown-reference" Error "A criterion or task is cited and does not exist",
    DependencyCycle "dependency-cycle" Error "Tasks wait for each other",
    NoCriteria "no-criteria" Error "A requirement has no criteria",
    HiddenTask "hidden-task" Error "A mistyped checkbox or a stray code fence hides a task",
    NoStructure "no-structure" Warning "A document has no requirement or task that can be read",
    WithdrawnReference "withdrawn-reference" Warning "A withdrawn criterion or task is cited",
    UncoveredCriterion "uncovered-criterion" Warning "No task cites a criterion",
    UntracedTask "untraced-task" Warning "A task cites no criterion",
    RecheckTask "recheck-task" Warning "A criterion has changed under a ticked task",
    VagueWording "vague-wording" Warning "A criterion has words that no test can decide",
    OpenQuestion "open-question" Warning "A question has no answer yet",
    Placeholder "placeholder" Warning "Text is still to be written",
    MissingFile "missing-file" Warning "A file is cited, is not said to be new, and does not exist",
    SharedFile "shared-file" Warning "Open tasks of two specs plan to change one file",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let codes = || Self::ALL.iter().map(Self::to_string);
        let place = codes().position(|known| known == code);
        place
            .map(|at| Self::ALL[at])
            .ok_or_else(|| format!("the rules are {}", codes().collect::<Vec<_>>().join(", ")))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Diagnostic {
    pub spec_id: SpecId,
    /// From the project root.
    pub path: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// Just past the last character at fault, on the same line.
    pub end_column: usize,
    pub severity: Severity,
    pub code: Rule,
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckReport {
    /// How many were checked.
    pub specs: usize,
    pub errors: usize,
    pub warnings: usize,
    /// By spec, document and line.
    pub diagnostics: Vec<Diagnostic>,
}
