//! The task that owns the queue and the jobs.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::sync::CancellationToken;
use xchecker_protocol::daemon::StopMode;
use xchecker_protocol::job::{EventKind, RunReport};
use xchecker_protocol::{Failure, FailureKind, JobId, SpecId};

use super::events::{EventLog, EventReader};
use super::queue::{Queue, Ticket};
use super::{Load, Work};
use crate::spec::{Engine, Run};
use crate::store::SpecWriter;

/// How many ended jobs can still be followed.
const REMEMBERED: usize = 100;

type Reply<T> = oneshot::Sender<Result<T, Failure>>;

pub enum Message {
    Submit(Box<Work>, Reply<JobId>),
    Follow(JobId, usize, Reply<EventReader>),
    Cancel(JobId, Reply<bool>),
    Stop(StopMode, Reply<usize>),
    Ended(JobId, Box<RunReport>),
}

struct Job {
    spec: SpecId,
    log: EventLog,
    state: State,
}

enum State {
    Queued(Box<Work>),
    Running(CancellationToken),
    Ended,
}

pub struct Scheduler {
    engine: Arc<Engine>,
    to_self: mpsc::UnboundedSender<Message>,
    load: watch::Sender<Load>,
    queue: Queue,
    jobs: BTreeMap<JobId, Job>,
    ended: VecDeque<JobId>,
    last_id: u64,
    stopping: bool,
}

impl Scheduler {
    pub fn new(
        engine: Arc<Engine>,
        to_self: mpsc::UnboundedSender<Message>,
        load: watch::Sender<Load>,
    ) -> Self {
        Self {
            engine,
            to_self,
            load,
            queue: Queue::default(),
            jobs: BTreeMap::new(),
            ended: VecDeque::new(),
            last_id: 0,
            stopping: false,
        }
    }

    pub async fn run(mut self, mut inbox: mpsc::UnboundedReceiver<Message>) {
        while let Some(message) = inbox.recv().await {
            // A reply fails to send only if whoever asked has gone.
            match message {
                Message::Submit(work, reply) => drop(reply.send(self.submit(work))),
                Message::Follow(id, from, reply) => {
                    drop(reply.send(self.job(id).map(|job| job.log.reader(from))))
                }
                Message::Cancel(id, reply) => drop(reply.send(self.cancel(id))),
                Message::Stop(mode, reply) => drop(reply.send(self.stop(mode))),
                Message::Ended(id, report) => self.end(id, *report),
            }
            while let Some(id) = self.queue.start_next() {
                self.start(id);
            }
            self.load.send_replace(Load {
                running: self.queue.running(),
                queued: self.queue.waiting(),
                stopping: self.stopping,
            });
        }
    }

    fn job(&self, id: JobId) -> Result<&Job, Failure> {
        self.jobs.get(&id).ok_or_else(|| Failure::usage(format!("there is no job {id}")))
    }

    fn submit(&mut self, work: Box<Work>) -> Result<JobId, Failure> {
        let spec = work.request.spec_id.clone();
        if self.stopping {
            return Err(Failure::failed("the daemon is stopping")
                .hint("run the command again once its jobs have ended"));
        }
        if let Some(holder) = self.queue.first_for(&spec) {
            return Err(Failure::new(
                FailureKind::LockHeld,
                format!("{spec} is held by job {holder}"),
            )
            .hint("try again when it has ended"));
        }
        self.last_id += 1;
        let id = JobId(self.last_id);
        let log = EventLog::new(id);
        log.push(EventKind::Queued { spec_id: spec.clone() });
        self.queue.push(Ticket {
            id,
            spec: spec.clone(),
            max_jobs: work.project.config.daemon.max_jobs.0,
        });
        self.jobs.insert(id, Job { spec, log, state: State::Queued(work) });
        Ok(id)
    }

    fn start(&mut self, id: JobId) {
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let cancel = CancellationToken::new();
        let State::Queued(work) = std::mem::replace(&mut job.state, State::Running(cancel.clone()))
        else {
            return;
        };
        tracing::info!(job = %id, spec = %job.spec, "job started");

        let (engine, log, spec, to_self) =
            (self.engine.clone(), job.log.clone(), job.spec.clone(), self.to_self.clone());
        let thread = tokio::task::spawn_blocking(move || {
            let Work { project, request } = &*work;
            let spec = &SpecWriter::acquire(&project.state_dir, &request.spec_id)?;
            let run = Run {
                engine: &engine,
                project,
                spec,
                request,
                cancel: &cancel,
                on_event: &|kind| log.push(kind),
            };
            Ok(Handle::current().block_on(run.execute()))
        });
        tokio::spawn(async move {
            let crashed = |_| {
                Err(Failure::failed("the job hit a bug in xchecker")
                    .hint("`xc daemon logs` has the details; please report them"))
            };
            let report = thread
                .await
                .unwrap_or_else(crashed)
                .unwrap_or_else(|failure| RunReport::failed(spec, failure));
            to_self.send(Message::Ended(id, Box::new(report)))
        });
    }

    fn cancel(&mut self, id: JobId) -> Result<bool, Failure> {
        let job = self.job(id)?;
        match &job.state {
            State::Queued(_) => {
                self.end(id, RunReport::failed(job.spec.clone(), Failure::cancelled()))
            }
            State::Running(cancel) => cancel.cancel(),
            State::Ended => return Ok(false),
        }
        Ok(true)
    }

    fn stop(&mut self, mode: StopMode) -> Result<usize, Failure> {
        self.stopping = true;
        if mode == StopMode::CancelJobs {
            let ids: Vec<JobId> = self.jobs.keys().copied().collect();
            ids.into_iter().for_each(|id| drop(self.cancel(id)));
        }
        Ok(self.queue.running() + self.queue.waiting())
    }

    fn end(&mut self, id: JobId, report: RunReport) {
        self.queue.remove(id);
        let Some(job) = self.jobs.get_mut(&id) else { return };
        let failure = report.failure.as_ref().map(ToString::to_string);
        tracing::info!(job = %id, spec = %job.spec, failure, "job ended");
        job.state = State::Ended;
        job.log.push(EventKind::Finished(report));

        self.ended.push_back(id);
        if self.ended.len() > REMEMBERED
            && let Some(oldest) = self.ended.pop_front()
        {
            self.jobs.remove(&oldest);
        }
    }
}
