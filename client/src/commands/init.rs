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
    /// Pin the model and its program's version in the spec's lock.json
    #[arg(long, requires = "id")]
    create_lock: bool,
}

pub async fn run(app: &App, args: Args) -> Exit {
    let daemon = app.daemon().await?;
    if let Some(id) = args.id {
        let setup = daemon.init_spec(id, Some(args.create_lock), app.caller()).await?;
        let (id, path) = (&setup.spec_id, app.output.path(&setup.spec_path));
        return app.output.result("init-spec-json.v1", &setup, || {
            let pinned = setup.lock.as_ref().map(|lock| {
                let version = match lock.claude_cli_version.as_str() {
                    "" => String::new(),
                    version => format!(" and version {version} of its program"),
                };
                format!("Pinned the model {}{version} in {path}/lock.json\n", lock.model_full_name)
            });
            match (setup.created, pinned) {
                (true, pinned) => format!(
                    "Made {path}\n{}Next: xc run {id} --idea \"…\"\n",
                    pinned.unwrap_or_default()
                ),
                (false, pinned) => pinned.unwrap_or_else(|| format!("{path} exists already\n")),
            }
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
