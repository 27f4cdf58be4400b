//! One setting from one source. Every source is read into entries, and each entry is checked by
//! itself, so that an error can name the line, flag or variable behind it.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use toml::de::DeTable;
use xchecker_protocol::Failure;
use xchecker_protocol::status::ConfigSource;

use super::Config;

/// Keys that have more than one spelling, with the one that [`Config`] knows.
const SYNONYMS: [(&str, &str); 9] = [
    ("cost.daily_cap_usd", "budget.daily_usd"),
    ("reporting.post_to_jira", "reporting.post_comment"),
    ("defaults.runner_mode", "runner.mode"),
    ("defaults.runner_distro", "runner.distro"),
    ("defaults.claude_path", "llm.claude.binary"),
    ("runner.claude_path", "llm.claude.binary"),
    ("runner.phase_timeout", "defaults.phase_timeout"),
    ("debug.debug_packet", "defaults.debug_packet"),
    ("debug.verbose", "defaults.verbose"),
];

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: Vec<String>,
    pub value: Value,
    pub source: ConfigSource,
    written: Vec<String>,
    origin: Origin,
}

#[derive(Debug, Clone)]
pub enum Origin {
    File {
        name: Arc<str>,
        text: Arc<str>,
    },
    /// A variable, a line of `.env`, or the command line.
    Named(String),
}

impl Entry {
    pub fn new(written: Vec<String>, value: Value, source: ConfigSource, origin: Origin) -> Self {
        let dotted = written.join(".");
        let key = match SYNONYMS.iter().find(|(synonym, _)| *synonym == dotted) {
            Some((_, key)) => split(key),
            None => written.clone(),
        };
        Self { key, value, source, written, origin }
    }

    pub fn is(&self, dotted: &str) -> bool {
        self.key.iter().eq(dotted.split('.'))
    }

    pub fn is_synonym(&self) -> bool {
        self.key != self.written
    }

    /// The value, with no quotes around a string.
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }

    /// `path:line`, or the name of the variable.
    pub fn location(&self) -> String {
        self.location_of(self.written.len())
    }

    fn location_of(&self, depth: usize) -> String {
        match &self.origin {
            Origin::Named(name) => name.clone(),
            Origin::File { name, text } => match offset_of(text, &self.written[..depth]) {
                Some(offset) => format!("{name}:{}", line_at(text, offset)),
                None => name.to_string(),
            },
        }
    }

    fn problem(&self) -> Option<String> {
        serde_json::from_value::<Config>(nest([self])).err().map(|error| error.to_string())
    }

    pub fn check(&self) -> Result<(), Failure> {
        let Some(problem) = self.problem() else { return Ok(()) };
        // serde words it "unknown field `x`, expected one of `a`, `b`", for map keys "variant".
        let mut quoted = problem.split('`').skip(1).step_by(2);
        let unknown = quoted.next().filter(|_| problem.starts_with("unknown"));
        let Some(at) = unknown.and_then(|name| self.written.iter().rposition(|part| part == name))
        else {
            let problem = problem.replace("unknown variant", "there is no");
            return Err(Failure::usage(format!(
                "bad value for {}: {problem}",
                self.written.join(".")
            ))
            .at(self.location())
            .hint("docs/configuration.md lists every key and its values"));
        };
        let siblings = quoted.filter_map(|name| {
            let mut key = self.written.clone();
            key[at] = name.to_owned();
            let sibling = Self { key, ..self.clone() };
            let is_real = sibling.problem().is_none_or(|it| !it.starts_with("unknown field"));
            is_real.then(|| sibling.key.join("."))
        });
        let written = self.written.join(".");
        Err(Failure::usage(format!("unknown config key {written}"))
            .at(self.location_of(at + 1))
            .hint(format!("the nearest key is {}", nearest_key(&written, siblings))))
    }
}

/// A right name in the wrong table is nearer than any misspelling.
fn nearest_key(written: &str, siblings: impl Iterator<Item = String>) -> String {
    let leaf = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let synonyms = SYNONYMS.iter().map(|(synonym, _)| (*synonym).to_owned());
    let known = leaves(json!(Config::default())).into_iter().map(|(key, _)| key.join("."));
    let known: Vec<String> = known.chain(synonyms).collect();
    let distance = |key: &String| strsim::damerau_levenshtein(written, key);
    let nearest = known.iter().cloned().chain(siblings).min_by_key(distance).unwrap_or_default();
    let misplaced = known.into_iter().filter(|key| leaf(key) == leaf(written)).min_by_key(distance);
    misplaced.filter(|_| distance(&nearest) > 2).unwrap_or(nearest)
}

pub fn split(dotted: &str) -> Vec<String> {
    dotted.split('.').map(str::to_owned).collect()
}

pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

fn offset_of(text: &str, key: &[String]) -> Option<usize> {
    let document = DeTable::parse(text).ok()?;
    let (last, tables) = key.split_last()?;
    let mut table = document.get_ref();
    for name in tables {
        table = table.get(name.as_str())?.get_ref().as_table()?;
    }
    Some(table.get_key_value(last.as_str())?.0.span().start)
}

/// Every value of a tree that is not a table, with its key.
pub fn leaves(tree: Value) -> Vec<(Vec<String>, Value)> {
    let Value::Object(table) = tree else {
        return vec![(Vec::new(), tree)];
    };
    let mut found = Vec::new();
    for (name, subtree) in table {
        // A role with all of its defaults is an empty table.
        if name == "roles" {
            let names =
                subtree.as_object().into_iter().flatten().filter(|(_, role)| **role == json!({}));
            found.extend(
                names.map(|(role, empty)| (vec![name.clone(), role.clone()], empty.clone())),
            );
        }
        for (mut key, value) in leaves(subtree) {
            key.insert(0, name.clone());
            found.push((key, value));
        }
    }
    found
}

/// The tree that entries describe. A later one replaces an earlier one, but secret patterns add
/// up: a flag that names one more must not switch off the project's.
pub fn nest<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Value {
    let mut tree = Value::Object(Map::new());
    for entry in entries {
        let slot = entry.key.iter().fold(&mut tree, |table, name| {
            if !table.is_object() {
                *table = Value::Object(Map::new());
            }
            &mut table[name]
        });
        match (slot, &entry.value) {
            (Value::Array(all), Value::Array(more)) if entry.key[0] == "security" => {
                all.extend_from_slice(more);
            }
            (slot, value) => *slot = value.clone(),
        }
    }
    tree
}
