//! One watch's thread: it hears of changes, looks once they have settled, and starts and cancels runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::watch;
use xchecker_protocol::job::{EventKind, Goal, RunReport, RunRequest, Usage};
use xchecker_protocol::queue::Urgency;
use xchecker_protocol::watch::{Activity, WatchRequest, WatchStatus};
use xchecker_protocol::{Caller, Failure, FailureKind, JobId, Phase, SpecId};

use super::files::{Files, Interests, Role};
use super::pause::Limits;
use super::tracker::{Step, Tracker};
use super::{Services, checkout};
use crate::config::Project;
use crate::jobs::Work;
use crate::store::{self, SpecDir};

/// How often to ask after what gives no event: a lock, git, trust, the day's end.
const RECHECK: Duration = Duration::from_millis(250);
const RECHECK_WHILE_PAUSED: Duration = Duration::from_secs(1);
/// Timers stand still while a laptop sleeps.
const LONGEST_NAP: Duration = Duration::from_secs(10);

pub enum Message {
    Heard {
        paths: Option<Vec<PathBuf>>,
        at: Instant,
    },
    /// A run has finished a phase.
    Progressed(SpecId, Usage),
    Ended(Box<RunReport>),
    Joined {
        caller: Box<Caller>,
        is_detached: bool,
    },
    Stop,
}

pub struct Watcher {
    services: Services,
    runtime: Handle,
    to_self: Sender<Message>,
    request: WatchRequest,
    caller: Caller,
    /// With the last settings that could be read.
    project: Project,
    files: Files,
    specs: BTreeMap<SpecId, Tracker>,
    /// When to read the settings and the list of specs again.
    reload_at: Option<Instant>,
    limits: Limits,
    paused: Option<Failure>,
    usage: Usage,
    is_detached: bool,
}

impl Watcher {
    /// By the time that this returns, no change to a file is missed.
    pub fn start(
        services: Services,
        request: WatchRequest,
        caller: Caller,
    ) -> Result<(Sender<Message>, watch::Receiver<WatchStatus>), Failure> {
        let project = Project::load(&services.host, caller.clone())?;
        request
            .spec_ids
            .iter()
            .try_for_each(|id| SpecDir::existing(&project.state_dir, id).map(drop))?;
        let runtime = Handle::current();
        if !request.mark_only {
            project.require_consent()?;
            // So that the first run does not wait for the index.
            let (engine, project) = (services.engine.clone(), project.clone());
            runtime.spawn_blocking(move || drop(engine.index.with_tree(&project, |_| {})));
        }
        let (to_self, inbox) = mpsc::channel();
        let events = to_self.clone();
        let on_event = move |paths| drop(events.send(Message::Heard { paths, at: Instant::now() }));
        let mut watcher = Self {
            files: Files::new([project.root.clone(), project.state_dir.clone()], on_event),
            limits: Limits::new(&project),
            specs: BTreeMap::new(),
            reload_at: None,
            paused: None,
            usage: Usage::default(),
            is_detached: false,
            to_self: to_self.clone(),
            services,
            runtime,
            request,
            caller,
            project,
        };
        watcher.list_specs();
        let (publish, status) = watch::channel(watcher.status());
        std::thread::spawn(move || watcher.run(&inbox, &publish));
        Ok((to_self, status))
    }

