//! What the commands that run phases share: submit, follow, cancel on Ctrl-C, report.

use std::collections::BTreeSet;
use std::process::ExitCode;

use futures_util::StreamExt;
use futures_util::stream::SelectAll;
use jsonrpsee::core::client::Subscription;
use serde_json::{Value, json};
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Event, EventKind, Goal, RunReport, RunRequest};
use xchecker_protocol::{Failure, FailureKind, JobId, SpecId};

use super::Exit;
use crate::app::App;
use crate::input::{self, IdeaArgs};
use crate::interrupts::Interrupts;
use crate::render::{self, indexing, live::Live};
use crate::transport::Client;

#[derive(Debug, Default, clap::Args)]
pub struct JobArgs {
    /// Show what would be done; call no model and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Apply the review's diffs instead of previewing them
    #[arg(long)]
    apply_fixups: bool,
    /// If someone holds the spec, queue behind them instead of exiting with 9
    #[arg(long)]
    wait: bool,
    /// Break a stale lease on the spec
    #[arg(long)]
    force: bool,
    /// Fail if the model or its program differs from the spec's lock.json
    #[arg(long)]
    strict_lock: bool,
}

impl JobArgs {
    pub fn request(&self, spec_id: SpecId, goal: Goal, idea: Option<String>) -> RunRequest {
        let Self { apply_fixups, wait, force, strict_lock, .. } = *self;
        RunRequest {
            idea,
            apply_fixups,
            wait,
            force,
            strict_lock,
            ..RunRequest::new(spec_id, goal)
        }
    }
}

/// The idea that the flags give, or else piped input if the spec has none yet. Input is not
/// read for a spec that has one, since in CI it may be a pipe that never closes.
pub async fn idea_for(app: &App, id: &SpecId, flags: &IdeaArgs) -> Result<Option<String>, Failure> {
    let given = flags.read(app).await?;
    if given.is_some() || !input::stdin_is_piped() {
        return Ok(given);
    }
    match app.daemon().await?.status(id.clone(), app.caller()).await {
        Ok(status) if status.progress.has_idea => {
            if input::stdin_has_data() {
                render::warn(&format!(
                    "{id} has an idea already, so the piped text was not read; `--file -` replaces the idea"
                ));
            }
            Ok(None)
        }
        _ => Ok(Some(input::stdin("the idea")?).filter(|idea| !idea.trim().is_empty())),
    }
}

pub async fn dry_run(app: &App, requests: Vec<RunRequest>) -> Exit {
    let mut plans = Vec::new();
    for request in requests {
        let daemon = app.daemon().await?;
        plans.push(indexing::during(daemon, daemon.plan(request, app.caller())).await?);
    }
    app.output.result("plan-json.v1", &json!({"plans": plans}), || {
        plans.iter().map(render::report::plan).collect()
    })
}

/// Runs the requests side by side, showing their progress. Ctrl-C cancels them; a second leaves.
pub async fn follow(app: &App, requests: Vec<RunRequest>) -> Result<Vec<RunReport>, Failure> {
    let daemon = app.daemon().await?;
    let mut interrupts = Interrupts::listen()?;
    let mut following = Following::new(requests.iter().map(|request| &request.spec_id));
    if requests.iter().all(|request| matches!(request.goal, Goal::Clarify)) {
        following.live.step = Some("clarify");
    }
    let is_alone = requests.len() == 1;
    for request in requests {
        let spec_id = request.spec_id.clone();
        match daemon.submit(request, app.caller()).await {
            Ok(job) => following.add(daemon, job.job_id).await?,
            Err(error) if is_alone => return Err(error.into()),
            Err(error) => following.reports.push(RunReport::failed(spec_id, error.into())),
        }
    }
    if !following.show_until(interrupts.next()).await? {
        // Newest first, so that none starts in the place of one just cancelled.
        for &id in following.unfinished.iter().rev() {
            daemon.cancel(id).await?;
        }
        if !following.show_until(interrupts.next()).await? {
            return Err(Failure::cancelled());
        }
    }
    following.reports.sort_by(|a, b| a.spec_id.cmp(&b.spec_id));
    Ok(following.reports)
}

/// Jobs whose progress is on show.
pub struct Following {
    live: Live,
    events: SelectAll<Subscription<Event>>,
    unfinished: BTreeSet<JobId>,
    pub reports: Vec<RunReport>,
}

impl Following {
    pub fn new<'a>(specs: impl ExactSizeIterator<Item = &'a SpecId>) -> Self {
        Self {
            live: Live::new(specs),
            events: SelectAll::new(),
            unfinished: BTreeSet::new(),
            reports: Vec::new(),
        }
    }

    pub async fn add(&mut self, daemon: &Client, id: JobId) -> Result<(), Failure> {
        self.events.push(daemon.follow(id, None).await?);
        self.unfinished.insert(id);
        Ok(())
    }

    /// Shows events until every job has ended. False if `interruption` comes first.
    pub async fn show_until(&mut self, interruption: impl Future) -> Result<bool, Failure> {
        let mut interruption = std::pin::pin!(interruption);
        while !self.unfinished.is_empty() {
            let event = tokio::select! {
                event = self.events.next() => event,
                _ = &mut interruption => return Ok(false),
            };
            let Some(Ok(event)) = event else {
                return Err(Failure::daemon_gone());
            };
            self.live.show(&event);
            if let EventKind::Finished(report) = event.kind {
                self.unfinished.remove(&event.job_id);
                self.reports.push(*report);
            }
        }
        Ok(true)
    }
}

/// Prints the reports. `fields` go into the JSON beside them.
pub fn report(
    app: &App,
    schema: &str,
    mut fields: Value,
    reports: &[RunReport],
    text: impl Fn(&RunReport) -> String,
) -> Exit {
    let failures =
        || reports.iter().filter_map(|report| Some((&report.spec_id, report.failure.as_ref()?)));
    let exit_code = failures().next().map_or(0, |(_, failure)| failure.kind.exit_code());
    fields["runs"] = json!(reports);
    fields["exit_code"] = exit_code.into();
    app.output.print(schema, &fields, || {
        reports.iter().map(text).collect::<String>() + &render::report::total(reports)
    })?;
    for (id, failure) in failures()
        .filter(|(_, failure)| reports.len() == 1 || failure.kind != FailureKind::Cancelled)
    {
        render::error(&if reports.len() == 1 {
            failure.clone()
        } else {
            failure.clone().meaning(id)
        });
    }
    Ok(ExitCode::from(exit_code))
}
