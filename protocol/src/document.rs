//! A spec's documents as an editor has them, saved or not.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Phase;
use crate::coverage::Proof;
use crate::task::TaskState;

/// Texts that stand in for those on disk.
pub type Drafts = BTreeMap<Phase, String>;

/// Some text on one line. As in editors, all count from 0, and columns in UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Spot {
    pub phase: Phase,
    pub line: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Symbols {
    /// The requirements and criteria, then the tasks, without withdrawn ones.
    pub symbols: Vec<Symbol>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Symbol {
    pub id: String,
    /// "criterion 1.2".
    pub name: String,
    /// A criterion's whole text, or a title.
    pub text: String,
    /// Where its id is given.
    pub spot: Spot,
    /// Its last line, or that of its last part.
    pub last_line: usize,
    /// The place in `symbols` of the one that it is part of.
    pub parent: Option<usize>,
    /// Null unless it is a task.
    pub state: Option<TaskState>,
    /// Null unless it is a criterion as it was saved, in a spec that has scenarios.
    pub proof: Option<Proof>,
    /// Where it is cited.
    pub references: Vec<Spot>,
}
