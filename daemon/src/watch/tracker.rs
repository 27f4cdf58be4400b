//! When a watch runs one spec. No clock, no I/O.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use xchecker_protocol::watch::{Activity, WatchedSpec};
use xchecker_protocol::{Failure, FailureKind, JobId, Phase};

use crate::spec::{Author, Outlook};
use crate::store::Hash;

/// Code that is being written never rests, and must not keep a spec from ever settling.
const LONGEST_WAIT_FOR_SOURCES: Duration = Duration::from_secs(5);
/// In seconds, after each failure in a row. After the last, only a change brings another try.
const BACKOFF: [i64; 5] = [5, 15, 45, 135, 405];

pub struct Tracker {
    pub outlook: Outlook,
    burst: Option<Burst>,
    /// These outlast a hook's later write to the file that someone had changed.
    is_stale_for_someone: bool,
    has_drifted_for_someone: bool,
    last_drift_run: Option<Timestamp>,
    run: Option<Run>,
    setback: Option<Setback>,
    pub activity: Activity,
}

#[derive(Clone, Copy)]
struct Burst {
    began: Instant,
    ends: Instant,
    /// Whether it has gone on while the watch was not running the spec, and so is not its own work.
    is_news: bool,
}

struct Run {
    job_id: JobId,
    state: RunState,
    by_hand: Vec<Hash>,
    /// What [`Tracker::last_drift_run`] was before it.
    earlier_drift_run: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunState {
    Running,
    Cancelling,
    Ended,
}

struct Setback {
    failure: Failure,
    in_a_row: usize,
    retry_at: Option<Timestamp>,
    /// What people had written when it failed.
    by_hand: Vec<Hash>,
}

pub enum Step {
    Run { drifted: Vec<Phase> },
    Cancel(JobId),
    Wait(Activity),
}

impl Tracker {
    pub fn new(outlook: Outlook) -> Self {
        let mut tracker = Self {
            outlook: outlook.clone(),
            burst: None,
            is_stale_for_someone: false,
            has_drifted_for_someone: false,
            last_drift_run: None,
            run: None,
            setback: None,
            activity: Activity::Idle,
        };
        tracker.see(outlook);
        tracker
    }

    pub fn running(&self) -> Option<JobId> {
        self.run.as_ref().filter(|run| run.state != RunState::Ended).map(|run| run.job_id)
    }

    /// One of the spec's own files has changed, and another change may follow until `quiet_at`.
    pub fn stir(&mut self, now: Instant, quiet_at: Instant) {
        let is_news = self.running().is_none();
        let burst = self.burst.get_or_insert(Burst { began: now, ends: quiet_at, is_news });
        (burst.ends, burst.is_news) = (burst.ends.max(quiet_at), burst.is_news || is_news);
    }

    /// As [`Self::stir`], for a file of the repository.
    pub fn stir_sources(&mut self, now: Instant, quiet_at: Instant) {
        if self.burst.is_none_or(|burst| now < burst.began + LONGEST_WAIT_FOR_SOURCES) {
            self.stir(now, quiet_at);
        }
    }

    pub fn settles_at(&self) -> Option<Instant> {
        self.burst.map(|burst| burst.ends)
    }

    pub fn settle(&mut self) {
        self.burst = None;
    }

    pub fn see(&mut self, outlook: Outlook) {
        let is_wanted = |was: bool, author: Option<Author>| {
            author.is_some_and(|by| was || by == Author::Someone)
        };
        self.is_stale_for_someone = is_wanted(self.is_stale_for_someone, outlook.stale);
        self.has_drifted_for_someone = is_wanted(self.has_drifted_for_someone, outlook.drifted_by);
        if self.burst.is_none() && self.running().is_none() {
            let has_work = self.is_stale_for_someone || self.has_drifted_for_someone;
            self.setback.take_if(|_| !has_work);
        }
        // An edit may be the cure, unless it is the provider that is ill.
        if let Some(setback) = &mut self.setback
            && setback.by_hand != outlook.by_hand
            && outlook.stale.or(outlook.drifted_by) == Some(Author::Someone)
        {
            setback.by_hand.clone_from(&outlook.by_hand);
            let is_an_outage =
                matches!(setback.failure.kind, FailureKind::Provider | FailureKind::PhaseTimeout);
            setback.retry_at = setback.retry_at.filter(|_| is_an_outage).or(Some(Timestamp::MIN));
        }
        self.outlook = outlook;
    }

