//! `xc verify`.

use std::process::ExitCode;

use console::style;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::audit::{Discrepancy, DiscrepancyKind, SpecVerification};
use xchecker_protocol::text::count;

use super::Exit;
use crate::app::App;
use crate::render::{self, inert};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<SpecId>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let verification = app.daemon().await?.verify(Some(args.ids), app.caller()).await?;
    if verification.specs.is_empty() {
        render::note("there are no specs to verify");
    }
    app.output.print("verify-json.v1", &verification, || {
        verification.specs.iter().map(describe).collect()
    })?;
    Ok(if verification.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(
    SpecVerification { spec_id: id, documents, receipts, findings }: &SpecVerification,
) -> String {
    let checked = format!("{} and {}", count(*documents, "document"), count(*receipts, "receipt"));
    if findings.is_empty() {
        return format!("{id}: {checked} agree\n");
    }
    let line = |Discrepancy { kind, path, message }: &Discrepancy| {
        let kind = match kind {
            DiscrepancyKind::Edited => style("edited").yellow(),
            DiscrepancyKind::Missing => style("missing").red(),
            DiscrepancyKind::Inconsistent => style("inconsistent").red(),
        };
        format!("  {kind:12}  {}: {}\n", inert(path), inert(message))
    };
    format!(
        "{id}: {} in {checked}\n{}",
        count(findings.len(), "finding"),
        findings.iter().map(line).collect::<String>()
    )
}
