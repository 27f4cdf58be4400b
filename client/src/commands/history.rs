//! `xc history`.

use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::history::{VersionInfo, VersionList};
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::render::{diff, document, inert, table::table};

const NOTE_WIDTH: usize = 50;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// Print the version of this number
    number: Option<usize>,
    /// Only the versions of this phase's document
    #[arg(long, conflicts_with = "number", value_parser = phases(), ignore_case = true)]
    phase: Option<Phase>,
}

pub async fn run(app: &App, Args { id, number, phase }: Args) -> Exit {
    let daemon = app.daemon().await?;
    if let Some(number) = number {
        let version = daemon.version(id, number, app.caller()).await?;
        return app.output.result("version-json.v1", &version, || document(&version.text));
    }
    let list = daemon.history(id, phase, app.caller()).await?;
    app.output.result("history-json.v1", &list, || describe(&list))
}

fn describe(VersionList { spec_id: id, versions }: &VersionList) -> String {
    if versions.is_empty() {
        return format!("{id} has no versions yet.\n");
    }
    let listed = table(
        ["", "version", "file", "time (UTC)", "origin", "lines", ""],
        versions.iter().map(row),
    );
    format!(
        "{listed}\n* is current. To see a change: xc diff {id} VERSION. To go back: xc restore {id} VERSION\n"
    )
}

fn row(version: &VersionInfo) -> [String; 7] {
    let origin = style(version.origin);
    let asked = version
        .instruction
        .iter()
        .flat_map(|text| text.lines().next())
        .map(|line| format!("\"{line}\""));
    let note: Vec<String> = version.model.iter().cloned().chain(asked).collect();
    [
        if version.current { "*" } else { "" }.into(),
        version.number.map_or("-".into(), |number| number.to_string()),
        inert(&version.file),
        version.at.map_or("now".into(), |time| time.strftime("%F %R").to_string()),
        if version.origin.was_accepted() { origin } else { origin.yellow() }.to_string(),
        diff::lines(version.added, version.removed),
        console::truncate_str(&inert(&note.join(", ")), NOTE_WIDTH, "…").into_owned(),
    ]
}
