//! `xc restore`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::text::count;

use super::Exit;
use crate::app::App;
use crate::render::{diff, report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec
    id: SpecId,
    /// Numbers from `xc history`, one for each file. What they replace stays in the history
    #[arg(required = true, value_name = "VERSION")]
    numbers: Vec<usize>,
}

pub async fn run(app: &App, Args { id, numbers }: Args) -> Exit {
    let restored = app.daemon().await?.restore(id, numbers, app.caller()).await?;
    app.output.result("restore-json.v1", &restored, || {
        let files: String = restored.files.iter().map(|file| diff::counts(file) + "\n").collect();
        let heading = match restored.files.len() {
            0 => "That is what is there already.".into(),
            changed => format!("Restored {}:", count(changed, "file")),
        };
        format!("{heading}\n{files}{}", report::next_line(&restored.progress))
    })
}
