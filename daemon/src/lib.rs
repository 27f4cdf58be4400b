//! `xcheckerd` and the engine behind it. `docs/architecture.md` is the map.

mod config;
mod context;
mod doctor;
mod hooks;
mod jobs;
mod llm;
mod patch;
mod process;
mod secrets;
mod server;
mod setup;
mod spec;
mod store;
mod watch;

pub use server::main;
