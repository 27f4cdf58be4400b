//! Writes changes wholly or not at all, even across a crash, and keeps what it takes to undo them.
//!
//! A transaction records its intent, stages every new file, checks that the old ones are unchanged,
//! and renames. Whoever next holds the lock and finds an intent knows that its writer failed.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use xchecker_protocol::{Failure, FailureKind, SpecId};

use super::changes::{Change, Content};
use super::record::{Bookkeeping, Record};
use super::target::Tree;
use crate::store::{StoreError, files};

/// The number of patches that can be undone.
const HISTORY: usize = 20;
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

/// The right to change the project's files, across processes, for as long as it lives.
#[derive(Debug)]
pub struct Journal {
    tree: Tree,
    lock: File,
}

/// The reverse of the latest patch, worked out and not yet written.
#[derive(Debug)]
pub struct Undo {
    number: u64,
    folders: Vec<String>,
    /// The spec whose fixups the patch was.
    pub spec_id: Option<SpecId>,
    /// From each file as the patch left it. The user may have put some back already.
    pub changes: Vec<Change>,
    outstanding: Vec<Change>,
}

#[derive(Debug, PartialEq, Eq)]
enum Settled {
    Finished,
    RolledBack,
}

impl Journal {
    /// Waits for any other transaction, and rolls back one that was left unfinished.
    pub fn open(tree: &Tree) -> Result<Self, Failure> {
        let journal = Self { tree: tree.clone(), lock: lock(tree)? };
        if let Some(record) = Record::read(&intent_file(tree))? {
            if let Some(root) = record.root.as_ref().filter(|_| !record.is_of(tree)) {
                return Err(Failure::failed("another project's patch was left unfinished").hint(
                    format!("run `xc undo --dry-run` in {} to roll it back", root.display()),
                ));
            }
            let settled = journal
                .settle(&record)
                .map_err(|failure| failure.meaning("an unfinished patch cannot be rolled back"))?;
            tracing::info!(?settled, "settled a patch that was left unfinished");
        }
        Ok(journal)
    }

    /// As [`Self::open`], for one who only reads. Writes nothing unless a patch is unfinished.
    pub fn recover(tree: &Tree) -> Result<(), Failure> {
        if intent_file(tree).exists() { Self::open(tree).map(drop) } else { Ok(()) }
    }

    pub fn commit(&self, changes: Vec<Change>, own: Option<Bookkeeping>) -> Result<(), Failure> {
        self.transact(&Record::new(&self.tree, changes, own))
    }

    pub fn revert(&self, undo: Undo, own: Option<Bookkeeping>) -> Result<(), Failure> {
        let mut record = Record::new(&self.tree, undo.outstanding, own);
        record.undoes = Some(undo.number);
        self.transact(&record)?;
        self.remove_if_empty(&undo.folders);
        Ok(())
    }

    fn transact(&self, record: &Record) -> Result<(), Failure> {
        let Err(failure) = self.write(record).and_then(|()| self.finish(record)) else {
            return Ok(());
        };
        Err(failure.meaning(match self.settle(record) {
            Ok(Settled::RolledBack) => "no file was changed",
            Ok(Settled::Finished) => "the files were changed, but may not be safely on disk",
            Err(_) => "the patch is unfinished, and the next patch, undo or run will settle it",
        }))
    }

    fn write(&self, record: &Record) -> Result<(), Failure> {
        files::create_ignored_dir(&undo_dir(&self.tree))?;
        record.write(&intent_file(&self.tree))?;
        // A full disk shows here, while there is nothing to take back.
        for change in record.all() {
            if let Some(Content { text, mode }) = &change.after {
                files::stage(&self.file(change)?, text.as_bytes(), *mode)?;
            }
        }
        if let Some(change) = record.all().find(|change| !self.holds(change, &change.before)) {
            return Err(Failure::failed(format!("{} was changed meanwhile", change.name))
                .hint("run the command again"));
        }
        for change in record.all() {
            match change.after {
                Some(_) => files::publish(&self.file(change)?, bytes(&change.before))?,
                None => files::remove_synced(&self.file(change)?)?,
            }
        }
        Ok(())
    }

    /// With no receipt to do it, the first step here is what commits the transaction.
    fn finish(&self, record: &Record) -> Result<(), Failure> {
        let (tree, intent) = (&self.tree, intent_file(&self.tree));
        if let Some(number) = record.undoes {
            files::remove_synced(&record_file(tree, number))?;
        }
        if record.undoes.is_some() || record.changes.is_empty() {
            return Ok(files::remove_synced(&intent)?);
        }
        let numbers = numbers(tree)?;
        files::rename(&intent, &record_file(tree, numbers.first().map_or(1, |last| last + 1)))?;
        for &oldest in numbers.iter().skip(HISTORY - 1) {
            files::remove(&record_file(tree, oldest))?;
        }
        Ok(())
    }

    /// Ends a transaction that was cut short, on whichever side of its commit point it stopped.
    fn settle(&self, record: &Record) -> Result<Settled, Failure> {
        let is_written = || record.all().all(|change| self.holds(change, &change.after));
        if !intent_file(&self.tree).exists() {
            return Ok(if is_written() { Settled::Finished } else { Settled::RolledBack });
        }
        let is_committed = match (&record.bookkeeping, record.undoes) {
            (Some(own), _) => self.file(&own.receipt).is_ok_and(|receipt| receipt.exists()),
            (None, Some(number)) => !record_file(&self.tree, number).exists(),
            (None, None) => false,
        };
        if is_committed {
            return self.finish(record).map(|()| Settled::Finished);
        }
        self.roll_back(record).map(|()| Settled::RolledBack)
    }

