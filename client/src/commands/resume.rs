//! `xc resume`.

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::status::PhaseState;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::flags::phases;
use crate::render::report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// The phase to run
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Phase,
    /// Start the document over instead of revising it. The current one stays in the history
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let request = args.job.request(args.id.clone(), Goal::Phase(args.phase), None);
    let request = RunRequest { fresh: args.fresh, ..request };
    if args.job.dry_run {
        return job::dry_run(app, vec![request]).await;
    }
    let reports = job::follow(app, vec![request]).await?;
    let mut fields = json!({"spec_id": args.id, "phase": args.phase});
    if app.output.json
        && let Ok(status) = app.daemon().await?.status(args.id, app.caller()).await
    {
        let progress = &status.progress;
        let written = progress.phase_statuses.iter().filter(|phase| phase.freshness.is_some());
        let completed =
            progress.phase_statuses.iter().rfind(|phase| phase.status == PhaseState::Success);
        fields["current_inputs"] = json!({
            "spec_exists": true,
            "available_artifacts": written.map(|phase| phase.phase_id.file_name()).collect::<Vec<_>>(),
            "latest_completed_phase": completed.map(|phase| phase.phase_id),
        });
        fields["next_steps"] = report::next_step(progress).into();
    }
    job::report(app, "resume-json.v1", fields, &reports, |run| {
        report::diffs(run) + &report::summary(&app.output, run)
    })
}
