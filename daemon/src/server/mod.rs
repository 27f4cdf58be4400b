//! The `xcheckerd` program. This file is its entry point, and the only one in the crate that reads
//! the process's environment, prints or exits.

mod connection;
mod dispatch;
mod handlers;
mod lifecycle;
mod listener;
mod log;
mod streams;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use xchecker_protocol::caller::UserDirs;
use xchecker_protocol::daemon::{Hello, built};
use xchecker_protocol::endpoint::Startup;
use xchecker_protocol::location::Location;
use xchecker_protocol::{Failure, VERSION};

use self::listener::Claim;
use crate::config::Host;
use crate::platform;
use crate::store::{StoreError, files};

/// The daemon behind `xc`, which starts it when it is needed.
#[derive(Debug, Parser)]
#[command(name = "xcheckerd", version)]
struct Args {
    /// The repository to serve [default: the one around the working directory]
    #[arg(long, value_name = "DIR")]
    project_root: Option<PathBuf>,
    /// Where specs are kept [default: XCHECKER_HOME, or .xchecker in the project]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Serve one client on standard input and output, and exit when it goes
    #[arg(long)]
    stdio: bool,
    /// Leave the terminal's session, so that closing it does not stop the daemon
    #[arg(long)]
    detach: bool,
    /// Do not exit when idle, as suits a service
    #[arg(long)]
    resident: bool,
}

pub fn main() -> ExitCode {
    let args = Args::parse();
    if args.detach {
        platform::detach();
    }
    match serve(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) if args.stdio => {
            eprintln!("xcheckerd: {failure}");
            ExitCode::FAILURE
        }
        Err(failure) => {
            announce(&Startup::Failed(failure));
            ExitCode::FAILURE
        }
    }
}

fn serve(args: &Args) -> Result<(), Failure> {
    let cannot_start = |error| Failure::failed(format!("cannot start: {error}"));
    let host = Host {
        location: locate(args)?,
        user_dirs: UserDirs::of_this_process(),
        temp_dir: std::env::temp_dir(),
    };
    let hello = Hello {
        version: VERSION.into(),
        built: built(&std::env::current_exe().unwrap_or_default()),
        pid: std::process::id(),
        state_dir: host.location.state_dir.clone(),
    };
    // Jobs and handlers have threads of their own; this one only moves bytes.
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    let served = if args.stdio {
        runtime.block_on(lifecycle::serve_one(host, hello, tokio::io::stdin(), tokio::io::stdout()))
    } else {
        let runtime_dir =
            directories::BaseDirs::new().and_then(|dirs| Some(dirs.runtime_dir()?.to_owned()));
        let socket_homes =
            runtime_dir.into_iter().chain([host.temp_dir.clone(), "/tmp".into()]).collect();
        let Some(claim) = Claim::take(&host.location, socket_homes)? else {
            announce(&Startup::Taken);
            return Ok(());
        };
        log::start(host.location.log_files())?;
        runtime.block_on(lifecycle::serve_all(host, hello, claim, args.resident, || {
            announce(&Startup::Listening)
        }))
    };
    // A thread may still be blocked on standard input.
    runtime.shutdown_background();
    served
}

fn locate(args: &Args) -> Result<Location, Failure> {
    let cwd = std::env::current_dir().unwrap_or_default();
    let state_dir =
        args.state_dir.clone().or_else(|| std::env::var_os("XCHECKER_HOME").map(PathBuf::from));
    let mut location =
        Location::discover(&cwd, state_dir.as_deref(), std::env::home_dir().as_deref());
    if let Some(root) = &args.project_root {
        location = Location::in_project(cwd.join(root), state_dir.map(|dir| cwd.join(dir)));
    }
    // A private daemon that only reads must work in a read-only checkout.
    if !args.stdio {
        files::create_ignored_dir(&location.run_dir())?;
    }
    if let Some(real) = files::if_present(location.state_dir.canonicalize())
        .map_err(StoreError::io("open", &location.state_dir))?
    {
        location.state_dir = real;
    }
    Ok(location)
}

fn announce(startup: &Startup) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(startup));
}
