//! Remembers what follows from some files for as long as they are unchanged, which a stat tells.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::context::Stamp;

/// Past this many entries it starts afresh, so that those of deleted specs do not pile up.
const MAX_ENTRIES: usize = 20_000;

#[derive(Debug)]
pub struct Memo<K, T>(Mutex<HashMap<K, Arc<Known<T>>>>);

#[derive(Debug)]
struct Known<T> {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    value: Arc<T>,
}

/// The files that a value follows from.
#[derive(Default)]
pub struct Reads(Vec<(PathBuf, Option<Stamp>)>);

impl Reads {
    /// To be called before they are read.
    pub fn note(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.0.extend(files.into_iter().map(|file| {
            let stamp = Stamp::of_file(&file);
            (file, stamp)
        }));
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
        let known = self.known().get(key).cloned();
        let holds = |known: &Arc<Known<T>>| {
            known.stamps.iter().all(|(file, stamp)| Stamp::of_file(file) == *stamp)
        };
        if let Some(known) = known.filter(holds) {
            return Ok(known.value.clone());
        }
        let (began, mut reads) = (SystemTime::now(), Reads::default());
        let value = Arc::new(compute(&mut reads)?);
        if reads.0.iter().flat_map(|(_, stamp)| stamp).all(|stamp| stamp.is_settled(began)) {
            let mut known = self.known();
            if known.len() >= MAX_ENTRIES {
                known.clear();
            }
            known.insert(key.clone(), Arc::new(Known { stamps: reads.0, value: value.clone() }));
        }
        Ok(value)
    }
}
