//! `xc init`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;

use super::Exit;
use crate::app::App;

const WAYS_IN: &str = "To get a model, do one of these, then run `xc doctor`:
  install the Claude CLI:  npm install -g @anthropic-ai/claude-code
  set another provider in the config, with its key in the environment or .env
With no model at all, `xc demo` shows a run, and `xc prompt` works through any chat window.";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Make an empty spec of this name, instead of a config
    id: Option<SpecId>,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    if let Some(id) = args.id {
        let setup = daemon.init_spec(id, app.caller()).await?;
        let (id, path) = (&setup.spec_id, app.output.path(&setup.spec_path));
        return app.output.result("init-spec-json.v1", &setup, || match setup.created {
            true => format!("Made {path}\nNext: xc run {id} --idea \"…\"\n"),
            false => format!("{path} exists already\n"),
        });
    }
    let setup = daemon.init_project(app.caller()).await?;
    app.output.result("init-json.v1", &setup, || {
        let verb = if setup.created { "Wrote" } else { "Kept" };
        let next = match (&setup.missing, &setup.usable) {
            (Some(problem), Some(usable)) => {
                format!("But {problem}.\nThis works here: provider = \"{usable}\"")
            }
            (Some(problem), None) => format!("But {problem}.\n\n{WAYS_IN}"),
            (None, _) => "Next: xc run my-feature --idea \"…\"".into(),
        };
        format!(
            "{verb} {}, with the provider {}.\n{next}\n",
            app.output.path(&setup.config_path),
            setup.provider
        )
    })
}
