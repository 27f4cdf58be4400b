//! Follows a job for as long as an agent will wait, and tells it how the job went.

use std::time::Duration;

use rmcp::model::ProgressNotificationParam;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{EventKind, Outcome, RunReport, RunRequest};
use xchecker_protocol::status::SpecProgress;
use xchecker_protocol::{Failure, JobId, Phase};

use super::{Context, Refusal};
use crate::render::{live, report};
use crate::session::Session;
use crate::transport::Client;

/// Clients commonly give up on a call after a minute.
const PATIENCE: Duration = Duration::from_secs(45);

/// Cancelling the call cancels the job.
pub async fn start(
    session: &Session,
    request: RunRequest,
    context: &Context,
) -> Result<String, Refusal> {
    let daemon = &session.daemon().await?.client;
    let job_id = daemon.submit(request, session.caller()).await?.job_id;
    let outcome = wait(session, daemon, job_id, context).await;
    if context.ct.is_cancelled() {
        daemon.cancel(job_id).await?;
    }
    outcome
}

pub async fn wait(
    session: &Session,
    daemon: &Client,
    job_id: JobId,
    context: &Context,
) -> Result<String, Refusal> {
    let (mut events, mut doing) = (daemon.follow(job_id, None).await?, String::from("queued"));
    let finished = async {
        while let Some(Ok(event)) = events.next().await {
            if let EventKind::Finished(report) = event.kind {
                return Ok(report);
            }
            let Some(activity) = live::activity(&event.kind) else { continue };
            doing = activity;
            if let Some(token) = context.meta.get_progress_token() {
                let progress =
                    ProgressNotificationParam::new(token, event.seq as f64).with_message(&doing);
                let _ = context.peer.notify_progress(progress).await;
            }
        }
        Err(Failure::daemon_gone())
    };
    match context.ct.run_until_cancelled(tokio::time::timeout(PATIENCE, finished)).await {
        Some(Ok(report)) => outcome(session, *report?),
        _ => Ok(format!(
            "Job {job_id} is still going ({doing}). Call job with job_id {job_id} for its result."
        )),
    }
}

fn outcome(session: &Session, run: RunReport) -> Result<String, Refusal> {
    let mut text = String::new();
    for phase in run.phases.iter().filter(|phase| phase.outcome != Outcome::Failed) {
        let verb = match phase.outcome {
            Outcome::Written => "Wrote",
            Outcome::Unchanged => "Found nothing to change in",
            _ => "Kept",
        };
        let path = session.app.output.path(&phase.document);
        text += &format!("{verb} {path}\n{}", warnings(&phase.warnings));
    }
    text.extend(run.tasks.iter().map(|task| format!("Task {} is done: {}\n", task.id, task.title)));
    text += &report::diffs(&run);
    let flawed = run.phases.iter().find(|phase| {
        phase.usage.calls == 0
            && phase.outcome == Outcome::Written
            && phase.phase != Phase::Fixup
            && !phase.warnings.is_empty()
    });
    if let Some(failure) = run.failure {
        return Err(Refusal(Failure { message: text + &failure.message, ..failure }));
    }
    Ok(match run.progress {
        _ if flawed.is_some() => text + "Next: mend what the warnings name, and submit it again",
        Some(progress) if run.tasks.is_empty() => text + &next_step(&progress),
        _ => text + "Next: next_task",
    })
}

pub fn warnings(warnings: &[String]) -> String {
    warnings.iter().map(|warning| format!("warning: {warning}\n")).collect()
}

pub fn next_step(progress: &SpecProgress) -> String {
    let id = &progress.spec_id;
    let next = match (progress.awaiting_approval, progress.next_phase()) {
        (Some(phase), _) => {
            format!("ask the user to read {phase} and run `xc approve {id} --phase {phase}`")
        }
        _ if !progress.has_idea => "prompt for requirements, with an idea".into(),
        (_, Some(Phase::Fixup)) => "run fixup, which previews the review's diffs".into(),
        (_, None | Some(Phase::Final)) if progress.pending_fixups > 0 => format!(
            "before building, ask the user to read the review's diffs in {} and run \
             `xc resume {id} --phase fixup --apply-fixups`",
            Phase::Fixup.file_name()
        ),
        (_, Some(phase)) if phase > Phase::Tasks => {
            format!("next_task to build it, or first prompt for {phase}")
        }
        (_, Some(phase)) => format!("prompt for {phase}"),
        (_, None) => "next_task".into(),
    };
    let flags = report::flags(progress).map(|flags| flags + "\n");
    format!("{}Next: {next}", flags.unwrap_or_default())
}
