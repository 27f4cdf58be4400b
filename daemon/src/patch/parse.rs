//! Finds the unified diffs in a model's reply, among its prose and fences.

/// The changes to one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilePatch {
    pub path: String,
    pub kind: Kind,
    pub hunks: Vec<Hunk>,
    /// The diff as it was written.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Create,
    Modify,
    Delete,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hunk {
    /// The line that the header names, counted from 1.
    pub start: Option<usize>,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Kept(String),
    Removed(String),
    Added(String),
}

impl FilePatch {
    /// The numbers of lines added and removed.
    pub fn counts(&self) -> (usize, usize) {
        let lines = || self.hunks.iter().flat_map(|hunk| &hunk.lines);
        (
            lines().filter(|line| matches!(line, Line::Added(_))).count(),
            lines().filter(|line| matches!(line, Line::Removed(_))).count(),
        )
    }
}

pub fn parse(reply: &str) -> Vec<FilePatch> {
    let lines: Vec<&str> = reply.lines().collect();
    let mut patches = Vec::new();
    let mut rest = lines.as_slice();
    while !rest.is_empty() {
        let Some((path, kind)) = header(rest) else {
            rest = &rest[1..];
            continue;
        };
        let in_diff = |at: &usize| {
            let line = rest[*at];
            (line.is_empty() || line.starts_with([' ', '+', '-', '@', '\\']))
                && header(&rest[*at..]).is_none()
        };
        let length = (2..rest.len())
            .take_while(in_diff)
            .filter(|&at| !rest[at].is_empty())
            .last()
            .unwrap_or(1)
            + 1;
        let (diff, after) = rest.split_at(length);
        patches.push(FilePatch {
            path,
            kind,
            hunks: hunks(&diff[2..]),
            text: diff.join("\n") + "\n",
        });
        rest = after;
    }
    patches
}

fn header(lines: &[&str]) -> Option<(String, Kind)> {
    let [old, new, hunk, ..] = lines else { return None };
    let name = |line: &str, marker, side| {
        let name = line.strip_prefix(marker)?.split('\t').next()?.trim();
        Some(name.strip_prefix(side).unwrap_or(name).to_owned())
    };
    let (old, new) = (name(old, "--- ", "a/")?, name(new, "+++ ", "b/")?);
    hunk.starts_with("@@").then_some(match (old.as_str(), new.as_str()) {
        ("/dev/null", _) => (new, Kind::Create),
        (_, "/dev/null") => (old, Kind::Delete),
        _ => (new, Kind::Modify),
    })
}

fn hunks(body: &[&str]) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    for line in body {
        if let Some(header) = line.strip_prefix("@@") {
            let digits = header
                .trim_start()
                .trim_start_matches('-')
                .split(|c: char| !c.is_ascii_digit())
                .next();
            hunks.push(Hunk {
                start: digits.and_then(|digits| digits.parse().ok()),
                lines: Vec::new(),
            });
        } else if let Some(hunk) = hunks.last_mut() {
            let text = line.get(1..).unwrap_or_default().to_owned();
            match line.as_bytes().first() {
                Some(b'+') => hunk.lines.push(Line::Added(text)),
                Some(b'-') => hunk.lines.push(Line::Removed(text)),
                Some(b'\\') => {}
                _ => hunk.lines.push(Line::Kept(text)),
            }
        }
    }
    hunks
}
