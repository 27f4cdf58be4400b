//! Starts `xcheckerd`.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use xchecker_protocol::Failure;
use xchecker_protocol::endpoint::Startup;

use crate::app::App;

/// The daemon outlives this shell, so it inherits only what says where the user's folders are.
/// Keys, `PATH` and proxies travel with each request.
const INHERITED: [&str; 11] = [
    "HOME",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "SystemRoot",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "TEMP",
    "TMP",
];

fn command(app: &App) -> Command {
    let inherited = INHERITED.iter().filter_map(|name| Some((name, app.caller.env.get(name)?)));
    let mut command = Command::new(&app.daemon_path);
    command
        .args(["--detach", "--project-root"])
        .arg(&app.location.project_root)
        .arg("--state-dir")
        .arg(&app.location.state_dir)
        .env_clear()
        .envs(inherited)
        // glibc would give each thread a heap of its own, and keep them all.
        .env("MALLOC_ARENA_MAX", "2")
        .current_dir(std::path::MAIN_SEPARATOR_STR)
        .stdout(Stdio::piped());
    #[cfg(windows)]
    command.creation_flags(0x0000_0008 | 0x0000_0200); // DETACHED_PROCESS, CREATE_NEW_PROCESS_GROUP
    command
}

fn start(app: &App, command: &mut Command) -> Result<Child, Failure> {
    // A pipe or lock that a script left open in this process would otherwise be held for good.
    #[cfg(unix)]
    close_fds::set_fds_cloexec(3, &[]);
    command.spawn().map_err(|error| {
        Failure::failed(format!("cannot start {}: {error}", app.daemon_path.display()))
            .hint("install xc and xcheckerd in the same folder")
    })
}

/// Starts the project's daemon, and waits until it listens or finds that another has the job.
pub async fn shared(app: &App) -> Result<Startup, Failure> {
    let mut child = start(app, command(app).stdin(Stdio::null()).stderr(Stdio::null()))?;
    let mut line = String::new();
    if let Some(stdout) = child.stdout.take() {
        let _ = BufReader::new(stdout).read_line(&mut line).await;
    }
    match serde_json::from_str(&line) {
        Ok(Startup::Failed(failure)) => Err(failure.meaning("the daemon did not start")),
        Ok(startup) => Ok(startup),
        Err(_) => Err(Failure::failed("the daemon exited as it started")
            .hint(format!("run {} to see why", app.daemon_path.display()))),
    }
}

/// Starts a daemon that serves this process alone, over its standard input and output.
pub fn private(app: &App) -> Result<Child, Failure> {
    start(app, command(app).arg("--stdio").stdin(Stdio::piped()))
}
