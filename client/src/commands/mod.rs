//! One module for each verb.

pub mod approve;
pub mod attach;
pub mod benchmark;
pub mod budget;
pub mod cancel;
pub mod check;
pub mod clarify;
pub mod clean;
pub mod context;
pub mod daemon;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod gate;
pub mod graph;
pub mod history;
pub mod import;
pub mod init;
mod job;
pub mod jobs;
mod locks;
pub mod patch;
pub mod project;
pub mod prompt;
pub mod qa;
pub mod restore;
pub mod resume;
pub mod revise;
pub mod run;
pub mod shell;
pub mod spec;
pub mod status;
pub mod submit;
pub mod task;
pub mod template;
pub mod trace;
pub mod trust;
pub mod undo;
pub mod verify;
pub mod watch;
pub mod why;

use std::process::ExitCode;

use xchecker_protocol::Failure;

use crate::app::App;
use crate::cli::Command;

/// A command that has reported its own outcome returns its exit code.
type Exit = Result<ExitCode, Failure>;

pub async fn run(app: &App, command: Command, demo: &demo::Demo) -> Exit {
    match command {
        Command::Run(args) => run::run(app, args).await,
        Command::Spec(args) => spec::run(app, args).await,
        Command::Resume(args) => resume::run(app, args).await,
        Command::Approve(args) => approve::run(app, args).await,
        Command::Clarify(args) => clarify::run(app, args).await,
        Command::Diff(args) => diff::run(app, args).await,
        Command::History(args) => history::run(app, args).await,
        Command::Restore(args) => restore::run(app, args).await,
        Command::Revise(args) => revise::run(app, args).await,
        Command::Verify(args) => verify::run(app, args).await,
        Command::Watch(args) => watch::run(app, args).await,
        Command::Why(args) => why::run(app, args).await,
        Command::Status(args) => status::run(app, args).await,
        Command::Check(args) => check::run(app, args).await,
        Command::Export(args) => export::run(app, args).await,
        Command::Gate(args) => gate::run(app, args).await,
        Command::Graph(action) => graph::run(app, action).await,
        Command::Import(args) => import::run(app, args).await,
        Command::Project(args) => project::run(app, args).await,
        Command::Qa(action) => qa::run(app, action).await,
        Command::Task(args) => task::run(app, args).await,
        Command::Template(args) => template::run(app, args).await,
        Command::Trace(args) => trace::run(app, args).await,
        Command::Context(args) => context::run(app, args).await,
        Command::Prompt(args) => prompt::run(app, args).await,
        Command::Submit(args) => submit::run(app, args).await,
        Command::Patch(args) => patch::run(app, args).await,
        Command::Undo(args) => undo::run(app, args).await,
        Command::Init(args) => init::run(app, args).await,
        Command::Clean(args) => clean::run(app, args).await,
        Command::Doctor(args) => doctor::run(app, args).await,
        Command::Jobs => jobs::run(app).await,
        Command::Attach(args) => attach::run(app, args).await,
        Command::Cancel(args) => cancel::run(app, args).await,
        Command::Locks => locks::run(app).await,
        Command::Budget(args) => budget::run(app, args).await,
        Command::Trust(args) => trust::run(app, args).await,
        Command::Tui => crate::tui::run(app, None).await,
        Command::Lsp => crate::lsp::serve(app).await,
        Command::Mcp(_) => crate::mcp::serve(app).await,
        Command::Daemon(action) => daemon::run(app, action).await,
        Command::Benchmark(args) => benchmark::run(app, args).await,
        Command::Completions(args) => shell::completions(app, args),
        Command::Man(args) => shell::man(app, args),
        Command::Demo(args) => demo::run(app, args, demo).await,
    }
}
