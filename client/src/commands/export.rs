//! `xc export`.

use std::path::{Path, PathBuf};

use serde_json::json;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::exchange::ExportFormat;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::render::document;

const SCHEMA: &str = "export-json.v1";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// [default: html for an --output that ends in .html, else markdown]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Html,
}

pub async fn run(app: &App, Args { id, format, output }: Args) -> Exit {
    let extension =
        output.as_ref().and_then(|path| Some(path.extension()?.to_str()?.to_ascii_lowercase()));
    let format = match (format, extension.as_deref()) {
        (Some(Format::Html), _) | (None, Some("html" | "htm")) => ExportFormat::Html,
        _ => ExportFormat::Markdown,
    };
    let export = app.daemon().await?.export(id, Some(format), app.caller()).await?;
    let Some(path) = output.filter(|path| path != Path::new("-")) else {
        return app.output.result(SCHEMA, &export, || document(&export.text));
    };
    if path.canonicalize().is_ok_and(|real| real.iter().any(|folder| folder == STATE_DIR)) {
        return Err(Failure::usage(format!("{} is one of xchecker's own files", path.display()))
            .hint("export to another path"));
    }
    std::fs::write(&path, &export.text).map_err(|error| {
        Failure::failed(format!("cannot write {}: {error}", path.display()))
            .hint("check the path and its permissions")
    })?;
    let fields = json!({"spec_id": export.spec_id, "format": format, "path": path});
    app.output.result(SCHEMA, &fields, || format!("Wrote {}\n", path.display()))
}
