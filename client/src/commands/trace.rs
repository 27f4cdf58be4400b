//! `xc trace`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;
use crate::render::{document, trace::describe, warn_of};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// Markdown and JSON have each criterion's text too
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
}

pub async fn run(app: &App, Args { id, format }: Args) -> Exit {
    let trace = app.daemon().await?.trace(id, app.caller()).await?;
    warn_of(&trace.warnings);
    app.output.with_json(format == Format::Json).result("trace-json.v1", &trace, || match format {
        Format::Markdown => document(&trace.to_markdown()),
        Format::Table | Format::Json => describe(&trace),
    })
}
