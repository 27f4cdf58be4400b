//! Which files a diff may touch, and what they are called in diffs and records.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use xchecker_protocol::location::STATE_DIR;

use crate::config::Project;
use crate::platform::is_hard_link;

const PRIVATE_FOLDERS: [&str; 6] = [".git", "git~1", ".hg", ".svn", ".jj", STATE_DIR];

#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error("it is outside the project; paths count from the project's root")]
    Outside,
    #[error("it belongs to version control or to xchecker, which reads its settings there")]
    Protected,
    #[error("it is reached through a link; --allow-links permits that")]
    Link,
    #[error("it is a symbolic link, and those are never deleted or renamed")]
    LinkItself,
    #[error("that is not a usable file name")]
    BadName,
}

/// A project's files by name: the path from its root, with a spec's files under `.xchecker/`
/// wherever the state directory really is.
#[derive(Debug, Clone)]
pub struct Tree {
    pub(super) root: PathBuf,
    pub(super) state_dir: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Links {
    Follow,
    Refuse,
}

impl Tree {
    pub fn new(root: &Path, state_dir: &Path) -> Self {
        Self { root: real(root), state_dir: real(state_dir) }
    }

    pub fn of(project: &Project) -> Self {
        Self::new(&project.root, &project.state_dir)
    }

    /// Checks the name afresh: it may come from a record, and a folder may have become a link.
    pub(super) fn file(&self, name: &str) -> Result<PathBuf, Forbidden> {
        match name.strip_prefix(STATE_DIR).and_then(|rest| rest.strip_prefix('/')) {
            Some(within) if within.starts_with("specs/") => {
                walk(&self.state_dir, within, Links::Refuse)
            }
            _ => self.project_file(name, Links::Refuse),
        }
    }

    fn project_file(&self, path: &str, links: Links) -> Result<PathBuf, Forbidden> {
        let file = walk(&self.root, path, links)?;
        let within = file.strip_prefix(&self.root).map_err(|_| Forbidden::Outside)?;
        // Windows and macOS take other spellings for the same folder.
        let is_private = |name: &OsStr| {
            let name = name.to_string_lossy();
            PRIVATE_FOLDERS
                .iter()
                .any(|own| name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(own))
        };
        if file.starts_with(&self.state_dir) || within.iter().any(is_private) {
            return Err(Forbidden::Protected);
        }
        Ok(file)
    }
}

#[derive(Debug)]
pub struct Workspace {
    pub(super) tree: Tree,
    /// The files of the state directory that may be changed: what a diff may call each, and its name.
    documents: Vec<(String, String)>,
    config_files: Vec<PathBuf>,
    links: Links,
}

impl Workspace {
    pub fn new(project: &Project, documents: Vec<(String, String)>) -> Self {
        Self {
            tree: Tree::of(project),
            documents,
            config_files: project.config_files.iter().map(|file| real(file)).collect(),
            links: if project.config.defaults.allow_links { Links::Follow } else { Links::Refuse },
        }
    }

    /// The name of the real file behind a path that a diff gives.
    pub(super) fn resolve(&self, path: &str) -> Result<String, Forbidden> {
        let path = path.trim_start_matches("./");
        if let Some((_, name)) = self.documents.iter().find(|(called, _)| called == path) {
            return Ok(name.clone());
        }
        let file = self.tree.project_file(path, self.links)?;
        if self.config_files.iter().any(|own| own.as_os_str().eq_ignore_ascii_case(&file)) {
            return Err(Forbidden::Protected);
        }
        if self.links == Links::Refuse && file.metadata().is_ok_and(|found| is_hard_link(&found)) {
            return Err(Forbidden::Link);
        }
        let within = file.strip_prefix(&self.tree.root).map_err(|_| Forbidden::Outside)?;
        let parts: Option<Vec<&str>> = within.iter().map(OsStr::to_str).collect();
        parts
            .filter(|parts| !parts.is_empty())
            .map(|parts| parts.join("/"))
            .ok_or(Forbidden::BadName)
    }

    /// As [`Self::resolve`], for a file that is to go. Removing a link's target is never meant.
    pub(super) fn resolve_to_remove(&self, path: &str) -> Result<String, Forbidden> {
        let name = self.resolve(path)?;
        if self.tree.root.join(path).is_symlink() { Err(Forbidden::LinkItself) } else { Ok(name) }
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn walk(base: &Path, path: &str, links: Links) -> Result<PathBuf, Forbidden> {
    if path.ends_with('/') || path.contains(char::is_control) {
        return Err(Forbidden::BadName);
    }
    let mut file = base.to_owned();
    for component in Path::new(path).components() {
        let Component::Normal(name) = component else { return Err(Forbidden::Outside) };
        file.push(name);
        if file.is_symlink() {
            file = match links {
                Links::Follow => file.canonicalize().map_err(|_| Forbidden::Outside)?,
                Links::Refuse => return Err(Forbidden::Link),
            };
        }
    }
    Ok(file)
}
