//! A job's events. The job appends and never waits; each reader follows at its own pace.

use tokio::sync::watch;
use xchecker_protocol::JobId;
use xchecker_protocol::job::{Event, EventKind};

#[derive(Debug, Clone)]
pub struct EventLog {
    job_id: JobId,
    events: watch::Sender<Vec<Event>>,
}

impl EventLog {
    pub fn new(job_id: JobId) -> Self {
        Self { job_id, events: watch::Sender::default() }
    }

    pub fn push(&self, kind: EventKind) {
        self.events.send_modify(|events| {
            events.push(Event { job_id: self.job_id, seq: events.len(), kind })
        });
    }

    /// The log of a job that has ended.
    pub fn replaying(job_id: JobId, events: Vec<Event>) -> Self {
        Self { job_id, events: watch::Sender::new(events) }
    }

    pub fn so_far(&self) -> watch::Ref<'_, Vec<Event>> {
        self.events.borrow()
    }

    pub fn reader(&self, from: usize) -> EventReader {
        EventReader { events: self.events.subscribe(), next: Some(from) }
    }
}

#[derive(Debug)]
pub struct EventReader {
    events: watch::Receiver<Vec<Event>>,
    next: Option<usize>,
}

impl EventReader {
    /// Waits for the next event. The last is `Finished`, even for a reader that began after it.
    pub async fn next(&mut self) -> Option<Event> {
        let wanted = self.next?;
        let is_last = |event: &Event| matches!(event.kind, EventKind::Finished(_));
        let events = self
            .events
            .wait_for(|events| events.len() > wanted || events.last().is_some_and(is_last))
            .await
            .ok()?;
        let event = events.get(wanted).or(events.last())?.clone();
        self.next = (!is_last(&event)).then(|| wanted + 1);
        Some(event)
    }
}
