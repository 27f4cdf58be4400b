//! Changes to a spec's folder. They need its lock, and lose nothing.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use xchecker_protocol::history::Origin;
use xchecker_protocol::project::CleanScope;
use xchecker_protocol::{Failure, FailureKind, SpecId, text};

use super::receipt::Receipt;
use super::{Hash, History, SpecDir, SpecLock, StoreError, canonical, files, stamp};

#[derive(Debug)]
pub struct SpecWriter {
    dir: SpecDir,
    lock: Arc<SpecLock>,
    has_existed: AtomicBool,
}

impl Deref for SpecWriter {
    type Target = SpecDir;

    fn deref(&self) -> &SpecDir {
        &self.dir
    }
}

impl SpecWriter {
    pub fn new(state_dir: &Path, lock: Arc<SpecLock>) -> Result<Self, StoreError> {
        let dir = SpecDir::open(state_dir, &lock.info().spec_id)?;
        Ok(Self { has_existed: dir.exists().into(), dir, lock })
    }

    /// For a change that takes a moment, and so needs no job. `holder` names it to others.
    pub fn briefly(state_dir: &Path, id: &SpecId, holder: &str) -> Result<Self, Failure> {
        super::require_distinct(state_dir, id)?;
        let lock = SpecLock::acquire(state_dir, id, holder.into(), Duration::from_secs(60));
        // Only a run can queue behind a holder.
        let lock = lock.map_err(|failure| match failure.kind {
            FailureKind::LockHeld => {
                failure.hint("try again when the spec is free; `xc locks` shows who holds it")
            }
            _ => failure,
        })?;
        Ok(Self::new(state_dir, Arc::new(lock))?)
    }

    /// A write must not bring back part of a spec that the user has deleted.
    fn ensure_it_stands(&self) -> Result<(), StoreError> {
        self.lock.ensure_it_stands()?;
        let has_gone = self.has_existed.load(Ordering::Relaxed) && !self.exists();
        if has_gone { Err(StoreError::Gone) } else { Ok(()) }
    }

    /// The lock's holder is the only writer, so one staging file serves, and what a crash leaves
    /// of it goes with the next write.
    fn staging(&self) -> PathBuf {
        self.path.join(".staging")
    }

