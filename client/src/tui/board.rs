//! What is on the screen, and what the keys have the daemon do.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use futures_util::stream::SelectAll;
use jsonrpsee::core::client::Subscription;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::budget::Gauge;
use xchecker_protocol::coverage::CoverageRequest;
use xchecker_protocol::job::{Event, EventKind, Goal, RunRequest};
use xchecker_protocol::queue::JobInfo;
use xchecker_protocol::status::SpecProgress;
use xchecker_protocol::watch::{WatchRequest, WatchStatus};
use xchecker_protocol::{Failure, JobId, Phase, SpecId};

use crate::app::App;
use crate::render::{coverage, diff, inert, live};
use crate::transport::Client;

pub struct Board<'a> {
    app: &'a App,
    pub daemon: &'a Client,
    only: Option<Vec<SpecId>>,
    pub specs: Vec<SpecProgress>,
    /// The cursor.
    pub row: usize,
    pub phase: Phase,
    pub jobs: Vec<JobInfo>,
    pub spent: Option<Gauge>,
    /// Of each spec's latest job.
    pub outputs: HashMap<SpecId, Output>,
    pub events: SelectAll<Subscription<Event>>,
    followed: HashSet<JobId>,
    pub sheet: Option<Sheet>,
    pub message: Option<Failure>,
}

/// Coloured text that covers all else.
pub struct Sheet {
    pub title: String,
    pub text: String,
    /// The first line on show.
    pub first: usize,
}

#[derive(Default)]
pub struct Output {
    pub activity: String,
    pub text: String,
}

impl<'a> Board<'a> {
    pub fn new(app: &'a App, daemon: &'a Client, only: Option<Vec<SpecId>>) -> Self {
        Self {
            app,
            daemon,
            only,
            specs: Vec::new(),
            row: 0,
            phase: Phase::Requirements,
            jobs: Vec::new(),
            spent: None,
            outputs: HashMap::new(),
            events: SelectAll::new(),
            followed: HashSet::new(),
            sheet: None,
            message: None,
        }
    }

    fn selected(&self) -> Result<SpecId, Failure> {
        let spec = self.specs.get(self.row).map(|spec| spec.spec_id.clone());
        spec.ok_or_else(|| {
            Failure::usage("there are no specs").hint("xc run my-feature --idea \"…\"")
        })
    }

    /// A watch that runs nothing tells of each change to a spec, whoever has made it.
    pub async fn watch(&self) -> Result<Subscription<WatchStatus>, Failure> {
        let watch = |spec_ids| {
            self.daemon.watch(Some(WatchRequest { spec_ids, mark_only: true }), self.app.caller())
        };
        // A workspace may list a spec that has yet to be made, which only a watch of all would see.
        match watch(self.only.clone().unwrap_or_default()).await {
            Err(_) if self.only.is_some() => Ok(watch(Vec::new()).await?),
            watched => Ok(watched?),
        }
    }

    /// The workspace's specs that have yet to be made.
    pub fn unmade(&self) -> Vec<&str> {
        let made: HashSet<_> = self.specs.iter().map(|spec| &spec.spec_id).collect();
        self.only.iter().flatten().filter(|id| !made.contains(id)).map(SpecId::as_str).collect()
    }

    /// The cursor stays on its spec.
    pub fn take_specs(&mut self, watch: WatchStatus) {
        let selected = self.selected().ok();
        self.message.take_if(|_| selected.is_none());
        let is_shown = |spec: &SpecProgress| {
            self.only.as_ref().is_none_or(|only| only.contains(&spec.spec_id))
        };
        self.specs = watch.specs.into_iter().map(|spec| spec.progress).filter(is_shown).collect();
        let row = self.specs.iter().position(|spec| Some(&spec.spec_id) == selected.as_ref());
        self.row = row.unwrap_or(0);
    }

    pub async fn take_jobs(&mut self, jobs: Vec<JobInfo>) -> Result<(), Failure> {
        self.jobs = jobs;
        for job in self.jobs.iter().filter(|job| !job.state.has_ended()) {
            if self.followed.insert(job.job_id) {
                self.events.push(self.daemon.follow(job.job_id, None).await?);
            }
        }
        self.spent = Some(self.daemon.budget(Some(1), self.app.caller()).await?.today);
        Ok(())
    }

