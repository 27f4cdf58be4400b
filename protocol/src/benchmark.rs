//! How fast the engine is on this machine. The fields are those of the xchecker CLI.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub file_count: usize,
    pub file_size_bytes: usize,
    pub iterations: usize,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    pub empty_run_max_secs: f64,
    pub packetization_max_ms_per_100_files: f64,
    pub max_rss_mb: Option<f64>,
    pub max_commit_mb: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Benchmark {
    pub ok: bool,
    pub timings_ms: Timings,
    /// The daemon's, with the index in it.
    pub rss_mb: Option<f64>,
    /// Its private memory, resident or not. Null on macOS.
    pub commit_mb: Option<f64>,
    pub violations: Vec<String>,
    pub config: Workload,
    pub thresholds: Thresholds,
}

/// Medians.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    /// A whole phase with no files and no model: lock, packet, validation, document and receipt.
    pub empty_run: f64,
    /// Reading, indexing, ranking and scanning all the files, from nothing.
    pub packetization: f64,
    /// A packet from files that are indexed already.
    pub warm_packetization: f64,
}
