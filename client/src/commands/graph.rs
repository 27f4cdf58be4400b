//! `xc graph`.

use std::path::PathBuf;

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::graph::RenderRequest;
use xchecker_protocol::text::count;

use super::Exit;
use crate::app::App;
use crate::render::warn_of;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Write one HTML file with the graph, the traceability matrix, coverage and its trend
    Render {
        /// Only the specs that have changed or been tested within this time: 7d, 90d
        #[arg(long, value_name = "TIME")]
        since: Option<String>,
        /// Only this spec and its neighbours
        #[arg(long, value_name = "ID")]
        ticket: Option<SpecId>,
        /// How far away a neighbour may be: a link is 1, and a shared area or file 2 [default: 2]
        #[arg(long, requires = "ticket", value_name = "N")]
        depth: Option<u8>,
        /// A name that ends in .json gets the data alone [default: .xchecker/run/graph.html]
        #[arg(long, short, alias = "output", value_name = "PATH")]
        out: Option<PathBuf>,
    },
}

pub async fn run(app: &App, Action::Render { since, ticket, depth, out }: Action) -> Exit {
    let request = RenderRequest { since, spec_id: ticket, depth, out };
    let rendered = app.daemon().await?.render(Some(request), app.caller()).await?;
    warn_of(&rendered.warnings);
    app.output.result("graph-render-json.v1", &rendered, || {
        let (nodes, edges) = (count(rendered.nodes, "node"), count(rendered.edges, "edge"));
        format!("Wrote {}, with {nodes} and {edges}\n", app.output.path(&rendered.path))
    })
}
