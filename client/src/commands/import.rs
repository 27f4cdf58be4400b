//! `xc import`.

use std::path::PathBuf;
use std::process::ExitCode;

use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::exchange::{ImportOutcome, Imported};
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::render::{self, listed, table::table};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// One spec's folder, or a project or folder that holds many
    path: PathBuf,
    /// The name for the spec [default: that of its folder]
    #[arg(long)]
    id: Option<SpecId>,
    /// Only say what would be imported
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(app: &App, Args { path, id, dry_run }: Args) -> Exit {
    let report = app.daemon().await?.import(path, id, Some(dry_run), app.caller()).await?;
    app.output.print("import-json.v1", &report, || describe(&report.specs, dry_run))?;
    let mut exit = ExitCode::SUCCESS;
    for (spec, reason) in report.specs.iter().filter_map(|spec| Some((spec, spec.reason.as_ref()?)))
    {
        render::error(
            &Failure::failed(format!("{} was not imported: {reason}", spec.spec_id))
                .at(app.output.path(&spec.source)),
        );
        exit = ExitCode::FAILURE;
    }
    Ok(exit)
}

fn describe(specs: &[Imported], dry_run: bool) -> String {
    let row = |spec: &Imported| {
        let note = match spec.outcome {
            ImportOutcome::Imported if spec.attachments.is_empty() => String::new(),
            ImportOutcome::Imported => {
                format!("{} in imported/", count(spec.attachments.len(), "more file"))
            }
            ImportOutcome::Unchanged => "imported before".into(),
            ImportOutcome::Refused => style("refused").red().to_string(),
        };
        let tasks = format!("{}/{}", spec.ticked, spec.tasks);
        [
            spec.spec_id.to_string(),
            spec.format.to_string(),
            listed(&spec.phases),
            spec.criteria.to_string(),
            tasks,
            note,
        ]
    };
    let imported =
        count(specs.iter().filter(|spec| spec.outcome == ImportOutcome::Imported).count(), "spec");
    let end = match dry_run {
        true => format!("Would import {imported}."),
        false => format!("Imported {imported}.\n{} xc check", style("Next:").bold()),
    };
    format!(
        "{}{end}\n",
        table(["spec", "from", "documents", "criteria", "ticked", ""], specs.iter().map(row))
    )
}
