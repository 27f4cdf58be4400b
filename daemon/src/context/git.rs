//! Asks git for the latest commits. Without git or a repository there are none, which costs the
//! ranking a little and is no fault.

use std::path::Path;
use std::process::{Command, Stdio};

use super::history::History;
use crate::config::Project;
use crate::process;

const COMMITS: &str = "--max-count=500";

/// A repository's config can name programs for git to run. Each way to one is switched off.
fn git(project: &Project, args: &[&str]) -> Option<String> {
    // By absolute path only, or a `.` in PATH would find the project's own.
    let mut path = std::env::split_paths(project.env.get("PATH")?).filter(|dir| dir.is_absolute());
    let program =
        path.find_map(|dir| process::find(&dir.join("git"), &project.env, Path::new("/")))?;
    let output = Command::new(program)
        .args(["--no-pager", "--no-optional-locks", "-c", "safe.bareRepository=explicit"])
        .args(args)
        .env_clear()
        .envs(project.env.get("HOME").map(|home| ("HOME", home)))
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "none")
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The history of one commit.
#[derive(Debug, Default)]
pub struct Log {
    head: Option<String>,
    pub history: History,
}

impl Log {
    pub fn refresh(&mut self, project: &Project) {
        let head = git(project, &["rev-parse", "--verify", "HEAD"]);
        if head == self.head {
            return;
        }
        let log = head.as_deref().and_then(|head| {
            let plain = [
                "--no-show-signature",
                "--no-ext-diff",
                "--no-textconv",
                "--no-follow",
                "--no-color",
            ];
            let content = [
                "--no-merges",
                "--no-renames",
                "--relative",
                "--name-only",
                "-z",
                "--format=%x01%s",
            ];
            git(project, &[&["log", COMMITS][..], &plain, &content, &[head.trim(), "--"]].concat())
        });
        *self = Self { head, history: History::parse(&log.unwrap_or_default()) };
    }
}
