//! Runs the Claude CLI in the Windows Subsystem for Linux. It needs only `wsl.exe`, so its logic is
//! the same on every platform.

use std::path::{Path, PathBuf};

use tokio::process::Command;
use xchecker_protocol::Failure;
use xchecker_protocol::caller::Env;

use crate::config::{Project, RunnerMode};
use crate::process;

/// Of the variables that go along. WSL passes on only those that `WSLENV` names.
const PASSED: [&str; 5] = ["ANTHROPIC_", "CLAUDE_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

#[derive(Debug)]
pub struct Wsl {
    pub launcher: PathBuf,
    pub distro: Option<String>,
}

impl Wsl {
    /// `auto` chooses it on Windows, if there is no Claude CLI there.
    pub fn if_chosen(project: &Project) -> Result<Option<Self>, Failure> {
        let runner = &project.config.runner;
        let found = || {
            let launcher = process::find_installed("wsl.exe", &project.env)?;
            Some(Self { launcher, distro: runner.distro.clone() })
        };
        let has_a_native_one = || {
            process::find(&project.config.llm.claude.binary, &project.env, &project.root).is_some()
        };
        match runner.mode {
            RunnerMode::Auto if cfg!(windows) && !has_a_native_one() => Ok(found()),
            RunnerMode::Auto | RunnerMode::Native => Ok(None),
            RunnerMode::Wsl => found().map(Some).ok_or_else(|| {
                project
                    .objection(
                        "runner.mode",
                        "the WSL runner was requested, but there is no wsl.exe",
                    )
                    .hint("install it with `wsl --install`, or set the runner mode to \"native\"")
            }),
        }
    }

    /// Arguments that are added reach the program as they are. The login shell only finds it.
    pub fn command(&self, program: &Path, env: &Env, cwd: &Path) -> Command {
        let mut command = process::command(&self.launcher, env, cwd);
        command.args(self.distro.iter().flat_map(|name| ["--distribution", name]));
        command.args(["--exec", "/bin/sh", "-lc", r#"exec "$0" "$@""#]);
        command.arg(translated(&program.to_string_lossy()));
        command
    }

    /// To be called once the command has all of its variables.
    pub fn pass_variables(command: &mut Command) {
        let mut names = Vec::new();
        for (name, value) in command.as_std().get_envs() {
            match (name.to_string_lossy(), value) {
                (name, Some(listed)) if name == "WSLENV" => {
                    names.push(listed.to_string_lossy().into_owned())
                }
                (name, Some(_)) if PASSED.iter().any(|start| name.starts_with(start)) => {
                    // `/p` has WSL translate the path.
                    names.push(format!("{name}{}", if name.ends_with("_DIR") { "/p" } else { "" }));
                }
                _ => {}
            }
        }
        command.env("WSLENV", names.join(":"));
    }
}

/// A path of Windows as WSL has it by default. Any other is left as it is.
fn translated(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = pattern!(r"(?i)^//(?:\?/UNC/)?wsl(?:\$|\.localhost)/[^/]+").replace(&path, "");
    let mounted = |drive: &regex::Captures<'_>| format!("/mnt/{}/", drive[1].to_lowercase());
    pattern!(r"^(?://\?/)?([A-Za-z]):/").replace(&path, mounted).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_wsls_own_shares_become_its_paths() {
        for (windows, linux) in [
            (r"C:\Program Files\claude", "/mnt/c/Program Files/claude"),
            (r"\\?\d:\x", "/mnt/d/x"),
            (r"\\wsl.localhost\Ubuntu\usr\bin\claude", "/usr/bin/claude"),
            (r"\\wsl$\Ubuntu-22.04\opt", "/opt"),
            ("/usr/bin/claude", "/usr/bin/claude"),
            ("claude", "claude"),
        ] {
            assert_eq!(translated(windows), linux);
        }
    }
}
