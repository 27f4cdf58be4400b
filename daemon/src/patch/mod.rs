//! Turns the diffs that a model proposes into changes to files inside the project.

mod edit;
mod parse;
mod target;

use std::fs;
use std::path::{Path, PathBuf};

use self::parse::Kind;
pub use self::parse::{FilePatch, parse};
pub use self::target::Workspace;
use crate::store::{StoreError, files};

/// Why a diff cannot be applied.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Target(#[from] target::Forbidden),
    #[error(transparent)]
    Unplaced(#[from] edit::Unplaced),
    #[error("there is no such file")]
    Missing,
    #[error("the diff creates it, but it exists")]
    Exists,
    #[error("the diff deletes it, but does not quote all of it")]
    NotEmptied,
    #[error("it cannot be read: {0}")]
    Unreadable(std::io::Error),
}

/// A file before and after. `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub file: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Changes that have been worked out and not yet written.
#[derive(Debug, Default)]
pub struct Changes(pub Vec<Change>);

impl Changes {
    /// Adds a diff on top of those already here.
    pub fn add(&mut self, workspace: &Workspace, patch: &FilePatch) -> Result<(), Refusal> {
        let file = workspace.resolve(&patch.path)?;
        let earlier = self.0.iter_mut().find(|change| change.file == file);
        let before = match &earlier {
            Some(change) => change.after.clone(),
            None => files::if_present(fs::read_to_string(&file)).map_err(Refusal::Unreadable)?,
        };
        let after = match (patch.kind, &before) {
            (Kind::Create, None) => Some(edit::apply("", &patch.hunks)?),
            (Kind::Create, Some(_)) => return Err(Refusal::Exists),
            (_, None) => return Err(Refusal::Missing),
            (Kind::Modify, Some(text)) => Some(edit::apply(text, &patch.hunks)?),
            (Kind::Delete, Some(text)) if edit::apply(text, &patch.hunks)?.is_empty() => None,
            (Kind::Delete, Some(_)) => return Err(Refusal::NotEmptied),
        };
        match earlier {
            Some(change) => change.after = after,
            None => self.0.push(Change { file, before, after }),
        }
        Ok(())
    }

    /// Writes every change, or puts back those written before one failed.
    pub fn commit(&self) -> Result<(), StoreError> {
        for (done, change) in self.0.iter().enumerate() {
            if let Err(error) = set(&change.file, change.after.as_deref()) {
                for change in &self.0[..done] {
                    set(&change.file, change.before.as_deref())?;
                }
                return Err(error);
            }
        }
        Ok(())
    }
}

fn set(file: &Path, content: Option<&str>) -> Result<(), StoreError> {
    match content {
        Some(text) => files::write(file, text.as_bytes()),
        None => files::remove(file),
    }
}
