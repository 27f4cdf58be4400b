//! The state directory. Its files are the truth; nothing here keeps a copy of them.

pub mod additions;
pub mod canonical;
#[cfg(test)]
pub mod faults;
pub mod files;
mod hash;
mod history;
pub mod ledger;
pub mod lines;
pub mod lock;
pub mod receipt;
pub mod stamp;
mod swap;
mod writer;

use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xchecker_protocol::document::Drafts;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::{Failure, Phase, SpecId};

pub use self::files::StoreError;
pub use self::hash::Hash;
pub use self::history::{History, Version};
pub use self::lock::SpecLock;
use self::receipt::Receipt;
pub use self::writer::SpecWriter;

pub const IDEA_FILE: &str = "problem_statement.txt";
pub const LOCK_FILE: &str = "lock.json";
pub const QUESTIONS_FILE: &str = "questions.json";
pub const PRINCIPLES_FILE: &str = "principles.md";
pub const TEMPLATES_DIR: &str = "templates";
/// Where a spec has the files of another tool that are none of its documents.
pub const IMPORTED: &str = "imported";
const FOLDERS: [&str; 7] =
    ["artifacts", "receipts", "context", "history", "evidence", "qa", IMPORTED];

/// The version that every stored format carries.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub enum SchemaVersion {
    #[default]
    #[serde(rename = "1")]
    One,
}

pub fn specs_dir(state_dir: &Path) -> PathBuf {
    state_dir.join("specs")
}

/// The ids of a project's specs, sorted.
pub fn spec_ids(state_dir: &Path) -> Result<Vec<SpecId>, StoreError> {
    let names = files::names_in(&specs_dir(state_dir))?;
    let mut ids: Vec<SpecId> = names.iter().filter_map(|name| name.parse().ok()).collect();
    ids.retain(|id| SpecDir::at(state_dir, id).is_a_spec());
    ids.sort();
    Ok(ids)
}

/// Fails for a new id that macOS and Windows, or a checkout there, would take for another.
pub fn require_distinct(state_dir: &Path, id: &SpecId) -> Result<(), Failure> {
    let (names, lower) = (files::names_in(&specs_dir(state_dir))?, id.as_str().to_lowercase());
    let namesake = names.iter().find(|name| name.to_lowercase() == lower);
    match namesake.filter(|_| !names.iter().any(|name| name == id.as_str())) {
        Some(name) => {
            Err(Failure::usage(format!("{id} differs only in case from the spec {name}"))
                .hint(format!("write {name}, or choose another id")))
        }
        None => Ok(()),
    }
}

/// These ids, once each is known to name a spec, or with none every spec.
pub fn named_or_all(state_dir: &Path, mut ids: Vec<SpecId>) -> Result<Vec<SpecId>, Failure> {
    ids.iter().try_for_each(|id| SpecDir::existing(state_dir, id).map(drop))?;
    ids.sort();
    ids.dedup();
    Ok(if ids.is_empty() { spec_ids(state_dir)? } else { ids })
}

/// One spec's folder, for reading. It need not exist.
#[derive(Debug, Clone)]
pub struct SpecDir {
    pub id: SpecId,
    pub path: PathBuf,
}

impl SpecDir {
    /// For the sake of its paths alone.
    pub fn at(state_dir: &Path, id: &SpecId) -> Self {
        Self { id: id.clone(), path: specs_dir(state_dir).join(id.as_str()) }
    }

    /// Fails if a link could lead reads or writes out of the folder.
    pub fn open(state_dir: &Path, id: &SpecId) -> Result<Self, StoreError> {
        let spec = Self::at(state_dir, id);
        let inside = FOLDERS.map(|name| spec.path.join(name));
        for dir in [specs_dir(state_dir), spec.path.clone()].into_iter().chain(inside) {
            files::unlinked(&dir)?;
        }
        Ok(spec)
    }

