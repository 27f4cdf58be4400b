//! `xc`: a view of the daemon's API for terminals and scripts. It has no logic of its own.
//!
//! This file is its entry point, and the only one that reads the process's environment.

mod app;
mod cli;
mod commands;
mod connect;
mod flags;
mod input;
mod interrupts;
mod lsp;
mod mcp;
mod render;
mod session;
mod spawn;
mod transport;
mod tui;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use xchecker_protocol::caller::{Env, UserDirs};
use xchecker_protocol::location::Location;
use xchecker_protocol::{Caller, Failure, VERSION};

use self::app::App;
use self::cli::{Cli, Command};
pub use self::commands::demo::Demo;
use self::render::Output;

pub fn main(demo: &Demo) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // To answer this, clap would first copy every flag to every command.
    if words.iter().skip(1).eq(["--version"]) {
        return ExitCode::from(u8::from(writeln!(std::io::stdout(), "xc {VERSION}").is_err()));
    }
    let cli = Cli::read(&words).unwrap_or_else(|error| refuse(&error));
    let entered = enter_named_project(&cli);
    let output =
        Output { json: cli.switches.json, cwd: std::env::current_dir().unwrap_or_default() };
    let outcome = entered.and_then(|()| app(&cli, output.clone())).and_then(|app| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Failure::failed(format!("cannot start: {error}")))?;
        runtime.block_on(async {
            let outcome = commands::run(&app, cli.command, demo).await;
            app.close().await;
            outcome
        })
    });
    outcome.unwrap_or_else(|failure| output.fail(&failure))
}

/// Exits for a command line that cannot be read, or that asks only for help.
fn refuse(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let text = error.to_string();
        let problem = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let output = Output { json: true, cwd: PathBuf::new() };
        output.failure_as_json(&Failure::usage(problem).hint("see `xc help`"));
    }
    error.exit()
}

/// Not every agent starts its servers in the project.
fn enter_named_project(cli: &Cli) -> Result<(), Failure> {
    let Command::Mcp(mcp::Args { project: Some(folder) }) = &cli.command else { return Ok(()) };
    std::env::set_current_dir(folder).map_err(|error| {
        Failure::usage(format!("cannot enter {}: {error}", folder.display())).hint("check the path")
    })
}

fn app(cli: &Cli, output: Output) -> Result<App, Failure> {
    let lost = |what, error| Failure::failed(format!("cannot find {what}: {error}"));
    let cwd = std::env::current_dir()
        .map_err(|error| lost("the working directory", error).hint("change to one that exists"))?;
    let own_path = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| lost("xc's own path", error))?;
    let state_override = std::env::var_os("XCHECKER_HOME").map(PathBuf::from);
    let location =
        Location::discover(&cwd, state_override.as_deref(), std::env::home_dir().as_deref());
    let caller = Caller {
        project_root: Some(location.project_root.clone()),
        cwd: Some(cwd),
        env: Env::of_this_process(),
        user_dirs: UserDirs::of_this_process(),
        config: cli.flags.config.clone(),
        settings: cli.flags.settings(),
        attended: true,
    };
    Ok(App {
        location,
        caller,
        output,
        daemon_path: own_path.with_file_name(format!("xcheckerd{}", std::env::consts::EXE_SUFFIX)),
        temp_dir: std::env::temp_dir(),
        no_daemon: cli.switches.no_daemon,
        verbose: cli.flags.verbose,
        connection: Default::default(),
    })
}
