//! `xc attach`.

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Failure, FailureKind};

use super::job::{self, Following};
use super::{Exit, jobs};
use crate::app::App;
use crate::interrupts::Interrupts;
use crate::render::{self, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's number, or a spec for its latest job [default: the latest of all]
    #[arg(value_name = "JOB")]
    name: Option<String>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = jobs::daemon(app).await?;
    let all = daemon.jobs().await?.jobs;
    let job = match &args.name {
        Some(name) => jobs::named(&all, name)?.pop(),
        None => all.last(),
    };
    let job = job.ok_or_else(|| {
        Failure::usage("there are no jobs").hint("`xc run <id> --detach` starts one")
    })?;
    let (id, mut interrupts) = (job.job_id, Interrupts::listen()?);
    render::progress(&format!("Job {id}, on {}", job.spec_id));

    let mut following = Following::new([&job.spec_id].into_iter());
    following.add(daemon, id).await?;
    if !following.show_until(interrupts.next()).await? {
        return Err(Failure::new(
            FailureKind::Cancelled,
            format!("stopped following job {id}, which goes on"),
        )
        .hint(format!("to end it: xc cancel {id}")));
    }
    job::report(app, "run-json.v1", json!({"job_id": id}), &following.reports, |run| {
        report::summary(&app.output, run)
    })
}
