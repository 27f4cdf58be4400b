//! The Gemini CLI, cut down to a model that reads a prompt and writes a reply.

use serde_json::{Value, json};
use xchecker_protocol::{Failure, Phase};

use super::call::{Call, CallError, Stop, TRY_AGAIN, Tokens};
use super::program::{Program, exit_error, exit_of};
use super::{Request, markers};
use crate::config::Project;
use crate::process::Exit;
use crate::secrets::Scanned;

const DENY_ALL_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
const NO_KEY: i32 = 41;

#[derive(Debug)]
pub struct GeminiCli {
    pub program: Program,
    max_tokens: Option<usize>,
}

impl GeminiCli {
    pub fn new(project: &Project, phase: Phase) -> Result<Self, Failure> {
        let config = &project.config.llm.gemini;
        Ok(Self {
            program: Program::find(project, &config.binary, "npm install -g @google/gemini-cli")?,
            max_tokens: config.profiles.get(&phase).and_then(|profile| Some(profile.max_tokens?.0)),
        })
    }

    /// The settings of the folder that it runs in.
    fn settings(&self, model: &str) -> Value {
        let mut settings = json!({
            // Its own ten attempts would go uncounted.
            "general": {"maxAttempts": 1},
            "context": {"includeDirectoryTree": false},
        });
        if let Some(max_tokens) = self.max_tokens {
            let limit = json!({"generateContentConfig": {"maxOutputTokens": max_tokens}});
            settings["modelConfigs"] =
                json!({"customOverrides": [{"match": {"model": model}, "modelConfig": limit}]});
        }
        settings
    }

    pub async fn call(
        &self,
        model: &str,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        let (mut command, scratch) = self.program.command()?;
        scratch.write("work/.gemini/settings.json", &self.settings(model).to_string())?;
        command
            .env("GEMINI_SYSTEM_MD", scratch.write("system.md", &request.system)?)
            .args(["-o", "stream-json", "-m", model, "--skip-trust", "--admin-policy"])
            .arg(scratch.write("deny.toml", DENY_ALL_TOOLS)?)
            .args(["-e", "none", "--allowed-mcp-server-names", "none"]);
        // It reports success for a reply that a token limit or a safety filter cut off.
        let prompt = markers::demand(request.flattened());
        // It echoes the prompt, in which JSON may spend six bytes on one.
        let line_cap = call.room + prompt.len() * 6;
        let mut running = self.program.spawn(command, prompt)?;

        let (mut result, mut complaint) = (Value::Null, String::new());
        while let Some(line) = running.line(line_cap).await? {
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            match (event["type"].as_str().unwrap_or_default(), event["role"].as_str()) {
                ("message", Some("assistant")) => {
                    call.push(event["content"].as_str().unwrap_or_default())?
                }
                ("message", _) => {}
                ("error", _) => {
                    event["message"].as_str().unwrap_or_default().clone_into(&mut complaint)
                }
                ("result", _) => result = event,
                _ => call.spend(line.len())?,
            }
        }
        read_stats(&result["stats"], call);
        let exit = exit_of(running, call).await?;
        if result["status"] != "success" || !exit.status.success() {
            return Err(failure(result["error"]["message"].as_str().unwrap_or(&complaint), &exit));
        }
        call.yielded.text = markers::extract(&call.yielded.text)?.to_owned();
        Ok(Stop::Complete)
    }
}

fn read_stats(stats: &Value, call: &mut Call<'_>) {
    let Some(input) = stats["input_tokens"].as_u64() else { return };
    let cache_read = stats["cached"].as_u64().unwrap_or(0);
    let output = stats["output_tokens"].as_u64().unwrap_or(0);
    call.yielded.tokens = Some(Tokens {
        input: input.saturating_sub(cache_read),
        cache_write: 0,
        cache_read,
        output,
    });
    call.yielded.model =
        stats["models"].as_object().and_then(|models| models.keys().next().cloned());
}

fn failure(said: &str, exit: &Exit) -> CallError {
    let said = said.lines().next().unwrap_or_default();
    // It exits with the HTTP status, of which the system keeps the low eight bits.
    let status = [400_u16, 401, 403, 429, 500, 502, 503, 504].into_iter().find(|&status| {
        exit.status.code().is_some_and(|code| code % 256 == i32::from(status) % 256)
    });
    match status {
        Some(status) => CallError::from_status(status, said, None),
        None if exit.status.code() == Some(NO_KEY) => CallError::fatal(
            exit_error(exit).failure.message,
            "run `gemini` and log in, or set GEMINI_API_KEY",
        ),
        None if said.is_empty() => exit_error(exit),
        None if exit.status.success() => CallError::transient(said),
        None => CallError::fatal(said, TRY_AGAIN),
    }
}
