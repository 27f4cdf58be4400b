//! The repository as it is kept between requests, and how that is brought up to date.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use xchecker_protocol::Failure;
use xchecker_protocol::daemon::Indexing;
use xchecker_protocol::packet::Omission;

use super::changes::Changes;
use super::for_idea::ForIdea;
use super::git::Log;
use super::layout::Layouts;
use super::segment::{Indexed, MAX_FILES, Segment, SegmentBuilder};
use super::walk::{self, Found, Rules, Scope};
use crate::config::Project;
use crate::memo::{Look, Reads, Stamp};
use crate::parallel;

/// A tree with fewer files is walked in a few milliseconds, and needs no watches.
const WATCHED_FROM: usize = 1000;
/// No event comes for a write through a memory map, or from another machine. A walk finds it.
const EVENTS_SUFFICE_FOR: Duration = Duration::from_secs(600);
/// Once there are more segments than this that are mostly empty, their files are indexed afresh.
const MAX_SPARSE_SEGMENTS: usize = 16;

#[derive(Debug, Default)]
pub struct Index {
    tree: Mutex<Tree>,
    pub(super) layouts: Layouts,
    indexed: AtomicUsize,
    to_index: AtomicUsize,
}

#[derive(Debug, Default)]
pub struct Tree {
    pub segments: Vec<Segment>,
    /// The files that are in no segment, and why.
    pub omitted: BTreeMap<Arc<str>, Omission>,
    pub log: Log,
    /// Forgotten whenever any of the above changes.
    pub for_idea: Option<Arc<ForIdea>>,
    /// Every file. One that changed too lately for its stamp to be trusted has none.
    stamps: BTreeMap<Arc<str>, Option<Stamp>>,
    rules: Option<Rules>,
    /// With the time of the last whole walk.
    changes: Option<(Changes, Instant)>,
    is_unwatchable: bool,
    /// All that the last walk of a tree with no watches has followed from.
    walked: Option<Reads>,
}

impl Index {
    /// Calls `look` on a tree that reflects every write made before this call.
    pub fn with_tree<T>(
        &self,
        project: &Project,
        look: impl FnOnce(&mut Tree) -> T,
    ) -> Result<T, Failure> {
        let mut tree = self.tree.lock().unwrap_or_else(|poisoned| {
            self.tree.clear_poison();
            let mut tree = poisoned.into_inner();
            *tree = Tree::default();
            tree
        });
        let rules = Rules::of(project);
        if tree.rules.as_ref().is_some_and(|known| known.root != rules.root) {
            *tree = Tree::default();
        }
        let mut log = std::mem::take(&mut tree.log);
        let head = log.head.clone();
        let refreshed = std::thread::scope(|scope| {
            scope.spawn(|| log.refresh(project));
            let began = SystemTime::now();
            let (scope, found) = tree.walk(project, rules)?;
            let unread = tree.reconcile(&scope, found, began);
            self.read_in(project, &mut tree, &unread);
            Ok(())
        });
        tree.for_idea.take_if(|_| log.head != head);
        tree.log = log;
        refreshed.map(|()| look(&mut tree))
    }

    /// How far the indexing has come, if any is under way.
    pub fn progress(&self) -> Option<Indexing> {
        let (done, total) = (self.indexed.load(Relaxed), self.to_index.load(Relaxed));
        (done < total).then_some(Indexing { done, total })
    }

    fn read_in(&self, project: &Project, tree: &mut Tree, paths: &[Arc<str>]) {
        self.indexed.store(0, Relaxed);
        self.to_index.store(paths.len(), Relaxed);
        let size = paths.len().div_ceil(parallel::threads()).clamp(64, MAX_FILES);
        let built = parallel::map(&paths.chunks(size).collect::<Vec<_>>(), |paths| {
            let (mut segment, mut omitted) = (SegmentBuilder::default(), Vec::new());
            for path in *paths {
                match walk::read(&project.root, path) {
                    Ok(text) => segment.add(path.clone(), &text),
                    Err(omission) => omitted.push((path.clone(), omission)),
                }
                self.indexed.fetch_add(1, Relaxed);
            }
            (segment.finish(), omitted)
        });
        for (segment, omitted) in built {
            tree.segments.push(segment);
            tree.omitted.extend(omitted);
        }
    }
}

impl Tree {
    pub fn indexed(&self) -> impl Iterator<Item = &Indexed> {
        self.segments.iter().flat_map(Segment::live)
    }

