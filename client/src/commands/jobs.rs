//! `xc jobs`, and how the commands about jobs name one.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::queue::JobInfo;
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::connect::IfBusy;
use crate::render;
use crate::transport::Client;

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
/// A spec can be named `2`, and then whichever is still running is meant.
pub fn named<'a>(jobs: &'a [JobInfo], name: &str) -> Result<Vec<&'a JobInfo>, Failure> {
    let (number, spec) = (name.parse().ok(), name.parse::<SpecId>().ok());
    let of_spec: Vec<&JobInfo> =
        jobs.iter().filter(|job| Some(&job.spec_id) == spec.as_ref()).collect();
    let spec_is_busy = of_spec.iter().any(|job| !job.state.has_ended());
    let found = match jobs.iter().find(|job| Some(job.job_id) == number) {
        Some(job) if !(job.state.has_ended() && spec_is_busy) => vec![job],
        _ => of_spec,
    };
    if found.is_empty() {
        return Err(Failure::usage(format!("no job has the number or the spec {name}"))
            .hint("`xc jobs` lists them"));
    }
    Ok(found)
}
