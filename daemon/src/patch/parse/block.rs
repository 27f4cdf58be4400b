//! SEARCH/REPLACE blocks. Each becomes a hunk, so that one engine places both notations.

use similar::ChangeTag;

use super::Reader;
use crate::patch::diff::{Edit, Hunk, Kind, Line, Op, Unreadable};
use crate::patch::show;

const SHORTEST_MARKER: usize = 5;

/// The length of the run in a line such as `<<<<<<< SEARCH`.
fn marker(line: &str, marks: &[char], word: &str) -> Option<usize> {
    let rest = line.trim_start_matches(marks);
    let run = line.len() - rest.len();
    (run >= SHORTEST_MARKER && rest.trim().eq_ignore_ascii_case(word)).then_some(run)
}

pub fn opens(line: &str) -> bool {
    marker(line, &['<', '-'], "SEARCH").is_some()
}

fn closes(line: &str) -> bool {
    marker(line, &['>', '+'], "REPLACE").is_some()
}

/// The end of a block that never began, or the beginning of one at which the reply was cut.
pub fn is_remnant(line: &str, is_last: bool) -> bool {
    closes(line.trim()) || (is_last && line.trim().starts_with("<<<"))
}

impl Reader<'_> {
    pub(super) fn read_block(&mut self, margin: &str) {
        let (start, path) = (self.at, self.file_in_question().unwrap_or_default());
        let line = |at| self.line(at, margin).unwrap_or(self.lines[at]);
        let stop = (start + 1..self.lines.len()).find(|&at| closes(line(at)) || opens(line(at)));
        let (end, edit) = match stop {
            None => (self.lines.len(), Err(Unreadable::CutOff)),
            Some(stop) if opens(line(stop)) => (stop, Err(Unreadable::Markers)),
            Some(stop) => {
                (stop + 1, edit(line(start), &(start + 1..stop).map(line).collect::<Vec<_>>()))
            }
        };
        self.at = end;
        let text = format!("File: {path}\n{}", self.text(start..end, margin));
        self.push(path, text, edit);
    }
}

fn edit(opening: &str, body: &[&str]) -> Result<Edit, Unreadable> {
    let run = |at: usize| marker(body[at], &['='], "");
    let mut dividers: Vec<usize> = (0..body.len()).filter(|&at| run(at).is_some()).collect();
    if dividers.len() > 1 {
        // The others underline headings.
        let own = marker(opening, &['<', '-'], "SEARCH");
        dividers.retain(|&at| run(at) == own);
    }
    let [divider] = dividers[..] else { return Err(Unreadable::Markers) };
    let (search, replace) = (&body[..divider], &body[divider + 1..]);

    let ops = show::compare(search, replace);
    let lines = ops.iter().flat_map(|op| op.iter_changes(search, replace)).map(|change| {
        let op = match change.tag() {
            ChangeTag::Equal => Op::Keep,
            ChangeTag::Delete => Op::Remove,
            ChangeTag::Insert => Op::Add,
        };
        Line::new(op, change.value())
    });
    let hunk =
        Hunk { lines: lines.collect(), is_block: true, unsure_of_context: true, ..Hunk::default() };
    if hunk.changes_nothing() {
        return Err(Unreadable::NoChange);
    }
    let kind = if search.is_empty() { Kind::Create } else { Kind::Modify };
    Ok(Edit { kind, executable: None, parts: vec![vec![hunk]] })
}
