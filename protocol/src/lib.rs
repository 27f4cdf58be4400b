//! What `xc` and `xcheckerd` agree on: the JSON-RPC API, its types and framing, how to find a
//! project's daemon, and the error and exit codes.

/// Displays each variant of an enum as its name on the wire.
macro_rules! spelt_as_serialized {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}

pub mod api;
pub mod audit;
pub mod benchmark;
pub mod budget;
pub mod caller;
pub mod canonical;
pub mod check;
pub mod clarify;
pub mod coverage;
pub mod daemon;
pub mod dispute;
pub mod document;
pub mod endpoint;
pub mod exchange;
pub mod failure;
pub mod framing;
pub mod gate;
pub mod graph;
pub mod history;
pub mod id;
pub mod impact;
pub mod job;
pub mod location;
pub mod lock;
pub mod packet;
pub mod patch;
pub mod phase;
pub mod project;
pub mod qa;
pub mod queue;
pub mod status;
pub mod task;
pub mod text;
pub mod ticket;
pub mod trust;
pub mod verdict;
pub mod watch;
pub mod workspace;

pub use caller::Caller;
pub use failure::{Failure, FailureKind};
pub use id::{JobId, SpecId};
pub use phase::{Phase, Stage};

/// The version of the product. Every crate of the workspace shares it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
