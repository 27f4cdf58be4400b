//! `xc check`.

use std::process::ExitCode;

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::check::Rule;
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::render::diagnostics;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<SpecId>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Switch a rule off, by its code
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    disable: Vec<Rule>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

pub async fn run(app: &App, Args { ids, format, disable }: Args) -> Exit {
    if app.output.json && matches!(format, Format::Sarif | Format::Github) {
        return Err(Failure::usage("--json and --format ask for two forms").hint("leave one out"));
    }
    let report = app.daemon().await?.check(Some(ids), Some(disable), app.caller()).await?;
    let output = app.output.with_json(format == Format::Json);
    output.print("check-json.v1", &report, || match format {
        Format::Text | Format::Json => diagnostics::text(&report, &app.location, &app.output),
        Format::Sarif => diagnostics::sarif(&report, &app.location),
        Format::Github => diagnostics::github(&report, &app.location),
    })?;
    Ok(if report.errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
