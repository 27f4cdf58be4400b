//! `xc revise`.

use serde_json::json;
use xchecker_protocol::job::Goal;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use super::job::{self, JobArgs};
use crate::app::App;
use crate::flags::phases;
use crate::input;
use crate::render::report;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// What to change, as in "also support TSV" (- for standard input)
    change: String,
    /// Change only this phase's document [default: add it to the idea, and revise them all]
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Option<Phase>,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(app: &App, Args { id, change, phase, job }: Args) -> Exit {
    let instruction = if change == "-" { input::stdin("the change")? } else { change };
    let request = job.request(id, Goal::Revise { phase, instruction }, None);
    if job.dry_run {
        return job::dry_run(app, vec![request]).await;
    }
    let reports = job::follow(app, vec![request]).await?;
    job::report(app, "run-json.v1", json!({}), &reports, |run| report::summary(&app.output, run))
}
