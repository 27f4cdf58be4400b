//! Runs as queued jobs. One task owns the queue; everyone else sends it messages.

mod events;
mod queue;
mod scheduler;

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot, watch};
use xchecker_protocol::daemon::StopMode;
use xchecker_protocol::job::RunRequest;
use xchecker_protocol::{Failure, JobId};

pub use self::events::EventReader;
use self::scheduler::{Message, Scheduler};
use crate::config::Project;
use crate::spec::Engine;

/// A run, with all that it may depend on.
#[derive(Debug)]
pub struct Work {
    pub project: Project,
    pub request: RunRequest,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    pub running: usize,
    pub queued: usize,
    /// Whether the scheduler has been told to take no more.
    pub stopping: bool,
}

impl Load {
    pub fn jobs(self) -> usize {
        self.running + self.queued
    }
}

/// A handle on the scheduler.
#[derive(Debug, Clone)]
pub struct Jobs {
    messages: mpsc::UnboundedSender<Message>,
    pub load: watch::Receiver<Load>,
}

impl Jobs {
    pub fn start(engine: Arc<Engine>) -> Self {
        let (messages, inbox) = mpsc::unbounded_channel();
        let (publish_load, load) = watch::channel(Load::default());
        tokio::spawn(Scheduler::new(engine, messages.clone(), publish_load).run(inbox));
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
}
