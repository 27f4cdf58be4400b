//! xchecker takes an idea through requirements, design, tasks, review, fixup and final.
//!
//! This package ships the `xc` client and the `xcheckerd` daemon. [`protocol`] has the types and
//! the JSON-RPC API for programs that talk to the daemon.

pub use xchecker_protocol as protocol;
