//! What the daemon says of itself.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The answer to `daemon.hello`. Its shape is frozen, so that any client can tell any daemon's age.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Hello {
    pub version: String,
    /// When the daemon's executable was written, in seconds since 1970. It orders builds of one
    /// version.
    pub built: u64,
    pub pid: u32,
    pub state_dir: PathBuf,
}

impl Hello {
    /// Whether this daemon is older than the `executable` that came with the running client.
    pub fn is_older_than(&self, executable: &Path) -> bool {
        let numbers = |version: &str| -> Vec<u64> {
            version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
        };
        (numbers(&self.version), self.built) < (numbers(crate::VERSION), built(executable))
    }
}

/// The value of [`Hello::built`] for an executable.
pub fn built(executable: &Path) -> u64 {
    let modified = executable.metadata().and_then(|metadata| metadata.modified());
    let age = modified.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    age.map_or(0, |age| age.as_secs())
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {
    #[serde(flatten)]
    pub hello: Hello,
    /// The socket or named pipe. A private daemon has none.
    pub endpoint: Option<PathBuf>,
    #[schemars(with = "String")]
    pub started_at: Timestamp,
    pub jobs_running: usize,
    pub jobs_queued: usize,
    #[serde(default)]
    pub watches: usize,
    /// Null unless the repository is being read.
    pub indexing: Option<Indexing>,
}

/// A count of files.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Indexing {
    pub done: usize,
    pub total: usize,
}

/// What a stopping daemon does with its jobs. It takes no new ones either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopMode {
    #[default]
    FinishJobs,
    CancelJobs,
}
