//! The one parsed model of a document: its headings, and its requirements, criteria and tasks, each
//! with its place in the text. Line endings, heading levels, letter case and bullets do not matter.

mod blocks;
mod reader;
mod references;
mod syntax;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use self::blocks::Blocks;
pub use self::blocks::Heading;
pub use self::reader::span_of;
use self::syntax::Numbered;
pub use self::syntax::{WITHDRAWN, files};

/// Byte offsets into the document's text.
pub type Span = Range<usize>;

#[derive(Debug, Default)]
pub struct Outline {
    pub headings: Vec<Heading>,
    /// In the order of the text, so each comes after its parent.
    pub items: Vec<Item>,
    /// The citations that are under no task, as a design's are.
    pub citations: Vec<Reference>,
    /// The lines that are not blank, code or a comment, each with its ending.
    pub lines: Vec<Span>,
    bare_code: Vec<Span>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub id: String,
    pub span: Span,
    /// Whether it is inside a range or among words. It counts if the id exists, and is no fault if not.
    pub is_loose: bool,
}

impl Reference {
    /// Whether it cites the criterion, or all of its requirement.
    pub fn covers(&self, criterion: &str) -> bool {
        criterion
            .strip_prefix(&self.id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// Something in a document that others can cite.
#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    /// `1`, `1.2`, `NFR1`, `FR-001`, `US1` or `T012`. Empty for a task with no number.
    pub id: String,
    /// Where that is written, or else the item's title.
    pub id_span: Span,
    /// A criterion's whole text, or the title of a requirement or a task, on one line.
    pub text: String,
    /// Where that text begins in the first line.
    pub text_at: usize,
    /// Its whole lines, with those of its children.
    pub span: Span,
    /// Its lines up to its first child.
    pub own: Span,
    /// An index into [`Outline::items`].
    pub parent: Option<usize>,
    /// The criteria and whole requirements that a task cites.
    pub serves: Vec<Reference>,
    pub depends_on: Vec<Reference>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Requirement,
    Criterion,
    /// A criterion with an id of its own, as a non-functional requirement is.
    Constraint,
    /// `mark_at` is the place between the brackets.
    Task {
        mark: Mark,
        mark_at: usize,
        is_optional: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    Started,
    Ticked,
}

impl Item {
    pub fn mark(&self) -> Option<Mark> {
        match self.kind {
            Kind::Task { mark, .. } => Some(mark),
            _ => None,
        }
    }

    pub fn is_task(&self) -> bool {
        self.mark().is_some()
    }

    /// Whether it is struck out, and stays only so that its id is never used again.
    pub fn is_withdrawn(&self) -> bool {
        self.text.ends_with(WITHDRAWN) || (self.text.starts_with("~~") && self.text.ends_with("~~"))
    }

    /// Whether this task cites the criterion, or all of its requirement.
    pub fn serves(&self, criterion: &str) -> bool {
        self.serves.iter().any(|cited| cited.covers(criterion))
    }

    /// A non-functional requirement belongs to no other, even if no heading comes between them.
    pub fn stands_alone(&self) -> bool {
        self.id.starts_with("NFR")
    }

    /// "criterion 1.2", "task 2.1".
    pub fn name(&self) -> String {
        match self.kind {
            Kind::Requirement => format!("requirement {}", self.id),
            Kind::Criterion => format!("criterion {}", self.id),
            Kind::Constraint => self.id.clone(),
            Kind::Task { .. } if self.id.is_empty() => format!("the task \"{}\"", self.text),
            Kind::Task { .. } => format!("task {}", self.id),
        }
    }
}

impl Outline {
    pub fn of(text: &str) -> Self {
        reader::read(text)
    }

    /// The requirements and criteria that the prose speaks of, and those that it cites.
    pub fn mentions(&self, text: &str) -> Vec<Reference> {
        let in_prose =
            self.lines.iter().flat_map(|line| references::mentioned(&text[line.clone()]));
        let in_prose = in_prose.map(|cited| reader::reference(text, cited));
        self.citations.iter().cloned().chain(in_prose).collect()
    }

    pub fn has_heading(&self, start: &str) -> bool {
        let start = start.to_lowercase();
        let mut titles = self.headings.iter().map(|heading| Numbered::of(&heading.text).rest);
        titles.any(|title| title.to_lowercase().starts_with(&start))
    }

    /// The titles and spans of the highest sections under the document's title.
    pub fn sections(&self) -> impl Iterator<Item = (&str, Span)> {
        let below_title = self.headings.get(1..).unwrap_or_default();
        let top = below_title.iter().map(|heading| heading.level).min();
        let sections = below_title.iter().filter(move |heading| Some(heading.level) == top);
        sections.map(|heading| (heading.text.as_str(), heading.start..heading.section_end))
    }

    pub fn heading_above(&self, offset: usize) -> Option<&Heading> {
        let above = self.headings.partition_point(|heading| heading.start <= offset);
        self.headings.get(above.checked_sub(1)?)
    }

    pub fn end_of_section(&self, title: &str) -> Option<usize> {
        Some(self.headings.iter().find(|heading| heading.text == title)?.section_end)
    }

    /// The criteria and the non-functional requirements, withdrawn ones too.
    pub fn criteria(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| matches!(item.kind, Kind::Criterion | Kind::Constraint))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_task())
    }

    /// The places where a slip hides tasks, each with what to do about it.
    pub fn hidden_tasks(&self, text: &str) -> Vec<(Span, String)> {
        let mistyped = self.lines.iter().filter_map(|line| {
            let written = syntax::mistyped_checkbox(&text[line.clone()])?;
            let advice = format!("{written} is no checkbox; write [ ], [x] or [-]");
            Some((reader::span_of(text, written), advice))
        });
        let known = LazyCell::new(|| self.tasks().map(|task| &*task.id).collect::<HashSet<_>>());
        let in_code = self.bare_code.iter().filter_map(|block| {
            let tasks = text[block.clone()].lines().filter_map(syntax::task);
            let id = tasks.map(|task| task.title.number).find(|id| !id.is_empty() && !known.contains(id))?;
            let advice = format!(
                "task {id} is in the code that starts here; end that above it or, if it is an example, name its language"
            );
            Some((block.clone(), advice))
        });
        mistyped.chain(in_code).collect()
    }
}

/// The ids that cite a criterion: its own, and that of its requirement.
pub fn cited_as(id: &str) -> impl Iterator<Item = &str> {
    id.match_indices('.').map(|(at, _)| &id[..at]).chain([id])
}

/// The line at which git has left a conflict. One in a code block is an example.
pub fn conflict_in(text: &str) -> Option<Span> {
    const OPENS: &str = "<<<<<<< ";
    if !text.contains(OPENS) || !text.contains("\n>>>>>>> ") {
        return None;
    }
    Blocks::of(text).lines.into_iter().find(|line| text[line.clone()].starts_with(OPENS))
}

/// The words of some lines on one line, whatever their bullets and wrapping.
fn plain(lines: &str) -> String {
    let words = lines.split(['\n', '\r']).flat_map(|line| {
        let mut words = line.split_whitespace().peekable();
        words.next_if(|word| matches!(*word, "-" | "*" | "+"));
        words
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Turns offsets into lines and columns, both from 1. A column counts characters.
pub struct Positions<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Positions<'a> {
    pub fn of(text: &'a str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self { text, starts: [0].into_iter().chain(later).collect() }
    }

    pub fn line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    pub fn column(&self, offset: usize) -> usize {
        self.text[self.starts[self.line(offset) - 1]..offset].chars().count() + 1
    }
}

/// `text` with each span replaced. The spans do not overlap, and those at one place keep their order.
pub fn spliced(text: &str, mut edits: Vec<(Span, String)>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut done) = (String::new(), 0);
    for (span, new) in edits {
        result.extend([&text[done..span.start.max(done)], &new]);
        done = done.max(span.end);
    }
    result + &text[done..]
}