    /// A file that is not as the transaction left it was never reached, or has been edited since.
    fn roll_back(&self, record: &Record) -> Result<(), Failure> {
        // First, to make room.
        record.all().flat_map(|change| self.file(change)).for_each(|file| files::unstage(&file));
        for change in record.all().rev().filter(|change| self.holds(change, &change.after)) {
            let file = self.file(change)?;
            match &change.before {
                Some(Content { text, mode }) => {
                    files::stage(&file, text.as_bytes(), *mode)?;
                    files::publish(&file, bytes(&change.after))?;
                }
                None => files::remove_synced(&file)?,
            }
        }
        self.remove_if_empty(&record.folders);
        Ok(files::remove(&intent_file(&self.tree))?)
    }

    fn remove_if_empty(&self, folders: &[String]) {
        for folder in folders.iter().rev().flat_map(|name| self.tree.file(name)) {
            let _ = fs::remove_dir(folder);
        }
    }

    fn holds(&self, change: &Change, content: &Option<Content>) -> bool {
        Content::read(&self.tree, &change.name).is_ok_and(|found| found == *content)
    }

    fn file(&self, change: &Change) -> Result<PathBuf, Failure> {
        self.tree.file(&change.name).map_err(|forbidden| {
            Failure::failed(format!("{} cannot be written: {forbidden}", change.name))
        })
    }
}

fn bytes(content: &Option<Content>) -> Option<&[u8]> {
    content.as_ref().map(|content| content.text.as_bytes())
}

impl Drop for Journal {
    fn drop(&mut self) {
        // Closing is not enough: a child that is between fork and exec shares the descriptor.
        let _ = self.lock.unlock();
    }
}

impl Undo {
    /// Fails if there is no patch to undo, or if one of its files has been edited since.
    pub fn latest(tree: &Tree) -> Result<Self, Failure> {
        for number in numbers(tree)? {
            let record = Record::read(&record_file(tree, number))?;
            if let Some(record) = record.filter(|record| record.is_of(tree)) {
                return Self::of(tree, number, record);
            }
        }
        Err(Failure::failed("there is no patch to undo").hint(format!(
            "`xc undo` reverts the last {HISTORY} uses of `xc patch --apply` and `--apply-fixups`"
        )))
    }

    fn of(tree: &Tree, number: u64, record: Record) -> Result<Self, Failure> {
        let reverse =
            |Change { name, before, after }| Change { name, before: after, after: before };
        let changes: Vec<Change> = record.changes.into_iter().map(reverse).collect();
        let mut outstanding = Vec::new();
        for mut change in changes.iter().cloned() {
            match Content::read(tree, &change.name) {
                Ok(found) if found == change.after => {}
                Ok(found) if found == change.before => {
                    if let Some((found, old)) = found.zip(change.after.as_mut())
                        && found.is_executable() == old.is_executable()
                    {
                        old.mode = found.mode;
                    }
                    outstanding.push(change);
                }
                _ => {
                    let message = format!("{} has been edited since the patch", change.name);
                    return Err(Failure::failed(message).meaning("no file was changed").hint(
                        format!(
                            "take that edit back first, or keep the patch and forget it: delete {}",
                            record_file(tree, number).display()
                        ),
                    ));
                }
            }
        }
        let spec_id = record.bookkeeping.map(|own| own.spec_id);
        Ok(Self { number, folders: record.folders, spec_id, changes, outstanding })
    }

    /// The changes that are still to be made.
    pub fn outstanding(&self) -> &[Change] {
        &self.outstanding
    }
}

/// Not in `run/`, all of which can be deleted with nothing lost.
fn undo_dir(tree: &Tree) -> PathBuf {
    tree.state_dir.join("undo")
}

fn intent_file(tree: &Tree) -> PathBuf {
    undo_dir(tree).join("intent.json")
}

fn record_file(tree: &Tree, number: u64) -> PathBuf {
    undo_dir(tree).join(format!("{number}.json"))
}

/// Newest first.
fn numbers(tree: &Tree) -> Result<Vec<u64>, StoreError> {
    let names = files::names_in(&undo_dir(tree))?;
    let number = |name: &String| name.strip_suffix(".json")?.parse::<u32>().ok().map(u64::from);
    let mut numbers: Vec<u64> = names.iter().filter_map(number).collect();
    numbers.sort_by(|a, b| b.cmp(a));
    Ok(numbers)
}

/// A transaction takes moments, so it is waited for, but not for ever: its process may be stopped.
fn lock(tree: &Tree) -> Result<File, Failure> {
    let run_dir = tree.state_dir.join("run");
    files::create_ignored_dir(&run_dir)?;
    let path = run_dir.join("patch.lock");
    let (file, deadline) = (files::open_to_append(&path)?, Instant::now() + LOCK_PATIENCE);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => {
                return Err(StoreError::io("lock", &path)(error).into());
            }
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                return Err(Failure::new(FailureKind::LockHeld, "another patch is being applied")
                    .hint("try again when it is done"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}
