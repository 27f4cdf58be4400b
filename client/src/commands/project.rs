//! `xc project`.

use std::path::PathBuf;

use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::text::count;
use xchecker_protocol::workspace::{Execution, Member, Standing, Timeline, WorkspaceStatus};
use xchecker_protocol::{Failure, SpecId};

use super::Exit;
use crate::app::App;
use crate::render::{amount, inert, table::table};

const SCHEMA: &str = "workspace-status-json.v1";

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Write workspace.yaml here
    Init {
        /// What to call the workspace
        name: String,
    },
    /// Add a spec, which need not exist yet
    AddSpec {
        /// The spec
        id: SpecId,
        /// A tag for it; may be repeated
        #[arg(short, long = "tag", value_name = "TAG")]
        tags: Vec<String>,
        /// If it is there already, replace its tags
        #[arg(long)]
        force: bool,
        /// The workspace's file [default: the nearest upward]
        #[arg(long, value_name = "PATH")]
        workspace: Option<PathBuf>,
    },
    /// List the specs with their tags
    List(Choice),
    /// Show how each spec stands
    Status(Choice),
    /// Open `xc tui` on the workspace's specs
    Tui(Choice),
    /// List a spec's attempts, with their tokens
    History {
        /// The spec
        id: SpecId,
    },
}

#[derive(Debug, clap::Args)]
pub struct Choice {
    /// Only the specs with this tag; may be repeated
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The workspace's file [default: the nearest upward]
    #[arg(long, value_name = "PATH")]
    workspace: Option<PathBuf>,
}

pub async fn run(app: &App, action: Action) -> Exit {
    let (daemon, output) = (app.daemon().await?, &app.output);
    let status =
        |Choice { tags, workspace }| daemon.workspace_status(Some(tags), workspace, app.caller());
    let title = |found: &WorkspaceStatus| {
        format!(
            "{}  {}\n",
            style(inert(&found.workspace_name)).bold(),
            style(output.path(&found.workspace_path)).dim()
        )
    };
    match action {
        Action::Init { name } => {
            let made = daemon.init_workspace(name, app.caller()).await?;
            output.result(SCHEMA, &made, || {
                format!(
                    "Wrote {}\n{} xc project add-spec <id>\n",
                    output.path(&made.workspace_path),
                    style("Next:").bold()
                )
            })
        }
        Action::AddSpec { id, tags, force, workspace } => {
            let added = daemon
                .add_to_workspace(id.clone(), Some(tags), Some(force), workspace, app.caller())
                .await?;
            output.result(SCHEMA, &added, || {
                format!("{id} is in the workspace {}.\n", inert(&added.workspace_name))
            })
        }
        Action::List(choice) => {
            let found = status(choice).await?;
            let row =
                |member: &Member| [member.spec_id.to_string(), standing(member), tags(member)];
            output.result(SCHEMA, &found, || {
                title(&found) + &table(["spec", "status", "tags"], found.specs.iter().map(row))
            })
        }
        Action::Status(choice) => {
            let found = status(choice).await?;
            output.result(SCHEMA, &found, || title(&found) + &in_full(&found))
        }
        Action::Tui(choice) => {
            let members = status(choice).await?.specs.into_iter();
            crate::tui::run(app, Some(members.map(|member| member.spec_id).collect())).await
        }
        Action::History { id } => {
            let timeline = daemon.timeline(id, app.caller()).await?;
            output.try_result("workspace-history-json.v1", &timeline, || history(&timeline))
        }
    }
}

fn standing(member: &Member) -> String {
    let word = style(member.status);
    let word = match member.status {
        Standing::Success => word.green(),
        Standing::Failed => word.red(),
        Standing::Stale | Standing::Pending => word.yellow(),
        Standing::NotStarted => word.dim(),
    };
    word.to_string()
}

fn tags(member: &Member) -> String {
    inert(&member.tags.join(", "))
}

fn in_full(WorkspaceStatus { specs, summary, .. }: &WorkspaceStatus) -> String {
    let row = |member: &Member| {
        [
            member.spec_id.to_string(),
            standing(member),
            member.latest_phase.map(|phase| phase.to_string()).unwrap_or_default(),
            member.last_activity.map(|time| time.strftime("%F %R").to_string()).unwrap_or_default(),
            if member.pending_fixups > 0 { "pending" } else { "" }.into(),
            tags(member),
        ]
    };
    format!(
        "{}{}: {} successful, {} failed, {} stale, {} pending, {} not started\n",
        table(
            ["spec", "status", "phase", "last run (UTC)", "fixups", "tags"],
            specs.iter().map(row)
        ),
        count(summary.total_specs, "spec"),
        summary.successful_specs,
        summary.failed_specs,
        summary.stale_specs,
        summary.pending_specs,
        summary.not_started_specs,
    )
}

fn history(Timeline { timeline, metrics, .. }: &Timeline) -> Result<String, Failure> {
    let row = |attempt: &Execution| {
        let exit = style(attempt.exit_code);
        [
            attempt.timestamp.strftime("%F %T").to_string(),
            attempt.phase.clone(),
            if attempt.success { exit } else { exit.red() }.to_string(),
            attempt.tokens_input.map(amount).unwrap_or_default(),
            attempt.tokens_output.map(amount).unwrap_or_default(),
            inert(attempt.model.as_deref().unwrap_or_default()),
        ]
    };
    Ok(format!(
        "{}{}, {} failed; {} tokens in, {} out\n",
        table(
            ["time (UTC)", "phase", "exit", "in", "out", "model"],
            timeline.read()?.iter().map(row)
        ),
        count(metrics.total_executions, "attempt"),
        metrics.failed_executions,
        amount(metrics.total_tokens_input),
        amount(metrics.total_tokens_output),
    ))
}
