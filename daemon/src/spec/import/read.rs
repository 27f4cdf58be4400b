//! Reads another tool's spec. Its documents keep their words, their ids and their ticks.

use std::collections::BTreeMap;
use std::path::Path;

use xchecker_protocol::exchange::Format;
use xchecker_protocol::{Failure, Phase, text};

use crate::spec::outline::{Kind, Outline, spliced};
use crate::store::{StoreError, files};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;

pub struct Foreign {
    pub idea: String,
    pub documents: BTreeMap<Phase, String>,
    /// Every other file, by its path within the folder.
    pub rest: BTreeMap<String, Vec<u8>>,
}

impl Foreign {
    pub fn read(format: Format, folder: &Path) -> Result<Self, Failure> {
        let mut foreign =
            Self { idea: String::new(), documents: BTreeMap::new(), rest: all_files(folder)? };
        let own = Phase::ALL.map(|phase| (phase, phase.document_path()));
        let names: &[(Phase, &str)] = match format {
            Format::Kiro => {
                &[(Phase::Requirements, "bugfix.md"), (Phase::Requirements, "requirements.md")]
            }
            Format::SpecKit => &[(Phase::Requirements, "spec.md"), (Phase::Design, "plan.md")],
            Format::Openspec => &[(Phase::Requirements, "spec.md")],
            Format::OpenspecChange => &[],
            Format::Xchecker => &own.each_ref().map(|(phase, name)| (*phase, name.as_str())),
        };
        for &(phase, name) in
            names.iter().rev().chain(&[(Phase::Design, "design.md"), (Phase::Tasks, "tasks.md")])
        {
            if !foreign.documents.contains_key(&phase) {
                let text = foreign.take(folder, name)?;
                foreign.documents.extend(text.map(|text| (phase, text)));
            }
        }
        if format == Format::OpenspecChange {
            foreign.join_deltas(folder)?;
        }
        if let (Format::Openspec | Format::OpenspecChange, Some(text)) =
            (format, foreign.documents.get_mut(&Phase::Requirements))
        {
            *text = with_ids(text);
        }
        foreign.idea = foreign.find_idea(folder)?;
        Ok(foreign)
    }

    fn take(&mut self, folder: &Path, name: &str) -> Result<Option<String>, StoreError> {
        let Some(bytes) = self.rest.remove(name) else { return Ok(None) };
        let text = text::decode(&bytes).ok_or_else(|| StoreError::NotText(folder.join(name)))?;
        Ok(Some(text).filter(|text| !text.trim().is_empty()))
    }

    /// A change has one file of requirements for each capability that it touches.
    fn join_deltas(&mut self, folder: &Path) -> Result<(), StoreError> {
        let names: Vec<String> = self.rest.keys().cloned().collect();
        let mut joined = Vec::new();
        for name in &names {
            if let Some(capability) =
                name.strip_prefix("specs/").and_then(|name| name.strip_suffix("/spec.md"))
            {
                let delta = self.take(folder, name)?;
                joined.extend(delta.map(|delta| {
                    format!(
                        "# Capability: {capability}\n\n{}\n",
                        delta.replace("\r\n", "\n").trim_end()
                    )
                }));
            }
        }
        self.documents
            .extend((!joined.is_empty()).then(|| (Phase::Requirements, joined.join("\n"))));
        Ok(())
    }

    /// The text that the spec was started from or, where the tool keeps none, its introduction.
    fn find_idea(&mut self, folder: &Path) -> Result<String, StoreError> {
        for name in
            ["proposal.md", "source/00-problem-statement.md", "context/problem-statement.md"]
        {
            if let Some(text) = self.take(folder, name)? {
                return Ok(text.trim_start_matches("# Problem Statement").into());
            }
        }
        let first = self.documents.values().next().map_or("", String::as_str);
        let outline = Outline::of(first);
        let lines = || outline.lines.iter().map(|line| first[line.clone()].trim());
        let title = lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        let given = lines().find_map(|line| line.strip_prefix("**Input**:")).map(str::to_owned);
        let introduction = || {
            let prose = lines().skip_while(|line| line.starts_with(['#', '*', '-', '>']));
            prose.take_while(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n")
        };
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(format!("{name}: {title}\n\n{}", given.unwrap_or_else(introduction).trim()))
    }
}

/// OpenSpec names its requirements and scenarios, and a task needs a number to cite.
fn with_ids(text: &str) -> String {
    let outline = Outline::of(text);
    let unnumbered = outline
        .items
        .iter()
        .filter(|item| matches!(item.kind, Kind::Requirement | Kind::Criterion));
    let edits = unnumbered
        .filter(|item| item.id_span.start == item.text_at)
        .map(|item| (item.id_span.end..item.id_span.end, format!(" [{}]", item.id)));
    spliced(text, edits.collect())
}

/// Fails for a link, which could bring any file of this machine into the project.
fn all_files(folder: &Path) -> Result<BTreeMap<String, Vec<u8>>, Failure> {
    let (mut found, mut bytes, mut folders) = (BTreeMap::new(), 0, vec![String::new()]);
    while let Some(within) = folders.pop() {
        for name in files::names_in(&folder.join(&within))?
            .into_iter()
            .map(|name| format!("{within}{name}"))
        {
            let path = folder.join(&name);
            match files::unlinked(&path).map_err(|_| {
                Failure::failed(format!(
                    "{name} is a symbolic link; put a copy of the file in its place"
                ))
            })? {
                Some(metadata) if metadata.is_dir() => folders.push(name + "/"),
                Some(metadata) if metadata.is_file() => {
                    let content = files::read(&path)?.unwrap_or_default();
                    bytes += content.len();
                    found.insert(name, content);
                }
                _ => {}
            }
            if found.len() + folders.len() > MAX_FILES || bytes > MAX_BYTES {
                return Err(Failure::failed("it is over the limit of 10,000 files or 256 MiB"));
            }
        }
    }
    Ok(found)
}