    fn run(mut self, inbox: &Receiver<Message>, publish: &watch::Sender<WatchStatus>) {
        loop {
            let first = match self.patience() {
                Some(patience) => inbox.recv_timeout(patience),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            let mut has_news = first.is_err();
            for message in first.into_iter().chain(inbox.try_iter()) {
                if let Message::Stop = message {
                    return self.stop(publish);
                }
                has_news |= self.handle(message);
            }
            let now = Instant::now();
            let polled = self.files.poll(now);
            self.stir(polled, now);
            if self.look_at_what_has_settled(now) || has_news {
                self.act();
                let status = self.status();
                publish.send_if_modified(|last| std::mem::replace(last, status) != *last);
            }
        }
    }

    fn stop(&self, publish: &watch::Sender<WatchStatus>) {
        self.specs.values().filter_map(Tracker::running).for_each(|job| self.cancel(job));
        publish.send_replace(WatchStatus { ended: true, ..self.status() });
    }

    /// How long nothing can change unless a message comes.
    fn patience(&self) -> Option<Duration> {
        let timers = self
            .specs
            .values()
            .filter_map(Tracker::settles_at)
            .chain(self.reload_at)
            .chain(self.files.next_poll());
        let timers = timers.map(|at| at.saturating_duration_since(Instant::now()));
        let waits = self.specs.values().filter_map(|spec| match spec.activity {
            Activity::Held => Some(RECHECK),
            Activity::Resting { until } | Activity::BackingOff { until } => {
                let left = Duration::try_from(until.duration_since(Timestamp::now()));
                Some(left.unwrap_or_default().min(LONGEST_NAP))
            }
            _ => None,
        });
        timers.chain(waits).chain(self.paused.as_ref().map(|_| RECHECK_WHILE_PAUSED)).min()
    }

    /// False if the message changes nothing.
    fn handle(&mut self, message: Message) -> bool {
        match message {
            Message::Heard { paths, at } => {
                let roles = self.files.hear(paths);
                let matters = !roles.is_empty();
                self.stir(roles, at);
                return matters;
            }
            Message::Progressed(id, usage) => {
                self.usage += usage;
                self.look_at(vec![id]);
            }
            Message::Ended(report) => self.note_the_end_of(*report),
            Message::Joined { caller, is_detached } => {
                // Asking again is how a user hands a stuck watch a new key.
                if self.paused.is_some()
                    || self.specs.values().any(|spec| spec.status().failure.is_some())
                {
                    self.caller = Caller { attended: self.caller.attended, ..*caller };
                    self.limits.renew(&self.project);
                    self.specs.values_mut().for_each(Tracker::forgive);
                }
                self.is_detached = is_detached;
            }
            Message::Stop => {}
        }
        true
    }

    fn stir(&mut self, roles: BTreeSet<Role>, at: Instant) {
        let quiet_at = at + Duration::from_millis(self.project.config.watch.settle_ms.0 as u64);
        for role in roles {
            match role {
                Role::Own(id) => {
                    self.specs.get_mut(&id).into_iter().for_each(|spec| spec.stir(at, quiet_at))
                }
                Role::Source(id) => self
                    .specs
                    .get_mut(&id)
                    .into_iter()
                    .for_each(|spec| spec.stir_sources(at, quiet_at)),
                Role::Specs => self.reload_at = Some(quiet_at),
                Role::Settings => {
                    self.reload_at = Some(quiet_at);
                    for spec in self.specs.values_mut() {
                        spec.forgive();
                        spec.stir(at, quiet_at);
                    }
                }
            }
        }
    }

    /// False if nothing has.
    fn look_at_what_has_settled(&mut self, now: Instant) -> bool {
        let is_due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        let settled = self.specs.iter().filter(|(_, spec)| is_due(spec.settles_at()));
        let settled: Vec<SpecId> = settled.map(|(id, _)| id.clone()).collect();
        if settled.is_empty() && !is_due(self.reload_at) {
            return false;
        }
        // Git may be busy for long in folders that are not watched, with half a spec in place.
        let must_wait = checkout::is_under_way(&self.project.root);
        for (_, spec) in self.specs.iter_mut().filter(|(_, spec)| is_due(spec.settles_at())) {
            if must_wait { spec.stir(now, now + RECHECK) } else { spec.settle() }
        }
        if must_wait {
            self.reload_at = self.reload_at.map(|at| at.max(now + RECHECK));
            return true;
        }
        if self.reload_at.take_if(|at| *at <= now).is_some() {
            self.paused = self.reload().err();
            self.list_specs();
        }
        self.look_at(settled);
        true
    }

    /// Fails with the reason why no run may start.
    fn reload(&mut self) -> Result<(), Failure> {
        self.project = Project::load(&self.services.host, self.caller.clone())?;
        if self.request.mark_only { Ok(()) } else { self.limits.check(&self.project) }
    }

    fn list_specs(&mut self) {
        let ids = match &self.request.spec_ids[..] {
            [] => store::spec_ids(&self.project.state_dir).unwrap_or_default(),
            named => named.to_vec(),
        };
        self.specs.retain(|id, spec| ids.binary_search(id).is_ok() || spec.running().is_some());
        self.look_at(ids.into_iter().filter(|id| !self.specs.contains_key(id)).collect());
    }

    /// A look may bring new files to care about. Once those are watched, it has to be done again.
    fn look_at(&mut self, mut ids: Vec<SpecId>) {
        loop {
            for outlook in self.services.engine.outlooks(&self.project, &ids) {
                let id = outlook.progress.spec_id.clone();
                match self.specs.get_mut(&id) {
                    Some(spec) => spec.see(outlook),
                    None => drop(self.specs.insert(id, Tracker::new(outlook))),
                }
            }
            let unheard =
                self.files.care_about(self.interests()).into_iter().filter_map(|role| match role {
                    Role::Own(id) | Role::Source(id) => Some(id),
                    Role::Settings | Role::Specs => None,
                });
            ids = unheard.collect::<BTreeSet<_>>().into_iter().collect();
            if ids.is_empty() {
                return;
            }
        }
    }

    fn interests(&self) -> Interests {
        let mut interests = Interests::new();
        let mut add =
            |path: &PathBuf, role| _ = interests.entry(path.clone()).or_default().insert(role);
        self.project.config_files.iter().for_each(|file| add(file, Role::Settings));
        add(&store::specs_dir(&self.project.state_dir), Role::Specs);
        for (id, Tracker { outlook, .. }) in &self.specs {
            outlook.own_files.iter().for_each(|file| add(file, Role::Own(id.clone())));
            outlook.sources.iter().for_each(|file| add(file, Role::Source(id.clone())));
        }
        interests
    }

    fn act(&mut self) {
        let (now, mut has_reloaded) = (Timestamp::now(), false);
        if self.paused.is_some() {
            (self.paused, has_reloaded) = (self.reload().err(), true);
        }
        for id in self.specs.keys().cloned().collect::<Vec<_>>() {
            let step =
                self.specs[&id].next_step(now, self.project.config.watch.min_interval.seconds());
            let activity = match step {
                Step::Wait(activity) => activity,
                Step::Cancel(job) => {
                    self.cancel(job);
                    self.specs.get_mut(&id).into_iter().for_each(Tracker::cancelling);
                    Activity::Running
                }
                Step::Run { .. } if self.request.mark_only => Activity::Idle,
                Step::Run { drifted } => {
                    if !std::mem::replace(&mut has_reloaded, true) {
                        self.paused = self.reload().err();
                    }
                    if self.paused.is_some() {
                        Activity::Idle
                    } else {
                        self.start_run(&id, drifted, now)
                    }
                }
            };
            self.specs.get_mut(&id).into_iter().for_each(|spec| spec.activity = activity);
        }
    }

    fn start_run(&mut self, id: &SpecId, drifted: Vec<Phase>, now: Timestamp) -> Activity {
        let follows_drift = !drifted.is_empty();
        let submitted = self.submit(RunRequest {
            urgency: Urgency::Background,
            ..RunRequest::new(id.clone(), Goal::Refresh { drifted })
        });
        let Some(spec) = self.specs.get_mut(id) else { return Activity::Idle };
        match submitted {
            Ok(job) => spec.started(job, follows_drift, now),
            Err(failure) if failure.kind == FailureKind::LockHeld => return Activity::Held,
            Err(failure) => spec.failed(self.project.redacted(failure), now),
        }
        match spec.next_step(now, self.project.config.watch.min_interval.seconds()) {
            Step::Wait(activity) => activity,
            _ => Activity::Running,
        }
    }

    /// Queues a run, and has its progress come back as messages.
    fn submit(&self, request: RunRequest) -> Result<JobId, Failure> {
        let Services { engine, jobs, .. } = &self.services;
        let (id, project) = (request.spec_id.clone(), self.limits.bind(&self.project));
        let job = self.runtime.block_on(jobs.submit(Work::admit(engine, project, request)?))?;
        let mut events = self.runtime.block_on(jobs.follow(job, 0))?;
        let to_self = self.to_self.clone();
        self.runtime.spawn(async move {
            while let Some(event) = events.next().await {
                let _ = match event.kind {
                    EventKind::PhaseFinished(phase) if phase.receipt_id.is_some() => {
                        to_self.send(Message::Progressed(id.clone(), phase.usage))
                    }
                    EventKind::Finished(report) => to_self.send(Message::Ended(report)),
                    _ => continue,
                };
            }
        });
        Ok(job)
    }

    fn cancel(&self, job: JobId) {
        let _ = self.runtime.block_on(self.services.jobs.cancel(job));
    }

    fn note_the_end_of(&mut self, report: RunReport) {
        let Some(spec) = self.specs.get_mut(&report.spec_id) else { return };
        match report.failure {
            None if report.phases.iter().all(|phase| phase.receipt_id.is_none()) => {
                // Were the spec to call for such a run again and again, the watch would not spin.
                spec.stopped();
                spec.stir(Instant::now(), Instant::now() + RECHECK_WHILE_PAUSED);
            }
            None => spec.succeeded(),
            Some(failure) if report.budget_exhausted => {
                spec.stopped();
                self.limits.note_exhausted(&self.project, failure);
            }
            Some(failure) if failure.kind == FailureKind::LockHeld => spec.stopped(),
            Some(failure) => spec.failed(failure, Timestamp::now()),
        }
        self.paused = self.reload().err();
        self.look_at(vec![report.spec_id]);
    }

    fn status(&self) -> WatchStatus {
        WatchStatus {
            request: self.request.clone(),
            detached: self.is_detached,
            usage: self.usage,
            paused: self.paused.clone(),
            specs: self.specs.values().map(Tracker::status).collect(),
            ended: false,
        }
    }
}
