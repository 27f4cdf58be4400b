//! `xc cancel`.

use std::collections::BTreeMap;

use serde_json::json;
use xchecker_protocol::api::ApiClient;

use super::{Exit, jobs};
use crate::app::App;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's number, or a spec for all its jobs
    #[arg(required_unless_present = "all", value_name = "JOB")]
    names: Vec<String>,
    /// Cancel every job
    #[arg(long, conflicts_with = "names")]
    all: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = jobs::daemon(app).await?;
    let all = daemon.jobs().await?.jobs;
    let mut chosen = if args.all { all.iter().collect() } else { Vec::new() };
    for name in &args.names {
        chosen.extend(jobs::named(&all, name)?);
    }
    let live = chosen.into_iter().filter(|job| !job.state.has_ended());
    let live: BTreeMap<_, _> = live.map(|job| (job.job_id, &job.spec_id)).collect();

    // Newest first, so that none starts in the place of one just cancelled.
    let (mut cancelled, mut endings) = (BTreeMap::new(), Vec::new());
    for (&id, &spec) in live.iter().rev() {
        endings.push(daemon.follow(id, Some(usize::MAX)).await?);
        if daemon.cancel(id).await? {
            cancelled.insert(id, spec);
        }
    }
    // Once its last event has come, a job's spec is free.
    for mut ending in endings {
        ending.next().await;
    }
    let ids: Vec<_> = cancelled.keys().collect();
    app.output.result("cancel-json.v1", &json!({"cancelled": ids}), || match cancelled.is_empty() {
        true => "Nothing was left to cancel.\n".into(),
        false => {
            cancelled.iter().map(|(id, spec)| format!("Cancelled job {id}, on {spec}\n")).collect()
        }
    })
}
