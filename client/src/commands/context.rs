//! `xc context`.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::input;
use crate::render::{self, indexing};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec [default: take an idea from standard input]
    id: Option<SpecId>,
    /// With a spec, the phase whose packet to show [default: the next to run]
    #[arg(long, requires = "id", value_parser = phases(), ignore_case = true)]
    phase: Option<Phase>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    let packet = match args.id {
        Some(id) => indexing::during(daemon, daemon.context(id, args.phase, app.caller())).await?,
        None => {
            let query = input::stdin("an idea")?;
            indexing::during(daemon, daemon.query_context(query, app.caller())).await?
        }
    };
    app.output.result("context-json.v1", &packet, || render::packet::describe(&packet, app.verbose))
}
