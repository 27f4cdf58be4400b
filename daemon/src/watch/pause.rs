//! What stops a whole watch from spending, and when it may go on.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use jiff::civil::Date;
use xchecker_protocol::Failure;

use crate::config::{Budget, Powers, Project};
use crate::llm::past_the_watchs_cap;
use crate::store::ledger;

pub struct Limits {
    /// The hooks, programs and hosts that the user started it with.
    powers: Powers,
    calls: Arc<AtomicU32>,
    exhausted: Option<(Failure, Caps)>,
}

/// All that would have to change for a used-up budget to have room again.
#[derive(PartialEq)]
struct Caps(Date, Budget, Budget, u32);

impl Caps {
    fn of(project: &Project) -> Self {
        let Project { config, ceiling, .. } = project;
        let today = ledger::day_of(Timestamp::now());
        Self(today, config.budget.clone(), ceiling.clone(), config.llm.openrouter.budget)
    }
}

impl Limits {
    pub fn new(project: &Project) -> Self {
        // With no one at a terminal to vouch for them, they all need trust.
        let powers = if project.attended { project.powers() } else { Powers::new() };
        Self { powers, calls: Arc::default(), exhausted: None }
    }

    /// Why no run may start.
    pub fn check(&self, project: &Project) -> Result<(), Failure> {
        project.require_no_new_powers(&self.powers)?;
        if self.is_at_its_cap(project) {
            return Err(past_the_watchs_cap(project.config.watch.max_calls));
        }
        match &self.exhausted {
            Some((failure, caps)) if *caps == Caps::of(project) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    fn is_at_its_cap(&self, project: &Project) -> bool {
        self.calls.load(Relaxed) >= project.config.watch.max_calls
    }

    /// The project as one of the watch's runs has it.
    pub fn bind(&self, project: &Project) -> Project {
        let mut bound = project.clone();
        bound.watch_calls = Some(self.calls.clone());
        bound
    }

    pub fn note_exhausted(&mut self, project: &Project, failure: Failure) {
        self.exhausted = (!self.is_at_its_cap(project)).then(|| (failure, Caps::of(project)));
    }

    /// The user has asked for the watch again.
    pub fn renew(&mut self, project: &Project) {
        if self.is_at_its_cap(project) {
            self.calls.store(0, Relaxed);
        }
        self.exhausted = None;
    }
}