    /// For a file whose old versions mean nothing.
    pub fn write(&self, within: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.ensure_it_stands()?;
        files::write_via(&self.staging(), &self.path.join(within), bytes)?;
        self.has_existed.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn create(&self) -> Result<(), StoreError> {
        fs::create_dir_all(&self.path).map_err(StoreError::io("create", &self.path))
    }

    /// Replaces the idea, a document or the like. Both versions are in `history/` afterwards, and
    /// the new one's path there is returned.
    pub fn replace(&self, within: &str, text: &str, origin: Origin) -> Result<String, StoreError> {
        self.replace_file(&self.path.join(within), within, |_| true, text, origin)
    }

    /// As [`Self::replace`], for a text that was made from `seen`. Fails if someone has changed the
    /// file since.
    pub fn replace_seen(
        &self,
        within: &str,
        seen: Option<&str>,
        text: &str,
        origin: Origin,
    ) -> Result<String, StoreError> {
        let is_as_seen = |found: &[u8]| {
            let seen = canonical::markdown(seen.unwrap_or_default());
            text::decode(found).is_some_and(|found| canonical::markdown(&found) == seen)
        };
        self.replace_file(&self.path.join(within), within, is_as_seen, text, origin)
    }

    /// As [`Self::replace`], for a file anywhere in the state directory that `history/` calls `name`.
    pub fn replace_file(
        &self,
        path: &Path,
        name: &str,
        may_go: impl FnOnce(&[u8]) -> bool,
        text: &str,
        origin: Origin,
    ) -> Result<String, StoreError> {
        let old = files::read(path)?;
        if !may_go(old.as_deref().unwrap_or_default()) {
            return Err(StoreError::Saved(path.to_owned()));
        }
        if old.as_deref() != Some(text.as_bytes()) {
            if let Some(old) = old.as_ref().filter(|old| !old.trim_ascii().is_empty()) {
                self.keep(name, Origin::Edited, old)?;
            }
            self.ensure_it_stands()?;
            files::write_over(&self.staging(), path, old.as_deref(), text.as_bytes())?;
        }
        self.keep(name, origin, text.as_bytes())
    }

    /// Makes a change that loses nothing, such as a tick, and so needs no version.
    pub fn amend(
        &self,
        within: &str,
        change: impl FnOnce(&str) -> Result<String, Failure>,
    ) -> Result<(), Failure> {
        let path = self.path.join(within);
        let old = files::read(&path)?.unwrap_or_default();
        let text = text::decode(&old).ok_or_else(|| StoreError::NotText(path.clone()))?;
        let mark = if old.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
        let new = format!("{mark}{}", change(&text)?);
        self.ensure_it_stands()?;
        Ok(files::write_over(&self.staging(), &path, Some(&old), new.as_bytes())?)
    }

    /// Files a version of `within` in `history/`, unless it is the latest there. Returns its path
    /// within the spec's folder.
    pub fn keep(&self, within: &str, origin: Origin, bytes: &[u8]) -> Result<String, StoreError> {
        let history = History::of(self)?;
        if let Some(latest) = history.accepted(within).next().filter(|_| origin.was_accepted())
            && files::read(&self.path.join(&latest.path))?.as_deref() == Some(bytes)
        {
            return Ok(latest.path.clone());
        }
        let path = history.next_path(within, origin);
        self.write(&path, bytes)?;
        Ok(path)
    }

    /// Commits an attempt. Returns the receipt's id.
    pub fn record(&self, receipt: &Receipt) -> Result<String, StoreError> {
        let (id, json) = self.next_receipt(receipt)?;
        self.write(&Receipt::path(&id), json.as_bytes())?;
        Ok(id)
    }

    /// The id and the text that [`Self::record`] would write, for a transaction to write instead.
    pub fn next_receipt(&self, receipt: &Receipt) -> Result<(String, String), StoreError> {
        self.ensure_it_stands()?;
        let prefix = format!("{}-", receipt.step());
        let ids = self.receipt_ids()?;
        let latest = ids.iter().filter_map(|id| stamp::parse(id.strip_prefix(&prefix)?)).max();
        let id = format!("{prefix}{}", stamp::after(latest));
        let json = serde_json_canonicalizer::to_string(receipt).map_err(|error| {
            StoreError::io("encode", &self.path.join(Receipt::path(&id)))(error.into())
        })?;
        Ok((id, json))
    }

    /// Saves a request for `--debug-packet`.
    pub fn save_packet(&self, text: &str) -> Result<(), StoreError> {
        self.save_private(&format!("packet-{}.txt", Hash::of_bytes(text).prefix(16)), text)
    }

    /// Writes a file in `context/`, which git ignores.
    pub fn save_private(&self, name: &str, text: &str) -> Result<(), StoreError> {
        self.ensure_it_stands()?;
        files::create_ignored_dir(&self.path.join("context"))?;
        self.write(&format!("context/{name}"), text.as_bytes())
    }

    pub fn remove_private(&self, name: &str) -> Result<(), StoreError> {
        files::remove(&self.path.join("context").join(name))
    }

    pub fn clean(&self, scope: CleanScope) -> Result<Vec<PathBuf>, StoreError> {
        if scope == CleanScope::Outputs {
            // They may hold the user's own words.
            for name in files::names_in(&self.path.join("artifacts"))? {
                let within = format!("artifacts/{name}");
                if let Some(bytes) = files::read(&self.path.join(&within))? {
                    self.keep(&within, Origin::Edited, &bytes)?;
                }
            }
        }
        let folders = self.folders_in(scope);
        for folder in &folders {
            fs::remove_dir_all(folder).map_err(StoreError::io("remove", folder))?;
        }
        Ok(folders)
    }
}

impl SpecDir {
    /// The folders that cleaning removes.
    pub fn folders_in(&self, scope: CleanScope) -> Vec<PathBuf> {
        let mut folders = match scope {
            CleanScope::Outputs => {
                ["artifacts", "receipts", "context"].map(|name| self.path.join(name)).into()
            }
            CleanScope::Everything => vec![self.path.clone()],
        };
        folders.retain(|folder| folder.exists());
        folders
    }
}
