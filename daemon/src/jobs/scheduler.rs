//! The one owner of the queue, the leases and the jobs. It touches files, so it has a thread.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::time::Duration;

use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;
use xchecker_protocol::daemon::StopMode;
use xchecker_protocol::job::{EventKind, RunReport, WaitCause};
use xchecker_protocol::lock::{Lease, LeaseId, LockInfo};
use xchecker_protocol::queue::JobInfo;
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, FailureKind, JobId, SpecId};

use super::events::{EventLog, EventReader};
use super::history::History;
use super::leases::{LeaseRequest, Leases, Presence};
use super::queue::{Limits, Queue, Ticket};
use super::worker::Worker;
use super::{Load, Work};
use crate::qa::graph::Atlas;
use crate::spec::Engine;
use crate::store::{SpecLock, lock};

/// Another process gives no sign when it lets go of a lock.
const LOCK_POLL: Duration = Duration::from_millis(100);
/// The longest wait for a lease to expire, since timers stand still while a laptop sleeps.
const LONGEST_NAP: Duration = Duration::from_secs(10);

type Reply<T> = oneshot::Sender<Result<T, Failure>>;

pub enum Message {
    Submit(Box<Work>, Reply<JobId>),
    List(Reply<Vec<JobInfo>>),
    Follow(JobId, usize, Reply<EventReader>),
    Cancel(JobId, Reply<bool>),
    Stop(StopMode, Reply<usize>),
    Acquire(LeaseRequest, Reply<Lease>),
    Renew(LeaseId, Option<Duration>, Presence, Reply<Lease>),
    Release(LeaseId, Reply<bool>),
    Locks(Reply<Vec<LockInfo>>),
    MakeWay { spec: SpecId, force: bool, reply: Reply<()> },
    Ended(JobId, Box<RunReport>),
}

struct Queued {
    work: Box<Work>,
    log: EventLog,
    /// What its followers have last been told that it waits for.
    waits_for: Option<WaitCause>,
}

struct Running {
    cancel: CancellationToken,
    lock: Weak<SpecLock>,
}

pub struct Scheduler {
    pub engine: Arc<Engine>,
    pub atlas: Arc<Atlas>,
    pub runtime: Handle,
    pub to_self: Sender<Message>,
    pub load: watch::Sender<Load>,
    pub history: History,
    pub leases: Leases,
    pub jobs: LiveJobs,
}

#[derive(Default)]
pub struct LiveJobs {
    queue: Queue,
    queued: BTreeMap<JobId, Queued>,
    running: BTreeMap<JobId, Running>,
    /// The queued jobs whose spec was held at the last look.
    locked_out: BTreeSet<JobId>,
    is_stopping: bool,
}

