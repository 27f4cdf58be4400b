//! Hears of changes to the files that a watch cares about, and of no others.
//!
//! Folders are watched rather than files, since an editor may save by renaming a new file into
//! place. If the system has no watches to spare, the files are polled.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use xchecker_protocol::SpecId;

use crate::memo::Stamp;

const POLL: Duration = Duration::from_millis(250);

/// What a file is to a watch.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Settings,
    /// The folder of all specs.
    Specs,
    /// One of the spec's own files, or its folder of receipts.
    Own(SpecId),
    /// A file of the repository that the spec was given.
    Source(SpecId),
}

pub type Interests = BTreeMap<PathBuf, BTreeSet<Role>>;

pub struct Files {
    /// Folders are watched up to these, so that one that is deleted and made again is noticed.
    tops: [PathBuf; 2],
    interests: Interests,
    means: Means,
}

enum Means {
    Events { watcher: RecommendedWatcher, folders: BTreeSet<PathBuf> },
    Polling { stamps: HashMap<PathBuf, Option<Stamp>>, next: Instant },
}

impl Means {
    fn polling() -> Self {
        Self::Polling { stamps: HashMap::new(), next: Instant::now() }
    }
}

impl Files {
    /// `on_event` gets the paths of an event, or `None` if some events were lost.
    pub fn new(
        tops: [PathBuf; 2],
        on_event: impl Fn(Option<Vec<PathBuf>>) + Send + 'static,
    ) -> Self {
        let handler = move |event: notify::Result<notify::Event>| {
            on_event(event.ok().filter(|event| !event.need_rescan()).map(|event| event.paths));
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let means = RecommendedWatcher::new(handler, config).map_or_else(
            |_| Means::polling(),
            |watcher| Means::Events { watcher, folders: BTreeSet::new() },
        );
        Self { tops, interests: Interests::new(), means }
    }

    /// Returns the roles of the files that are new to it, whose changes so far it has not heard.
    pub fn care_about(&mut self, interests: Interests) -> BTreeSet<Role> {
        let is_new = |path: &PathBuf, role: &Role| {
            self.interests.get(path).is_none_or(|known| !known.contains(role))
        };
        let all =
            interests.iter().flat_map(|(path, roles)| roles.iter().map(move |role| (path, role)));
        let new =
            all.filter(|(path, role)| is_new(path, role)).map(|(_, role)| role.clone()).collect();
        self.interests = interests;
        self.renew();
        new
    }

    fn renew(&mut self) {
        let wanted = self.folders();
        if let Means::Events { watcher, folders } = &mut self.means {
            folders
                .extract_if(.., |folder| !wanted.contains(folder))
                .for_each(|folder| drop(watcher.unwatch(&folder)));
            for folder in wanted {
                if folders.contains(&folder) || !folder.is_dir() {
                    continue;
                }
                match watcher.watch(&folder, RecursiveMode::NonRecursive) {
                    Ok(()) => drop(folders.insert(folder)),
                    Err(_) if !folder.is_dir() => {}
                    Err(error) => {
                        tracing::warn!(%error, "cannot watch a folder, and so will poll");
                        self.means = Means::polling();
                        break;
                    }
                }
            }
        }
        if let Means::Polling { stamps, .. } = &mut self.means {
            stamps.retain(|path, _| self.interests.contains_key(path));
            for path in self.interests.keys() {
                stamps.entry(path.clone()).or_insert_with(|| Stamp::of_file(path));
            }
        }
    }

    /// In an order that has each before those inside it.
    fn folders(&self) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for path in self.interests.keys() {
            let is_below_a_top =
                |folder: &&Path| self.tops.iter().any(|top| folder.starts_with(top));
            let above = path.ancestors().skip(2).take_while(is_below_a_top);
            let itself = path.extension().is_none().then_some(path.as_path());
            folders.extend(itself.into_iter().chain(path.parent()).chain(above));
        }
        folders.into_iter().map(Path::to_owned).collect()
    }

    /// The roles of the files that an event may have changed.
    pub fn hear(&mut self, paths: Option<Vec<PathBuf>>) -> BTreeSet<Role> {
        let mut roles = BTreeSet::new();
        for path in paths.unwrap_or_else(|| vec![PathBuf::new()]) {
            let from = self.interests.range::<Path, _>((Bound::Included(&*path), Bound::Unbounded));
            let within: Vec<_> = from.take_while(|(known, _)| known.starts_with(&path)).collect();
            let holder = path.parent().and_then(|folder| self.interests.get(folder));
            roles.extend(
                within
                    .iter()
                    .flat_map(|(_, roles)| *roles)
                    .chain(holder.into_iter().flatten())
                    .cloned(),
            );

            // A folder that has been made, moved or deleted needs its watches anew.
            let is_a_folder =
                within.iter().any(|(known, _)| **known != path || known.extension().is_none());
            if is_a_folder && let Means::Events { watcher, folders } = &mut self.means {
                folders
                    .extract_if(.., |folder| folder.starts_with(&path))
                    .for_each(|folder| drop(watcher.unwatch(&folder)));
                self.renew();
            }
        }
        roles
    }

    pub fn next_poll(&self) -> Option<Instant> {
        match self.means {
            Means::Polling { next, .. } => Some(next),
            Means::Events { .. } => None,
        }
    }

    /// The roles of the files that have changed since the last poll, if it is time for one.
    pub fn poll(&mut self, now: Instant) -> BTreeSet<Role> {
        let Means::Polling { stamps, next } = &mut self.means else { return BTreeSet::new() };
        if now < *next {
            return BTreeSet::new();
        }
        *next = now + POLL;
        let changed = stamps.iter_mut().filter_map(|(path, known)| {
            let stamp = Stamp::of_file(path);
            (std::mem::replace(known, stamp) != stamp).then(|| self.interests.get(path))?
        });
        changed.flatten().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_watches_to_be_had_polling_finds_what_has_changed() {
        let dir = tempfile::tempdir().unwrap();
        let tops = [(); 2].map(|()| dir.path().to_owned());
        let mut files = Files { tops, interests: Interests::new(), means: Means::polling() };
        let interests = [("config.toml", Role::Settings), ("specs", Role::Specs)];
        files.care_about(
            interests.map(|(name, role)| (dir.path().join(name), [role].into())).into(),
        );

        std::fs::write(dir.path().join("config.toml"), "").unwrap();
        std::fs::write(dir.path().join("other"), "").unwrap();
        assert_eq!(files.poll(Instant::now()), [Role::Settings].into());
        assert_eq!(files.poll(Instant::now() + POLL), [].into());
    }
}
