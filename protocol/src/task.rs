//! A spec's tasks, and what ties them to its criteria.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;
use crate::coverage::Proof;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Open,
    Started,
    Done,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskInfo {
    /// For a task with no number, `#3`: its place among all.
    pub id: String,
    pub title: String,
    pub state: TaskState,
    pub parent: Option<String>,
    pub optional: bool,
    /// In `20-tasks.md`, from 1.
    pub line: usize,
    pub requirements: Vec<String>,
    /// The tasks that it depends on and that are not done.
    pub blocked_by: Vec<String>,
    /// Whether a criterion has changed since it was ticked.
    pub flagged: bool,
    /// The latest run of the `verify` command for it.
    pub evidence: Option<Evidence>,
}

/// The content of a file in a spec's `evidence/`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub task: String,
    pub title: String,
    pub command: String,
    pub passed: bool,
    /// Null if it was ended by a signal or its timeout.
    pub exit_code: Option<i32>,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub elapsed_ms: u64,
    /// The end of what it printed, redacted.
    pub output: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskList {
    pub spec_id: SpecId,
    /// In the order of the document, without withdrawn ones.
    pub tasks: Vec<TaskInfo>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct NextTask {
    pub spec_id: SpecId,
    /// Null if all are done.
    pub task: Option<TaskInfo>,
    /// The task with its criteria, design sections and files, as Markdown for a coding agent.
    pub brief: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    pub spec_id: SpecId,
    /// One for each criterion that is not withdrawn.
    pub rows: Vec<TraceRow>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TraceRow {
    /// Null for a criterion that stands alone, such as `NFR1`.
    pub requirement: Option<String>,
    pub criterion: String,
    pub text: String,
    /// The titles of the sections that cite it.
    pub design_sections: Vec<String>,
    pub tasks: Vec<TracedTask>,
    pub state: Coverage,
    pub proof: Proof,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TracedTask {
    pub id: String,
    pub state: TaskState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// No task cites it.
    Uncovered,
    Planned,
    Started,
    /// All of its tasks are done, optional ones aside.
    Done,
}

spelt_as_serialized!(Coverage, TaskState);

impl Trace {
    pub fn to_markdown(&self) -> String {
        let row = |row: &TraceRow| {
            let tasks: Vec<&str> = row.tasks.iter().map(|task| task.id.as_str()).collect();
            let requirement = row.requirement.clone().unwrap_or_default();
            let cells = [
                requirement,
                row.criterion.clone(),
                row.text.clone(),
                row.design_sections.join("; "),
                tasks.join(", "),
            ];
            format!(
                "| {} | {} | {} |\n",
                cells.map(|cell| cell.replace("\\|", "|").replace('|', "\\|")).join(" | "),
                row.state,
                row.proof.in_a_word()
            )
        };
        let header = "| Requirement | Criterion | Text | Design | Tasks | State | Verdict |\n|---|---|---|---|---|---|---|\n";
        self.rows.iter().map(row).fold(header.to_owned(), |table, row| table + &row)
    }
}
