//! `xc qa backfill` and `xc qa enrich`.

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::graph::Backfill;
use xchecker_protocol::job::{RunReport, RunRequest};
use xchecker_protocol::qa::QaStep;
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, SpecId};

use crate::app::App;
use crate::commands::{Exit, job};
use crate::render::{self, qa};

#[derive(Debug, Default, clap::Args)]
pub struct EnrichArgs {
    /// [default: backfill the log, and take every spec that is new or has changed]
    #[arg(value_name = "ID")]
    ids: Vec<SpecId>,
    /// Ask again, though nothing has changed
    #[arg(long, alias = "force", requires = "ids")]
    fresh: bool,
}

async fn backfilled(app: &App) -> Result<Backfill, Failure> {
    let backfill = app.daemon().await?.backfill(app.caller()).await?;
    render::warn_of(&backfill.warnings);
    Ok(backfill)
}

fn added(backfill: &Backfill) -> String {
    match backfill.events {
        0 => "The event log has all that the files say.".into(),
        events => format!("Added {} to the log.", count(events, "event")),
    }
}

pub async fn backfill(app: &App) -> Exit {
    let backfill = backfilled(app).await?;
    app.output.result("qa-backfill-json.v1", &backfill, || added(&backfill) + "\n")
}

pub async fn enrich(app: &App, EnrichArgs { mut ids, fresh }: EnrichArgs) -> Exit {
    let mut fields = json!({});
    if ids.is_empty() {
        let backfill = backfilled(app).await?;
        render::progress(&format!(
            "{} {} to enrich.",
            added(&backfill),
            count(backfill.unenriched.len(), "spec")
        ));
        (fields["events"], ids) = (backfill.events.into(), backfill.unenriched);
    }
    let requests = ids.into_iter().map(|id| RunRequest {
        fresh,
        wait: true,
        ..super::request(id, QaStep::Enrich)
    });
    let reports = job::follow(app, requests.collect()).await?;
    job::report(app, "qa-enrich-json.v1", fields, &reports, |run: &RunReport| qa::enriched(run))
}
