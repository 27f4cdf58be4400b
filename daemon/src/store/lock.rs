//! Exclusive access to a spec, across processes. An OS lock gives the exclusion, and so dies with
//! its process. A lease beside it says who has it and until when.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use same_file::Handle;
use serde::{Deserialize, Serialize};
use xchecker_protocol::lock::LockInfo;
use xchecker_protocol::text::roughly;
use xchecker_protocol::{Failure, FailureKind, SpecId};

use super::SchemaVersion;
use super::files::{self, StoreError};

/// Held for as long as it lives.
#[derive(Debug)]
pub struct SpecLock {
    file: Handle,
    path: PathBuf,
    lease: Mutex<Lease>,
}

/// The content of `<id>.json`. Wall time, since an `Instant` stands still while a laptop sleeps.
#[derive(Debug, Serialize, Deserialize)]
struct Lease {
    schema_version: SchemaVersion,
    spec_id: SpecId,
    holder: String,
    pid: u32,
    since: Timestamp,
    renewed_at: Timestamp,
    ttl_seconds: u64,
}

impl Lease {
    fn info(&self) -> LockInfo {
        let expires_at = self
            .renewed_at
            .checked_add(Duration::from_secs(self.ttl_seconds))
            .unwrap_or(Timestamp::MAX);
        LockInfo {
            spec_id: self.spec_id.clone(),
            holder: self.holder.clone(),
            pid: self.pid,
            since: self.since,
            expires_at,
            stale: expires_at <= Timestamp::now(),
        }
    }
}

fn locks_dir(state_dir: &Path) -> PathBuf {
    state_dir.join("run/locks")
}

fn lock_file(state_dir: &Path, id: &SpecId) -> PathBuf {
    locks_dir(state_dir).join(format!("{id}.lock"))
}

fn lease_file(lock_file: &Path) -> PathBuf {
    lock_file.with_extension("json")
}

impl SpecLock {
    /// The lock file is never deleted: two processes could then lock two files of one name.
    pub fn acquire(
        state_dir: &Path,
        id: &SpecId,
        holder: String,
        ttl: Duration,
    ) -> Result<Self, Failure> {
        files::create_ignored_dir(&state_dir.join("run"))?;
        files::create_ignored_dir(&locks_dir(state_dir))?;
        let path = lock_file(state_dir, id);
        let file = files::open_to_append(&path)?;
        if !try_lock(&file).map_err(StoreError::io("lock", &path))? {
            return Err(read_lease(&path).map_or_else(
                || Failure::new(FailureKind::LockHeld, format!("{id} is in use")).hint(WAIT),
                |lease| refusal(&lease.info()),
            ));
        }
        let now = Timestamp::now();
        let lock = Self {
            file: Handle::from_file(file).map_err(StoreError::io("open", &path))?,
            path,
            lease: Mutex::new(Lease {
                schema_version: SchemaVersion::One,
                spec_id: id.clone(),
                holder,
                pid: std::process::id(),
                since: now,
                renewed_at: now,
                ttl_seconds: ttl.as_secs(),
            }),
        };
        lock.renew(None)?;
        Ok(lock)
    }

    fn lease(&self) -> MutexGuard<'_, Lease> {
        self.lease.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn info(&self) -> LockInfo {
        self.lease().info()
    }

    pub fn ttl(&self) -> Duration {
        Duration::from_secs(self.lease().ttl_seconds)
    }

    pub fn renew(&self, new_ttl: Option<Duration>) -> Result<(), StoreError> {
        self.ensure_it_stands()?;
        let mut lease = self.lease();
        lease.renewed_at = Timestamp::now();
        lease.ttl_seconds = new_ttl.map_or(lease.ttl_seconds, |ttl| ttl.as_secs());
        let json = serde_json::json!(*lease).to_string();
        files::write_unsynced(&lease_file(&self.path), json.as_bytes())
    }

    /// Fails once the state directory has been deleted or moved. The lock then excludes no one,
    /// and a write would bring back a folder that the user has removed.
    pub fn ensure_it_stands(&self) -> Result<(), StoreError> {
        let stands = Handle::from_path(&self.path).is_ok_and(|found| found == self.file);
        stands.then_some(()).ok_or(StoreError::Gone)
    }
}

impl Drop for SpecLock {
    fn drop(&mut self) {
        if self.ensure_it_stands().is_ok() {
            let _ = fs::remove_file(lease_file(&self.path));
        }
        // Closing is not enough: a child that is between fork and exec shares the descriptor.
        let _ = self.file.as_file().unlock();
    }
}

/// Those who only look take a shared lock for a moment, and must not be mistaken for a holder.
fn try_lock(file: &File) -> io::Result<bool> {
    for _ in 0..1000 {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if has_holder(file) => break,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    Ok(false)
}

fn has_holder(file: &File) -> bool {
    let looked = file.try_lock_shared();
    let _ = file.unlock();
    matches!(looked, Err(TryLockError::WouldBlock))
}

fn read_lease(lock_file: &Path) -> Option<Lease> {
    serde_json::from_slice(&files::read(&lease_file(lock_file)).ok()??).ok()
}

/// Who holds the spec now, in any process. A lease that a crash left behind counts for nothing.
pub fn holder(state_dir: &Path, id: &SpecId) -> Option<LockInfo> {
    let path = lock_file(state_dir, id);
    let lease = read_lease(&path)?;
    has_holder(&File::open(&path).ok()?).then(|| lease.info())
}

/// Every spec that is held, sorted.
pub fn holders(state_dir: &Path) -> Result<Vec<LockInfo>, StoreError> {
    let names = files::names_in(&locks_dir(state_dir))?;
    let mut ids: Vec<SpecId> =
        names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok()).collect();
    ids.sort();
    Ok(ids.iter().filter_map(|id| holder(state_dir, id)).collect())
}

const WAIT: &str = "try again later, or pass --wait to queue a run behind it";

/// What someone who wants a held spec is told.
pub fn refusal(lock: &LockInfo) -> Failure {
    let LockInfo { spec_id, holder, pid, .. } = lock;
    let is_ours = *pid == std::process::id();
    let place = if is_ours { String::new() } else { format!(" of process {pid}") };
    let held_for = roughly(Timestamp::now().duration_since(lock.since));
    let message = format!("{spec_id} has been held by {holder}{place} for {held_for}");
    Failure::new(FailureKind::LockHeld, message).hint(match (lock.stale, is_ours) {
        (false, _) => WAIT.to_owned(),
        (true, true) => "its lease is stale; pass --force to break it".to_owned(),
        // Only its death would make sure that it never writes again.
        (true, false) => {
            format!("that process has stopped renewing its lease; end it: kill -9 {pid}")
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TTL: Duration = Duration::from_secs(60);

    #[test]
    fn looking_at_a_lock_never_keeps_anyone_from_it() {
        let (dir, id) = (tempfile::tempdir().unwrap(), "csv".parse().unwrap());
        drop(SpecLock::acquire(dir.path(), &id, "first".into(), TTL).unwrap());
        let onlooker = File::open(lock_file(dir.path(), &id)).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| (0..5000).filter(|_| has_holder(&onlooker)).count());
            for _ in 0..200 {
                SpecLock::acquire(dir.path(), &id, "second".into(), TTL).unwrap();
            }
        });
    }
}
