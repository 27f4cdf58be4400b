//! Jobs, as the queue sees them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::job::Usage;
use crate::{Failure, JobId, SpecId, Stage};

/// Foreground jobs start first, but none waits for ever.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    #[default]
    Foreground,
    Background,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct JobInfo {
    pub job_id: JobId,
    pub spec_id: SpecId,
    pub state: JobState,
    /// The phase that is running, or that the job ended in.
    pub phase: Option<Stage>,
    #[schemars(with = "String")]
    pub submitted_at: Timestamp,
    #[schemars(with = "Option<String>")]
    pub ended_at: Option<Timestamp>,
    /// What its ended phases have used.
    pub usage: Usage,
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    /// The daemon died before the job had ended. It is not started again.
    Interrupted,
}

impl JobState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct JobList {
    /// Oldest first: all that have yet to end, and the last 100 that have.
    pub jobs: Vec<JobInfo>,
}
