//! `xc task`.

use std::collections::{HashMap, HashSet};

use console::style;
use serde_json::json;
use xchecker_protocol::SpecId;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Goal, RunReport, RunRequest};
use xchecker_protocol::task::{TaskInfo, TaskList, TaskState};

use super::{Exit, job};
use crate::app::App;
use crate::render::{self, document, fitted, indexing, inert};

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// List a spec's tasks
    List {
        /// The spec
        id: SpecId,
    },
    /// Print the brief of the task to do next, to hand to a coding agent
    Next {
        /// The spec
        id: SpecId,
        /// Print this task's brief instead
        task: Option<String>,
    },
    /// Mark a task as started
    Start(Target),
    /// Tick a task, if the project's [tasks] verify command passes
    Done(Target),
    /// Mark a task as not started
    Reopen(Target),
}

#[derive(Debug, clap::Args)]
pub struct Target {
    /// The spec
    id: SpecId,
    /// Its id in `xc task list`
    task: String,
    /// Go ahead although the tasks that it waits for are not done
    #[arg(long)]
    force: bool,
}

pub async fn run(app: &App, action: Action) -> Exit {
    let daemon = app.daemon().await?;
    let (target, state) = match action {
        Action::List { id } => {
            let list = daemon.tasks(id, app.caller()).await?;
            return app.output.result("tasks-json.v1", &list, || describe(&list));
        }
        Action::Next { id, task } => {
            let next = indexing::during(daemon, daemon.next_task(id, task, app.caller())).await?;
            next.warnings.iter().for_each(|warning| render::warn(warning));
            return app.output.result("task-next-json.v1", &next, || match &next.brief {
                Some(brief) => document(brief),
                None => format!("All of the tasks of {} are done.\n", next.spec_id),
            });
        }
        Action::Start(target) => (target, TaskState::Started),
        Action::Done(target) => (target, TaskState::Done),
        Action::Reopen(target) => (target, TaskState::Open),
    };
    let goal = Goal::Task { id: target.task, state, out_of_turn: target.force };
    // Several agents may be working on one spec.
    let reports =
        job::follow(app, vec![RunRequest { wait: true, ..RunRequest::new(target.id, goal) }])
            .await?;
    let task = reports.first().and_then(|run| run.tasks.first());
    job::report(app, "task-json.v1", json!({"task": task}), &reports, |run| outcome(run, state))
}

fn outcome(run: &RunReport, state: TaskState) -> String {
    let id = &run.spec_id;
    let Some(task) = run.tasks.first() else { return String::new() };
    let next = match state {
        TaskState::Started if task.id.starts_with('#') => {
            format!("xc task done {id} '{}'", task.id)
        }
        TaskState::Started => format!("xc task done {id} {}", task.id),
        TaskState::Open | TaskState::Done => format!("xc task next {id}"),
    };
    format!(
        "{}{} {next}\n",
        run.tasks.iter().map(|task| line(task, 0)).collect::<String>(),
        style("Next:").bold()
    )
}

fn describe(TaskList { spec_id, tasks }: &TaskList) -> String {
    let (mut depths, mut text) = (HashMap::new(), String::new());
    for task in tasks {
        let depth =
            task.parent.as_ref().and_then(|parent| depths.get(parent)).map_or(0, |depth| depth + 1);
        depths.insert(&task.id, depth);
        text += &line(task, depth);
    }
    let milestones: HashSet<&String> = tasks.iter().flat_map(|task| &task.parent).collect();
    let steps: Vec<&TaskInfo> =
        tasks.iter().filter(|task| !milestones.contains(&task.id)).collect();
    let done = steps.iter().filter(|task| task.state == TaskState::Done).count();
    format!("{text}{spec_id}: {done} of {} done\n", steps.len())
}

fn line(task: &TaskInfo, depth: usize) -> String {
    let is_done = task.state == TaskState::Done;
    let mark = match task.state {
        TaskState::Open => style("[ ]"),
        TaskState::Started => style("[-]").cyan(),
        TaskState::Done => style("[x]").green(),
    };
    let notes = [
        task.optional.then(|| "optional".into()),
        (!is_done && !task.blocked_by.is_empty())
            .then(|| format!("waits for {}", task.blocked_by.join(", "))),
        task.flagged.then(|| "to recheck".into()),
        task.evidence
            .as_ref()
            .filter(|run| is_done || !run.passed)
            .map(|run| if run.passed { "verified" } else { "failed to verify" }.into()),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    let notes =
        if notes.is_empty() { String::new() } else { format!("  ({})", inert(&notes.join("; "))) };
    let title = fitted(&task.title, 2 * depth + 5 + task.id.len() + notes.len());
    format!("{}{mark} {} {title}{}\n", "  ".repeat(depth), task.id, style(notes).dim())
}
