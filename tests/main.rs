//! Black-box tests: the real `xc` and `xcheckerd`, against loopback servers and fake programs.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod support;

mod agents;
mod approval;
mod budgets;
mod chat_window;
mod check;
mod clarify;
mod commands;
mod config;
mod embed;
mod export;
mod fixup;
mod freshness;
mod freshness_model;
mod gate;
mod graph_log;
mod graph_scores;
mod graph_upkeep;
mod graph_verdicts;
mod history;
mod hooks;
mod http_providers;
mod import;
mod lifecycle;
mod lockfile;
mod locks;
mod lost_work;
mod lsp;
mod manual;
mod packets;
mod patch;
mod pipeline;
mod platforms;
mod processes;
mod program_providers;
mod qa_files;
mod qa_runs;
mod qa_setup;
mod qa_stories;
mod queue;
mod recovery;
mod revision;
mod secrets;
mod tasks;
mod templates;
mod tickets;
mod trust;
mod validation;
mod verify;
mod watch;
mod wire;
mod workspace;
