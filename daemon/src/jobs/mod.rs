//! Runs as queued jobs. One thread owns the queue and the leases; everyone else sends it messages.

mod events;
mod history;
mod journal;
mod leases;
mod queue;
mod scheduler;
#[cfg(test)]
mod tests;
mod worker;

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use xchecker_protocol::daemon::StopMode;
use xchecker_protocol::job::{Goal, RunReport, RunRequest};
use xchecker_protocol::location::Location;
use xchecker_protocol::lock::{Lease, LeaseId, LockInfo};
use xchecker_protocol::queue::JobInfo;
use xchecker_protocol::{Failure, JobId, SpecId};

use self::events::EventLog;
pub use self::events::EventReader;
use self::history::History;
pub use self::journal::torn_lines;
use self::leases::Leases;
pub use self::leases::{LeaseRequest, Presence};
use self::scheduler::{Message, Scheduler};
use self::worker::Worker;
use crate::config::{Project, ProviderKind};
use crate::qa::graph::Atlas;
use crate::spec::Engine;
use crate::store::{self, SpecLock};

/// A run, with all that it may depend on.
#[derive(Debug)]
pub struct Work {
    pub project: Project,
    pub request: RunRequest,
    /// The provider that it is expected to call, if any.
    pub provider: Option<ProviderKind>,
}

impl Work {
    /// Fails for a request that cannot work as asked, and changes nothing.
    pub fn admit(engine: &Engine, project: Project, request: RunRequest) -> Result<Self, Failure> {
        store::require_distinct(&project.state_dir, &request.spec_id)?;
        let provider = match &request.goal {
            Goal::Qa(qa) => crate::qa::admit(engine, &project, &request, qa)?,
            _ => engine.admit(&project, &request)?,
        };
        Ok(Self { project, request, provider })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    pub running: usize,
    pub queued: usize,
    /// The locks held for clients.
    pub leases: usize,
    /// Whether the scheduler has been told to take no more.
    pub stopping: bool,
}

impl Load {
    pub fn jobs(self) -> usize {
        self.running + self.queued
    }
}

/// Does the work on this thread, under the spec's lock, with no queue. `holder` names it to others.
pub fn run_alone(engine: Arc<Engine>, work: Work, holder: &str) -> Result<RunReport, Failure> {
    let ttl = work.project.config.defaults.lock_ttl_seconds.seconds();
    let lock = Arc::new(SpecLock::acquire(
        &work.project.state_dir,
        &work.request.spec_id,
        holder.into(),
        ttl,
    )?);
    Ok(Worker {
        engine,
        atlas: Arc::default(),
        work: Box::new(work),
        lock,
        cancel: Default::default(),
        log: EventLog::new(JobId(0)),
    }
    .run())
}

/// Whether a daemon is the project's one, or serves a single client and leaves no record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Shared,
    Private,
}

/// A handle on the scheduler.
#[derive(Debug, Clone)]
pub struct Jobs {
    messages: mpsc::Sender<Message>,
    pub load: watch::Receiver<Load>,
}

impl Jobs {
    pub fn start(engine: Arc<Engine>, atlas: Arc<Atlas>, location: Location, role: Role) -> Self {
        let (messages, inbox) = mpsc::channel();
        let (publish_load, load) = watch::channel(Load::default());
        let (runtime, to_self) = (Handle::current(), messages.clone());
        std::thread::spawn(move || {
            let history = match role {
                Role::Shared => History::journalled(&location),
                Role::Private => History::default(),
            };
            let (leases, jobs) = (Leases::new(location.state_dir), Default::default());
            Scheduler {
                engine,
                atlas,
                runtime,
                to_self,
                load: publish_load,
                history,
                leases,
                jobs,
            }
            .run(&inbox);
        });
        Self { messages, load }
    }

    async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<Result<T, Failure>>) -> Message,
    ) -> Result<T, Failure> {
        let (reply, answer) = oneshot::channel();
        let _ = self.messages.send(message(reply));
        answer.await.unwrap_or_else(|_| {
            Err(Failure::failed("the daemon's scheduler has stopped").hint("see `xc daemon logs`"))
        })
    }

    pub async fn submit(&self, work: Work) -> Result<JobId, Failure> {
        self.ask(|reply| Message::Submit(Box::new(work), reply)).await
    }

    pub async fn list(&self) -> Result<Vec<JobInfo>, Failure> {
        self.ask(Message::List).await
    }

    pub async fn follow(&self, id: JobId, from: usize) -> Result<EventReader, Failure> {
        self.ask(|reply| Message::Follow(id, from, reply)).await
    }

    /// False if the job had already ended.
    pub async fn cancel(&self, id: JobId) -> Result<bool, Failure> {
        self.ask(|reply| Message::Cancel(id, reply)).await
    }

    /// Returns the number of jobs that have yet to end.
    pub async fn stop(&self, mode: StopMode) -> Result<usize, Failure> {
        self.ask(|reply| Message::Stop(mode, reply)).await
    }

    pub async fn acquire(&self, request: LeaseRequest) -> Result<Lease, Failure> {
        self.ask(|reply| Message::Acquire(request, reply)).await
    }

    pub async fn renew(
        &self,
        id: LeaseId,
        ttl: Option<Duration>,
        client: Presence,
    ) -> Result<Lease, Failure> {
        self.ask(|reply| Message::Renew(id, ttl, client, reply)).await
    }

    pub async fn release(&self, id: LeaseId) -> Result<bool, Failure> {
        self.ask(|reply| Message::Release(id, reply)).await
    }

    pub async fn locks(&self) -> Result<Vec<LockInfo>, Failure> {
        self.ask(Message::Locks).await
    }

    /// Fails, naming the holder, unless the spec is free or `force` makes it so.
    pub async fn make_way(&self, spec: SpecId, force: bool) -> Result<(), Failure> {
        self.ask(|reply| Message::MakeWay { spec, force, reply }).await
    }
}
