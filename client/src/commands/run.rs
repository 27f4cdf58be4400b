//! `xc run`.

use std::process::ExitCode;

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::{Failure, Phase, SpecId};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::connect::IfBusy;
use crate::flags::phases;
use crate::input::IdeaArgs;
use crate::render::{self, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs to run. A new one takes its idea from --idea, --file, --ticket or piped input
    #[arg(required_unless_present_any = ["all", "ticket"], value_name = "ID")]
    ids: Vec<SpecId>,
    /// Run every spec that has an idea
    #[arg(long, conflicts_with_all = ["ids", "idea", "file", "ticket"])]
    all: bool,
    #[command(flatten)]
    idea: IdeaArgs,
    /// Stop after this phase
    #[arg(long, value_name = "PHASE", default_value = "final", value_parser = phases(), ignore_case = true)]
    through: Phase,
    /// Queue the runs and return at once; `xc attach` follows one
    #[arg(long, conflicts_with = "dry_run")]
    detach: bool,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(app: &App, mut args: Args) -> Exit {
    if args.detach {
        if app.no_daemon {
            return Err(Failure::usage("--detach needs a daemon that outlives this command")
                .hint("leave out --no-daemon"));
        }
        app.daemon_or(IfBusy::Wait).await?;
    }
    if args.all {
        let specs = app.daemon().await?.list(app.caller()).await?.read()?;
        // One that cannot be read is run too, so that it fails and says why.
        let runnable =
            specs.into_iter().filter(|spec| spec.has_idea || spec.phase_statuses.is_empty());
        args.ids = runnable.map(|spec| spec.spec_id).collect();
        if args.ids.is_empty() {
            render::note("there are no specs to run");
        }
    }
    if let Some(key) = args.idea.ticket.as_ref().filter(|_| args.ids.is_empty()) {
        args.ids.push(
            key.parse()
                .map_err(|problem: String| Failure::usage(problem).hint("name the spec too"))?,
        );
    }
    args.ids.sort();
    args.ids.dedup();
    let idea = match &args.ids[..] {
        [only] if !args.all => job::idea_for(app, only, &args.idea).await?,
        _ if args.idea.are_given() => {
            return Err(Failure::usage("an idea goes with one spec").hint("name a single id"));
        }
        _ => None,
    };
    let request = |id| args.job.request(id, Goal::Through(args.through), idea.clone());
    let requests = args.ids.iter().cloned().map(request).collect();
    if args.job.dry_run {
        return job::dry_run(app, requests).await;
    } else if args.detach {
        return detach(app, requests).await;
    }
    let reports = job::follow(app, requests).await?;
    job::report(app, "run-json.v1", json!({}), &reports, |run| match reports.len() {
        1 => report::summary(&app.output, run),
        _ => report::brief(run),
    })
}

async fn detach(app: &App, requests: Vec<RunRequest>) -> Exit {
    let (mut jobs, mut text, mut exit_code) = (Vec::new(), String::new(), 0);
    let is_alone = requests.len() == 1;
    for request in requests {
        let id = request.spec_id.clone();
        match app.daemon().await?.submit(request, app.caller()).await.map_err(Failure::from) {
            Ok(job) => {
                text +=
                    &format!("Queued {id} as job {0}. To follow it: xc attach {0}\n", job.job_id);
                jobs.push(json!({"spec_id": id, "job_id": job.job_id}));
            }
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                exit_code = failure.kind.exit_code();
                jobs.push(json!({"spec_id": id, "job_id": null, "failure": failure}));
                render::error(&failure.meaning(id));
            }
        }
    }
    app.output.print("detach-json.v1", &json!({"jobs": jobs, "exit_code": exit_code}), || text)?;
    Ok(ExitCode::from(exit_code))
}
