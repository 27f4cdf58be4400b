//! What the commands that run phases share: submit, follow, cancel on Ctrl-C, report.

use std::process::ExitCode;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{EventKind, Goal, RunReport, RunRequest};
use xchecker_protocol::{Failure, FailureKind, SpecId};

use super::Exit;
use crate::app::App;
use crate::input::{self, IdeaArgs};
use crate::interrupts::Interrupts;
use crate::render::{self, live::Live};

#[derive(Debug, Default, clap::Args)]
pub struct JobArgs {
    /// Show what would be done; call no model and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Apply the review's diffs instead of previewing them
    #[arg(long)]
    apply_fixups: bool,
}

impl JobArgs {
    pub fn request(&self, spec_id: SpecId, goal: Goal, idea: Option<String>) -> RunRequest {
        RunRequest { spec_id, goal, idea, apply_fixups: self.apply_fixups }
    }
}

/// The idea that the flags give, or else piped input if the spec has none yet. Input is not
/// read for a spec that has one, since in CI it may be a pipe that never closes.
pub async fn idea_for(app: &App, id: &SpecId, flags: &IdeaArgs) -> Result<Option<String>, Failure> {
    let given = flags.read()?;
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
        plans.push(app.daemon().await?.plan(request, app.caller()).await?);
    }
    app.output.result("plan-json.v1", &json!({"plans": plans}), || {
        plans.iter().map(render::report::plan).collect()
    })
}

/// Runs the requests side by side, showing their progress. Ctrl-C cancels them; a second leaves.
pub async fn follow(app: &App, requests: Vec<RunRequest>) -> Result<Vec<RunReport>, Failure> {
    let daemon = app.daemon().await?;
    let mut interrupts = Interrupts::listen()?;
    let mut live = Live::new(requests.iter().map(|request| &request.spec_id));
    let (mut reports, mut unfinished, mut streams) = (Vec::new(), Vec::new(), Vec::new());
    let is_alone = requests.len() == 1;
    for request in requests {
        let spec_id = request.spec_id.clone();
        match daemon.submit(request, app.caller()).await {
            Ok(job) => {
                unfinished.push(job.job_id);
                streams.push(daemon.follow(job.job_id, None).await?);
            }
            Err(error) if is_alone => return Err(error.into()),
            Err(error) => reports.push(RunReport::failed(spec_id, error.into())),
        }
    }

    let mut events = stream::select_all(streams);
    let mut was_interrupted = false;
    while !unfinished.is_empty() {
        tokio::select! {
            event = events.next() => {
                let Some(Ok(event)) = event else {
                    return Err(Failure::failed("the daemon went away during the run")
                        .hint("run the command again; finished phases are not redone"));
                };
                live.show(&event);
                if let EventKind::Finished(report) = event.kind {
                    unfinished.retain(|&id| id != event.job_id);
                    reports.push(report);
                }
            }
            () = interrupts.next() => {
                if std::mem::replace(&mut was_interrupted, true) {
                    return Err(Failure::cancelled());
                }
                // Newest first, so that none starts in the place of one just cancelled.
                for &id in unfinished.iter().rev() {
                    daemon.cancel(id).await?;
                }
            }
        }
    }
    reports.sort_by(|a, b| a.spec_id.cmp(&b.spec_id));
    Ok(reports)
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
    app.output.result(schema, &fields, || {
        reports.iter().map(text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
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
