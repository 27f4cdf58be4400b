//! Reads config files, `.env`, variables and flags into entries.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde_json::Value;
use xchecker_protocol::status::ConfigSource;
use xchecker_protocol::{Failure, text};

use super::entry::{Entry, Origin, leaves, line_at, split};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The variables that set a key.
const VARIABLES: [(&str, &str); 7] = [
    ("XCHECKER_ENV", "run.env"),
    ("XCHECKER_LLM_PROVIDER", "llm.provider"),
    ("XCHECKER_LLM_FALLBACK_PROVIDER", "llm.fallback_provider"),
    ("XCHECKER_LLM_PROMPT_TEMPLATE", "llm.prompt_template"),
    ("XCHECKER_LLM_GEMINI_DEFAULT_MODEL", "llm.gemini.default_model"),
    ("XCHECKER_EXECUTION_STRATEGY", "llm.execution_strategy"),
    ("XCHECKER_OPENROUTER_BUDGET", "llm.openrouter.budget"),
];

/// A file's bytes, or `None` if there is no such file.
fn read(path: &Path, name: &str) -> Result<Option<Vec<u8>>, Failure> {
    let bytes = path.metadata().and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(io::ErrorKind::NotFound.into()),
        0..=MAX_FILE_BYTES => fs::read(path),
        _ => Err(io::Error::other("it is over the limit of 1 MiB")),
    });
    match bytes {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Failure::usage(format!("cannot read {name}: {error}"))),
    }
}

/// A TOML file's text and value, if there is such a file. Errors call it `name`, and what it is `what`.
pub fn toml_file<T: DeserializeOwned>(
    path: &Path,
    name: &str,
    what: &str,
) -> Result<Option<(Arc<str>, T)>, Failure> {
    let Some(bytes) = read(path, name)? else {
        return Ok(None);
    };
    let text: Arc<str> = text::decode(&bytes)
        .ok_or_else(|| {
            Failure::usage(format!("the {what} is not UTF-8 text"))
                .at(name)
                .hint("save it as UTF-8")
        })?
        .into();
    let tree = toml::from_str(&text).map_err(|error| {
        let line = line_at(&text, error.span().map_or(0, |span| span.start));
        let has_curly_quotes =
            text.lines().nth(line - 1).is_some_and(|line| line.contains(['“', '”', '‘', '’']));
        Failure::usage(format!("the {what} is not valid TOML: {}", error.message()))
            .at(format!("{name}:{line}"))
            .hint(if has_curly_quotes {
                "replace the curly quotes with straight ones"
            } else {
                "write [table] headers and key = \"value\" lines, each key once"
            })
    })?;
    Ok(Some((text, tree)))
}

/// The entries of a config file, which errors call `name`.
pub fn file(path: &Path, name: &str, source: ConfigSource) -> Result<Vec<Entry>, Failure> {
    let Some((text, tree)) = toml_file::<Value>(path, name, "config")? else {
        return Ok(Vec::new());
    };
    let origin = Origin::File { name: name.into(), text };
    let entries =
        leaves(tree).into_iter().map(|(key, value)| Entry::new(key, value, source, origin.clone()));
    let mut entries: Vec<Entry> = entries.collect();
    // Where a file uses two spellings of a key, the main one wins.
    entries.sort_by_key(|entry| !entry.is_synonym());
    Ok(entries)
}

/// The entries that `XCHECKER_*` variables make.
pub fn variables(
    lookup: impl Fn(&str) -> Result<Option<String>, Failure>,
    source: ConfigSource,
) -> Result<Vec<Entry>, Failure> {
    let mut entries = Vec::new();
    for (name, key) in VARIABLES {
        let Some(text) = lookup(name)? else { continue };
        let value = text.trim().parse::<i64>().map_or_else(|_| text.trim().into(), Value::from);
        let origin = Origin::Named(format!("{name} in {}", source.describe()));
        entries.push(Entry::new(split(key), value, source, origin));
    }
    Ok(entries)
}

pub fn flags(settings: &BTreeMap<String, Value>) -> impl Iterator<Item = Entry> {
    settings.iter().map(|(key, value)| {
        let origin = Origin::Named("the command line".into());
        Entry::new(split(key), value.clone(), ConfigSource::Cli, origin)
    })
}

/// A project's `.env`. It belongs to the project's own programs too, so only the lines that are
/// asked for are parsed, and the others may be in any dialect.
pub struct Dotenv(String);

impl Dotenv {
    pub fn read(project_root: &Path) -> Result<Self, Failure> {
        let bytes = read(&project_root.join(".env"), ".env")?.unwrap_or_default();
        Ok(Self(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n")))
    }

    pub fn get(&self, name: &str) -> Result<Option<String>, Failure> {
        let assigns = |line: &str| {
            let left = line.split_once('=').map_or("", |(left, _)| left);
            left.trim().trim_start_matches("export ").trim() == name
        };
        let Some((index, line)) =
            self.0.lines().enumerate().filter(|(_, line)| assigns(line)).last()
        else {
            return Ok(None);
        };
        match dotenvy::from_read_iter(line.as_bytes()).next() {
            Some(Ok((_, value))) => Ok(Some(value).filter(|value| !value.is_empty())),
            // dotenvy's own message quotes the value.
            _ => Err(Failure::usage(format!("cannot read the value of {name}"))
                .at(format!(".env:{}", index + 1))
                .hint(format!("write it on one line, as {name}='value'"))),
        }
    }
}
