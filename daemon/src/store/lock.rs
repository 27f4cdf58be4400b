//! Exclusive access to a spec, across processes.

use std::fs::{File, TryLockError};
use std::path::Path;

use xchecker_protocol::{Failure, FailureKind, SpecId};

use super::files::{StoreError, create_ignored_dir};

/// Held for as long as it lives.
#[derive(Debug)]
pub struct SpecLock(File);

impl SpecLock {
    /// The lock file is never deleted: two processes could then lock two files of one name.
    pub fn acquire(state_dir: &Path, id: &SpecId) -> Result<Self, Failure> {
        let dir = state_dir.join("run/locks");
        create_ignored_dir(&dir)?;
        let path = dir.join(format!("{id}.lock"));
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(StoreError::io("open", &path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => {
                Err(Failure::new(FailureKind::LockHeld, format!("{id} is in use"))
                    .hint("try again when the other run has ended"))
            }
            Err(TryLockError::Error(error)) => Err(StoreError::io("lock", &path)(error).into()),
        }
    }
}

impl Drop for SpecLock {
    /// Closing is not enough: a child that is between fork and exec shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
