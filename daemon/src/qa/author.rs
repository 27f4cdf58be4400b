//! Has a model write or revise some files, and mend them until they pass their gates.

use std::collections::HashSet;
use std::fmt;

use minijinja::context;
use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;

use super::folder;
use super::step::Step;
use super::suite::Files;
use crate::llm::FollowUp;
use crate::patch;
use crate::store::History;

const MAX_LISTED: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl Finding {
    pub fn new(file: &str, line: usize, message: impl Into<String>) -> Self {
        Self { file: file.into(), line, message: message.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

pub fn listed(findings: &[Finding]) -> String {
    findings.iter().take(MAX_LISTED).map(ToString::to_string).collect::<Vec<_>>().join("\n  ")
}

pub struct Commission<'a> {
    pub prompt: String,
    /// The file that a reply is for unless it names another.
    pub main: &'a str,
    pub may_write: fn(&str) -> bool,
    /// What is being revised.
    pub current: Files,
    /// How often a reply may go back for each gate. The first also covers a reply that cannot be used.
    pub repairs: Vec<usize>,
}

/// `gates` gives the first gate that some files fail, with its findings.
pub async fn compose(
    step: &mut Step<'_>,
    Commission { prompt, main, may_write, current, mut repairs }: Commission<'_>,
    gates: impl AsyncFn(&Step<'_>, &Files) -> Result<Option<(usize, Vec<Finding>)>, Failure>,
) -> Result<Files, Failure> {
    let by_hand = lines_by_hand(step, &current)?;
    let (mut files, mut follow_ups) = (current.clone(), Vec::new());
    loop {
        let reply = step.ask(&prompt, &follow_ups).await?;
        let mut findings = take(&reply, main, may_write, &mut files);
        let has = |name: &str, line: &str| {
            files.get(name).is_some_and(|text| text.lines().any(|own| own.trim() == line))
        };
        let lost = by_hand.iter().filter(|(name, _, line)| !has(name, line));
        findings.extend(lost.map(|(name, number, line)| {
            Finding::new(
                name,
                *number,
                format!("this line was written by hand, and must stay: {line}"),
            )
        }));
        let failed =
            if findings.is_empty() { gates(step, &files).await? } else { Some((0, findings)) };
        let Some((gate, findings)) = failed else {
            for (name, text) in files
                .iter_mut()
                .filter(|(name, _)| current.get(*name).is_some_and(|old| old.contains("\r\n")))
            {
                *text = if text.lines().eq(current[name].lines()) {
                    current[name].clone()
                } else {
                    text.replace("\r\n", "\n").replace('\n', "\r\n")
                };
            }
            return Ok(files);
        };
        let findings = listed(&findings);
        let Some(left) = repairs[gate].checked_sub(1) else {
            let kept =
                step.job.spec.keep(&folder::path(main), Origin::Unplaced, reply.as_bytes())?;
            return Err(Failure::failed(format!("the model's work was not accepted, so no file was changed:\n  {findings}"))
                .at(step.job.spec.public_path(&kept))
                .hint("run it again, with a stronger --model, or with --fresh to start over; or make the change by hand"));
        };
        repairs[gate] = left;
        step.announce_retry(findings.lines().next().unwrap_or_default().trim_end_matches('.'));
        follow_ups
            .push(FollowUp { reply, response: step.prompt("repair.md", context! { findings })? });
    }
}

/// The lines that people have added or changed, and that are still there, by file and line.
fn lines_by_hand(
    step: &Step<'_>,
    current: &Files,
) -> Result<Vec<(String, usize, String)>, Failure> {
    let (history, mut found) = (History::of(step.job.spec)?, Vec::new());
    for (name, text) in current {
        let versions = history
            .accepted(&folder::path(name))
            .map(|version| (version.origin, history.text(version)));
        let mut versions: Vec<_> =
            [(Origin::Edited, text.clone())].into_iter().chain(versions).collect();
        versions.push((Origin::Written, String::new()));
        let lines =
            |text: &str| text.lines().map(|line| line.trim().to_owned()).collect::<HashSet<_>>();
        let edits = versions.windows(2).filter(|pair| pair[0].0 == Origin::Edited);
        let added: HashSet<String> =
            edits.flat_map(|pair| &lines(&pair[0].1) - &lines(&pair[1].1)).collect();
        let kept = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| added.contains(*line) && line.contains(char::is_alphanumeric));
        found.extend(kept.map(|(line, number)| (name.clone(), number, line.to_owned())));
    }
    Ok(found)
}

/// Makes in `files` the changes of a reply, and returns those that cannot be made.
fn take(reply: &str, main: &str, may_write: fn(&str) -> bool, files: &mut Files) -> Vec<Finding> {
    let own_name =
        |name: &str| name.rsplit("qa/").next().unwrap_or(name).trim_start_matches("./").to_owned();
    let (mut changes, mut findings) = (whole_files(reply, main), Vec::new());
    if reply.contains("<<<<<<<") {
        let mut patched = files.clone();
        for edit in patch::parse_about(reply, main) {
            let name = own_name(&edit.path);
            match patch::patched(patched.get(&name).map_or("", String::as_str), &[edit]) {
                Ok(text) => {
                    patched.insert(name.clone(), text.clone());
                    changes.push((name, text));
                }
                Err(refusal) => findings.push(Finding::new(
                    &name,
                    1,
                    format!("a block was not applied: {refusal}"),
                )),
            }
        }
    } else if changes.is_empty() && !(reply.len() < 200 && reply.contains("NO CHANGE")) {
        changes.push((main.into(), format!("{reply}\n")));
    }
    for (name, text) in changes {
        match own_name(&name) {
            name if may_write(&name) => drop(files.insert(name, text)),
            name => findings.push(Finding::new(&name, 1, "this is not a file that may be written")),
        }
    }
    findings.extend(
        (!files.contains_key(main))
            .then(|| Finding::new(main, 1, "the reply does not have this file")),
    );
    findings
}

/// The code blocks that are no patches, each with the name above it. The first with none is `main`.
fn whole_files(reply: &str, main: &str) -> Vec<(String, String)> {
    let (mut lines, mut above, mut found) = (reply.lines(), "", Vec::<(String, String)>::new());
    while let Some(line) = lines.next() {
        let Some(fence) = pattern!(r"^\s*(`{3,})").captures(line) else {
            above = if line.trim().is_empty() { above } else { line };
            continue;
        };
        let text: String = lines
            .by_ref()
            .take_while(|line| line.trim() != &fence[1])
            .map(|line| format!("{line}\n"))
            .collect();
        let name = [line, std::mem::take(&mut above)]
            .into_iter()
            .find_map(|line| pattern!(r"[\w@./-]+\.(?:ts|feature)\b").find(line));
        let is_the_main = found.iter().all(|(name, _)| name != main) && !reply.contains("<<<<<<<");
        let name = name
            .map(|name| name.as_str())
            .filter(|name| main.ends_with(".ts") || !name.ends_with(".feature"));
        if let Some(name) =
            name.or(is_the_main.then_some(main)).filter(|_| !text.contains("<<<<<<<"))
        {
            found.push((name.into(), text));
        }
    }
    found
}
