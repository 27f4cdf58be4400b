//! Who holds a spec, and for how long.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SpecId;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LockInfo {
    pub spec_id: SpecId,
    /// A job, or the name that a client gave.
    pub holder: String,
    /// The daemon that keeps the lock.
    pub pid: u32,
    #[schemars(with = "String")]
    pub since: Timestamp,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
    /// Whether it has expired, or the client that took it has disconnected.
    pub stale: bool,
}

/// Proves that a client holds a lock.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LeaseId(pub String);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub lease_id: LeaseId,
    #[serde(flatten)]
    pub lock: LockInfo,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LockList {
    /// Sorted by spec.
    pub locks: Vec<LockInfo>,
}
