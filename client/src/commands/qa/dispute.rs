//! `xc qa dispute` and `xc qa disputes`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::dispute::{Dispute, DisputeRequest};
use xchecker_protocol::verdict::Class;

use crate::app::App;
use crate::commands::Exit;
use crate::render::{inert, qa, warn_of};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A spec or a ticket
    id: SpecId,
    /// Part of the scenario's title [default: the one that is failing]
    scenario: Option<String>,
    /// What the failure really is, such as TEST_BUG or REAL_BUG
    #[arg(long, alias = "to", value_parser = class)]
    class: Class,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// The run, as it is named in the spec's qa/verdicts/ [default: the scenario's latest]
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
    /// Who says so [default: git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
}

fn class(typed: &str) -> Result<Class, serde_json::Error> {
    serde_json::from_value(typed.to_uppercase().replace(['-', ' '], "_").into())
}

#[derive(Debug, clap::Args)]
pub struct ListArgs {
    /// Only those within this time: 24h, 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// `json` is another way to say --json
    #[arg(long, value_parser = ["text", "json"], default_value = "text")]
    format: String,
}

pub async fn run(app: &App, Args { id, scenario, class, reason, run, by }: Args) -> Exit {
    let request = DisputeRequest { spec_id: id, scenario, run_id: run, class, reason, by };
    let dispute = app.daemon().await?.dispute(request, app.caller()).await?;
    app.output.result("qa-dispute-json.v1", &dispute, || {
        format!(
            "{}To correct a ticket's comment too: xc qa report {}\n",
            entry(&dispute),
            dispute.spec_id
        )
    })
}

pub async fn list(app: &App, ListArgs { since, format }: ListArgs) -> Exit {
    let list = app.daemon().await?.disputes(since, app.caller()).await?;
    warn_of(&list.warnings);
    app.output.with_json(format == "json").result("qa-disputes-json.v1", &list, || {
        match &list.disputes[..] {
            [] => "There are no disputes.\n".into(),
            all => all.iter().map(entry).collect(),
        }
    })
}

fn entry(Dispute { at, spec_id, run_id, scenario, from, to, by, reason }: &Dispute) -> String {
    format!(
        "{}  {spec_id}  {}: {} → {}\n{}",
        at.strftime("%F"),
        inert(scenario),
        qa::class(*from),
        qa::class(*to),
        qa::indented(&format!("{by}, on the run {run_id}: {reason}"))
    )
}
