//! Which job runs next. No clock, no I/O.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use xchecker_protocol::queue::Urgency;
use xchecker_protocol::{JobId, SpecId};

use crate::config::ProviderKind;

/// Once this many later jobs have started before it, a background job gives way no more.
const MAX_OVERTAKES: usize = 8;

#[derive(Debug, Clone)]
pub struct Ticket {
    pub id: JobId,
    pub spec: SpecId,
    /// `None` if the job calls no model.
    pub provider: Option<ProviderKind>,
    pub urgency: Urgency,
    /// Whether it brings the spec's lock along, which the others are then waiting for.
    pub has_lock: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Limits {
    pub jobs: usize,
    pub by_provider: BTreeMap<ProviderKind, usize>,
}

#[derive(Debug)]
struct Waiting {
    ticket: Ticket,
    overtakes: usize,
}

#[derive(Debug, Default)]
pub struct Queue {
    pub limits: Limits,
    waiting: Vec<Waiting>,
    running: Vec<Ticket>,
}

impl Queue {
    pub fn push(&mut self, ticket: Ticket) {
        let needs_its_lock =
            |other: &Waiting| other.ticket.spec == ticket.spec && !other.ticket.has_lock;
        let place = ticket.has_lock.then(|| self.waiting.iter().position(needs_its_lock)).flatten();
        self.waiting.insert(place.unwrap_or(self.waiting.len()), Waiting { ticket, overtakes: 0 });
    }

    /// The job to start now, other than those that are `locked_out` of their spec.
    pub fn next(&self, locked_out: &BTreeSet<JobId>) -> Option<JobId> {
        if self.running.len() >= self.limits.jobs {
            return None;
        }
        let mut taken: HashSet<&SpecId> = self.running.iter().map(|ticket| &ticket.spec).collect();
        let mut first_in_background = None;
        for Waiting { ticket, overtakes } in &self.waiting {
            if !taken.insert(&ticket.spec)
                || locked_out.contains(&ticket.id)
                || !self.has_room_for(ticket)
            {
                continue;
            }
            if ticket.urgency == Urgency::Foreground || *overtakes >= MAX_OVERTAKES {
                return Some(ticket.id);
            }
            first_in_background.get_or_insert(ticket.id);
        }
        first_in_background
    }

    fn has_room_for(&self, ticket: &Ticket) -> bool {
        let limit = ticket.provider.and_then(|provider| self.limits.by_provider.get(&provider));
        let busy = || self.running.iter().filter(|other| other.provider == ticket.provider).count();
        limit.is_none_or(|&limit| busy() < limit)
    }

    pub fn start(&mut self, id: JobId) {
        let Some(place) = self.waiting.iter().position(|waiting| waiting.ticket.id == id) else {
            return;
        };
        self.waiting[..place].iter_mut().for_each(|earlier| earlier.overtakes += 1);
        self.running.push(self.waiting.remove(place).ticket);
    }

    pub fn remove(&mut self, id: JobId) {
        self.waiting.retain(|waiting| waiting.ticket.id != id);
        self.running.retain(|ticket| ticket.id != id);
    }

    /// The spec's jobs, in the order in which they have it.
    pub fn line_for(&self, spec: &SpecId) -> impl Iterator<Item = JobId> {
        let all = self.running.iter().chain(self.waiting.iter().map(|waiting| &waiting.ticket));
        all.filter(move |ticket| ticket.spec == *spec).map(|ticket| ticket.id)
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }
}

#[cfg(test)]
mod tests;
