//! The one parsed model of a document: its headings, and its requirements, criteria and tasks, each
//! with its place in the text. Line endings, heading levels, letter case and bullets do not matter.

mod blocks;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::blocks::{Blocks, Heading};
use self::syntax::Numbered;
pub use self::syntax::WITHDRAWN;

/// Byte offsets into the document's text.
pub type Span = Range<usize>;

#[derive(Debug, Default)]
pub struct Outline {
    pub headings: Vec<Heading>,
    /// In the order of the text, so each comes after its parent.
    pub items: Vec<Item>,
}

/// Something in a document that others can cite.
#[derive(Debug)]
pub struct Item {
    pub kind: Kind,
    /// `1`, `1.2` or `NFR1`. Empty for a task with no number.
    pub id: String,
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
    pub serves: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Requirement,
    Criterion,
    /// A non-functional requirement.
    Constraint,
    /// `mark_at` is the place between the brackets.
    Task {
        mark: Mark,
        mark_at: usize,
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
        let requirement = criterion.rsplit_once('.').map(|(requirement, _)| requirement);
        self.serves.iter().any(|cited| cited == criterion || Some(cited.as_str()) == requirement)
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
        let blocks = Blocks::of(text);
        let mut reader = Reader { text, blocks: &blocks, items: Vec::new(), open: Vec::new() };
        blocks.lines.iter().for_each(|line| reader.read(line.clone()));
        let mut items = reader.items;
        count_where_all_are_one(&mut items);
        Self { headings: blocks.headings, items }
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

    pub fn heading_above(&self, item: &Item) -> Option<&str> {
        let above = self.headings.partition_point(|heading| heading.start < item.span.start);
        Some(&self.headings[above.checked_sub(1)?].text)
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
}

/// The line, from 1, at which git has left a conflict. One in a code block is an example.
pub fn conflict_in(text: &str) -> Option<usize> {
    const OPENS: &str = "<<<<<<< ";
    if !text.contains(OPENS) || !text.contains("\n>>>>>>> ") {
        return None;
    }
    let line =
        Blocks::of(text).lines.into_iter().find(|line| text[line.clone()].starts_with(OPENS))?;
    Some(text[..line.start].lines().count() + 1)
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

struct Reader<'a> {
    text: &'a str,
    blocks: &'a Blocks,
    items: Vec<Item>,
    /// The items that the current line lies in, outermost first.
    open: Vec<usize>,
}

impl Reader<'_> {
    fn read(&mut self, line: Span) {
        while self.open.pop_if(|&mut open| self.items[open].span.end <= line.start).is_some() {}
        let words = self.text[line.clone()].trim_end();
        let within = self.open.last().map(|&open| &self.items[open]);
        if let Some(heading) = self.blocks.heading_at(&line) {
            if let Some(Numbered { number, rest, .. }) = syntax::requirement(words) {
                let span = line.start..heading.section_end;
                self.open.clear();
                self.add(Kind::Requirement, number.into(), rest.trim_end_matches(['#', '*']), span);
            }
        } else if let Some((mark, inside, Numbered { number, rest, .. })) = syntax::task(words) {
            let kind = Kind::Task { mark, mark_at: self.offset_of(inside) };
            self.add(kind, number.into(), rest, self.blocks.extent_of(&line));
        } else if let Some(cited) = syntax::citations(words) {
            let inside = self.open.last().copied().filter(|&open| self.items[open].is_task());
            let task = inside.or_else(|| self.items.len().checked_sub(1));
            if let Some(task) = task.map(|task| &mut self.items[task]).filter(|it| it.is_task()) {
                task.serves.extend(cited);
            }
        } else if within.is_some_and(|item| item.kind != Kind::Requirement) {
            // The detail of a criterion or a task.
        } else if let Some(Numbered { number, rest, .. }) = syntax::constraint(words) {
            self.add_whole(Kind::Constraint, format!("NFR{number}"), rest, &line);
        } else if let Some(requirement) = within
            && let Some(Numbered { number, rest, .. }) = syntax::criterion(words, &requirement.id)
        {
            self.add_whole(Kind::Criterion, format!("{}.{number}", requirement.id), rest, &line);
        }
    }

    /// `part` is a slice of the document.
    fn offset_of(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Adds an item whose text goes on past its first line.
    fn add_whole(&mut self, kind: Kind, id: String, start: &str, line: &Span) {
        let span = self.blocks.extent_of(line);
        self.add(kind, id, &self.text[self.offset_of(start)..span.end], span);
    }

    fn add(&mut self, kind: Kind, id: String, text: &str, span: Span) {
        let span = blocks::without_blank_end(self.text, span);
        let parent = self.open.last().copied();
        if let Some(own) = parent.map(|parent| &mut self.items[parent].own) {
            *own = blocks::without_blank_end(self.text, own.start..own.end.min(span.start));
        }
        self.open.push(self.items.len());
        self.items.push(Item {
            kind,
            id,
            text: plain(text),
            text_at: self.offset_of(text),
            own: span.clone(),
            span,
            parent,
            serves: Vec::new(),
        });
    }
}

/// Markdown shows a list that is written `1.`, `1.`, `1.` as 1, 2, 3.
fn count_where_all_are_one(items: &mut [Item]) {
    let are_siblings =
        |a: &Item, b: &Item| a.kind == Kind::Criterion && b.kind == a.kind && b.parent == a.parent;
    for list in items.chunk_by_mut(are_siblings).filter(|list| list.len() > 1) {
        if let Some(requirement) = list[0].id.strip_suffix(".1").map(str::to_owned)
            && list.iter().all(|criterion| criterion.id == list[0].id)
        {
            for (criterion, number) in list.iter_mut().zip(1..) {
                criterion.id = format!("{requirement}.{number}");
            }
        }
    }
}
