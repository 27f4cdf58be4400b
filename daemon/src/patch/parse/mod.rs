//! Finds the diffs and SEARCH/REPLACE blocks in a model's reply, among its prose and fences.

mod block;
mod fence;
mod header;
mod hunk;
mod path;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use xchecker_protocol::text;

pub use self::fence::INCOMPLETE;
use self::fence::{Fence, Holds};
use super::diff::{Edit, FilePatch, Kind, Unreadable};

/// One patch for each file, in order. Whatever looks like a diff and cannot be read is there too.
pub fn parse(reply: &str) -> Vec<FilePatch> {
    parse_about(reply, "")
}

/// As [`parse`], for a reply that may leave out the name of the file that it was asked about.
pub fn parse_about(reply: &str, subject: &str) -> Vec<FilePatch> {
    let reply = text::after_thinking(reply.trim_start_matches('\u{feff}'));
    let lines: Vec<&str> = reply.split_terminator('\n').collect();
    let mut reader = Reader {
        last: lines.iter().rposition(|line| !line.trim().is_empty()).unwrap_or(0),
        lines,
        subject,
        ends_mid_line: !reply.ends_with('\n'),
        at: 0,
        fences: Vec::new(),
        caption: None,
        has_moved_on: false,
        to_create: None,
        patches: Vec::new(),
    };
    while reader.at < reader.lines.len() {
        reader.step();
    }
    merged(reader.finish())
}

struct Reader<'a> {
    /// Each with its carriage return, if it has one.
    lines: Vec<&'a str>,
    subject: &'a str,
    /// The last line that is not blank.
    last: usize,
    ends_mid_line: bool,
    at: usize,
    /// Those that are open, outermost first.
    fences: Vec<Fence<'a>>,
    /// The file that the latest line of prose names.
    caption: Option<String>,
    /// Whether the prose since the last patch has spoken of another file.
    has_moved_on: bool,
    /// The file that the prose says to create, until a patch does.
    to_create: Option<String>,
    patches: Vec<FilePatch>,
}

impl<'a> Reader<'a> {
    /// Reads at least one line.
    fn step(&mut self) {
        let start = self.at;
        let (margin, text) = split_margin(self.lines[start]);
        let in_diff_fence = self.fences.last().is_some_and(|fence| fence.holds == Holds::Diff);
        if let Some(fence) = Fence::on(self.lines[start]) {
            self.pass_fence(fence);
        } else if block::opens(text) {
            self.read_block(margin);
        } else if self.opens_header(margin) {
            self.read_diff(margin);
        } else if hunk::opens(text) {
            self.read_headless_hunks(margin);
        } else if block::is_remnant(self.lines[start], start == self.last) {
            self.at += 1;
            let path = self.file_in_question().unwrap_or_default();
            self.push(path, self.text(start..self.at, margin), Err(Unreadable::Markers));
        } else if in_diff_fence && text.starts_with(['+', '-']) {
            self.give_up_on_fence(Unreadable::NoHeader);
        } else {
            if !text.trim().is_empty() {
                self.read_prose(text);
            }
            self.at += 1;
        }
    }

    fn read_prose(&mut self, line: &str) {
        self.caption = path::in_caption(line);
        if self.fences.last().is_some_and(|fence| fence.holds != Holds::Prose) {
            return;
        }
        let previous = self.patches.last().map_or("", |patch| &patch.path);
        self.has_moved_on |= path::mentions_another(line, previous);
        let lower = line.to_lowercase();
        let creates = lower.contains("create ") || lower.contains("new file");
        self.to_create = self.caption.clone().filter(|_| creates);
    }

    fn pass_fence(&mut self, fence: Fence<'a>) {
        self.at += 1;
        if let Some(closed) = self.fences.pop_if(|open| fence.closes(open)) {
            if let Some(path) = self.to_create.take().filter(|_| closed.holds == Holds::Code) {
                let text = format!("--- /dev/null\n+++ b/{path}\n");
                self.push(path, text, Err(Unreadable::NotADiff));
            }
            return;
        }
        self.caption = path::in_fence_info(fence.info).or(self.caption.take());
        let holds = fence.holds;
        self.fences.push(fence);
        if holds == Holds::Incomplete {
            self.give_up_on_fence(Unreadable::MarkedIncomplete);
        }
    }

