//! `xc spec`.

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::Goal;
use xchecker_protocol::status::{PhaseState, SpecStatus};
use xchecker_protocol::{Failure, Phase, SpecId};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::input::{self, IdeaArgs};
use crate::render::report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec to start, or to give a new idea
    id: SpecId,
    /// Where the idea comes from, if neither --idea nor --file is given
    #[arg(long, value_enum, default_value_t = Source::Stdin)]
    source: Source,
    #[command(flatten)]
    idea: IdeaArgs,
    #[command(flatten)]
    job: JobArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Source {
    Stdin,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let idea = match (args.idea.read()?, args.source) {
        (Some(idea), _) => idea,
        (None, Source::Stdin) => input::stdin("the idea")?,
    };
    if idea.trim().is_empty() {
        return Err(Failure::failed("the idea is empty")
            .hint(format!("pipe it in, or pass it: xc spec {} --idea \"…\"", args.id)));
    }
    let request = args.job.request(args.id.clone(), Goal::Phase(Phase::Requirements), Some(idea));
    if args.job.dry_run {
        return job::dry_run(app, vec![request]).await;
    }
    let reports = job::follow(app, vec![request]).await?;
    let mut fields = json!({"spec_id": args.id});
    if app.output.json
        && let Ok(status) = app.daemon().await?.status(args.id, app.caller()).await
    {
        fields = json_fields(app, &status);
    }
    job::report(app, "spec-json.v1", fields, &reports, |run| report::summary(&app.output, run))
}

fn json_fields(app: &App, status: &SpecStatus) -> serde_json::Value {
    let phases = status.progress.phase_statuses.iter().map(|phase| {
        let state = match phase.status {
            PhaseState::Success => "completed",
            PhaseState::Failed => "pending",
            PhaseState::NotStarted => "not_started",
        };
        let mut entry = json!({"phase_id": phase.phase_id, "status": state});
        if let Some(time) = phase.last_run {
            entry["last_run"] = json!(time);
        }
        entry
    });
    let setting = |key| status.effective_config.get(key).map(|setting| &setting.value);
    json!({
        "spec_id": status.progress.spec_id,
        "phases": phases.collect::<Vec<_>>(),
        "config_summary": {
            "execution_strategy": setting("execution_strategy"),
            "provider": setting("provider"),
            "spec_path": app.output.path(&status.spec_path),
        },
    })
}