    /// The settings have changed, or the user has asked for the watch again.
    pub fn forgive(&mut self) {
        self.setback = None;
    }

    pub fn next_step(&self, now: Timestamp, min_interval: Duration) -> Step {
        if let Some(run) = self.run.as_ref().filter(|run| run.state != RunState::Ended) {
            let is_outdated = self.burst.is_none() && self.outlook.is_draft_outdated;
            return match run.state {
                RunState::Running if is_outdated => Step::Cancel(run.job_id),
                _ => Step::Wait(Activity::Running),
            };
        }
        let rested_at = self.last_drift_run.and_then(|last| last.checked_add(min_interval).ok());
        let resting = rested_at.filter(|&until| now < until);
        let follows_drift = self.has_drifted_for_someone && resting.is_none();
        let has_work = self.is_stale_for_someone || follows_drift;
        Step::Wait(
            match (self.burst, self.setback.as_ref().map(|setback| setback.retry_at), resting) {
                (Some(Burst { is_news: true, .. }), ..) => Activity::Settling,
                (_, Some(None), _) if has_work => Activity::Stuck,
                (_, Some(Some(until)), _) if has_work && now < until => {
                    Activity::BackingOff { until }
                }
                (Some(_), ..) if has_work => Activity::Settling,
                _ if has_work => {
                    let drifted =
                        if follows_drift { self.outlook.drifted.clone() } else { Vec::new() };
                    return Step::Run { drifted };
                }
                (.., Some(until)) if self.has_drifted_for_someone => Activity::Resting { until },
                _ => Activity::Idle,
            },
        )
    }

    pub fn started(&mut self, job_id: JobId, follows_drift: bool, now: Timestamp) {
        let (by_hand, earlier_drift_run) = (self.outlook.by_hand.clone(), self.last_drift_run);
        self.run = Some(Run { job_id, state: RunState::Running, by_hand, earlier_drift_run });
        self.last_drift_run = if follows_drift { Some(now) } else { earlier_drift_run };
    }

    pub fn cancelling(&mut self) {
        self.run.iter_mut().for_each(|run| run.state = RunState::Cancelling);
    }

    pub fn succeeded(&mut self) {
        let Some(run) = &mut self.run else { return };
        run.state = RunState::Ended;
        self.has_drifted_for_someone &= self.last_drift_run == run.earlier_drift_run;
        (self.is_stale_for_someone, self.setback) = (false, None);
    }

    /// The run has ended with its work undone, through no fault of the spec's.
    pub fn stopped(&mut self) {
        let Some(run) = self.run.as_mut().filter(|run| run.state != RunState::Ended) else {
            return;
        };
        (run.state, self.last_drift_run) = (RunState::Ended, run.earlier_drift_run);
    }

    /// The run has failed, or could not start.
    pub fn failed(&mut self, failure: Failure, now: Timestamp) {
        let run = self.run.as_ref().filter(|run| run.state != RunState::Ended);
        let is_our_doing = run.is_some_and(|run| run.state == RunState::Cancelling);
        let by_hand = run.map_or(&self.outlook.by_hand, |run| &run.by_hand).clone();
        self.stopped();
        if is_our_doing {
            return;
        }
        let in_a_row = self.setback.as_ref().map_or(0, |setback| setback.in_a_row);
        // What the user has cancelled stays undone.
        let pause = BACKOFF.get(in_a_row).filter(|_| failure.kind != FailureKind::Cancelled);
        let retry_at = pause.map(|&seconds| now + SignedDuration::from_secs(seconds));
        self.setback = Some(Setback { failure, in_a_row: in_a_row + 1, retry_at, by_hand });
    }

    pub fn status(&self) -> WatchedSpec {
        WatchedSpec {
            progress: self.outlook.progress.clone(),
            activity: self.activity,
            job_id: self.run.as_ref().map(|run| run.job_id),
            failure: self.setback.as_ref().map(|setback| setback.failure.clone()),
        }
    }
}
