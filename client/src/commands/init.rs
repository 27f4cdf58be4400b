//! `xc init`.

use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::project::Agent;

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
    /// Instead of writing a config, add `xc mcp` and a few instructions to these agents' files
    #[arg(long, value_name = "NAME", value_enum, value_delimiter = ',', conflicts_with = "id")]
    editor: Vec<Editor>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Editor {
    Claude,
    Cursor,
    Codex,
    All,
}

pub fn agents(editors: &[Editor]) -> Vec<Agent> {
    let agents = editors.iter().flat_map(|editor| match editor {
        Editor::Claude => &[Agent::Claude][..],
        Editor::Cursor => &[Agent::Cursor],
        Editor::Codex => &[Agent::Codex],
        Editor::All => &[Agent::Claude, Agent::Cursor, Agent::Codex],
    });
    agents.copied().collect()
}

async fn register(app: &App, editors: &[Editor]) -> Exit {
    let done = app.daemon().await?.register(agents(editors), app.caller()).await?;
    app.output.result("init-editor-json.v1", &done, || {
        let changed = done
            .changed
            .iter()
            .map(|path| format!("Added xchecker to {}\n", app.output.path(path)));
        let kept =
            done.kept.iter().map(|path| format!("{} has it already\n", app.output.path(path)));
        changed.chain(kept).collect::<String>()
            + "Next: restart the agent, and allow the xchecker server when it asks\n"
    })
}

pub async fn run(app: &App, args: Args) -> Exit {
    if !args.editor.is_empty() {
        return register(app, &args.editor).await;
    }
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
            "{verb} {}. The provider in effect is {}.\n{next}\n",
            app.output.path(&setup.config_path),
            setup.provider
        )
    })
}
