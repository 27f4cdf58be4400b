//! Runs: what to ask for, the events that come back, and how they end.

use std::ops::AddAssign;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clarify::Question;
use crate::lock::LeaseId;
use crate::packet::PacketManifest;
use crate::patch::FileDiff;
use crate::qa::{QaReport, QaRequest};
use crate::queue::Urgency;
use crate::status::{Freshness, SpecProgress};
use crate::task::{TaskInfo, TaskState};
use crate::text::dollars;
use crate::{Failure, JobId, Phase, SpecId, Stage};

/// Work to do on one spec.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    pub spec_id: SpecId,
    #[serde(default)]
    pub goal: Goal,
    /// Makes the spec, or replaces its idea and keeps the old one in its history.
    pub idea: Option<String>,
    /// Write the goal's one phase or `qa` step from nothing, rather than revise its document.
    #[serde(default)]
    pub fresh: bool,
    /// Apply the review's diffs rather than preview them.
    #[serde(default)]
    pub apply_fixups: bool,
    /// Fail if the model or its program differs from the spec's lockfile.
    #[serde(default)]
    pub strict_lock: bool,
    /// If the spec is held, queue behind the holder rather than fail.
    #[serde(default)]
    pub wait: bool,
    /// Break a stale lease on the spec.
    #[serde(default)]
    pub force: bool,
    /// Run under this lease, which the client holds on the spec.
    pub lease_id: Option<LeaseId>,
    #[serde(default)]
    pub urgency: Urgency,
}

