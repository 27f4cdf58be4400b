//! The Claude CLI, cut down to a model that reads a prompt and writes a reply.

use serde_json::Value;
use xchecker_protocol::{Failure, Stage};

use super::call::{Call, CallError, Stop, TRY_AGAIN};
use super::program::{Program, exit_error, exit_of};
use super::{Request, Wsl, anthropic, markers};
use crate::config::{OutputFormat, Project};
use crate::process::Running;
use crate::secrets::Scanned;

/// `--tools ""` alone would leave hooks, MCP servers and `CLAUDE.md` in force.
const CONFINEMENT: [&str; 8] = [
    "--tools",
    "",
    "--strict-mcp-config",
    "--setting-sources",
    "",
    "--safe-mode",
    "--disable-slash-commands",
    "--no-session-persistence",
];
const LOG_IN: &str = "run `claude` and log in, or set ANTHROPIC_API_KEY";

#[derive(Debug)]
pub struct ClaudeCli {
    pub program: Program,
    format: OutputFormat,
    max_turns: usize,
}

impl ClaudeCli {
    pub fn new(project: &Project, phase: Stage) -> Result<Self, Failure> {
        let config = &project.config;
        let binary = &config.llm.claude.binary;
        Ok(Self {
            program: match Wsl::if_chosen(project)? {
                Some(wsl) => Program::at(project, binary.clone(), Some(wsl)),
                None => Program::find(project, binary, "npm install -g @anthropic-ai/claude-code")?,
            },
            format: config.defaults.output_format,
            max_turns: config.max_turns(phase),
        })
    }

    pub async fn call(
        &self,
        model: &str,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        let (mut command, _scratch) = self.program.command()?;
        command
            // Without this, an `@path` anywhere in the prompt uploads that file.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            // Its own ten retries would go uncounted, and include a wrong key.
            .env("CLAUDE_CODE_MAX_RETRIES", "0")
            .args(["-p", "--output-format", &self.format.to_string(), "--model", model])
            .args(["--max-turns", &self.max_turns.to_string()])
            .args(CONFINEMENT)
            .args(["--system-prompt", &request.system]);
        match self.format {
            OutputFormat::StreamJson => {
                command.args(["--verbose", "--include-partial-messages"]);
                read_stream(self.program.spawn(command, request.flattened())?, call).await
            }
            // Of a reply that it had to continue, it prints only the last piece.
            OutputFormat::Text => {
                read_text(self.program.spawn(command, markers::demand(request.flattened()))?, call)
                    .await
            }
        }
    }
}

async fn read_text(mut running: Running, call: &mut Call<'_>) -> Result<Stop, CallError> {
    while let Some(line) = running.line(call.room).await? {
        call.push(&line)?;
    }
    let mut exit = exit_of(running, call).await?;
    if !exit.status.success() {
        let said = std::mem::take(&mut call.yielded.text);
        exit.stderr.push_str(&said);
        return Err(failure_in_words(&said).unwrap_or_else(|| exit_error(&exit)));
    }
    let hint = "use --output-format stream-json, which can join the pieces of a long reply";
    call.yielded.text = markers::extract(&call.yielded.text, hint)?.to_owned();
    Ok(Stop::Complete)
}

/// Text output has no fields, so the CLI's wording is all that tells its failures apart.
fn failure_in_words(output: &str) -> Option<CallError> {
    let said = output.lines().next()?;
    if ["Invalid API key", "Not logged in"].iter().any(|opening| said.starts_with(opening)) {
        return Some(CallError::fatal(said, LOG_IN));
    }
    let error = said.strip_prefix("API Error: ")?;
    if error.contains("can't help with this") {
        return Some(CallError::refusal());
    }
    let code = error.strip_prefix("Request rejected (").unwrap_or(error).split([' ', ')']).next();
    Some(match code.and_then(|code| code.parse().ok()) {
        Some(status) => CallError::from_status(status, said, None),
        None => CallError::fatal(said, TRY_AGAIN),
    })
}

