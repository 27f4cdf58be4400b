//! `xc diff`.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::render::{self, diff};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// A version's number, from `xc history` [default: each file's previous version]
    from: Option<usize>,
    /// The version to compare it with [default: the file as it is now]
    to: Option<usize>,
    /// Only the latest change to this phase's document
    #[arg(long, conflicts_with = "from", value_parser = phases(), ignore_case = true)]
    phase: Option<Phase>,
}

pub async fn run(app: &App, Args { id, from, to, phase }: Args) -> Exit {
    let differences = app.daemon().await?.diff(id, from, to, phase, app.caller()).await?;
    if differences.files.is_empty() {
        render::note(if from.is_some() {
            "they are the same"
        } else {
            "there is no earlier version to compare with"
        });
    }
    app.output.result("diff-json.v1", &differences, || {
        differences.files.iter().map(|file| diff::coloured(&file.diff)).collect()
    })
}
