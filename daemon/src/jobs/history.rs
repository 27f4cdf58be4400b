//! What is known of each job: all that have yet to end, and the latest that have.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use xchecker_protocol::job::{Event, EventKind, RunReport};
use xchecker_protocol::location::Location;
use xchecker_protocol::queue::{JobInfo, JobState};
use xchecker_protocol::{Failure, FailureKind, JobId, SpecId};

use super::events::{EventLog, EventReader};
use super::journal::Journal;

/// How many ended jobs can still be listed and followed.
const REMEMBERED: usize = 100;

#[derive(Default)]
pub struct History {
    /// A private daemon has none.
    journal: Option<Journal>,
    jobs: BTreeMap<JobId, JobInfo>,
    /// The events that are not in the journal.
    logs: BTreeMap<JobId, EventLog>,
    ended: VecDeque<JobId>,
    last_id: u64,
}

impl History {
    pub fn journalled(location: &Location) -> Self {
        let (journal, mut jobs) = Journal::open(location);
        let last_id = jobs.keys().last().map_or(0, |id| id.0);
        let mut ended: Vec<JobId> = jobs.keys().copied().collect();
        ended.sort_by_key(|id| jobs[id].ended_at.unwrap_or(Timestamp::MAX));
        for forgotten in ended.drain(..ended.len().saturating_sub(REMEMBERED)) {
            jobs.remove(&forgotten);
            journal.forget(forgotten);
        }
        Self { journal: Some(journal), jobs, logs: BTreeMap::new(), ended: ended.into(), last_id }
    }

    pub fn begin(&mut self, spec_id: SpecId) -> (JobId, EventLog) {
        self.last_id += 1;
        let job_id = JobId(self.last_id);
        let log = EventLog::new(job_id);
        log.push(EventKind::Queued { spec_id: spec_id.clone() });
        let job = JobInfo {
            job_id,
            spec_id,
            state: JobState::Queued,
            phase: None,
            submitted_at: Timestamp::now(),
            ended_at: None,
            usage: Default::default(),
            failure: None,
        };
        self.journal.iter_mut().for_each(|journal| journal.record(&job));
        self.jobs.insert(job_id, job);
        self.logs.insert(job_id, log.clone());
        (job_id, log)
    }

    /// The idea of a job that has to wait is nowhere else yet, and a crash must not lose it.
    pub fn keep_idea(&self, id: JobId, idea: &str) {
        self.journal.iter().for_each(|journal| journal.save_idea(id, idea));
    }

    /// How a job is named to those who want its spec.
    pub fn holder_name(&self, id: JobId) -> String {
        if self.journal.is_some() { format!("job {id}") } else { "a --no-daemon run".into() }
    }

    pub fn start(&mut self, id: JobId) {
        self.jobs.entry(id).and_modify(|job| job.state = JobState::Running);
    }

    pub fn end(&mut self, id: JobId, report: RunReport) {
        self.journal.take_if(|journal| journal.is_being_deleted());
        let (Some(job), Some(log)) = (self.jobs.get_mut(&id), self.logs.get(&id)) else { return };
        *job = JobInfo {
            state: match &report.failure {
                None => JobState::Succeeded,
                Some(failure) if failure.kind == FailureKind::Cancelled => JobState::Cancelled,
                Some(_) => JobState::Failed,
            },
            ended_at: Some(Timestamp::now()),
            failure: report.failure.clone(),
            ..with_progress(job, &log.so_far())
        };
        // Whoever hears that it has ended must not later find it interrupted.
        self.journal.iter_mut().for_each(|journal| journal.record(job));
        log.push(EventKind::Finished(Box::new(report)));

        self.ended.push_back(id);
        let forgotten = (self.ended.len() > REMEMBERED).then(|| self.ended.pop_front()).flatten();
        if let Some(journal) = &self.journal {
            journal.forget_idea(id);
            if journal.save_events(id, &log.so_far()) {
                self.logs.remove(&id);
            }
        }
        if let Some(id) = forgotten {
            self.jobs.remove(&id);
            self.logs.remove(&id);
            self.journal.iter().for_each(|journal| journal.forget(id));
        }
        self.journal.iter_mut().for_each(|journal| journal.compact(self.jobs.values()));
    }

    pub fn get(&self, id: JobId) -> Result<&JobInfo, Failure> {
        self.jobs.get(&id).ok_or_else(|| {
            Failure::usage(format!("there is no job {id}")).hint("`xc jobs` lists them")
        })
    }

    pub fn list(&self) -> Vec<JobInfo> {
        let current = |job: &JobInfo| match self.logs.get(&job.job_id) {
            Some(log) if job.state == JobState::Running => with_progress(job, &log.so_far()),
            _ => job.clone(),
        };
        self.jobs.values().map(current).collect()
    }

    pub fn follow(&self, id: JobId, from: usize) -> Result<EventReader, Failure> {
        let job = self.get(id)?;
        if let Some(log) = self.logs.get(&id) {
            return Ok(log.reader(from));
        }
        let saved = self.journal.as_ref().filter(|_| job.state != JobState::Interrupted);
        let log = match saved.and_then(|journal| journal.events(id)) {
            Some(events) if !events.is_empty() => EventLog::replaying(id, events),
            _ => outline(job),
        };
        Ok(log.reader(from))
    }
}

/// The job with the phase and usage that its events tell of.
fn with_progress(job: &JobInfo, events: &[Event]) -> JobInfo {
    let mut job = job.clone();
    for event in events {
        match &event.kind {
            EventKind::PhaseStarted { phase } => job.phase = Some(*phase),
            EventKind::PhaseFinished(report) => job.usage += report.usage,
            _ => {}
        }
    }
    job
}

/// The first and the last event of a job whose others are lost.
fn outline(job: &JobInfo) -> EventLog {
    let log = EventLog::new(job.job_id);
    log.push(EventKind::Queued { spec_id: job.spec_id.clone() });
    let report =
        RunReport { failure: job.failure.clone(), ..RunReport::empty(job.spec_id.clone()) };
    log.push(EventKind::Finished(Box::new(report)));
    log
}
