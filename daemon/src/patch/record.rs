//! What is stored about a transaction: first as its intent, then, under a number, to undo it by.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xchecker_protocol::{Failure, SpecId};

use super::changes::Change;
use super::target::Tree;
use crate::store::{SchemaVersion, StoreError, files};

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    schema_version: SchemaVersion,
    /// Given only if the state directory is elsewhere, where other projects may share it.
    pub root: Option<PathBuf>,
    pub changes: Vec<Change>,
    /// The folders that it makes, outermost first.
    pub folders: Vec<String>,
    pub bookkeeping: Option<Bookkeeping>,
    /// The number of the record that it reverts.
    pub undoes: Option<u64>,
}

/// What a spec writes about a transaction, as part of it. An undo does not revert these files: the
/// spec writes them anew.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bookkeeping {
    pub spec_id: SpecId,
    pub documents: Vec<Change>,
    /// A new file, written last. Once it exists, the transaction has happened.
    pub receipt: Change,
}

impl Record {
    pub fn new(tree: &Tree, changes: Vec<Change>, bookkeeping: Option<Bookkeeping>) -> Self {
        let mut folders: Vec<String> = Vec::new();
        for Change { name, .. } in changes.iter().filter(|change| change.before.is_none()) {
            let ancestors = name.match_indices('/').map(|(end, _)| &name[..end]);
            let missing = ancestors.filter(|name| tree.file(name).is_ok_and(|dir| !dir.exists()));
            folders.extend(missing.map(str::to_owned));
        }
        folders.sort();
        folders.dedup();
        let root = Self::root_of(tree);
        Self {
            schema_version: SchemaVersion::One,
            root,
            changes,
            folders,
            bookkeeping,
            undoes: None,
        }
    }

    fn root_of(tree: &Tree) -> Option<PathBuf> {
        (!tree.state_dir.starts_with(&tree.root)).then(|| tree.root.clone())
    }

    pub fn is_of(&self, tree: &Tree) -> bool {
        self.root == Self::root_of(tree)
    }

    /// Every change, in the order in which they are made.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Change> {
        let own =
            self.bookkeeping.iter().flat_map(|own| own.documents.iter().chain([&own.receipt]));
        self.changes.iter().chain(own)
    }

    pub fn read(path: &Path) -> Result<Option<Self>, Failure> {
        files::unlinked(path)?;
        let bytes = files::if_present(fs::read(path)).map_err(StoreError::io("read", path))?;
        bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose().map_err(|error| {
            Failure::failed(format!("the record of a patch cannot be read: {error}"))
                .at(path.display().to_string())
                .hint("delete it; that patch can then be neither undone nor rolled back")
        })
    }

    /// For its owner alone, as any of the files in it may be.
    pub fn write(&self, path: &Path) -> Result<(), StoreError> {
        let json = serde_json::to_vec(self);
        let json = json.map_err(|error| StoreError::io("encode", path)(error.into()))?;
        let written =
            files::stage(path, &json, Some(0o600)).and_then(|()| files::publish(path, None));
        written.inspect_err(|_| files::unstage(path))
    }
}
