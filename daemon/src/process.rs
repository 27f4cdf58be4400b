//! Runs another program so that nothing of it outlives its purpose. When it exits, is dropped, or
//! the daemon dies, its whole process tree ends.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::task::JoinHandle;
use xchecker_protocol::caller::Env;

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("wrote more than {stream}_cap_bytes ({cap}) to {stream}")]
    Overflow { stream: &'static str, cap: usize },
}

/// Finds a program as the caller's shell would. A relative path counts from `base`.
pub fn find(program: &Path, env: &Env, base: &Path) -> Option<PathBuf> {
    let in_home = program.strip_prefix("~").ok().zip(env.home());
    let program =
        in_home.map_or_else(|| program.to_owned(), |(rest, home)| Path::new(home).join(rest));
    which::which_in(program, env.get("PATH"), base).ok()
}

/// By absolute path only, or a `.` in `PATH` would find the project's own.
pub fn find_installed(name: &str, env: &Env) -> Option<PathBuf> {
    let mut path = std::env::split_paths(env.get("PATH")?).filter(|dir| dir.is_absolute());
    path.find_map(|dir| find(&dir.join(name), env, &dir))
}

/// A command that sees the caller's environment and none of the daemon's.
pub fn command(program: &Path, env: &Env, cwd: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(&env.0).env("PWD", cwd).env_remove("OLDPWD").current_dir(cwd);
    command
}

/// A line of the user's, for the system's shell.
pub fn shell(line: &str, env: &Env, cwd: &Path) -> Command {
    let mut shell = command(Path::new(if cfg!(windows) { "cmd.exe" } else { "/bin/sh" }), env, cwd);
    cfg_select! {
        // `/D` skips AutoRun commands. `/S` strips the outer quotes, and so keeps the line's own.
        windows => shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\"")),
        _ => shell.args(["-c", line]),
    };
    shell
}

pub fn tail(output: &str, bytes: usize) -> &str {
    &output[output.ceil_char_boundary(output.len().saturating_sub(bytes))..]
}

/// The last lines that a command printed, to follow the words of its failure.
pub fn quote(output: &str) -> String {
    const LINES: usize = 10;
    let lines: Vec<&str> =
        tail(output, 2048).lines().filter(|line| !line.trim().is_empty()).collect();
    match &lines[lines.len().saturating_sub(LINES)..] {
        [] => String::new(),
        [only] => format!(": {only}"),
        several => format!(":\n  {}", several.join("\n  ")),
    }
}

#[derive(Debug)]
pub struct Exit {
    pub status: ExitStatus,
    pub stderr: String,
}

pub struct Running {
    stdout: BufReader<ChildStdout>,
    supervisor: JoinHandle<Result<Exit, ProcessError>>,
    tree: SharedTree,
}

#[derive(Clone)]
struct SharedTree(Arc<Mutex<Option<tree::Tree>>>);

impl SharedTree {
    fn end(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Running {
    /// Starts `command` with `input` on its standard input.
    pub fn spawn(
        mut command: Command,
        input: String,
        stderr_cap: usize,
    ) -> Result<Self, ProcessError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (tree, mut child) = tree::spawn(command)?;
        let tree = SharedTree(Arc::new(Mutex::new(Some(tree))));
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("it has no pipes").into());
        };
        // A program may exit without reading its input. Its exit status says whether that is bad.
        tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });

        let supervised = tree.clone();
        let supervisor = tokio::spawn(async move {
            let exit = async {
                let status = child.wait().await;
                // What it left running would hold the pipes open.
                supervised.end();
                Ok(status?)
            };
            let ended = tokio::try_join!(exit, read_capped(stderr, "stderr", stderr_cap));
            supervised.end();
            ended.map(|(status, stderr)| Exit { status, stderr })
        });
        Ok(Self { stdout: BufReader::new(stdout), supervisor, tree })
    }

    /// The next line of standard output, with its ending, if it has at most `cap` bytes.
    pub async fn line(&mut self, cap: usize) -> Result<Option<String>, ProcessError> {
        let mut line = Vec::new();
        match (&mut self.stdout).take(cap as u64 + 1).read_until(b'\n', &mut line).await? {
            0 => Ok(None),
            read if read > cap => Err(ProcessError::Overflow { stream: "stdout", cap }),
            _ => Ok(Some(String::from_utf8_lossy(&line).into_owned())),
        }
    }

    /// The rest of standard output, and the exit.
    pub async fn finish(mut self, stdout_cap: usize) -> Result<(String, Exit), ProcessError> {
        let stdout = read_capped(&mut self.stdout, "stdout", stdout_cap).await?;
        let exit = (&mut self.supervisor).await.map_err(io::Error::other)??;
        Ok((stdout, exit))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.tree.end();
    }
}

async fn read_capped(
    pipe: impl AsyncRead + Unpin,
    stream: &'static str,
    cap: usize,
) -> Result<String, ProcessError> {
    let mut bytes = Vec::new();
    if pipe.take(cap as u64 + 1).read_to_end(&mut bytes).await? > cap {
        return Err(ProcessError::Overflow { stream, cap });
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(unix)]
mod tree {
    use std::io;
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::{Child, Command};

    /// A process group, killed on drop.
    ///
    /// Its leader is a shell that waits on a pipe from the daemon and kills the group when the
    /// pipe closes. That covers the daemon's own death, even by `SIGKILL`, and keeps the group's
    /// id from being reused while this value lives.
    pub struct Tree {
        group: Pid,
        _leader: Child,
    }

    pub fn spawn(mut command: Command) -> io::Result<(Tree, Child)> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let group = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let group = group.ok_or_else(|| io::Error::other("its process group has no leader"))?;
        let tree = Tree { group, _leader: leader };
        let child = command.process_group(group.as_raw_pid()).kill_on_drop(true).spawn()?;
        Ok((tree, child))
    }

    impl Drop for Tree {
        fn drop(&mut self) {
            let _ = kill_process_group(self.group, Signal::KILL);
        }
    }
}

#[cfg(windows)]
mod tree {
    use std::io;

    use tokio::process::{Child, Command};

    /// A job object, whose processes Windows ends when its last handle closes.
    pub struct Tree {
        _job: win32job::Job,
    }

    pub fn spawn(mut command: Command) -> io::Result<(Tree, Child)> {
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())?;
        // The daemon has no console, so a child would open a window for one.
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let child = command.creation_flags(CREATE_NO_WINDOW).kill_on_drop(true).spawn()?;
        if let Some(handle) = child.raw_handle() {
            job.assign_process(handle as isize)?;
        }
        Ok((Tree { _job: job }, child))
    }
}
