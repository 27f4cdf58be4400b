//! Black-box tests: the real `xc` and `xcheckerd`, against loopback servers and fake programs.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;

mod chat_window;
mod commands;
mod config;
mod fixup;
mod http_providers;
mod lost_work;
mod manual;
mod packets;
mod pipeline;
mod processes;
mod program_providers;
mod secrets;
mod validation;
mod wire;
