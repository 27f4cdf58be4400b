//! `workspace.yaml`. People edit it, so a change touches only the lines of one spec.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::{Failure, SpecId, text};

use crate::config::Project;
use crate::store::{StoreError, files};

pub const NAME: &str = "workspace.yaml";

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct File {
    version: Option<String>,
    pub name: String,
    specs: Option<Vec<Entry>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Entry {
    pub id: SpecId,
    tags: Option<Vec<String>>,
    added: Option<String>,
}

impl Entry {
    pub fn tags(&self) -> &[String] {
        self.tags.as_deref().unwrap_or_default()
    }

    /// JSON is YAML too, and keeps any text as text.
    fn lines(&self, margin: &str) -> String {
        let tags = self.tags.as_ref().map(|tags| format!("{margin}  tags: {}\n", json!(tags)));
        let added = self.added.as_ref().map(|added| format!("{margin}  added: {}\n", json!(added)));
        format!(
            "{margin}- id: {}\n{}{}",
            json!(self.id),
            tags.unwrap_or_default(),
            added.unwrap_or_default()
        )
    }
}

/// The one that is named, else the nearest upward.
pub fn find(project: &Project, named: Option<&Path>) -> Result<PathBuf, Failure> {
    let found = match named.map(|path| project.cwd.join(path)) {
        Some(folder) if folder.is_dir() => Some(folder.join(NAME)),
        Some(file) => Some(file),
        None => project.cwd.ancestors().map(|dir| dir.join(NAME)).find(|file| file.is_file()),
    };
    let found = found.filter(|file| file.is_file()).ok_or_else(|| match named {
        Some(path) => Failure::usage(format!("there is no workspace at {}", path.display()))
            .hint("check the path given to --workspace"),
        None => Failure::usage(format!("there is no {NAME} here or above"))
            .hint("`xc project init <name>` makes one; `xc status` lists all specs without one"),
    })?;
    own(project, found)
}

/// The ids in another project's workspace are not those of our specs.
fn own(project: &Project, file: PathBuf) -> Result<PathBuf, Failure> {
    let real = file.canonicalize().unwrap_or_default();
    match real.ancestors().find(|dir| dir.join(STATE_DIR).join("specs").is_dir()) {
        Some(root) if !project.root.starts_with(root) => {
            Err(Failure::usage(format!("{} belongs to another project", file.display()))
                .hint(format!("run the command in {}", root.display())))
        }
        _ => Ok(file),
    }
}

pub fn create(path: &Path, name: &str) -> Result<(), Failure> {
    if path.exists() {
        return Err(Failure::failed(format!("{} exists already", path.display()))
            .hint("`xc project add-spec <id>` adds to it"));
    }
    Ok(files::write(path, format!("version: '1'\nname: {}\nspecs: []\n", json!(name)).as_bytes())?)
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Self::parse(path, &files::read_text(path)?.unwrap_or_default())
    }

    fn parse(path: &Path, text: &str) -> Result<Self, Failure> {
        let at = |line: Option<u64>| {
            line.map_or(path.display().to_string(), |line| format!("{}:{line}", path.display()))
        };
        let file: Self = serde_saphyr::from_str(text).map_err(|error| {
            Failure::usage(format!("the workspace is not valid: {}", error.without_snippet()))
                .at(at(error.location().map(|place| place.line())))
                .hint("it has a `name`, and `specs`: a list of `id` with `tags`")
        })?;
        match file.version.as_deref() {
            None | Some("1") => Ok(file),
            Some(other) => Err(Failure::usage(format!(
                "the workspace has version {other}, and this xchecker reads 1"
            ))
            .at(at(None))
            .hint("upgrade xchecker")),
        }
    }

    pub fn specs(&self) -> &[Entry] {
        self.specs.as_deref().unwrap_or_default()
    }
}

/// With `force`, a spec that is there gets these tags in place of its own.
pub fn add(path: &Path, id: SpecId, tags: Vec<String>, force: bool) -> Result<(), Failure> {
    let old = files::read(path)?.unwrap_or_default();
    let text = text::decode(&old).ok_or_else(|| StoreError::NotText(path.to_owned()))?;
    let mut expected = File::parse(path, &text)?;
    let specs = expected.specs.get_or_insert_default();
    let place = specs.iter().position(|entry| entry.id == id);
    if place.is_some() && !force {
        return Err(Failure::failed(format!("{id} is in the workspace already"))
            .hint("--force replaces its tags"));
    }
    let added = place
        .map_or_else(|| Some(Timestamp::now().to_string()), |place| specs[place].added.clone());
    let entry =
        Entry { id, tags: Some(tags).filter(|tags| place.is_some() || !tags.is_empty()), added };
    let mut new = with_entry(&text.replace("\r\n", "\n"), &entry, place);
    match place {
        Some(place) => specs[place] = entry,
        None => specs.push(entry),
    }
    if File::parse(path, &new).ok() != Some(expected) {
        return Err(Failure::failed(
            "the list of specs is not one `- id:` a line, so it was left alone",
        )
        .at(path.display().to_string())
        .hint("write it in that form, or add the spec by hand"));
    }
    if text.contains("\r\n") {
        new = new.replace('\n', "\r\n");
    }
    Ok(files::write_seen(path, Some(&old), new.as_bytes())?)
}

/// `text` with the entry at the end of the list, or in `place`.
fn with_entry(text: &str, entry: &Entry, place: Option<usize>) -> String {
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let key = lines.iter().position(|line| line.starts_with("specs:")).unwrap_or_else(|| {
        lines.push("specs:\n".into());
        lines.len() - 1
    });
    lines[key] = lines[key].replacen(" []", "", 1);
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let list = (key + 1..lines.len()).filter(|&at| is_content(&lines[at]));
    let list: Vec<usize> = list.take_while(|&at| lines[at].starts_with([' ', '-'])).collect();
    let margin = list
        .first()
        .map_or("", |&first| &lines[first][..lines[first].len() - lines[first].trim_start().len()]);
    let (opener, new) = (format!("{margin}-"), entry.lines(margin));
    let own = place
        .and_then(|place| list.chunk_by(|_, &next| !lines[next].starts_with(&opener)).nth(place));
    match own {
        Some(own) => retag(&mut lines, own, entry.tags()),
        None => lines.insert(list.last().unwrap_or(&key) + 1, new),
    }
    lines.concat()
}

/// `own` are the lines of one entry. Its other keys and its comments stay.
fn retag(lines: &mut [String], own: &[usize], tags: &[String]) {
    let key_at = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let column = key_at(&lines[own[0]]);
    let is_a_key = |line: &str| key_at(line) == column;
    let tags = format!("tags: {}", json!(tags));
    let is_tags = |&at: &usize| is_a_key(&lines[at]) && lines[at][column..].starts_with("tags:");
    let Some(first) = own.iter().position(is_tags) else {
        lines[own[own.len() - 1]] += &format!("{:column$}{tags}\n", "");
        return;
    };
    let value = own[first + 1..].iter().take_while(|&&at| !is_a_key(&lines[at])).count();
    for &at in &own[first..=first + value] {
        let line = &lines[at];
        let is_whole = |&end: &usize| serde_saphyr::from_str::<IgnoredAny>(&line[..end]).is_ok();
        let comment =
            line.match_indices(" #").map(|(at, _)| at).find(is_whole).map(|at| &line[at..]);
        lines[at] = match comment {
            _ if at == own[first] => {
                format!("{}{tags}{}", &line[..column], comment.unwrap_or("\n"))
            }
            Some(comment) => format!("{:column$}{comment}", ""),
            None => String::new(),
        };
    }
}
