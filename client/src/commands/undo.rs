//! `xc undo`.

use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;
use crate::render::diff::{self, Wording};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only show what would be reverted
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let report = app.daemon().await?.undo(Some(args.dry_run), app.caller()).await?;
    let verb = if report.applied { "Reverted" } else { "Would revert" };
    diff::report(&app.output, "undo-json.v1", &report, &Wording { verb, next: None })
}
