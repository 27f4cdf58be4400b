//! `xc trace`.

use console::{measure_text_width, style};
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::task::{Coverage, TaskState, Trace, TraceRow};

use super::Exit;
use crate::app::App;
use crate::render::{document, fitted, table::table};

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
    app.output.with_json(format == Format::Json).result("trace-json.v1", &trace, || match format {
        Format::Markdown => document(&trace.to_markdown()),
        Format::Table | Format::Json => describe(&trace),
    })
}

fn describe(Trace { spec_id, rows }: &Trace) -> String {
    if rows.is_empty() {
        return format!("{spec_id} has no criteria to trace.\n");
    }
    let tasks = |row: &TraceRow| {
        let ticked = row.tasks.iter().map(|task| {
            format!("{}{}", task.id, if task.state == TaskState::Done { "✓" } else { "" })
        });
        fitted(&ticked.collect::<Vec<_>>().join(" "), 55)
    };
    let taken =
        39 + rows.iter().map(|row| measure_text_width(&tasks(row))).max().unwrap_or(0).max(5);
    let cells = |row: &TraceRow| {
        let state = match row.state {
            Coverage::Uncovered => style(row.state).yellow(),
            Coverage::Planned => style(row.state),
            Coverage::Started => style(row.state).cyan(),
            Coverage::Done => style(row.state).green(),
        };
        let requirement = row.requirement.clone().unwrap_or_default();
        [
            requirement,
            row.criterion.clone(),
            state.to_string(),
            tasks(row),
            fitted(&row.design_sections.join("; "), taken),
        ]
    };
    let that_are = |state| rows.iter().filter(|row| row.state == state).count();
    format!(
        "{}\nOf {} criteria, {} have tasks and {} are done.\n",
        table(["requirement", "criterion", "state", "tasks", "design"], rows.iter().map(cells)),
        rows.len(),
        rows.len() - that_are(Coverage::Uncovered),
        that_are(Coverage::Done)
    )
}