impl RunRequest {
    pub fn new(spec_id: SpecId, goal: Goal) -> Self {
        Self {
            spec_id,
            goal,
            idea: None,
            fresh: false,
            apply_fixups: false,
            strict_lock: false,
            wait: false,
            force: false,
            lease_id: None,
            urgency: Urgency::Foreground,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Goal {
    /// Run what is missing or stale, up to and including this phase.
    Through(Phase),
    /// Run this phase, even if it is fresh.
    Phase(Phase),
    /// Take this text as the model's reply for a phase, with no call.
    Reply { phase: Phase, text: String },
    /// Make this change to one document. With no phase, add it to the idea, and carry it through
    /// every document that there is.
    Revise { phase: Option<Phase>, instruction: String },
    /// Of the phases that have run before, run the stale ones and these drifted ones.
    Refresh { drifted: Vec<Phase> },
    /// Ask what the idea leaves open. Questions that still stand are not paid for again.
    Clarify,
    /// Mark a task as started or, if the project's `verify` command passes, as done. `out_of_turn`
    /// allows that before the tasks that it waits for are done.
    Task {
        id: String,
        state: TaskState,
        #[serde(default)]
        out_of_turn: bool,
    },
    /// Write, run or report on the spec's acceptance tests.
    Qa(QaRequest),
}

impl Default for Goal {
    fn default() -> Self {
        Self::Through(Phase::Final)
    }
}

impl Goal {
    /// The phase of a goal that runs just one, whether or not it is fresh.
    pub fn only_phase(&self) -> Option<Phase> {
        match *self {
            Self::Phase(phase) | Self::Reply { phase, .. } => Some(phase),
            Self::Revise { phase, .. } => phase,
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Submitted {
    pub job_id: JobId,
}

/// Something that happened in a job.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub job_id: JobId,
    /// Counts from 0 within the job.
    pub seq: usize,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    /// The job was accepted. Always the first event.
    Queued { spec_id: SpecId },
    /// The job cannot go on yet.
    Waiting { cause: WaitCause, reason: String },
    /// A phase has begun.
    PhaseStarted { phase: Stage },
    /// The phase's packet has been chosen and found free of secrets.
    PacketBuilt { phase: Stage, files: usize, left_out: usize, bytes: usize, lines: usize },
    /// The next piece of the model's reply, redacted.
    Text { phase: Stage, delta: String },
    /// The reply is being asked for again. Discard the text so far.
    Retry { phase: Stage, reason: String, delay_ms: u64 },
    /// What the phase has used so far.
    Usage { phase: Stage, usage: Usage },
    /// The project's `verify` command has begun.
    Verifying { command: String },
    /// What a step of `xc qa` is doing now.
    Working { phase: Stage, activity: String },
    /// A line of diagnostics. Sent only with `verbose`.
    Log { phase: Stage, message: String },
    /// A phase has ended, or needed no work.
    PhaseFinished(PhaseReport),
    /// The job has ended. Always the last event.
    Finished(Box<RunReport>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitCause {
    /// Someone else holds the spec.
    Lock,
    /// As many jobs are running as may.
    Queue,
    /// The provider has asked another job to slow down.
    RateLimit,
}

/// Calls, tokens and money.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub calls: u32,
    /// Cached tokens included.
    pub tokens_input: u64,
    pub tokens_output: u64,
    pub cost_usd: f64,
    /// Whether some of the cost is a guess, for want of a price or a token count.
    pub estimated: bool,
}

impl Usage {
    /// "$0.12", or "about $0.12".
    pub fn cost(self) -> String {
        let about = if self.estimated && self.cost_usd > 0.0 { "about " } else { "" };
        format!("{about}{}", dollars(self.cost_usd))
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.tokens_input = self.tokens_input.saturating_add(other.tokens_input);
        self.tokens_output = self.tokens_output.saturating_add(other.tokens_output);
        self.cost_usd += other.cost_usd;
        self.estimated |= other.estimated;
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PhaseReport {
    pub phase: Stage,
    pub outcome: Outcome,
    pub document: PathBuf,
    /// The document's, now. Null if there is none.
    pub freshness: Option<Freshness>,
    /// Null unless there was a document before, and this attempt has changed it.
    pub revision: Option<LinesChanged>,
    pub receipt_id: Option<String>,
    pub usage: Usage,
    pub elapsed_ms: u64,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Written,
    /// The model was asked, and the document stands as it was.
    Unchanged,
    UpToDate,
    Failed,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct LinesChanged {
    pub added: usize,
    pub removed: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RunReport {
    pub spec_id: SpecId,
    pub phases: Vec<PhaseReport>,
    /// The diffs that this run previewed or applied.
    pub fixups: Option<Fixups>,
    /// The open questions, after a `clarify` goal.
    pub questions: Vec<Question>,
    /// After a `task` goal, that task, and then those above it that have changed with it.
    pub tasks: Vec<TaskInfo>,
    /// After a `qa` goal.
    pub qa: Option<QaReport>,
    /// The spec as the run has left it. Null if it never began, or the spec cannot be read.
    pub progress: Option<SpecProgress>,
    /// Whether a budget is what stopped it.
    pub budget_exhausted: bool,
    /// Null if the run succeeded.
    pub failure: Option<Failure>,
}

impl RunReport {
    /// The report of a run that has done nothing.
    pub fn empty(spec_id: SpecId) -> Self {
        Self {
            spec_id,
            phases: Vec::new(),
            fixups: None,
            questions: Vec::new(),
            tasks: Vec::new(),
            qa: None,
            progress: None,
            budget_exhausted: false,
            failure: None,
        }
    }

    pub fn failed(spec_id: SpecId, failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::empty(spec_id) }
    }

    pub fn usage(&self) -> Usage {
        let mut total = Usage::default();
        self.phases.iter().for_each(|phase| total += phase.usage);
        total
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Fixups {
    pub applied: bool,
    /// Whether they were applied before this run, which has therefore changed none of the files.
    #[serde(default)]
    pub applied_earlier: bool,
    pub files: Vec<FileDiff>,
}

/// What a run would do.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub spec_id: SpecId,
    pub provider: String,
    pub steps: Vec<Step>,
    /// The diffs that would be previewed or applied. Known only if no earlier step runs.
    pub fixups: Option<Fixups>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub phase: Phase,
    pub action: Action,
    /// Null for a step that calls none.
    pub model: Option<String>,
    /// Known only for the first step that runs, since the others depend on what it writes.
    pub packet: Option<PacketManifest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Run,
    /// Run, unless the earlier steps leave its inputs as they are.
    RunIfChanged,
    /// Not until an earlier document is approved.
    AwaitApproval,
    Skip,
}

/// A phase's whole prompt, to paste into a chat.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Prompt {
    pub spec_id: SpecId,
    pub phase: Phase,
    pub prompt: String,
    pub warnings: Vec<String>,
}