    /// Reports all that is left in the open fence as one unreadable diff.
    fn give_up_on_fence(&mut self, reason: Unreadable) {
        let start = self.at;
        let closes = |line: &str| {
            Fence::on(line).zip(self.fences.last()).is_some_and(|(fence, open)| fence.closes(open))
        };
        self.at += self.lines[start..].iter().take_while(|line| !closes(line)).count();
        let named = self.lines[start..self.at].iter().find_map(|line| line.strip_prefix("--- "));
        let path = named.and_then(path::in_header).map(|path| path::without(&path, "a/"));
        let path = path.or(self.caption.take()).unwrap_or_default();
        self.push(path, self.text(start..self.at, ""), Err(reason));
    }

    /// The file that a diff or block with no name of its own is about.
    fn file_in_question(&mut self) -> Option<String> {
        let previous = self.patches.last().map(|patch| patch.path.clone());
        self.caption
            .take()
            .or(previous.filter(|_| !self.has_moved_on))
            .filter(|path| !path.is_empty())
    }

    fn push(&mut self, path: String, text: String, edit: Result<Edit, Unreadable>) {
        let path = if path.is_empty() { self.subject.to_owned() } else { path };
        let edit =
            edit.and_then(|edit| if path.is_empty() { Err(Unreadable::NoFile) } else { Ok(edit) });
        self.patches.push(FilePatch { path, text, edit });
        (self.caption, self.to_create, self.has_moved_on) = (None, None, false);
        if let Some(fence) = self.fences.last_mut() {
            fence.has_patch = true;
        }
    }

    /// A fence that never closes is the mark of a reply that ran out of tokens.
    fn finish(mut self) -> Vec<FilePatch> {
        match (self.fences.last(), self.patches.last_mut()) {
            (Some(fence), Some(last)) if fence.has_patch => {
                last.edit = Err(Unreadable::CutOff);
            }
            (Some(fence), _) if fence.holds == Holds::Diff => {
                self.push(String::new(), String::new(), Err(Unreadable::CutOff));
            }
            _ => {}
        }
        self.patches
    }

    /// A line without its margin, unless it lies outside that. It keeps its carriage return.
    fn raw(&self, at: usize, margin: &str) -> Option<&'a str> {
        let line = *self.lines.get(at)?;
        line.strip_prefix(margin).or_else(|| margin.starts_with(line.trim_end()).then_some(""))
    }

    fn line(&self, at: usize, margin: &str) -> Option<&'a str> {
        self.raw(at, margin).map(|line| line.strip_suffix('\r').unwrap_or(line))
    }

    fn text(&self, lines: Range<usize>, margin: &str) -> String {
        lines.flat_map(|at| [self.line(at, margin).unwrap_or(self.lines[at]), "\n"]).collect()
    }

    /// The first line from `at` on that is not blank, or the end.
    fn skip_blank(&self, at: usize) -> usize {
        at + self.lines.iter().skip(at).take_while(|line| line.trim().is_empty()).count()
    }
}

/// What a list or a quotation puts before each line, and the rest.
fn split_margin(line: &str) -> (&str, &str) {
    let text = line.trim_start_matches([' ', '\t', '>']);
    (&line[..line.len() - text.len()], text.trim_end_matches('\r'))
}

/// Joins the changes to one file, since their line numbers count from the same text.
fn merged(patches: Vec<FilePatch>) -> Vec<FilePatch> {
    let mut merged: Vec<FilePatch> = Vec::new();
    let mut open: HashMap<String, usize> = HashMap::new();
    for patch in patches {
        if let Ok(Edit { kind: Kind::Modify, executable: None, parts }) = &patch.edit
            && let Some(&index) = open.get(&patch.path)
            && let FilePatch { text, edit: Ok(earlier), .. } = &mut merged[index]
        {
            text.push_str(&patch.text);
            earlier.parts.extend(parts.iter().cloned());
            continue;
        }
        match patch.edit.as_ref().map(|edit| &edit.kind) {
            Ok(Kind::Modify) => open.insert(patch.path.clone(), merged.len()),
            Ok(Kind::Rename { from }) => open.remove(from).or(open.remove(&patch.path)),
            _ => open.remove(&patch.path),
        };
        merged.push(patch);
    }
    merged
}
