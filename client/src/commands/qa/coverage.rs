//! `xc qa coverage` and `xc qa fill-gap`.

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::coverage::{CoverageRequest, Standing};
use xchecker_protocol::job::RunRequest;
use xchecker_protocol::qa::QaStep;
use xchecker_protocol::{Failure, SpecId};

use crate::app::App;
use crate::commands::{Exit, job};
use crate::render::{coverage, report, warn_of};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only these specs, with each criterion's scenarios
    #[arg(value_name = "ID")]
    ids: Vec<SpecId>,
    /// Only this area, with the specs behind its risk
    #[arg(long, alias = "why", value_name = "SLUG")]
    area: Option<String>,
    /// List every spec, and not just the 10 with the widest gaps
    #[arg(long)]
    all: bool,
    /// Record the totals for the trend, whatever the config says
    #[arg(long)]
    snapshot: bool,
    /// Record nothing
    #[arg(long, conflicts_with = "snapshot")]
    no_snapshot: bool,
}

pub async fn run(app: &App, Args { ids, area, all, snapshot, no_snapshot }: Args) -> Exit {
    let is_chosen = !ids.is_empty() || area.is_some();
    let snapshot = (snapshot || no_snapshot).then_some(snapshot);
    let request = CoverageRequest { spec_ids: ids, area, all, snapshot };
    let report = app.daemon().await?.coverage(Some(request), app.caller()).await?;
    warn_of(&report.warnings);
    app.output.result("qa-coverage-json.v1", &report, || coverage::report(&report, is_chosen))
}

#[derive(Debug, clap::Args)]
pub struct FillArgs {
    /// A spec or a ticket
    #[arg(required_unless_present = "area")]
    id: Option<SpecId>,
    /// Instead, each spec in this area that has a gap
    #[arg(long, value_name = "SLUG", conflicts_with_all = ["id", "accept", "accept_all"])]
    area: Option<String>,
    /// Add these drafts to test.feature
    #[arg(long, value_name = "N", value_delimiter = ',')]
    accept: Vec<usize>,
    /// Add all of them
    #[arg(long, conflicts_with = "accept")]
    accept_all: bool,
    /// Replace the draft that there is. It stays in `xc history`
    #[arg(long, alias = "force", conflicts_with_all = ["accept", "accept_all"])]
    fresh: bool,
}

pub async fn fill(app: &App, FillArgs { id, area, accept, accept_all, fresh }: FillArgs) -> Exit {
    let mut ids: Vec<SpecId> = id.into_iter().collect();
    if let Some(name) = &area {
        let request =
            CoverageRequest { area: area.clone(), snapshot: Some(false), ..Default::default() };
        let specs = app.daemon().await?.coverage(Some(request), app.caller()).await?.specs;
        let open = specs
            .into_iter()
            .filter(|spec| spec.criteria.iter().any(|it| it.proof.status == Standing::Gap));
        ids.extend(open.map(|spec| spec.spec_id));
        if ids.is_empty() {
            return Err(Failure::usage(format!("no criterion in {name} lacks a scenario"))
                .hint("a scenario needs a criterion to verify: start a spec for the area, or fetch a ticket"));
        }
    }
    let step = if accept_all || !accept.is_empty() {
        QaStep::Adopt { numbers: accept }
    } else {
        QaStep::Draft
    };
    let requests =
        ids.into_iter().map(|id| RunRequest { fresh, ..super::request(id, step.clone()) });
    let reports = job::follow(app, requests.collect()).await?;
    job::report(app, "qa-json.v1", json!({}), &reports, |run| report::summary(&app.output, run))
}
