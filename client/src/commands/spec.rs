//! `xc spec`.

use std::path::PathBuf;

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
    /// Where the idea comes from, if none of --idea, --file and --ticket is given
    #[arg(long, value_enum, default_value_t = Source::Stdin)]
    source: Source,
    /// With --source gh, the repository [default: the config's]. The number is the id, or ends it
    #[arg(long, value_name = "OWNER/REPO")]
    gh: Option<String>,
    /// With --source fs, a file, or a folder with <id>.md, <id>.txt, problem_statement.txt or README.md
    #[arg(long, value_name = "PATH", required_if_eq("source", "fs"))]
    repo: Option<PathBuf>,
    #[command(flatten)]
    idea: IdeaArgs,
    #[command(flatten)]
    job: JobArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Source {
    Stdin,
    Gh,
    Fs,
}

async fn idea(
    app: &App,
    Args { id, source, gh, repo, idea, .. }: &Args,
) -> Result<String, Failure> {
    match (source, gh, repo) {
        (Source::Stdin, None, None) => {
            idea.read(app).await?.map_or_else(|| input::stdin("the idea"), Ok)
        }
        (Source::Gh, _, None) if idea.ticket.is_some() || !idea.are_given() => {
            let number = id
                .as_str()
                .rsplit(|c: char| !c.is_ascii_digit())
                .next()
                .filter(|digits| !digits.is_empty());
            let key = idea.ticket.as_deref().or(number).ok_or_else(|| {
                Failure::usage(format!("{id} does not end in an issue's number"))
                    .hint("name the issue: --ticket GH-42")
            })?;
            input::ticket(app, key, gh.clone()).await
        }
        (Source::Fs, None, Some(place)) if !idea.are_given() => {
            let names = [
                format!("{id}.md"),
                format!("{id}.txt"),
                "problem_statement.txt".into(),
                "README.md".into(),
            ];
            let file = names.iter().map(|name| place.join(name)).find(|file| file.is_file());
            if file.is_none() && place.is_dir() {
                return Err(Failure::usage(format!(
                    "{} has none of {}",
                    place.display(),
                    names.join(", ")
                ))
                .hint("give the file itself to --repo"));
            }
            input::file(file.as_ref().unwrap_or(place))
        }
        _ => Err(Failure::usage("the flags name more than one source")
            .hint("--gh goes with --source gh, and --repo with --source fs")),
    }
}

pub async fn run(app: &App, args: Args) -> Exit {
    let idea = idea(app, &args).await?;
    if idea.trim().is_empty() {
        return Err(Failure::failed("the idea is empty").hint(format!(
            "pipe it in or pass --idea \"…\"; `xc run {}` takes the idea that a spec has already",
            args.id
        )));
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
