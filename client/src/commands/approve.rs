//! `xc approve`.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::status::Freshness;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::render::{self, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// The phase whose document you have read
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Phase,
    /// Withdraw the approval
    #[arg(long)]
    revoke: bool,
}

pub async fn run(app: &App, Args { id, phase, revoke }: Args) -> Exit {
    let progress =
        app.daemon().await?.approve(id.clone(), phase, Some(revoke), app.caller()).await?;
    if !revoke && progress.freshness(phase) == Some(Freshness::Stale) {
        render::warn(&format!(
            "{phase} is stale, and a run that changes it will undo the approval; see `xc why {id}`"
        ));
    }
    app.output.result("approve-json.v1", &progress, || {
        let done = if revoke { "is not approved" } else { "is approved as it reads now" };
        format!("{} {done}.\n{}", phase.file_name(), report::next_line(&progress))
    })
}
