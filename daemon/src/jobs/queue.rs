//! Which job runs next. No clock, no I/O.

use xchecker_protocol::{JobId, SpecId};

#[derive(Debug, Clone)]
pub struct Ticket {
    pub id: JobId,
    pub spec: SpecId,
    /// The job waits while this many are running. Each job brings the limit from its own config.
    pub max_jobs: usize,
}

#[derive(Debug, Default)]
pub struct Queue {
    waiting: Vec<Ticket>,
    running: Vec<Ticket>,
}

impl Queue {
    pub fn push(&mut self, ticket: Ticket) {
        self.waiting.push(ticket);
    }

    /// Moves the oldest job that may start from waiting to running.
    pub fn start_next(&mut self) -> Option<JobId> {
        let may_start = |ticket: &Ticket| {
            self.running.len() < ticket.max_jobs
                && self.running.iter().all(|other| other.spec != ticket.spec)
        };
        let ticket = self.waiting.remove(self.waiting.iter().position(may_start)?);
        let id = ticket.id;
        self.running.push(ticket);
        Some(id)
    }

    pub fn remove(&mut self, id: JobId) {
        self.waiting.retain(|ticket| ticket.id != id);
        self.running.retain(|ticket| ticket.id != id);
    }

    /// The job that has the spec, or is first in line for it.
    pub fn first_for(&self, spec: &SpecId) -> Option<JobId> {
        self.running
            .iter()
            .chain(&self.waiting)
            .find(|ticket| ticket.spec == *spec)
            .map(|ticket| ticket.id)
    }

    pub fn running(&self) -> usize {
        self.running.len()
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }
}