    /// Walks what may have changed.
    fn walk(&mut self, project: &Project, rules: Rules) -> Result<(Scope, Found), Failure> {
        let walked = self.walked.take().filter(|_| self.rules.as_ref() == Some(&rules));
        let mut changes = self.changes.take().filter(|(_, walked_at)| {
            self.rules.as_ref() == Some(&rules) && walked_at.elapsed() < EVENTS_SUFFICE_FOR
        });
        let heard = changes.as_mut().and_then(|(changes, _)| changes.take());
        let scope = heard.clone().unwrap_or_else(Scope::everything);
        if heard.is_none() {
            if self.stamps.len() < WATCHED_FROM || self.is_unwatchable {
                // A stat of each file and folder takes a fifth of the time of a walk.
                let look = Look::now();
                if walked.as_ref().is_some_and(|reads| reads.hold(&look)) {
                    self.walked = walked;
                    return Ok((Scope::of([]), Found::new()));
                }
                let mut folders = Vec::new();
                let found = walk::files(project, &scope, |it| folders.push(project.root.join(it)))?;
                if found.len() < WATCHED_FROM || self.is_unwatchable {
                    let reads = walk::reads(&project.root, &folders, &found);
                    self.walked = reads.are_settled(&look).then_some(reads);
                    self.rules = Some(rules);
                    return Ok((scope, found));
                }
            }
            changes = Changes::start(&project.root, &project.state_dir.join("run"))
                .map(|changes| (changes, Instant::now()));
        }
        let found = match scope.paths().next() {
            Some(_) => walk::files(project, &scope, |folder| {
                changes.iter_mut().for_each(|(changes, _)| changes.watch(folder))
            })?,
            None => Found::new(),
        };
        // Watches that have run out are given back, since other programs need some.
        self.changes = changes.filter(|(changes, _)| !changes.is_partial());
        self.is_unwatchable = self.changes.is_none();
        self.rules = Some(rules);
        Ok((scope, found))
    }

    /// Forgets what has gone from `scope` or changed. Returns the files to read.
    fn reconcile(&mut self, scope: &Scope, found: Found, walked_at: SystemTime) -> Vec<Arc<str>> {
        let known_under = |path| {
            let from = self.stamps.range::<str, _>((Bound::Included(path), Bound::Unbounded));
            from.map(|(known, _)| known).take_while(move |known| known.starts_with(path))
        };
        let mut outdated: HashSet<Arc<str>> = scope
            .paths()
            .flat_map(known_under)
            .filter(|known| scope.covers(known))
            .cloned()
            .collect();
        let mut changed = Vec::new();
        for (path, stamp) in found {
            let is_known = match stamp {
                Ok(stamp) => self.stamps.get(&path) == Some(&Some(stamp)),
                Err(omission) => self.omitted.get(&path) == Some(&omission),
            };
            match is_known {
                true => _ = outdated.remove(&path),
                false => changed.push((path, stamp)),
            }
        }
        self.for_idea.take_if(|_| !(outdated.is_empty() && changed.is_empty()));
        self.forget(&outdated);

        let mut unread = self.take_sparse_segments();
        for (path, stamp) in changed {
            self.stamps
                .insert(path.clone(), stamp.ok().filter(|stamp| stamp.is_settled(walked_at)));
            match stamp {
                Ok(_) => unread.push(path),
                Err(omission) => _ = self.omitted.insert(path, omission),
            }
        }
        // A folder's files then lie together, which the map counts on for its speed.
        unread.sort_unstable();
        unread
    }

    fn forget(&mut self, paths: &HashSet<Arc<str>>) {
        if paths.is_empty() {
            return;
        }
        for path in paths {
            self.stamps.remove(path);
            self.omitted.remove(path);
        }
        for slot in self.segments.iter_mut().flat_map(|segment| &mut segment.files) {
            slot.take_if(|file| paths.contains(&file.path));
        }
        self.segments.retain(|segment| segment.live().next().is_some());
    }

    /// Returns their files.
    fn take_sparse_segments(&mut self) -> Vec<Arc<str>> {
        let is_sparse = |segment: &Segment| segment.live().count() < MAX_FILES / 4;
        if self.segments.iter().filter(|segment| is_sparse(segment)).count() <= MAX_SPARSE_SEGMENTS
        {
            return Vec::new();
        }
        let sparse: Vec<Segment> =
            self.segments.extract_if(.., |segment| is_sparse(segment)).collect();
        sparse.iter().flat_map(Segment::live).map(|file| file.path.clone()).collect()
    }
}
