//! `xc patch`.

use std::path::PathBuf;

use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;
use crate::input;
use crate::render::diff::{self, Wording};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A model's whole reply, with unified diffs or SEARCH/REPLACE blocks [default: standard input]
    file: Option<PathBuf>,
    /// Change the files instead of previewing the changes
    #[arg(long)]
    apply: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let reply = args.file.as_deref().map_or_else(|| input::stdin("the reply"), input::file)?;
    let report = app.daemon().await?.patch(reply, Some(args.apply), app.caller()).await?;
    let wording = match report.applied {
        true => Wording { verb: "Changed", next: Some("`xc undo` reverts it") },
        false => Wording { verb: "Would change", next: Some("add --apply to change the files") },
    };
    diff::report(&app.output, "patch-json.v1", &report, &wording)
}
