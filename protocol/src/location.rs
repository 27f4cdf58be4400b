//! Which project a working directory belongs to, and where its state lives.

use std::path::{Path, PathBuf};

/// The name of the state directory within a project.
pub const STATE_DIR: &str = ".xchecker";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub project_root: PathBuf,
    pub state_dir: PathBuf,
}

impl Location {
    /// `state_override` is `XCHECKER_HOME`, and `home` the user's home directory.
    pub fn discover(cwd: &Path, state_override: Option<&Path>, home: Option<&Path>) -> Self {
        let state_dir = state_override.filter(|dir| !dir.as_os_str().is_empty());
        Self::in_project(project_root(cwd, home).to_owned(), state_dir.map(|dir| cwd.join(dir)))
    }

    pub fn in_project(project_root: PathBuf, state_dir: Option<PathBuf>) -> Self {
        let state_dir = state_dir.unwrap_or_else(|| project_root.join(STATE_DIR));
        Self { project_root, state_dir }
    }

    /// The daemon's own files: lock, endpoint, logs. Git ignores them.
    pub fn run_dir(&self) -> PathBuf {
        self.state_dir.join("run")
    }

    /// Whoever holds a lock on this file is the project's daemon.
    pub fn daemon_lock(&self) -> PathBuf {
        self.run_dir().join("daemon.lock")
    }

    /// The log as it stood when it was last rotated, and the current one.
    pub fn log_files(&self) -> [PathBuf; 2] {
        ["daemon.log.1", "daemon.log"].map(|name| self.run_dir().join(name))
    }
}

fn project_root<'a>(cwd: &'a Path, home: Option<&Path>) -> &'a Path {
    let is_repository =
        |dir: &Path| [".git", ".hg", ".svn", ".jj"].iter().any(|m| dir.join(m).exists());
    if let Some(repository) = cwd.ancestors().find(|dir| is_repository(dir)) {
        return cwd
            .ancestors()
            .take_while(|&dir| dir != repository)
            .find(|dir| dir.join(STATE_DIR).is_dir())
            .unwrap_or(repository);
    }
    // With no repository to bound the search, one stray run in the home directory or in /tmp
    // would make all that is below it one project, and send it to a model.
    cwd.ancestors()
        .take_while(|&dir| Some(dir) != home && !is_shared(dir))
        .find(|dir| holds_a_project(dir))
        .unwrap_or(cwd)
}

/// Any command leaves `.xchecker/run/` behind, so that alone does not make a project.
fn holds_a_project(dir: &Path) -> bool {
    let state = dir.join(STATE_DIR);
    state.join("config.toml").exists() || state.join("specs").exists()
}

#[cfg(unix)]
fn is_shared(dir: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const STICKY: u32 = 0o1000;
    dir.metadata().is_ok_and(|metadata| metadata.mode() & STICKY != 0)
}

#[cfg(not(unix))]
fn is_shared(_: &Path) -> bool {
    false
}
