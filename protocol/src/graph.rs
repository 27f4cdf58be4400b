//! The project graph: its upkeep, and what the viewer gets.

use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;
use crate::coverage::{Snapshot, Totals};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RenderRequest {
    /// Only the specs that have changed or been tested within this time, such as `90d`.
    pub since: Option<String>,
    /// Only this spec and its neighbours.
    pub spec_id: Option<SpecId>,
    /// How far away a neighbour may be: a link is 1, and a shared area or file 2. By default, 2.
    pub depth: Option<u8>,
    /// A name that ends in `.json` gets the [`Graph`] alone.
    pub out: Option<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Rendered {
    pub path: PathBuf,
    pub nodes: usize,
    pub edges: usize,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Backfill {
    /// How many were added to the log.
    pub events: usize,
    /// The specs that the `enrich` step has yet to see as they are.
    pub unenriched: Vec<SpecId>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Similar {
    pub spec_id: SpecId,
    /// From 0.7 to 1.
    pub confidence: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Graph {
    /// `graph-json.v1`.
    pub schema_version: String,
    /// The name of the project's folder.
    pub project: String,
    /// The day on which it was made, in UTC.
    pub day: String,
    /// The environment whose verdicts count.
    pub env: Option<String>,
    pub window_days: usize,
    /// What was left out, in words.
    pub filter: Option<String>,
    /// Of the specs and areas that are among the nodes.
    pub totals: Totals,
    /// Of the whole project in `env`, oldest first.
    pub trend: Vec<Snapshot>,
    pub nodes: Vec<Node>,
    /// From a place in `nodes` to another.
    pub edges: Vec<(usize, usize, Edge)>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub kind: NodeKind,
    /// An id, a slug, a path, a scenario's title or a failure's class.
    pub name: String,
    /// A title, a criterion's words or a failure's evidence. It may be empty.
    pub text: String,
    /// The place of the ticket that it belongs to. Null for a ticket, and for what tickets share.
    pub owner: Option<usize>,
    /// A ticket: `COMPLETE`, `INCOMPLETE` or `GONE`. A criterion or a scenario: a `Standing`. An
    /// area: an `AreaStatus`. A task: `open`, `started` or `done`.
    pub status: Option<String>,
    /// The class of a criterion's or a scenario's latest verdict that counts.
    pub verdict: Option<String>,
    /// When a ticket last changed, or a scenario was last run.
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    /// An area's risk, or a ticket's gap.
    pub score: Option<f64>,
    /// A ticket's page.
    pub url: Option<String>,
    /// More to show, each with its label.
    pub facts: Vec<(String, String)>,
    pub x: f32,
    pub y: f32,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    /// A spec, whether or not it came from a tracker.
    Ticket,
    Requirement,
    Criterion,
    Task,
    File,
    Scenario,
    /// A page object.
    Page,
    Operation,
    Area,
    /// A scenario's latest verdict, unless that is a pass.
    Failure,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    /// A ticket has a requirement or a criterion, or a requirement a criterion.
    Has,
    /// A task implements a criterion.
    Implements,
    /// A task touches a file.
    Touches,
    /// A ticket tests by a scenario.
    Tests,
    /// A scenario satisfies a criterion.
    Satisfies,
    /// A scenario uses a page object or an operation.
    Uses,
    /// A page object, an operation or a scenario covers an area.
    Covers,
    /// A ticket modifies an area.
    Modifies,
    /// A ticket is linked to another in the tracker.
    Linked,
    Similar,
    /// A scenario ran into a failure.
    Ran,
}
