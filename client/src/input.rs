//! Text from the user: ideas, replies and answers.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use xchecker_protocol::api::ApiClient;
use xchecker_protocol::{Failure, text};

use crate::app::App;

const MAX_INPUT_BYTES: u64 = 2 << 20;

#[derive(Debug, clap::Args)]
pub struct IdeaArgs {
    /// The idea, as text. Replaces the spec's idea, and keeps the old one in its history
    #[arg(long, value_name = "TEXT", conflicts_with = "file", allow_hyphen_values = true)]
    idea: Option<String>,
    /// The idea, from a file (- for standard input)
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The idea, from a ticket such as PROJ-123 or GH-42
    #[arg(long, value_name = "KEY", conflicts_with_all = ["idea", "file"])]
    pub ticket: Option<String>,
}

impl IdeaArgs {
    pub fn are_given(&self) -> bool {
        self.idea.is_some() || self.file.is_some() || self.ticket.is_some()
    }

    pub async fn read(&self, app: &App) -> Result<Option<String>, Failure> {
        match (&self.ticket, &self.file) {
            (Some(key), _) => ticket(app, key, None).await.map(Some),
            (_, Some(path)) => file(path).map(Some),
            _ => Ok(self.idea.clone()),
        }
    }
}

pub async fn ticket(app: &App, key: &str, github_repo: Option<String>) -> Result<String, Failure> {
    Ok(app.daemon().await?.ticket(key.into(), github_repo, app.caller()).await?.to_markdown())
}

pub fn stdin_is_piped() -> bool {
    !io::stdin().is_terminal()
}

/// Whether input is waiting, without reading it.
pub fn stdin_has_data() -> bool {
    #[cfg(unix)]
    return rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
    #[cfg(not(unix))]
    false
}

/// All of standard input. At a terminal, asks for `what` first.
pub fn stdin(what: &str) -> Result<String, Failure> {
    if !stdin_is_piped() {
        crate::render::progress(&format!(
            "Type or paste {what}, then press Ctrl-D on a line of its own."
        ));
    }
    read("standard input", Ok(io::stdin()))
}

pub fn file(path: &Path) -> Result<String, Failure> {
    if path == Path::new("-") {
        stdin("the text")
    } else {
        read(&path.display().to_string(), File::open(path))
    }
}

fn read(name: &str, source: io::Result<impl Read>) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let length = source
        .and_then(|source| source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            Failure::usage(format!("cannot read {name}: {error}")).hint("check the path")
        })?;
    if length as u64 > MAX_INPUT_BYTES {
        return Err(Failure::usage(format!("{name} is over the limit of 2 MiB"))
            .hint("shorten it; put long material in the repository and name the file"));
    }
    text::decode(&bytes).filter(|text| !text.contains('\0')).ok_or_else(|| {
        Failure::usage(format!("{name} is not UTF-8 text")).hint("save it as plain text, in UTF-8")
    })
}

/// Asks a yes-or-no question. Without a terminal, refuses and names the flag that answers it.
pub fn confirm(question: &str, flag: &str) -> Result<bool, Failure> {
    if stdin_is_piped() {
        return Err(Failure::usage(format!("there is no terminal to ask: {question}"))
            .hint(format!("pass {flag} to answer yes")));
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    let _ = io::stdin().read_line(&mut answer);
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// A line typed at the terminal, trimmed. `None` at the end of input.
pub async fn line(prompt: &str) -> Option<String> {
    eprint!("{prompt}");
    // A thread of its own, which the process does not wait for once it is interrupted.
    let (typed, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| typed.send(io::stdin().lines().next().and_then(Result::ok)));
    Some(line.await.ok()??.trim().to_owned())
}
