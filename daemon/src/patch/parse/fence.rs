//! Markdown's code fences. A Markdown parser is of no use here: it would end a diff's fence at the
//! first fence that the diff quotes.

use super::split_margin;

/// The language of a fence around a diff that was cut off before it was copied there.
pub const INCOMPLETE: &str = "diff incomplete";

#[derive(Debug)]
pub struct Fence<'a> {
    run: &'a str,
    pub info: &'a str,
    pub holds: Holds,
    pub has_patch: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Diff,
    Incomplete,
    Prose,
    Code,
}

impl<'a> Fence<'a> {
    pub fn on(line: &'a str) -> Option<Self> {
        let text = split_margin(line).1;
        let is_list_marker = |word: &str| {
            matches!(word.trim_start_matches(|c: char| c.is_ascii_digit()), "." | ")" | "-" | "*")
        };
        let item = text.split_once(' ').filter(|(first, _)| is_list_marker(first));
        let text = item.map_or(text, |(_, rest)| rest.trim_start());

        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (run, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
        let info = info.trim();
        let holds = match info.split([' ', ':']).next() {
            _ if info == INCOMPLETE => Holds::Incomplete,
            Some("diff" | "patch" | "udiff") => Holds::Diff,
            Some("md" | "markdown") => Holds::Prose,
            _ => Holds::Code,
        };
        let is_fence = run.len() >= 3 && !info.contains('`');
        is_fence.then_some(Self { run, info, holds, has_patch: false })
    }

    pub fn closes(&self, open: &Self) -> bool {
        self.info.is_empty() && self.run.starts_with(open.run)
    }
}
