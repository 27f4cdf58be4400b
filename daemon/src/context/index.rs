//! The words of every file, kept between requests. A file is read again when its metadata changes.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use xchecker_protocol::packet::Omission;

use super::terms::Bag;
use super::walk::{self, Found};

/// A file can change twice within one tick of the file system's clock, and look the same.
const CLOCK_TICK: Duration = Duration::from_secs(2);

type Words = Result<Arc<Bag>, Omission>;
type Stamp = (u64, SystemTime);

#[derive(Debug, Default)]
pub struct Index(Mutex<HashMap<std::path::PathBuf, (Stamp, Words)>>);

impl Index {
    /// The words of each file, in the order given. Files not given are forgotten.
    pub fn refresh(&self, root: &Path, files: &[Found]) -> Vec<Words> {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut known = std::mem::take(&mut *cache);
        let settled = SystemTime::now() - CLOCK_TICK;
        let words_of = |found: &Found| {
            let stamp = stamp(found.metadata.as_ref().map_err(|&omission| omission)?);
            let file = root.join(&found.path);
            let words = match known.remove(&file) {
                Some((seen, words)) if seen == stamp => words,
                _ => walk::read(file.clone()).map(|text| Arc::new(Bag::of(&text))),
            };
            if stamp.1 < settled {
                cache.insert(file, (stamp, words.clone()));
            }
            words
        };
        files.iter().map(words_of).collect()
    }
}

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().unwrap_or_else(|_| SystemTime::now()))
}