    /// Fails for an id that names no spec, and suggests the nearest that does.
    pub fn existing(state_dir: &Path, id: &SpecId) -> Result<Self, Failure> {
        let spec = Self::open(state_dir, id)?;
        if spec.is_a_spec() {
            return Ok(spec);
        }
        let likeness = |other: &SpecId| {
            let (typed, other) = (id.as_str(), other.as_str());
            strsim::jaro_winkler(typed, other)
                .max(strsim::normalized_damerau_levenshtein(typed, other) + 0.1)
        };
        let nearest =
            spec_ids(state_dir)?.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let start = format!("to start it: xc run {id} --idea \"…\"");
        Err(Failure::usage(format!("there is no spec named {id}")).hint(match nearest {
            Some(nearest) if likeness(&nearest) > 0.7 => {
                format!("did you mean {nearest}? Otherwise, {start}")
            }
            Some(_) => format!("`xc status` lists the specs; {start}"),
            None => start,
        }))
    }

    pub fn exists(&self) -> bool {
        self.path.is_dir()
    }

    /// A switch to a branch without the spec leaves behind what git ignores, which is none.
    fn is_a_spec(&self) -> bool {
        let has_only = |within: &str, is_left: &dyn Fn(&str) -> bool| {
            let names = files::names_in(&self.path.join(within)).unwrap_or_default();
            !names.is_empty() && names.iter().all(|name| is_left(name))
        };
        let is_left =
            |name: &str| name == "context" || name == "qa" && has_only(name, &|it| it == "runs");
        self.path.join(IDEA_FILE).exists() || self.exists() && !has_only("", &is_left)
    }

    pub fn is_tested(&self) -> bool {
        self.path.join("qa").exists()
    }

    /// Whether it is a ticket's acceptance tests, with no idea or document.
    pub fn is_only_tested(&self) -> bool {
        let has = |name: &str| self.path.join(name).exists();
        self.is_tested() && !has(IDEA_FILE) && !has("artifacts")
    }

    /// What prompts, diffs and receipts call a file of this spec. It is the same wherever the
    /// state directory really is, so that it can be committed.
    pub fn public_path(&self, within: &str) -> String {
        format!("{STATE_DIR}/specs/{}/{within}", self.id)
    }

    pub fn document_file(&self, phase: Phase) -> PathBuf {
        self.path.join(phase.document_path())
    }

    /// The text of a file, unless it is missing or blank.
    pub fn text(&self, within: &str) -> Result<Option<String>, StoreError> {
        Ok(files::read_text(&self.path.join(within))?.filter(|text| !text.trim().is_empty()))
    }

    /// `drafts`, and the saved text of those of `phases` that have none. Blank ones are left out.
    pub fn with_drafts(&self, mut drafts: Drafts, phases: &[Phase]) -> Result<Drafts, StoreError> {
        for &phase in phases {
            if let Entry::Vacant(unopened) = drafts.entry(phase) {
                unopened.insert(self.text(&phase.document_path())?.unwrap_or_default());
            }
        }
        drafts.retain(|_, text| !text.trim().is_empty());
        Ok(drafts)
    }

    /// The ids of all receipts, in no order. Those of one phase compare by age.
    pub fn receipt_ids(&self) -> Result<Vec<String>, StoreError> {
        let mut names = files::names_in(&self.path.join("receipts"))?;
        names.retain(|name| name.ends_with(".json"));
        names.iter_mut().for_each(|name| name.truncate(name.len() - ".json".len()));
        Ok(names)
    }

    /// The value in a file, if that is there, or why it cannot be read.
    pub fn json<T: DeserializeOwned>(&self, within: &str) -> Result<Option<T>, String> {
        let text = files::read_text(&self.path.join(within)).map_err(|error| error.to_string())?;
        let value = text.as_deref().map(serde_json::from_str).transpose();
        value.map_err(|error| format!("{} is corrupt: {error}", self.public_path(within)))
    }

    /// A receipt, or why it cannot be read.
    pub fn receipt(&self, id: &str) -> Result<Receipt, String> {
        let within = Receipt::path(id);
        self.json(&within)?.ok_or_else(|| format!("{} is gone", self.public_path(&within)))
    }
}
