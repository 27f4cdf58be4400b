//! The event log: a file for each job, so that branches merge, and what is remembered of them all.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use ulid::Ulid;
use xchecker_protocol::location::STATE_DIR;

use super::event::Event;
use super::past::Past;
use crate::context::Changes;
use crate::memo::Stamp;
use crate::parallel;
use crate::store::{StoreError, files, lines};

const FOLDER: &str = "graph/events";
/// A file stays well under the size that is read.
const MAX_EVENTS_A_FILE: usize = 10_000;

/// Up to here, a stat of each file is as quick as a wait for file events.
const WATCHED_FROM_FILES: usize = 500;

/// The stamps of the files, by folder and name.
type Listing = HashMap<String, HashMap<OsString, Stamp>>;

#[derive(Debug, Default)]
pub struct Log(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    listing: Listing,
    past: Arc<Past>,
    /// Begun before `listing` was made.
    changes: Option<Changes>,
}

impl Log {
    /// As the files are now. New events are added to what is known if they all come after it.
    pub fn read(&self, state_dir: &Path) -> Result<Arc<Past>, StoreError> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (Known { listing: known, past, changes }, folder) = (&mut *held, folder(state_dir)?);
        if changes.as_mut().and_then(Changes::paths).is_some_and(|paths| paths.is_empty()) {
            return Ok(past.clone());
        }
        *changes = None;
        let is_long = known.values().map(HashMap::len).sum::<usize>() > WATCHED_FROM_FILES;
        let mut watch =
            is_long.then(|| Changes::start(state_dir, &state_dir.join("run"))).flatten();
        let listing = list(&folder, watch.as_mut())?;
        *changes = watch.filter(|watch| !watch.is_partial());
        if listing == *known {
            return Ok(past.clone());
        }
        let only_grew = not_in(known, &listing).is_empty();
        let added = only_grew.then(|| parse(&folder, not_in(&listing, known)));
        let is_later =
            |(events, _): &(Vec<Event>, _)| events.first().is_none_or(|it| it.id > past.last);
        let (events, unread) = added.filter(is_later).unwrap_or_else(|| {
            *past = Arc::default();
            parse(&folder, not_in(&listing, &Listing::new()))
        });
        Arc::make_mut(past).add(events, unread);
        *known = listing;
        Ok(past.clone())
    }

    /// They come after all that the log has, even if another machine's clock was ahead.
    pub fn append(&self, state_dir: &Path, mut events: Vec<Event>) -> Result<(), StoreError> {
        if events.is_empty() {
            return Ok(());
        }
        let (now, last) = (Timestamp::now(), self.read(state_dir)?.last);
        let time = (now.as_millisecond() as u64).max(last.timestamp_ms() + 1);
        let first = u128::from(Ulid::from_parts(time, Ulid::generate().random() >> 1));
        events.iter_mut().zip(first..).for_each(|(event, id)| event.id = id.into());
        let month = folder(state_dir)?.join(now.strftime("%Y-%m").to_string());
        files::unlinked(&month)?;
        events.chunks(MAX_EVENTS_A_FILE).try_for_each(|events| {
            let path = month.join(format!("{}.jsonl", events[0].id));
            files::write(&path, &lines::encode(events).map_err(StoreError::io("write", &path))?)
        })
    }
}

fn folder(state_dir: &Path) -> Result<PathBuf, StoreError> {
    let folder = state_dir.join(FOLDER);
    folder.ancestors().take(2).try_for_each(|dir| files::unlinked(dir).map(drop))?;
    Ok(folder)
}

fn list(folder: &Path, mut changes: Option<&mut Changes>) -> Result<Listing, StoreError> {
    let mut watch = |within: &str| changes.iter_mut().for_each(|changes| changes.watch(within));
    let mut listing = Listing::new();
    ["", "graph", FOLDER].into_iter().for_each(&mut watch);
    for month in files::names_in(folder)? {
        let path = folder.join(&month);
        if !files::unlinked(&path)?.is_some_and(|metadata| metadata.is_dir()) {
            continue;
        }
        watch(&format!("{FOLDER}/{month}"));
        let entries: Vec<_> =
            fs::read_dir(&path).map_err(StoreError::io("list", &path))?.flatten().collect();
        let stamped = parallel::map(&entries, |entry| {
            let name = Some(entry.file_name())
                .filter(|name| name.as_encoded_bytes().ends_with(b".jsonl"))?;
            Some((name, Stamp::of(&entry.metadata().ok()?)))
        });
        listing.insert(month, stamped.into_iter().flatten().collect());
    }
    Ok(listing)
}

/// The files that `other` does not have as they are.
fn not_in(listing: &Listing, other: &Listing) -> Vec<PathBuf> {
    let mut missing = Vec::new();
    for (month, files) in listing {
        let others = other.get(month);
        let differing =
            files.iter().filter(|&(name, stamp)| others.and_then(|it| it.get(name)) != Some(stamp));
        missing.extend(differing.map(|(name, _)| Path::new(month).join(name)));
    }
    missing
}

/// The events in order, and the places that hold none that can be read.
fn parse(folder: &Path, names: Vec<PathBuf>) -> (Vec<Event>, Vec<String>) {
    let parsed = parallel::map(&names, |name| {
        let public = || format!("{STATE_DIR}/{FOLDER}/{}", name.display());
        let Ok(bytes) = files::read(&folder.join(name)) else { return vec![Err(public())] };
        let bytes = bytes.unwrap_or_default();
        let decoded = lines::decode(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        decoded.map(|line| line.map_err(|number| format!("{}:{number}", public()))).collect()
    });
    let (mut events, mut unread) = (Vec::<Event>::new(), Vec::new());
    for line in parsed.into_iter().flatten() {
        line.map_or_else(|place| unread.push(place), |event| events.push(event));
    }
    events.sort_by_cached_key(|event| event.id);
    events.dedup_by_key(|event| event.id);
    (events, unread)
}
