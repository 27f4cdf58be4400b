//! xchecker takes an idea through requirements, design, tasks, review, fixup and final.
//!
//! This package ships the `xc` client and the `xcheckerd` daemon. [`OrchestratorHandle`] runs a spec
//! inside your own program, under the same locks and budgets:
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```
//!
//! [`protocol`] has the types, and the JSON-RPC API for programs that talk to the daemon.

pub use xchecker_daemon::embed::{Config, ConfigBuilder, OrchestratorHandle};
pub use xchecker_protocol as protocol;
pub use xchecker_protocol::{Failure as XcError, FailureKind, Phase as PhaseId};
