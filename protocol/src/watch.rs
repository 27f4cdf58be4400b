//! Watches: the daemon keeps specs up to date as their files change.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::job::Usage;
use crate::status::SpecProgress;
use crate::{Failure, JobId, SpecId};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WatchRequest {
    /// With none, every spec, also those that are made later.
    pub spec_ids: Vec<SpecId>,
    /// Only keep freshness up to date, and run nothing.
    pub mark_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WatchStatus {
    #[serde(flatten)]
    pub request: WatchRequest,
    /// Whether it goes on with no subscriber.
    pub detached: bool,
    /// What the ended phases of its runs have used.
    pub usage: Usage,
    /// Why it starts no run, and what would let it go on.
    pub paused: Option<Failure>,
    /// Sorted by id.
    pub specs: Vec<WatchedSpec>,
    /// True in its last event, and in no other.
    pub ended: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WatchedSpec {
    #[serde(flatten)]
    pub progress: SpecProgress,
    pub activity: Activity,
    /// The watch's latest run of it, for `job.subscribe`.
    pub job_id: Option<JobId>,
    /// How that run failed, for as long as its work is undone.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Activity {
    Idle,
    /// Its files are changing.
    Settling,
    Running,
    /// Someone else holds it.
    Held,
    /// It has drifted again within `min_interval`.
    Resting {
        #[schemars(with = "String")]
        until: Timestamp,
    },
    /// Its run failed, and will be tried again.
    BackingOff {
        #[schemars(with = "String")]
        until: Timestamp,
    },
    /// Its run failed, and will be tried again when a file changes.
    Stuck,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchList {
    pub watches: Vec<WatchStatus>,
}
