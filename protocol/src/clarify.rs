//! Questions about an idea, and their answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::status::SpecProgress;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    /// From 1. It stays the same while the question is open.
    pub number: usize,
    pub question: String,
    /// Likely answers, the recommended one first.
    pub options: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub number: usize,
    /// Any text, or the letter of an option: `a` for the first.
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Clarified {
    /// With the answers in it.
    pub idea: String,
    /// Those that have no answer yet.
    pub questions: Vec<Question>,
    pub progress: SpecProgress,
}