async fn read_stream(mut running: Running, call: &mut Call<'_>) -> Result<Stop, CallError> {
    let mut stream = Stream::default();
    let cap = call.room;
    while let Some(line) = running.line(cap).await? {
        let event: Value = serde_json::from_str(&line).unwrap_or_default();
        // Each few words come wrapped in 300 bytes, so of those lines only the words count.
        if event["type"] != "stream_event" {
            call.spend(line.len())?;
        }
        stream.read(event, call)?;
    }
    let exit = exit_of(running, call).await?;
    match stream.result {
        Some(result) if result["is_error"] == true => Err(failure(&result, &stream.error)),
        Some(result) if exit.status.success() => match result["stop_reason"].as_str() {
            _ if result["subtype"].as_str().is_some_and(|subtype| subtype != "success") => {
                Err(failure(&result, ""))
            }
            Some(reason) => anthropic::stop(reason),
            None => Ok(Stop::Complete),
        },
        _ => Err(exit_error(&exit)),
    }
}

/// The state of a `stream-json` reply. Its `result` line holds only the last piece of the text,
/// so the text is gathered from the messages.
#[derive(Default)]
struct Stream {
    message_id: Value,
    /// Whether the CLI has asked the model to go on from where it was cut off.
    continuing: bool,
    /// How much of the text has come as deltas, and not yet as a message.
    unconfirmed: usize,
    error: String,
    result: Option<Value>,
}

impl Stream {
    fn read(&mut self, event: Value, call: &mut Call<'_>) -> Result<(), CallError> {
        let message = &event["message"];
        match event["type"].as_str().unwrap_or_default() {
            "system" if event["subtype"] == "init" => {
                call.yielded.program_version =
                    event["claude_code_version"].as_str().map(str::to_owned);
                if ["tools", "mcp_servers"].iter().any(|list| event[list].get(0).is_some()) {
                    return Err(CallError::fatal(
                        "the program offered the model tools, although it was told not to",
                        "update it, or use the anthropic provider",
                    ));
                }
            }
            "stream_event" => {
                let delta = anthropic::text_of(&event["event"]["delta"]);
                self.unconfirmed += delta.len();
                call.push(delta)?;
            }
            // The CLI's own error texts come dressed as the model's.
            "assistant" if message["model"] == "<synthetic>" => {
                event["error"].as_str().unwrap_or_default().clone_into(&mut self.error)
            }
            "assistant" => self.confirm(message, call)?,
            "user" => self.continuing = anthropic::message_text(message).contains("token limit"),
            "result" => {
                anthropic::read_usage(&event["usage"], &mut call.yielded.tokens);
                call.yielded.cost = event["total_cost_usd"].as_f64();
                self.result = Some(event);
            }
            _ => {}
        }
        Ok(())
    }

    fn confirm(&mut self, message: &Value, call: &mut Call<'_>) -> Result<(), CallError> {
        let text = anthropic::message_text(message);
        let shown = std::mem::take(&mut self.unconfirmed);
        if shown == 0 {
            call.show(&text)?;
        }
        // Any other new message starts over: after a refusal, a broken stream or a denied tool.
        let goes_on = std::mem::take(&mut self.continuing) || message["id"] == self.message_id;
        let reply = &mut call.yielded.text;
        reply.truncate(if goes_on { reply.len() - shown } else { 0 });
        reply.push_str(&text);
        self.message_id = message["id"].clone();
        call.yielded.model = message["model"].as_str().map(str::to_owned);
        Ok(())
    }
}

fn failure(result: &Value, error: &str) -> CallError {
    let said = result["result"].as_str().or(result["subtype"].as_str()).unwrap_or("it failed");
    let status = result["api_error_status"].as_u64().and_then(|status| status.try_into().ok());
    match (status, error) {
        _ if result["stop_reason"] == "refusal" => CallError::refusal(),
        (_, "authentication_failed") => CallError::fatal(said, LOG_IN),
        (Some(status), _) => CallError::from_status(status, said, None),
        (None, "server_error") => CallError::transient(said),
        (None, _) => CallError::fatal(said, TRY_AGAIN),
    }
}
