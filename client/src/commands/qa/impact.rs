//! `xc qa impact`.

use clap::value_parser;
use serde_json::json;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::impact::{Cause, ImpactRequest, Rerun};
use xchecker_protocol::job::RunRequest;
use xchecker_protocol::qa::QaStep;

use crate::app::App;
use crate::commands::{Exit, job};
use crate::render::{self, impact, qa};

const SCHEMA: &str = "qa-impact-json.v1";

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("cause").required(true).args(["id", "diff"]))]
pub struct Args {
    /// A spec or a ticket
    id: Option<SpecId>,
    /// Instead, what has changed since the work branched off this git revision, committed or not
    #[arg(long, value_name = "REV")]
    diff: Option<String>,
    /// 1 for direct hits, 2 for linked tickets too, 3 for similar ones too [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=3))]
    depth: Option<u8>,
    /// Leave out the scenarios that score less
    #[arg(long, value_name = "SCORE")]
    min_score: Option<f64>,
    /// Run the scenarios, and exit 1 if any fails
    #[arg(long)]
    run: bool,
}

pub async fn run(app: &App, Args { id, diff, depth, min_score, run }: Args) -> Exit {
    let of = id.map_or_else(|| Cause::Diff(diff.unwrap_or_default()), Cause::Spec);
    let found =
        app.daemon().await?.impact(ImpactRequest { of, depth, min_score }, app.caller()).await?;
    render::warn_of(&found.warnings);
    if !run || found.reruns.is_empty() {
        if run && !found.scenarios.is_empty() {
            render::warn("none of them has a test yet, so nothing was run");
        }
        return app.output.result(SCHEMA, &found, || impact::report(&found, min_score));
    }
    if !app.output.json {
        app.output.print(SCHEMA, &found, || impact::report(&found, min_score) + "\n")?;
    }
    let request = |Rerun { spec_id, grep }: &Rerun| RunRequest {
        wait: true,
        ..super::request(spec_id.clone(), QaStep::Exec { grep: Some(grep.clone()) })
    };
    let reports = job::follow(app, found.reruns.iter().map(request).collect()).await?;
    job::report(app, SCHEMA, json!(found), &reports, |report| {
        let run = report.qa.as_ref().and_then(|qa| qa.run.as_ref());
        run.map(|run| qa::rerun(&report.spec_id, run)).unwrap_or_default()
    })
}
