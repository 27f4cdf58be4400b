//! The Gemini CLI, cut down to a model that reads a prompt and writes a reply.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use xchecker_protocol::{Failure, Stage};

use super::call::{Call, CallError, Stop, TRY_AGAIN, Tokens};
use super::program::{Program, Scratch, exit_error, exit_of};
use super::{Request, markers};
use crate::config::Project;
use crate::process::{Exit, ProcessError};
use crate::secrets::Scanned;

const DENY_ALL_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
const NO_KEY: i32 = 41;

/// `@.` or `@./`, where the CLI would take it for a whole path, as in the pattern `[^@.]`.
static MENTION_OF_THE_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\\?@(?:\\?\.(?:/\.?)*(?:[,;!?()\[\]{}"'`]|:\d)|(?:\\\.|\./\.?)\s|"\./?")"#)
        .expect("a built-in pattern is valid")
});

#[derive(Debug)]
pub struct GeminiCli {
    pub program: Program,
    max_tokens: Option<usize>,
}

impl GeminiCli {
    pub fn new(project: &Project, phase: Stage) -> Result<Self, Failure> {
        let config = &project.config.llm.gemini;
        Ok(Self {
            program: Program::find(project, &config.binary, "npm install -g @google/gemini-cli")?,
            max_tokens: config.profiles.get(&phase).and_then(|profile| Some(profile.max_tokens?.0)),
        })
    }

    /// The settings of the folder that it runs in.
    fn settings(&self) -> Value {
        let mut settings = json!({
            // Its own ten attempts would go uncounted. A few models have a fixed number instead.
            "general": {"maxAttempts": 1},
            "context": {"includeDirectoryTree": false},
            // `@generalist` in the prompt would call on one.
            "experimental": {"enableAgents": false},
        });
        if let Some(max_tokens) = self.max_tokens {
            let limit = json!({"generateContentConfig": {"maxOutputTokens": max_tokens}});
            // A match on the model's name would miss an alias such as `flash`.
            let rule = json!({"match": {"overrideScope": "core"}, "modelConfig": limit});
            settings["modelConfigs"] = json!({"customOverrides": [rule]});
        }
        settings
    }

    /// The CLI reads the nearest `.env` above its folder, which may be a repository's, and only
    /// failing that the user's, which may hold the key. This puts the user's nearest, yet outside
    /// the folder that `@path` can attach from.
    fn pass_on_users_env_file(&self, scratch: &Scratch) -> Result<(), ProcessError> {
        let env = self.program.env();
        let home = ["GEMINI_CLI_HOME", "HOME", "USERPROFILE"].iter().find_map(|name| env.get(name));
        let own = home.and_then(|home| {
            let files = [".gemini/.env", ".env"].map(|name| Path::new(home).join(name));
            files.into_iter().find(|file| file.is_file())
        });
        match own {
            Some(file) => scratch.link(".gemini/.env", &file),
            None => scratch.write(".gemini/.env", "").map(drop),
        }
    }

    pub async fn call(
        &self,
        model: &str,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        let (mut command, scratch) = self.program.command()?;
        scratch.write("work/.gemini/settings.json", &self.settings().to_string())?;
        // An `@path` that names an ignored file is left as it is.
        scratch.write("work/.geminiignore", "*\n")?;
        self.pass_on_users_env_file(&scratch)?;
        command
            // `--skip-trust` takes effect only after the folder's settings have been passed over.
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
            .env("GEMINI_SYSTEM_MD", scratch.write("system.md", &request.system)?)
            .args(["-o", "stream-json", "-m", model, "--admin-policy"])
            .arg(scratch.write("deny.toml", DENY_ALL_TOOLS)?)
            .args(["-e", "none", "--allowed-mcp-server-names", "none"]);
        // It reports success for a reply that a token limit or a safety filter cut off.
        let prompt = markers::demand(escape_folder_mentions(&request.flattened()));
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
        let hint = match self.max_tokens {
            Some(_) => "raise max_tokens in the phase's table under [llm.gemini.profiles]",
            None => TRY_AGAIN,
        };
        call.yielded.text = markers::extract(&call.yielded.text, hint)?.to_owned();
        Ok(Stop::Complete)
    }
}

/// Once any `@path` resolves, the CLI rewrites the spaces and backslashes around every `@` in the
/// prompt. Only the folder itself cannot be hidden from it. The backslash reaches the model, so no
/// other `@` gets one.
fn escape_folder_mentions(prompt: &str) -> String {
    let escape = |found: &regex::Captures<'_>| format!("\\{}", found[0].trim_start_matches('\\'));
    MENTION_OF_THE_FOLDER.replace_all(prompt, escape).into_owned()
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
    // It also lists a model that it routed with, or that failed before it fell back to another.
    let models = stats["models"].as_object().into_iter().flatten();
    let writer = models.max_by_key(|(_, used)| used["output_tokens"].as_u64());
    call.yielded.model = writer.map(|(model, _)| model.clone());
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
        None if said.contains("was blocked") => CallError::refusal(),
        None if exit.status.success() => CallError::transient(said),
        None => CallError::fatal(said, TRY_AGAIN),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_at_sign_that_names_the_folder_is_escaped() {
        for mention in ["[^@.]", r"(@\.)", "@./ ", r#"@".""#, "@.:12"] {
            assert_eq!(escape_folder_mentions(mention), mention.replace('@', r"\@"));
        }
        let harmless = r#"a@b.c @.env @./src .+@.+ [^\@.] "$@" ends in @. Then"#;
        assert_eq!(escape_folder_mentions(harmless), harmless);
    }
}
