//! Everything that `xc` prints. Results go to standard output, and all else to standard error.

mod canonical;
pub mod coverage;
pub mod diagnostics;
pub mod diff;
pub mod impact;
pub mod indexing;
pub mod live;
pub mod packet;
pub mod qa;
pub mod queue;
pub mod report;
pub mod status;
pub mod table;
pub mod trace;
pub mod watch;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use console::{Term, style, truncate_str};
use serde::Serialize;
use serde_json::json;
use xchecker_protocol::Failure;
use xchecker_protocol::job::Usage;

#[derive(Debug, Clone)]
pub struct Output {
    pub json: bool,
    pub cwd: PathBuf,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    schema_version: &'a str,
    #[serde(flatten)]
    value: T,
}

impl Output {
    /// As [`Self::print`], for a command that has then succeeded.
    pub fn result(
        &self,
        schema: &str,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<ExitCode, Failure> {
        self.print(schema, value, text).map(|()| ExitCode::SUCCESS)
    }

    /// As [`Self::result`], for a text that may fail to be made.
    pub fn try_result(
        &self,
        schema: &str,
        value: &impl Serialize,
        text: impl FnOnce() -> Result<String, Failure>,
    ) -> Result<ExitCode, Failure> {
        let text = (!self.json).then(text).transpose()?;
        self.result(schema, value, || text.unwrap_or_default())
    }

    /// Prints a command's result: `value` in canonical form with `--json`, else `text`.
    pub fn print(
        &self,
        schema: &str,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<(), Failure> {
        let unprintable = |error: &dyn std::error::Error| {
            Failure::failed(format!("cannot print the result: {error}"))
        };
        let printed = if self.json {
            let line = canonical::to_vec(&Versioned { schema_version: schema, value });
            let mut line = line.map_err(|error| unprintable(&error))?;
            line.push(b'\n');
            line
        } else {
            text().into_bytes()
        };
        match io::stdout().write_all(&printed) {
            // `xc status | head` has had what it wanted.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(unprintable(&error)),
            _ => Ok(()),
        }
    }

    /// For a command on which `--format json` is another way to say `--json`.
    pub fn with_json(&self, json: bool) -> Self {
        Self { json: self.json || json, cwd: self.cwd.clone() }
    }

    /// Reports a failure that ends the command.
    pub fn fail(&self, failure: &Failure) -> ExitCode {
        self.failure_as_json(failure);
        error(failure);
        ExitCode::from(failure.kind.exit_code())
    }

    /// Prints nothing without `--json`.
    pub fn failure_as_json(&self, failure: &Failure) {
        let fields = json!({"exit_code": failure.kind.exit_code(), "failure": failure});
        let _ = self.print("error-json.v1", &fields, String::new);
    }

    /// A path as the user would type it from here.
    pub fn path(&self, path: &Path) -> String {
        path.strip_prefix(&self.cwd).unwrap_or(path).display().to_string()
    }
}

pub fn progress(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn note(text: &str) {
    progress(&format!("{} {text}", style("note:").for_stderr().cyan().bold()));
}

pub fn warn(text: &str) {
    progress(&warning(text));
}

pub fn warn_of(warnings: &[String]) {
    warnings.iter().for_each(|warning| warn(warning));
}

fn warning(text: &str) -> String {
    format!("{} {}", style("warning:").for_stderr().yellow().bold(), inert(text))
}

pub fn error(failure: &Failure) {
    progress(&format!("{} {}", style("error:").for_stderr().red().bold(), inert(&failure.message)));
    if let Some(location) = &failure.location {
        progress(&format!("  {} {}", style("-->").for_stderr().blue().bold(), inert(location)));
    }
    if let Some(hint) = &failure.hint {
        progress(&format!("{} {}", style("hint:").for_stderr().cyan().bold(), inert(hint)));
    }
}

/// Text from a model, a server or a file name, made unable to command the terminal.
pub fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// A document: as it is for a file or a pipe, and [`inert`] for a terminal.
pub fn document(text: &str) -> String {
    if io::stdout().is_terminal() { inert(&text.replace("\r\n", "\n")) } else { text.to_owned() }
}

/// Text cut to what a terminal has left once `others` columns are taken. A pipe gets all of it.
pub fn fitted(text: &str, others: usize) -> String {
    let room = Term::stdout()
        .size_checked()
        .map_or(usize::MAX, |(_, width)| usize::from(width).saturating_sub(others).max(20));
    truncate_str(&inert(text), room, "…").into_owned()
}

/// "a", "a and b", "a, b and c".
pub fn listed(items: &[impl ToString]) -> String {
    let mut words: Vec<String> = items.iter().map(ToString::to_string).collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) }
}

/// 950, 12.3k, 1.2M.
pub fn amount(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..1_000_000 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Tokens and cost, or nothing if there were none.
fn usage(usage: Usage) -> String {
    if usage.tokens_input == 0 && usage.tokens_output == 0 {
        return String::new();
    }
    format!(
        "{} tokens in, {} out, {}",
        amount(usage.tokens_input),
        amount(usage.tokens_output),
        usage.cost()
    )
}
