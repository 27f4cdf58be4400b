//! Whether git is in the middle of changing the files, as it is during a branch switch.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A lock older than this was left by a crash, or waits on someone's editor.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(60);

pub fn is_under_way(root: &Path) -> bool {
    let age = || git_dir(root)?.join("index.lock").metadata().ok()?.modified().ok()?.elapsed().ok();
    age().is_some_and(|age| age < LONGEST_CHECKOUT)
}

/// In a worktree or a submodule, `.git` is a file that names it.
fn git_dir(root: &Path) -> Option<PathBuf> {
    let top = root.ancestors().find(|dir| dir.join(".git").exists())?;
    let dot_git = top.join(".git");
    if !dot_git.is_file() {
        return Some(dot_git);
    }
    Some(top.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim()))
}
