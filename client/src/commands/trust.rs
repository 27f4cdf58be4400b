//! `xc trust`.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::trust::{Permission, Trust};

use super::Exit;
use crate::app::App;
use crate::render::{inert, table::table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only list what the config asks for
    #[arg(long, visible_alias = "dry-run")]
    show: bool,
    /// Withdraw all trust from this project
    #[arg(long, conflicts_with = "show")]
    revoke: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    let trust = match args {
        Args { show: true, .. } => daemon.trust(app.caller()).await?,
        Args { revoke: true, .. } => daemon.revoke_trust(app.caller()).await?,
        Args { .. } => daemon.grant_trust(app.caller()).await?,
    };
    app.output.result("trust-json.v1", &trust, || describe(&trust))
}

fn describe(Trust { permissions }: &Trust) -> String {
    if permissions.is_empty() {
        return "The project's config names no hook, program, host or price, so it needs no trust.\n".into();
    }
    let row = |Permission { setting, value, trusted, .. }: &Permission| {
        [if *trusted { "yes" } else { "no" }.to_owned(), inert(setting), inert(value)]
    };
    let next = match permissions.iter().all(|permission| permission.trusted) {
        true => {
            "A setting that changes must be trusted again. `xc trust --revoke` withdraws them all."
        }
        false => "To allow these: xc trust",
    };
    format!("{}\n{next}\n", table(["trusted", "setting", "value"], permissions.iter().map(row)))
}
