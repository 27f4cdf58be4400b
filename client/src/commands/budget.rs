//! `xc budget`.

use std::collections::BTreeMap;

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::budget::Spending;
use xchecker_protocol::job::Usage;
use xchecker_protocol::text::count;

use super::Exit;
use crate::app::App;
use crate::render::{self, table::table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How many days to show, today included [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let spending = app.daemon().await?.budget(args.days, app.caller()).await?;
    app.output.result("budget-json.v1", &spending, || describe(&spending))
}

fn describe(spending: &Spending) -> String {
    let Spending { today, today_here, days, by_day, by_model, by_spec } = spending;
    let mut text = format!(
        "Today (UTC), all your projects:  {today}\nToday, this project:             {today_here}\n"
    );
    if !by_day.is_empty() {
        text += &format!("\nThe last {}:\n", count((*days).into(), "day"));
    }
    for (heading, rows) in [("day", by_day), ("model", by_model), ("spec in this project", by_spec)]
    {
        if !rows.is_empty() {
            text += &format!("\n{}", sums(heading, rows));
        }
    }
    text
}

fn sums(heading: &str, rows: &BTreeMap<String, Usage>) -> String {
    let row = |(name, usage): (&String, &Usage)| {
        let (sent, written) =
            (render::amount(usage.tokens_input), render::amount(usage.tokens_output));
        [render::inert(name), usage.calls.to_string(), sent, written, usage.cost()]
    };
    table([heading, "calls", "tokens in", "tokens out", "cost"], rows.iter().map(row))
}
