//! Black-box tests: the real `xc` and `xcheckerd`, against loopback servers and fake programs.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;

mod budgets;
mod chat_window;
mod commands;
mod config;
mod fixup;
mod hooks;
mod http_providers;
mod lifecycle;
mod lockfile;
mod locks;
mod lost_work;
mod manual;
mod packets;
mod patch;
mod pipeline;
mod processes;
mod program_providers;
mod queue;
mod recovery;
mod secrets;
mod trust;
mod validation;
mod wire;
