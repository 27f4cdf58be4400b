//! What an editor can have done to a spec: the commands, where each is offered, and their jobs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::status::{Freshness, SpecProgress};
use xchecker_protocol::task::TaskState;
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, Phase};

use super::Server;
use super::diagnostics::Due;
use super::documents::{Buffer, Document};
use super::editor::range;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Command {
    #[serde(rename = "xchecker.run")]
    Run,
    #[serde(rename = "xchecker.revise")]
    Revise,
    #[serde(rename = "xchecker.approve")]
    Approve,
    #[serde(rename = "xchecker.finishTask")]
    FinishTask,
    #[serde(rename = "xchecker.reopenTask")]
    ReopenTask,
    #[serde(rename = "xchecker.previewFixups")]
    PreviewFixups,
    #[serde(rename = "xchecker.applyFixups")]
    ApplyFixups,
    #[serde(rename = "xchecker.cancel")]
    Cancel,
}

impl Command {
    pub const ALL: [Self; 8] = [
        Self::Run,
        Self::Revise,
        Self::Approve,
        Self::FinishTask,
        Self::ReopenTask,
        Self::PreviewFixups,
        Self::ApplyFixups,
        Self::Cancel,
    ];
}

#[derive(Deserialize)]
struct Execution {
    command: Command,
    arguments: (Argument,),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Argument {
    /// The document, which need not exist yet.
    uri: Value,
    /// The id of a task, or an instruction.
    #[serde(default)]
    text: String,
}

struct Offer {
    line: usize,
    title: String,
    command: Command,
    /// That of the document that it is about.
    phase: Phase,
    text: String,
}

impl Offer {
    fn on_top(title: impl Into<String>, command: Command, phase: Phase) -> Self {
        Self { line: 0, title: title.into(), command, phase, text: String::new() }
    }
}

impl Server<'_> {
    /// Code lenses or, for a request with a range, code actions.
    pub async fn offers(&mut self, params: &Value) -> Result<Value, Failure> {
        let Some(document) = self.documents.at(&params["textDocument"]["uri"]) else {
            return Ok(Value::Null);
        };
        let (session, id) = (&document.session, document.spec_id.clone());
        let progress = session.daemon().await?.client.status(id, session.caller()).await?.progress;
        let is_busy = self.jobs.running.iter().any(|job| job.document.is_beside(&document));
        let mut offers = match is_busy {
            true => vec![Offer::on_top("Cancel", Command::Cancel, document.phase)],
            false => for_the_document(&document, &progress),
        };
        let at = params["range"]["start"]["line"].as_u64().map(|line| line as usize);
        if document.phase == Phase::Tasks {
            let symbols = self.symbols(&document).await?;
            for (place, task) in symbols.iter().enumerate() {
                let is_a_milestone =
                    symbols.get(place + 1).is_some_and(|next| next.parent == Some(place));
                let is_wanted = !is_a_milestone
                    && at.is_none_or(|at| (task.spot.line..=task.last_line).contains(&at));
                let (verb, command) = match task.state.filter(|_| is_wanted) {
                    Some(TaskState::Done) if at.is_some() => ("Reopen", Command::ReopenTask),
                    Some(TaskState::Open | TaskState::Started) => ("Tick", Command::FinishTask),
                    _ => continue,
                };
                let offer = Offer::on_top(format!("{verb} {}", task.id), command, Phase::Tasks);
                offers.push(Offer { line: task.spot.line, text: task.id.clone(), ..offer });
            }
        }
        let shaped = |Offer { line, title, command, phase, text }| {
            let arguments = [json!({"uri": document.sibling(phase), "text": text})];
            let command = json!({"title": title, "command": command, "arguments": arguments});
            match at {
                // Editors put no light bulb on each line for what is about the whole source.
                Some(_) if text.is_empty() => {
                    json!({"title": title, "kind": "source", "command": command})
                }
                Some(_) => json!({"title": title, "command": command}),
                None => json!({"range": range(line, 0, 0), "command": command}),
            }
        };
        Ok(offers.into_iter().map(shaped).collect())
    }

    pub async fn execute(&mut self, params: &Value) -> Result<(), Failure> {
        let Execution { command, arguments: (Argument { uri, text },) } =
            Execution::deserialize(params).map_err(|error| {
                Failure::usage(format!("the command is not valid: {error}"))
                    .hint("docs/editors.md lists them")
            })?;
        let document = self
            .documents
            .at(&uri)
            .ok_or_else(|| Failure::usage(format!("{uri} is not a spec's document")))?;
        let is_in_the_way = |buffer: &&Buffer| command != Command::Cancel && !buffer.is_saved();
        if let Some(unsaved) = self.documents.beside(&document).find(is_in_the_way) {
            let name = unsaved.document.phase.file_name();
            return Err(Failure::usage(format!("{name} is not as it is on disk"))
                .hint("load it again or, if you have changed it, save it"));
        }
        let (session, id, phase) =
            (document.session.clone(), document.spec_id.clone(), document.phase);
        let daemon = &session.daemon().await?.client;
        let mark = |id, state| Goal::Task { id, state, out_of_turn: false };
        let goal = match command {
            Command::Cancel => return self.cancel(|job| job.document.is_beside(&document)).await,
            Command::Approve => {
                daemon.approve(id, phase, None, session.caller()).await?;
                self.editor.tell(&format!("Approved {}", phase.file_name()));
                self.owe(document, Due::All);
                return Ok(());
            }
            Command::Run => Goal::Through(phase),
            Command::Revise => Goal::Revise { phase: Some(phase), instruction: text },
            Command::FinishTask => mark(text, TaskState::Done),
            Command::ReopenTask => mark(text, TaskState::Open),
            Command::PreviewFixups => Goal::Through(Phase::Fixup),
            Command::ApplyFixups => Goal::Phase(Phase::Fixup),
        };
        let request = RunRequest {
            apply_fixups: command == Command::ApplyFixups,
            ..RunRequest::new(id, goal)
        };
        let job_id = daemon.submit(request, session.caller()).await?.job_id;
        self.follow(document, job_id, Some(command)).await
    }
}

fn for_the_document(document: &Document, progress: &SpecProgress) -> Vec<Offer> {
    let phase = document.phase;
    let own = progress.phase_statuses.iter().find(|status| status.phase_id == phase);
    let mut offers = Vec::new();
    let mut offer =
        |title: String, command, phase| offers.push(Offer::on_top(title, command, phase));
    match progress.next_phase() {
        Some(next) if next <= phase && progress.freshness(phase) == Some(Freshness::Stale) => {
            offer("Stale: revise it".into(), Command::Run, phase);
        }
        Some(next) if progress.freshness(next).is_some() => {
            offer(format!("Revise {next}"), Command::Run, next)
        }
        Some(next) => offer(format!("Write {next}"), Command::Run, next),
        None => {}
    }
    if phase <= Phase::Tasks && own.is_some_and(|own| own.freshness.is_some() && !own.approved) {
        offer("Approve".into(), Command::Approve, phase);
    }
    if progress.pending_fixups > 0 && matches!(phase, Phase::Review | Phase::Fixup) {
        let files = count(progress.pending_fixups, "file");
        if phase == Phase::Review {
            offer("Preview the fixups".into(), Command::PreviewFixups, phase);
        }
        offer(format!("Apply the fixups to {files}"), Command::ApplyFixups, phase);
    }
    offers
}