impl Scheduler {
    pub fn run(mut self, inbox: &Receiver<Message>) {
        loop {
            let message = match self.patience() {
                Some(patience) => inbox.recv_timeout(patience),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            self.leases.drop_expired();
            match message {
                Ok(message) => self.handle(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            self.start_what_can();
            self.publish_load();
        }
    }

    /// How long nothing can change unless a message comes.
    fn patience(&self) -> Option<Duration> {
        if !self.jobs.locked_out.is_empty() {
            return Some(LOCK_POLL);
        }
        let left = self.leases.next_expiry()?.duration_since(Timestamp::now());
        Some(Duration::try_from(left).unwrap_or_default().min(LONGEST_NAP))
    }

    fn handle(&mut self, message: Message) {
        // A reply fails to send only if whoever asked has gone.
        match message {
            Message::Submit(work, reply) => drop(reply.send(self.submit(work))),
            Message::List(reply) => drop(reply.send(Ok(self.history.list()))),
            Message::Follow(id, from, reply) => drop(reply.send(self.history.follow(id, from))),
            Message::Cancel(id, reply) => drop(reply.send(self.cancel(id))),
            Message::Stop(mode, reply) => drop(reply.send(Ok(self.stop(mode)))),
            Message::Acquire(request, reply) => drop(reply.send(self.acquire(request))),
            Message::Renew(id, ttl, client, reply) => {
                drop(reply.send(self.leases.renew(id, ttl, client)))
            }
            Message::Release(id, reply) => drop(reply.send(Ok(self.leases.release(&id)))),
            Message::Locks(reply) => drop(reply.send(self.leases.holders())),
            Message::MakeWay { spec, force, reply } => {
                drop(reply.send(self.make_way(&spec, force)))
            }
            Message::Ended(id, report) => self.end(id, *report),
        }
    }

    fn publish_load(&self) {
        let now = Load {
            running: self.jobs.running.len(),
            queued: self.jobs.queue.waiting(),
            leases: self.leases.count(),
            stopping: self.jobs.is_stopping,
        };
        self.load.send_if_modified(|load| std::mem::replace(load, now) != now);
    }

    fn refuse_if_stopping(&self) -> Result<(), Failure> {
        if self.jobs.is_stopping {
            return Err(Failure::failed("the daemon is stopping")
                .hint("run the command again once its jobs have ended"));
        }
        Ok(())
    }

    fn submit(&mut self, work: Box<Work>) -> Result<JobId, Failure> {
        self.refuse_if_stopping()?;
        let Work { project, request, provider } = &*work;
        let spec = request.spec_id.clone();
        if let Some(lease) = &request.lease_id {
            self.leases.lock(lease, &spec)?;
        } else {
            let has_ousted =
                self.evict_expired(&spec) || (request.force && self.leases.break_abandoned(&spec));
            if !has_ousted && !request.wait {
                self.make_way(&spec, false)?;
            }
        }

        let (id, log) = self.history.begin(spec.clone());
        let daemon = &project.config.daemon;
        self.jobs.queue.limits = Limits {
            jobs: daemon.max_jobs.0,
            by_provider: daemon
                .max_jobs_per_provider
                .iter()
                .map(|(&kind, most)| (kind, most.0))
                .collect(),
        };
        self.jobs.queue.push(Ticket {
            id,
            spec: spec.clone(),
            provider: *provider,
            urgency: request.urgency,
            has_lock: request.lease_id.is_some(),
        });
        self.jobs.queued.insert(id, Queued { work, log, waits_for: None });
        self.start_what_can();
        if let Some(Queued { work, .. }) = self.jobs.queued.get(&id)
            && let Some(idea) = &work.request.idea
            && work.project.scanner.find(idea).is_empty()
        {
            self.history.keep_idea(id, idea);
        }
        if !self.jobs.locked_out.contains(&id) {
            let (cause, reason) =
                match self.jobs.queue.line_for(&spec).next().filter(|&first| first != id) {
                    Some(first) => (WaitCause::Lock, format!("job {first} has {spec}")),
                    None => (
                        WaitCause::Queue,
                        format!("{} running already", count(self.jobs.running.len(), "job")),
                    ),
                };
            self.say_why_it_waits(id, cause, reason);
        }
        self.publish_load();
        Ok(id)
    }

    fn say_why_it_waits(&mut self, id: JobId, cause: WaitCause, reason: String) {
        if let Some(job) = self.jobs.queued.get_mut(&id)
            && job.waits_for.replace(cause) != Some(cause)
        {
            job.log.push(EventKind::Waiting { cause, reason });
        }
    }

    /// Fails, naming the holder, unless the spec is free or `force` makes it so.
    fn make_way(&mut self, spec: &SpecId, force: bool) -> Result<(), Failure> {
        if force {
            self.leases.break_abandoned(spec);
        }
        self.evict_expired(spec);
        if let Some(holder) = self.leases.holder(spec) {
            return Err(lock::refusal(&holder));
        }
        self.jobs.queue.line_for(spec).next().map_or(Ok(()), |job| {
            Err(Failure::new(
                FailureKind::LockHeld,
                format!("{spec} is held by job {job}, which is queued"),
            )
            .hint("try again later, or run with --wait to queue behind it"))
        })
    }

    /// Cancels the spec's job if its lease has run out. The lock moves on only once the job has
    /// ended, so it cannot write after that.
    fn evict_expired(&self, spec: &SpecId) -> bool {
        let first = self.jobs.queue.line_for(spec).next().and_then(|id| self.jobs.running.get(&id));
        let expired = first.filter(|job| job.lock.upgrade().is_some_and(|lock| lock.info().stale));
        expired.inspect(|job| job.cancel.cancel()).is_some()
    }

    fn acquire(&mut self, request: LeaseRequest) -> Result<Lease, Failure> {
        self.refuse_if_stopping()?;
        self.make_way(&request.spec_id, request.force)?;
        self.leases.grant(request)
    }

    fn start_what_can(&mut self) {
        self.jobs.locked_out.clear();
        while let Some(id) = self.jobs.queue.next(&self.jobs.locked_out)
            && let Some(Queued { work, .. }) = self.jobs.queued.get(&id)
        {
            let Work { project, request, .. } = &**work;
            let spec = &request.spec_id;
            if request.force && request.lease_id.is_none() {
                self.leases.break_abandoned(spec);
            }
            let lock = match &request.lease_id {
                Some(lease) => self.leases.lock(lease, spec),
                None => {
                    let ttl = project.config.defaults.lock_ttl_seconds.seconds();
                    SpecLock::acquire(&project.state_dir, spec, self.history.holder_name(id), ttl)
                        .map(Arc::new)
                }
            };
            let waits = request.wait && request.lease_id.is_none();
            match lock {
                Ok(lock) => self.start(id, lock),
                Err(held) if waits && held.kind == FailureKind::LockHeld => {
                    self.jobs.locked_out.insert(id);
                    self.say_why_it_waits(id, WaitCause::Lock, held.message);
                }
                Err(failure) => self.end(id, RunReport::failed(spec.clone(), failure)),
            }
        }
    }

    fn start(&mut self, id: JobId, lock: Arc<SpecLock>) {
        let Some(Queued { work, log, .. }) = self.jobs.queued.remove(&id) else { return };
        tracing::info!(job = %id, spec = %work.request.spec_id, "job started");
        let cancel = CancellationToken::new();
        self.jobs.queue.start(id);
        self.jobs
            .running
            .insert(id, Running { cancel: cancel.clone(), lock: Arc::downgrade(&lock) });
        self.history.start(id);

        let worker = Worker {
            engine: self.engine.clone(),
            atlas: self.atlas.clone(),
            work,
            lock,
            cancel,
            log,
        };
        let to_self = self.to_self.clone();
        self.runtime
            .spawn_blocking(move || drop(to_self.send(Message::Ended(id, Box::new(worker.run())))));
    }

    fn cancel(&mut self, id: JobId) -> Result<bool, Failure> {
        let job = self.history.get(id)?;
        if job.state.has_ended() {
            return Ok(false);
        }
        match self.jobs.running.get(&id) {
            Some(running) => running.cancel.cancel(),
            None => self.end(id, RunReport::failed(job.spec_id.clone(), Failure::cancelled())),
        }
        Ok(true)
    }

    fn stop(&mut self, mode: StopMode) -> usize {
        self.jobs.is_stopping = true;
        if mode == StopMode::CancelJobs {
            let ids: Vec<JobId> =
                self.jobs.queued.keys().chain(self.jobs.running.keys()).copied().collect();
            ids.into_iter().for_each(|id| drop(self.cancel(id)));
        }
        self.jobs.queued.len() + self.jobs.running.len()
    }

    fn end(&mut self, id: JobId, report: RunReport) {
        let failure = report.failure.as_ref().map(ToString::to_string);
        tracing::info!(job = %id, spec = %report.spec_id, failure, "job ended");
        self.jobs.queue.remove(id);
        self.jobs.queued.remove(&id);
        self.jobs.running.remove(&id);
        self.history.end(id, report);
    }
}
