//! `xc status`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;
use crate::render::status;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec to show [default: list them all]
    id: Option<SpecId>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    match args.id {
        Some(id) => {
            let spec = daemon.status(id, app.caller()).await?;
            app.output
                .result("status-json.v2", &spec, || status::one(&app.output, &spec, app.verbose))
        }
        None => {
            let list = daemon.list(app.caller()).await?;
            app.output.try_result("status-list-json.v1", &list, || Ok(status::all(&list.read()?)))
        }
    }
}
