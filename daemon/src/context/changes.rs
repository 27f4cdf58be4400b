//! Which paths have changed since the last look, from file events, so that a large tree need not
//! be walked. Whenever the events cannot be relied on, the answer is that anything may have.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::walk::{self, Scope};

/// Beyond this many, walking the tree is as quick.
const MAX_PATHS: usize = 10_000;
const BARRIER_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Changes {
    watcher: RecommendedWatcher,
    root: PathBuf,
    barriers: PathBuf,
    folders: HashSet<String>,
    heard: Arc<(Mutex<Heard>, Condvar)>,
    /// Set once a folder could not be watched.
    is_partial: bool,
}

#[derive(Debug, Default)]
struct Heard {
    paths: BTreeSet<PathBuf>,
    has_gaps: bool,
    /// The barrier that is being waited for, until its event comes.
    awaited: Option<PathBuf>,
}

impl Heard {
    fn note(&mut self, event: notify::Result<Event>, barriers: &Path) {
        let Some(event) =
            event.ok().filter(|event| !event.need_rescan() && self.paths.len() < MAX_PATHS)
        else {
            (self.has_gaps, self.awaited) = (true, None);
            return;
        };
        for path in event.paths {
            if path.starts_with(barriers) {
                self.awaited.take_if(|awaited| *awaited == path);
            } else {
                self.paths.insert(path);
            }
        }
    }
}

impl Changes {
    /// Only inotify is known to deliver the events of all folders in the order that they happened.
    pub fn start(root: &Path, run_dir: &Path) -> Option<Self> {
        if !cfg!(target_os = "linux") {
            return None;
        }
        let barriers = run_dir.join("barriers");
        let _ = fs::create_dir(&barriers);
        let heard = Arc::<(Mutex<Heard>, Condvar)>::default();
        let (shared, own) = (heard.clone(), barriers.clone());
        let on_event = move |event| {
            shared.0.lock().unwrap_or_else(PoisonError::into_inner).note(event, &own);
            shared.1.notify_one();
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(on_event, config).ok()?;
        watcher.watch(&barriers, RecursiveMode::NonRecursive).ok()?;
        Some(Self {
            watcher,
            root: root.to_owned(),
            barriers,
            folders: HashSet::new(),
            heard,
            is_partial: false,
        })
    }

    /// To be called before the folder is listed.
    pub fn watch(&mut self, folder: &str) {
        if !self.is_partial && self.folders.insert(folder.to_owned()) {
            self.is_partial =
                self.watcher.watch(&self.root.join(folder), RecursiveMode::NonRecursive).is_err();
        }
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The paths of every write made before this call. After `None`, this value is of no more use.
    pub fn paths(&mut self) -> Option<BTreeSet<PathBuf>> {
        let (heard, arrived) = &*self.heard;
        let barrier = self.barriers.join(format!("{:016x}", fastrand::u64(..)));
        heard.lock().ok()?.awaited = Some(barrier.clone());
        fs::File::create_new(&barrier).and_then(|_| fs::remove_file(&barrier)).ok()?;
        let waiting = |heard: &mut Heard| heard.awaited.is_some();
        let (mut heard, wait) =
            arrived.wait_timeout_while(heard.lock().ok()?, BARRIER_TIMEOUT, waiting).ok()?;
        (!wait.timed_out() && !heard.has_gaps).then(|| std::mem::take(&mut heard.paths))
    }

    /// As [`Self::paths`], with what they bear on.
    pub(super) fn take(&mut self) -> Option<Scope> {
        let mut changed = Vec::new();
        for path in self.paths()? {
            let within = walk::relative(&self.root, &path);
            // The watches under a folder that has moved would report the wrong paths.
            if self.folders.contains(&within) {
                return None;
            }
            let governed =
                path.parent().filter(|_| path.ends_with(".gitignore") || path.ends_with(".git"));
            changed.push(governed.map_or(within, |folder| walk::relative(&self.root, folder)));
        }
        Some(Scope::of(changed))
    }
}
