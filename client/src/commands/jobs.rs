//! `xc jobs`, and how the commands about jobs name one.

use jsonrpsee::core::client::Client;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::queue::JobInfo;
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::connect::IfBusy;
use crate::render;

pub async fn run(app: &App) -> Exit {
    let list = daemon(app).await?.jobs().await?;
    app.output.result("jobs-json.v1", &list, || render::queue::jobs(&list.jobs, app.verbose))
}

/// The daemon that has the jobs.
pub async fn daemon(app: &App) -> Result<&Client, Failure> {
    if app.no_daemon {
        return Err(
            Failure::usage("jobs belong to the project's daemon").hint("leave out --no-daemon")
        );
    }
    app.daemon_or(IfBusy::UseIt).await
}

/// The job of this number, or else the jobs of the spec of this name. Oldest first, and never none.
pub fn named<'a>(jobs: &'a [JobInfo], name: &str) -> Result<Vec<&'a JobInfo>, Failure> {
    let (number, spec) = (name.parse().ok(), name.parse::<SpecId>().ok());
    let found: Vec<&JobInfo> = match jobs.iter().find(|job| Some(job.job_id) == number) {
        Some(job) => vec![job],
        None => jobs.iter().filter(|job| Some(&job.spec_id) == spec.as_ref()).collect(),
    };
    if found.is_empty() {
        return Err(Failure::usage(format!("no job has the number or the spec {name}"))
            .hint("`xc jobs` lists them"));
    }
    Ok(found)
}
