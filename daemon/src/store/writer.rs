//! Changes to a spec's folder. They need its lock, and lose nothing.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use xchecker_protocol::project::CleanScope;
use xchecker_protocol::{Failure, SpecId};

use super::receipt::Receipt;
use super::{Hash, SpecDir, SpecLock, StoreError, files};

const STAMP: &str = "%Y%m%d_%H%M%S_%6f";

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
        let lock = SpecLock::acquire(state_dir, id, holder.into(), Duration::from_secs(60))?;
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
    fn write(&self, within: &str, bytes: &[u8]) -> Result<(), StoreError> {
        self.ensure_it_stands()?;
        files::write_via(&self.path.join(".staging"), &self.path.join(within), bytes)?;
        self.has_existed.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn create(&self) -> Result<(), StoreError> {
        fs::create_dir_all(&self.path).map_err(StoreError::io("create", &self.path))
    }

    /// Replaces the idea, a document or the lockfile. What was there goes to `history/`.
    pub fn replace(&self, within: &str, text: &str) -> Result<(), StoreError> {
        match files::read(&self.path.join(within))? {
            Some(old) if old == text.as_bytes() => return Ok(()),
            Some(old) => drop(self.keep(within, "replaced", &old)?),
            None => {}
        }
        self.write(within, text.as_bytes())
    }

    /// Files a version of `within` in `history/`, under the reason why it is not the current one.
    /// Returns its path within the spec's folder.
    pub fn keep(&self, within: &str, reason: &str, bytes: &[u8]) -> Result<String, StoreError> {
        let name = within.rsplit('/').next().unwrap_or(within);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "txt"));
        let stamp = stamp_after(&format!("{stem}-"), &files::names_in(&self.path.join("history"))?);
        let kept = format!("history/{stem}-{stamp}-{reason}.{extension}");
        self.write(&kept, bytes)?;
        Ok(kept)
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
        let prefix = format!("{}-", receipt.phase);
        let id = format!("{prefix}{}", stamp_after(&prefix, &self.receipt_ids()?));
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
                    self.keep(&within, "cleaned", &bytes)?;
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

/// The time in UTC, moved on if need be to sort after each of `names` that starts with `prefix`.
/// Order is read from names, and another machine's clock may have been ahead of this one's.
fn stamp_after(prefix: &str, names: &[String]) -> String {
    const LENGTH: usize = "20270102_163830_256184".len();
    let now = Offset::UTC.to_datetime(Timestamp::now());
    let text = now.strftime(STAMP).to_string();
    let later = names
        .iter()
        .filter_map(|name| name.strip_prefix(prefix)?.get(..LENGTH))
        .filter(|&stamp| *stamp >= *text);
    match later.filter_map(|stamp| DateTime::strptime(STAMP, stamp).ok()).max() {
        Some(last) => {
            last.saturating_add(SignedDuration::from_micros(1)).strftime(STAMP).to_string()
        }
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_sorts_after_one_from_a_clock_that_was_ahead() {
        let names = ["design-29990101_000000_000005".into(), "tasks-39990101_000000_000000".into()];
        assert_eq!(stamp_after("design-", &names), "29990101_000000_000006");
    }
}
