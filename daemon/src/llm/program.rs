//! What the providers that are programs share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tokio::process::Command;
use xchecker_protocol::Failure;
use xchecker_protocol::caller::Env;

use super::Wsl;
use super::call::{Call, CallError, TRY_AGAIN};
use crate::config::Project;
use crate::platform;
use crate::process::{self, Exit, ProcessError, Running};

const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct Program {
    /// With `wsl`, as the config has it.
    pub path: PathBuf,
    pub wsl: Option<Wsl>,
    env: Env,
    temp_dir: PathBuf,
    stderr_cap: usize,
}

impl Program {
    pub fn find(project: &Project, binary: &Path, install: &str) -> Result<Self, Failure> {
        let path = [&project.root, &project.cwd]
            .into_iter()
            .find_map(|base| process::find(binary, &project.env, base));
        let path = path.ok_or_else(|| {
            Failure::provider(format!("the program {} was not found", binary.display())).hint(format!(
                "install it ({install}), run `xc init` to find another provider, or use a chat window through `xc prompt`"
            ))
        })?;
        Ok(Self::at(project, path, None))
    }

    pub fn at(project: &Project, path: PathBuf, wsl: Option<Wsl>) -> Self {
        let (env, temp_dir) = (project.env.clone(), project.temp_dir.clone());
        Self { path, wsl, env, temp_dir, stderr_cap: project.config.defaults.stderr_cap_bytes.0 }
    }

    /// A command that runs in an empty folder of its own, so that it finds nothing of the
    /// repository: no hooks to run, no instructions to follow, no files to attach.
    pub(super) fn command(&self) -> Result<(Command, Scratch), CallError> {
        let scratch = Scratch(
            tempfile::Builder::new()
                .prefix("xchecker-")
                .tempdir_in(&self.temp_dir)
                .map_err(ProcessError::Io)?,
        );
        // The search for instruction files stops here, even if the folder for temporary files is
        // inside a repository.
        scratch.write("work/.git/keep", "")?;
        let cwd = scratch.0.path().join("work");
        let command = match &self.wsl {
            Some(wsl) => wsl.command(&self.path, &self.env, &cwd),
            None => process::command(&self.path, &self.env, &cwd),
        };
        Ok((command, scratch))
    }

    pub(super) fn env(&self) -> &Env {
        &self.env
    }

    pub(super) fn spawn(&self, mut command: Command, input: String) -> Result<Running, CallError> {
        if self.wsl.is_some() {
            Wsl::pass_variables(&mut command);
        }
        Ok(Running::spawn(command, input, self.stderr_cap)?)
    }

    /// The first word of `--version` that starts with a digit.
    pub async fn version(&self) -> Result<String, Failure> {
        let ask = async {
            let (mut command, _scratch) = self.command()?;
            command.arg("--version");
            let (stdout, exit) =
                self.spawn(command, String::new())?.finish(self.stderr_cap).await?;
            let version = stdout
                .split_whitespace()
                .find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
            version
                .filter(|_| exit.status.success())
                .map(str::to_owned)
                .ok_or_else(|| exit_error(&exit))
        };
        let answer = tokio::time::timeout(VERSION_TIMEOUT, ask).await;
        let answer =
            answer.unwrap_or_else(|_| Err(CallError::transient("the program did not answer")));
        answer.map_err(|error| {
            error.failure.meaning(format!("{} --version", self.path.display())).hint("reinstall it")
        })
    }
}

/// A folder that goes when the call ends.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn write(&self, name: &str, content: &str) -> Result<PathBuf, ProcessError> {
        let path = self.place(name)?;
        fs::write(&path, content)?;
        Ok(path)
    }

    /// Makes a file readable under `name`. Where links need privileges it is copied; there the
    /// folder for temporary files is the user's own.
    pub fn link(&self, name: &str, original: &Path) -> Result<(), ProcessError> {
        Ok(platform::link_or_copy(original, &self.place(name)?)?)
    }

    fn place(&self, name: &str) -> Result<PathBuf, ProcessError> {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.0.path()))?;
        Ok(path)
    }
}

/// Waits for a program whose output has been read.
pub async fn exit_of(running: Running, call: &mut Call<'_>) -> Result<Exit, CallError> {
    let (_, exit) = running.finish(call.room).await?;
    call.yielded.stderr.clone_from(&exit.stderr);
    Ok(exit)
}

/// For a program that ended without saying, in its protocol, how the call went.
pub fn exit_error(exit: &Exit) -> CallError {
    let said = exit.stderr.lines().map(str::trim).find(|line| !line.is_empty());
    let said = said.map(|line| format!(": {}", without_colours(line))).unwrap_or_default();
    CallError::fatal(
        format!("the program gave no result ({}){said}", exit.status),
        "`xc doctor` checks it; try running it by itself",
    )
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split('\u{1b}');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |plain, piece| {
        plain + piece.split_once('m').map_or("", |(_, text)| text)
    })
}

impl From<ProcessError> for CallError {
    fn from(error: ProcessError) -> Self {
        let hint = match &error {
            ProcessError::Io(_) => TRY_AGAIN.to_owned(),
            ProcessError::Overflow { stream, .. } => {
                format!("if that much is expected, raise --{stream}-cap-bytes")
            }
        };
        Self::fatal(format!("the program {error}"), &hint)
    }
}
