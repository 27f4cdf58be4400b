//! The locks that the daemon holds for its clients, such as an editor with a spec open.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use xchecker_protocol::lock::{Lease, LeaseId, LockInfo};
use xchecker_protocol::{Failure, FailureKind, SpecId};

use crate::store::{SpecLock, lock};

/// Is cancelled when a client's connection ends.
#[derive(Debug, Clone, Default)]
pub struct Presence(pub CancellationToken);

#[derive(Debug)]
pub struct LeaseRequest {
    pub spec_id: SpecId,
    pub holder: String,
    pub ttl: Duration,
    pub force: bool,
    pub client: Presence,
}

struct Held {
    /// A job that runs under the lease keeps the lock until it ends, whatever becomes of the lease.
    lock: Arc<SpecLock>,
    client: Presence,
}

impl Held {
    fn is_abandoned(&self, spec: &SpecId) -> bool {
        self.client.0.is_cancelled() && self.lock.info().spec_id == *spec
    }
}

pub struct Leases {
    state_dir: PathBuf,
    held: BTreeMap<LeaseId, Held>,
}

impl Leases {
    pub fn new(state_dir: PathBuf) -> Self {
        Self { state_dir, held: BTreeMap::new() }
    }

    pub fn count(&self) -> usize {
        self.held.len()
    }

    pub fn grant(&mut self, request: LeaseRequest) -> Result<Lease, Failure> {
        let LeaseRequest { spec_id, holder, ttl, client, .. } = request;
        let lock = Arc::new(SpecLock::acquire(&self.state_dir, &spec_id, holder, ttl)?);
        // At random, so that a lease from before a restart is never taken for a new one.
        let lease =
            Lease { lease_id: LeaseId(format!("{:016x}", fastrand::u64(..))), lock: lock.info() };
        self.held.insert(lease.lease_id.clone(), Held { lock, client });
        Ok(lease)
    }

    pub fn renew(
        &mut self,
        lease_id: LeaseId,
        ttl: Option<Duration>,
        client: Presence,
    ) -> Result<Lease, Failure> {
        let held = self.held.get_mut(&lease_id).ok_or_else(lost)?;
        held.lock.renew(ttl)?;
        held.client = client;
        Ok(Lease { lease_id, lock: held.lock.info() })
    }

    pub fn release(&mut self, id: &LeaseId) -> bool {
        self.held.remove(id).is_some()
    }

    /// The lock of a lease that is still good, and is for this spec.
    pub fn lock(&self, id: &LeaseId, spec: &SpecId) -> Result<Arc<SpecLock>, Failure> {
        let held = self.held.get(id).filter(|held| held.lock.info().spec_id == *spec);
        Ok(held.ok_or_else(lost)?.lock.clone())
    }

    pub fn drop_expired(&mut self) {
        self.held.retain(|_, held| !held.lock.info().stale);
    }

    pub fn next_expiry(&self) -> Option<Timestamp> {
        self.held.values().map(|held| held.lock.info().expires_at).min()
    }

    /// Ends the spec's lease if its client has gone. One that is still there keeps it.
    pub fn break_abandoned(&mut self, spec: &SpecId) -> bool {
        self.held.extract_if(.., |_, held| held.is_abandoned(spec)).count() > 0
    }

    /// Who holds the spec, in this process or another.
    pub fn holder(&self, spec: &SpecId) -> Option<LockInfo> {
        lock::holder(&self.state_dir, spec).map(|lock| self.judged(lock))
    }

    pub fn holders(&self) -> Result<Vec<LockInfo>, Failure> {
        Ok(lock::holders(&self.state_dir)?.into_iter().map(|lock| self.judged(lock)).collect())
    }

    fn judged(&self, mut lock: LockInfo) -> LockInfo {
        lock.stale |= self.held.values().any(|held| held.is_abandoned(&lock.spec_id));
        lock
    }
}

fn lost() -> Failure {
    Failure::new(FailureKind::LockHeld, "the lease has expired, been broken or been released")
        .hint("acquire the lock again, and reload the spec: it may have changed")
}
