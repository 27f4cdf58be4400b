//! Which files a diff may touch.

use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};

use xchecker_protocol::location::STATE_DIR;

#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error("it is outside the project")]
    Outside,
    #[error("it belongs to version control or to xchecker")]
    Protected,
    #[error("it is reached through a link; --allow-links permits that")]
    Link,
}

#[derive(Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub state_dir: PathBuf,
    /// The files of the state directory that may be changed, by the path that diffs give them.
    pub documents: Vec<(String, PathBuf)>,
    pub allow_links: bool,
}

impl Workspace {
    /// The real file behind a path that a diff names.
    pub fn resolve(&self, path: &str) -> Result<PathBuf, Forbidden> {
        let path = path.trim_start_matches("./");
        // Models shorten a document's path to its last parts.
        let is_short_for =
            |full: &str| full.ends_with(&format!("/{path}")) && !self.root.join(path).exists();
        if let Some((_, file)) =
            self.documents.iter().find(|(full, _)| full == path || is_short_for(full))
        {
            return Ok(file.clone());
        }

        let root = self.root.canonicalize().map_err(|_| Forbidden::Outside)?;
        let mut file = root.clone();
        for component in Path::new(path).components() {
            let Component::Normal(name) = component else {
                return Err(Forbidden::Outside);
            };
            file.push(name);
            if file.symlink_metadata().is_ok_and(|metadata| is_link(&metadata)) {
                if !self.allow_links {
                    return Err(Forbidden::Link);
                }
                file = file.canonicalize().map_err(|_| Forbidden::Outside)?;
            }
        }
        let within = file.strip_prefix(&root).map_err(|_| Forbidden::Outside)?;
        let is_private = |name: &std::ffi::OsStr| {
            [".git", ".hg", ".svn", ".jj", STATE_DIR]
                .iter()
                .any(|private| name.eq_ignore_ascii_case(private))
        };
        if file.starts_with(&self.state_dir) || within.iter().any(is_private) {
            return Err(Forbidden::Protected);
        }
        Ok(file)
    }
}

fn is_link(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if metadata.is_file() && std::os::unix::fs::MetadataExt::nlink(metadata) > 1 {
        return true;
    }
    metadata.is_symlink()
}
