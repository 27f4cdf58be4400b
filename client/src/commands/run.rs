//! `xc run`.

use serde_json::json;
use xchecker_protocol::job::Goal;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::input::IdeaArgs;
use crate::render::report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs to run. A new one takes its idea from --idea, --file or piped input
    #[arg(required = true, value_name = "ID")]
    ids: Vec<SpecId>,
    #[command(flatten)]
    idea: IdeaArgs,
    /// Stop after this phase
    #[arg(long, value_name = "PHASE", default_value = "final")]
    through: Phase,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(app: &App, mut args: Args) -> Exit {
    args.ids.sort();
    args.ids.dedup();
    let idea = match &args.ids[..] {
        [only] => job::idea_for(app, only, &args.idea).await?,
        _ if args.idea.read()?.is_some() => {
            return Err(Failure::usage("an idea goes with one spec").hint("name a single id"));
        }
        _ => None,
    };
    let request = |id| args.job.request(id, Goal::Through(args.through), idea.clone());
    let requests = args.ids.iter().cloned().map(request).collect();
    if args.job.dry_run {
        return job::dry_run(app, requests).await;
    }
    let reports = job::follow(app, requests).await?;
    job::report(app, "run-json.v1", json!({}), &reports, |run| report::summary(&app.output, run))
}