    pub async fn take_events(&mut self, events: Vec<Event>) -> Result<(), Failure> {
        let mut has_moved = false;
        for Event { job_id, kind, .. } in events {
            let Some(job) = self.jobs.iter().find(|job| job.job_id == job_id) else { continue };
            let output = self.outputs.entry(job.spec_id.clone()).or_default();
            if let Some(activity) = live::activity(&kind) {
                output.activity = inert(&activity);
            }
            match kind {
                EventKind::Text { delta, .. } => output.text += &inert(&delta.replace('\r', "")),
                EventKind::Retry { .. } => output.text.clear(),
                EventKind::PhaseStarted { .. } => {
                    output.text.clear();
                    has_moved = true;
                }
                EventKind::Finished(run) => {
                    output.activity = if run.failure.is_some() { "stopped" } else { "done" }.into();
                    output.text.extend(
                        run.failure.map(|failure| format!("\n\n{}", inert(&failure.with_hint()))),
                    );
                }
                _ => {}
            }
        }
        if has_moved { self.take_jobs(self.daemon.jobs().await?.jobs).await } else { Ok(()) }
    }

    pub fn move_down(&mut self, by: isize) {
        let (place, count) = match &mut self.sheet {
            Some(Sheet { text, first, .. }) => (first, text.lines().count()),
            None => (&mut self.row, self.specs.len()),
        };
        *place = place.saturating_add_signed(by).min(count.saturating_sub(1));
    }

    pub fn move_right(&mut self, by: isize) {
        self.phase =
            *Phase::ALL.get((self.phase as usize).saturating_add_signed(by)).unwrap_or(&self.phase);
    }

    pub async fn run(&self) -> Result<(), Failure> {
        let request = RunRequest::new(self.selected()?, Goal::Through(self.phase));
        Ok(self.daemon.submit(request, self.app.caller()).await.map(drop)?)
    }

    pub async fn cancel(&self) -> Result<(), Failure> {
        let id = self.selected()?;
        let own = self.jobs.iter().rfind(|job| job.spec_id == id && !job.state.has_ended());
        let job = own.ok_or_else(|| Failure::usage(format!("{id} has no job to cancel")))?;
        Ok(self.daemon.cancel(job.job_id).await.map(drop)?)
    }

    pub async fn approve(&mut self) -> Result<(), Failure> {
        self.specs[self.row] =
            self.daemon.approve(self.selected()?, self.phase, None, self.app.caller()).await?;
        Ok(())
    }

    pub async fn show_diff(&mut self) -> Result<(), Failure> {
        let files = self
            .daemon
            .diff(self.selected()?, None, None, Some(self.phase), self.app.caller())
            .await?
            .files;
        if files.is_empty() {
            return Err(Failure::usage(format!(
                "{} has no earlier version to compare with",
                self.phase
            )));
        }
        let text = files.iter().map(|file| diff::coloured(&file.diff)).collect();
        self.sheet =
            Some(Sheet { title: format!("The latest change to {}", self.phase), text, first: 0 });
        Ok(())
    }

    pub async fn show_verdicts(&mut self) -> Result<(), Failure> {
        let id = self.selected()?;
        let request = CoverageRequest {
            spec_ids: vec![id.clone()],
            snapshot: Some(false),
            ..Default::default()
        };
        let report = self.daemon.coverage(Some(request), self.app.caller()).await?;
        let text = report.specs.iter().map(|spec| coverage::spec(spec, true)).collect();
        self.sheet = Some(Sheet { title: format!("The verdicts on {id}"), text, first: 0 });
        Ok(())
    }

    pub async fn document(&self) -> Result<PathBuf, Failure> {
        let status = self.daemon.status(self.selected()?, self.app.caller()).await?;
        let path = status.spec_path.join(self.phase.document_path());
        let written = status.progress.freshness(self.phase).map(|_| path);
        written.ok_or_else(|| {
            Failure::usage(format!("{} has no document yet", self.phase)).hint("r writes it")
        })
    }
}
