//! `xcheckerd` and the engine behind it. `docs/architecture.md` is the map.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod benchmark;
mod config;
mod context;
mod doctor;
pub mod embed;
mod export;
mod gate;
mod hooks;
mod jobs;
mod llm;
mod memo;
mod memory;
mod net;
mod parallel;
mod patch;
mod platform;
mod process;
mod qa;
mod secrets;
mod server;
mod setup;
mod spec;
mod store;
mod templates;
mod trace;
mod tracker;
mod viewer;
mod watch;
mod workspace;

pub use server::main;
