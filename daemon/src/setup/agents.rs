//! Tells coding agents of `xc mcp`. The files are the user's, so text is added and none is changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::project::{Agent, Registration};

use crate::spec::outline::span_of;
use crate::store::additions::{appended, like};
use crate::store::{StoreError, files};

const INSTRUCTIONS: &str = include_str!("agents.md");
const NAME: &str = "xchecker";

/// A file's text with our entry, `None` if it has one, or why it cannot take one.
type Merge = fn(&str) -> Result<Option<String>, String>;

fn files_of(agent: Agent) -> [(&'static str, Merge); 2] {
    match agent {
        Agent::Claude => {
            [(".mcp.json", |text| in_json(text, &["mcp"])), ("CLAUDE.md", in_markdown)]
        }
        Agent::Cursor => [
            (".cursor/mcp.json", |text| in_json(text, &["mcp", "${workspaceFolder}"])),
            ("AGENTS.md", in_markdown),
        ],
        Agent::Codex => [(".codex/config.toml", in_toml), ("AGENTS.md", in_markdown)],
    }
}

/// If any file cannot take its entry, none is written.
pub fn register(root: &Path, agents: &[Agent]) -> Result<Registration, Failure> {
    let (mut done, mut writes) =
        (Registration { changed: Vec::new(), kept: Vec::new() }, Vec::new());
    for (name, merge) in agents.iter().flat_map(|&agent| files_of(agent)) {
        let path = within(root, name)?;
        if done.changed.contains(&path) || done.kept.contains(&path) {
            continue;
        }
        let old = files::read(&path)?;
        let text = str::from_utf8(old.as_deref().unwrap_or_default())
            .map_err(|_| StoreError::NotText(path.clone()))?;
        let (mark, text) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let merged = merge(text).map_err(|problem| {
            Failure::usage(format!(
                "no file was changed, because {name} cannot take an entry: {problem}"
            ))
            .hint("mend it, or add the entry by hand as docs/agents.md shows")
        })?;
        match merged {
            Some(new) => {
                done.changed.push(path.clone());
                writes.push((path, format!("{mark}{new}"), old));
            }
            None => done.kept.push(path),
        }
    }
    for (path, new, old) in writes {
        files::write_seen(&path, old.as_deref(), new.as_bytes())?;
    }
    Ok(done)
}

/// `CLAUDE.md` is often a link to `AGENTS.md`. A link that leaves the project is not followed.
fn within(root: &Path, name: &str) -> Result<PathBuf, StoreError> {
    let path = root.join(name);
    let real = path
        .canonicalize()
        .ok()
        .or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
    let Some((real, real_root)) = real.zip(root.canonicalize().ok()) else { return Ok(path) };
    real.strip_prefix(real_root).map(|inside| root.join(inside)).map_err(|_| StoreError::Link(path))
}

fn in_markdown(text: &str) -> Result<Option<String>, String> {
    let heading = INSTRUCTIONS.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
    Ok((!text.contains(heading)).then(|| appended(text, INSTRUCTIONS)))
}

fn in_toml(text: &str) -> Result<Option<String>, String> {
    let parse =
        |text: &str| text.parse::<toml::Table>().map_err(|error| error.message().to_owned());
    if parse(text)?.get("mcp_servers").is_some_and(|servers| servers.get(NAME).is_some()) {
        return Ok(None);
    }
    let new =
        appended(text, &format!("[mcp_servers.{NAME}]\ncommand = \"xc\"\nargs = [\"mcp\"]\n"));
    parse(&new).map(|_| Some(new))
}

fn in_json(text: &str, args: &[&str]) -> Result<Option<String>, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let members = |object| {
        serde_json::from_str::<HashMap<String, &RawValue>>(object)
            .map_err(|error| format!("it is not a JSON object with no comments ({error})"))
    };
    let server: Value = json!({"type": "stdio", "command": "xc", "args": args});
    let entry = format!("\n    \"{NAME}\": {server}");
    let (object, added, margin) = match members(text)?.get("mcpServers") {
        Some(servers) if members(servers.get())?.contains_key(NAME) => return Ok(None),
        Some(servers) => (servers.get(), entry, "  "),
        None => (text.trim_start(), format!("\n  \"mcpServers\": {{{entry}\n  }}"), ""),
    };
    let is_alone = members(object)?.is_empty();
    let added = if is_alone { format!("{added}\n{margin}") } else { format!("{added},") };
    let (before, after) = text.split_at(span_of(text, object).start + 1);
    Ok(Some([before, &like(text, &added), after].concat()))
}
