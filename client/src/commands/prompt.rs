//! `xc prompt`.

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Phase, SpecId};

use super::{Exit, job};
use crate::app::App;
use crate::flags::phases;
use crate::input::IdeaArgs;
use crate::render;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The spec. A new one takes its idea from --idea, --file or piped input
    id: SpecId,
    /// The phase whose prompt to print
    #[arg(long, value_parser = phases(), ignore_case = true)]
    phase: Phase,
    #[command(flatten)]
    idea: IdeaArgs,
    /// Ask for a new document instead of a revision of the current one
    #[arg(long)]
    fresh: bool,
}

pub async fn run(app: &App, Args { id, phase, idea, fresh }: Args) -> Exit {
    let idea = job::idea_for(app, &id, &idea).await?;
    let daemon = app.daemon().await?;
    let prompt = render::indexing::during(
        daemon,
        daemon.prompt(id.clone(), phase, idea, Some(fresh), app.caller()),
    )
    .await?;
    let exit = app.output.result("prompt-json.v1", &prompt, || prompt.prompt.clone());
    prompt.warnings.iter().for_each(|warning| render::warn(warning));
    render::progress(&format!(
        "Paste that into a chat, and hand in the reply with: xc submit {id} --phase {phase}{}",
        if fresh { " --fresh" } else { "" }
    ));
    exit
}
