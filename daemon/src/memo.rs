//! Remembers what follows from some files for as long as they are unchanged, which a stat tells.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::{parallel, platform};

/// Past this many entries it starts afresh, so that those of deleted specs do not pile up.
const MAX_ENTRIES: usize = 20_000;
/// Fewer are not worth a thread.
const STATS_A_SHARE: usize = 1000;

/// Enough of a file's metadata to see that it has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    length: u64,
    /// Where there is one, the change time, which no tool can set back.
    pub changed: SystemTime,
}

impl Stamp {
    /// A file can change twice within one tick of the file system's clock, and look the same. A
    /// clock that gives whole seconds may tick only every other one.
    pub fn is_settled(self, now: SystemTime) -> bool {
        let is_fine = self
            .changed
            .duration_since(SystemTime::UNIX_EPOCH)
            .is_ok_and(|time| time.subsec_nanos() > 0);
        let tick = if is_fine { Duration::from_millis(50) } else { Duration::from_secs(2) };
        self.changed + tick < now
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        Some(Self::of(&path.metadata().ok()?))
    }

    pub fn of(metadata: &Metadata) -> Self {
        Self { length: metadata.len(), changed: platform::changed_at(metadata) }
    }
}

#[derive(Debug)]
pub struct Memo<K, T>(Mutex<HashMap<K, Arc<Known<T>>>>);

#[derive(Debug)]
struct Known<T> {
    reads: Reads,
    value: Arc<T>,
}

/// The files that a value follows from.
#[derive(Debug, Default)]
pub struct Reads {
    own: Vec<(PathBuf, Option<Stamp>)>,
    shared: Vec<Shared>,
}

/// A file that many values follow from, as it was seen.
type Shared = (Arc<Path>, Option<Stamp>);

impl Reads {
    /// To be called before they are read.
    pub fn note(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.own.extend(files.into_iter().map(|file| {
            let stamp = Stamp::of_file(&file);
            (file, stamp)
        }));
    }

    /// As [`Self::note`], for a folder and all that is in it.
    pub fn note_all_in(&mut self, folder: PathBuf) {
        self.note([folder.clone()]);
        self.note(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    }

    /// As [`Self::note`], for files that many values follow from.
    pub fn note_shared(&mut self, look: &Look, files: impl IntoIterator<Item = PathBuf>) {
        self.shared.extend(files.into_iter().map(|file| look.at(&file.into())));
    }

    pub fn hold(&self, look: &Look) -> bool {
        let is_unchanged = |files: &[(PathBuf, _)]| {
            files.iter().all(|(file, stamp)| Stamp::of_file(file) == *stamp)
        };
        let shares: Vec<_> = self.own.chunks(STATS_A_SHARE).collect();
        parallel::map(&shares, |share| is_unchanged(share)).into_iter().all(|holds| holds)
            && self.shared.iter().all(|(file, stamp)| look.at(file).1 == *stamp)
    }

    /// Whether any later change would show.
    pub fn are_settled(&self, look: &Look) -> bool {
        let stamps = self
            .own
            .iter()
            .map(|(_, stamp)| stamp)
            .chain(self.shared.iter().map(|(_, stamp)| stamp));
        stamps.flatten().all(|stamp| stamp.is_settled(look.began))
    }
}

/// One request's view of the files that many values follow from. Each gets one stat.
pub struct Look {
    began: SystemTime,
    /// By the path's bytes, which hash faster than its components.
    stamps: RefCell<FxHashMap<OsString, Shared>>,
}

impl Look {
    pub fn now() -> Self {
        Self { began: SystemTime::now(), stamps: RefCell::default() }
    }

    fn at(&self, file: &Arc<Path>) -> Shared {
        let known = self.stamps.borrow().get(file.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let seen = (file.clone(), Stamp::of_file(file));
            self.stamps.borrow_mut().insert(file.as_os_str().into(), seen.clone());
            seen
        })
    }
}

impl<K, T> Default for Memo<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, T> Memo<K, T> {
    fn known(&self) -> MutexGuard<'_, HashMap<K, Arc<Known<T>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure is not remembered.
    pub fn get<E>(
        &self,
        key: &K,
        compute: impl FnOnce(&mut Reads) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        self.get_in(&Look::now(), key, compute)
    }

    /// As [`Self::get`], for one of many values that have files in common.
    pub fn get_in<E>(
        &self,
        look: &Look,
        key: &K,
        compute: impl FnOnce(&mut Reads) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let known = self.known().get(key).cloned();
        if let Some(known) = known.filter(|known| known.reads.hold(look)) {
            return Ok(known.value.clone());
        }
        let mut reads = Reads::default();
        let value = Arc::new(compute(&mut reads)?);
        if reads.are_settled(look) {
            let mut known = self.known();
            if known.len() >= MAX_ENTRIES {
                known.clear();
            }
            known.insert(key.clone(), Arc::new(Known { reads, value: value.clone() }));
        }
        Ok(value)
    }
}
