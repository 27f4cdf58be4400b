//! `xc submit`.

use std::path::PathBuf;

use serde_json::json;
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::{Failure, Phase, SpecId};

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
    /// The phase that the reply is for
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Phase,
    /// Read the reply from this file instead of standard input
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The reply starts the document over, and need not keep its ids
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let text = args.file.as_deref().map_or_else(|| input::stdin("the reply"), input::file)?;
    if text.trim().is_empty() {
        return Err(
            Failure::usage("the reply is empty").hint("pipe it in, or name its file with --file")
        );
    }
    let request = args.job.request(args.id, Goal::Reply { phase: args.phase, text }, None);
    let request = RunRequest { fresh: args.fresh, ..request };
    if args.job.dry_run {
        return job::dry_run(app, vec![request]).await;
    }
    let reports = job::follow(app, vec![request]).await?;
    job::report(app, "run-json.v1", json!({}), &reports, |run| {
        let id = &run.spec_id;
        let next = run.progress.as_ref().map(|progress| match progress.next_phase() {
            Some(Phase::Fixup) => format!("xc resume {id} --phase fixup"),
            Some(phase) if progress.awaiting_approval.is_none() => {
                format!("xc prompt {id} --phase {phase}")
            }
            _ => report::next_step(progress),
        });
        report::summary_then(&app.output, run, &next.unwrap_or_default())
    })
}
