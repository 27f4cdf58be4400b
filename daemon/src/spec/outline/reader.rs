//! Reads a document's lines in order, and gathers its items and what they cite.

use super::blocks::{self, Blocks, Heading};
use super::references::{self, Cited};
use super::syntax::{self, Numbered, TaskLine};
use super::{Item, Kind, Outline, Reference, Span, plain};

pub fn read(text: &str) -> Outline {
    let blocks = Blocks::of(text);
    let mut reader = Reader {
        text,
        blocks: &blocks,
        items: Vec::new(),
        citations: Vec::new(),
        open: Vec::new(),
        last_task: None,
        removed_until: 0,
        counts: (0, 0),
    };
    blocks.lines.iter().for_each(|line| reader.read(line.clone()));
    let Reader { mut items, citations, .. } = reader;
    count_where_all_are_one(&mut items);
    let Blocks { headings, lines, bare_code, .. } = blocks;
    Outline { headings, items, citations, lines, bare_code }
}

/// `part` is a slice of `text`.
pub fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

pub fn reference(text: &str, Cited { id, written, is_loose }: Cited<'_>) -> Reference {
    Reference { id, span: span_of(text, written), is_loose }
}

struct Reader<'a> {
    text: &'a str,
    blocks: &'a Blocks,
    items: Vec<Item>,
    citations: Vec<Reference>,
    /// The items that the current line lies in, outermost first.
    open: Vec<usize>,
    /// The latest task since the last heading.
    last_task: Option<usize>,
    /// The end of an OpenSpec section of requirements that are no longer any.
    removed_until: usize,
    /// The requirements so far, and the scenarios of the last, for those that have no number.
    counts: (usize, usize),
}

impl Reader<'_> {
    fn within(&self) -> Option<&Item> {
        self.open.last().map(|&open| &self.items[open])
    }

    fn read(&mut self, line: Span) {
        while self.open.pop_if(|&mut open| self.items[open].span.end <= line.start).is_some() {}
        let words = self.text[line.clone()].trim_end();
        let inside = self.open.last().copied().filter(|&open| self.items[open].is_task());
        if let Some(heading) = self.blocks.heading_at(&line) {
            self.last_task = None;
            self.read_heading(heading, words, line.start..heading.section_end);
        } else if let Some(task) = syntax::task(words) {
            self.read_task(&task, &line);
        } else if let Some(list) = syntax::citations(words) {
            let cited = self.references(references::listed(list));
            match inside.or(self.last_task) {
                Some(task) => self.items[task].serves.extend(cited),
                None => self.citations.extend(cited),
            }
        } else if let Some((task, list)) =
            inside.and_then(|task| Some((task, syntax::dependencies(words)?)))
        {
            let needed = self.references(references::listed(list));
            self.items[task].depends_on.extend(needed);
        } else if self.within().is_some_and(|item| item.kind != Kind::Requirement) {
            // The detail of a criterion or a task.
        } else if let Some(found) = syntax::constraint(words) {
            self.add_whole(
                Kind::Constraint,
                references::id_in(found.number).unwrap_or_default(),
                &found,
                &line,
            );
        } else if let Some(requirement) = self.within()
            && let Some(found) = syntax::criterion(words, &requirement.id)
            && !self.has_scenarios(requirement)
        {
            self.add_whole(
                Kind::Criterion,
                format!("{}.{}", requirement.id, found.number),
                &found,
                &line,
            );
        }
    }

    /// OpenSpec's criteria are its scenarios, whatever else a requirement lists.
    fn has_scenarios(&self, requirement: &Item) -> bool {
        syntax::named(
            self.text[requirement.span.clone()].lines().next().unwrap_or_default(),
            "requirement",
        )
        .is_some()
    }

    fn read_heading(&mut self, heading: &Heading, words: &str, section: Span) {
        if heading.text.starts_with("REMOVED") || heading.text.starts_with("RENAMED") {
            self.removed_until = section.end;
        }
        let named =
            || syntax::named(words, "requirement").filter(|_| section.start >= self.removed_until);
        if let Some(found) = syntax::requirement(words).or_else(named) {
            self.counts = (self.counts.0 + 1, 0);
            let id = if found.number.is_empty() {
                self.counts.0.to_string()
            } else {
                found.number.into()
            };
            self.open.clear();
            self.add(Kind::Requirement, id, &found, found.rest, section);
        } else if let Some(requirement) =
            self.within().filter(|item| item.kind == Kind::Requirement)
        {
            let Some(found) = syntax::named(words, "scenario") else { return };
            let id = match found.number {
                "" => format!("{}.{}", requirement.id, self.counts.1 + 1),
                given => given.into(),
            };
            self.counts.1 += 1;
            let steps = self.text[section.clone()].split_once('\n').map_or("", |(_, steps)| steps);
            self.add(Kind::Criterion, id, &found, found.rest, section);
            if let Some(item) = self.items.last_mut().filter(|_| !steps.trim().is_empty()) {
                item.text = format!("{}: {}", item.text, plain(steps));
            }
        } else if let Some(found) = syntax::story(words) {
            self.add(Kind::Requirement, format!("US{}", found.number), &found, found.rest, section);
        }
    }

    fn read_task(
        &mut self,
        &TaskLine { mark, inside, is_optional, ref title }: &TaskLine<'_>,
        line: &Span,
    ) {
        let kind = Kind::Task { mark, mark_at: span_of(self.text, inside).start, is_optional };
        self.add(kind, title.number.into(), title, title.rest, self.blocks.extent_of(line));
        // spec-kit tags a task with its story.
        let is_a_tag =
            |cited: &Cited<'_>| self.text[..span_of(self.text, cited.written).start].ends_with('[');
        let mentioned = references::mentioned(title.rest).into_iter();
        let serves = self.references(
            mentioned.map(|cited| Cited { is_loose: !is_a_tag(&cited), ..cited }).collect(),
        );
        let depends_on = self.references(
            syntax::dependencies(title.rest).map(references::listed).unwrap_or_default(),
        );
        let task = self.items.len() - 1;
        (self.items[task].serves, self.items[task].depends_on, self.last_task) =
            (serves, depends_on, Some(task));
    }

    fn references(&self, cited: Vec<Cited<'_>>) -> Vec<Reference> {
        cited.into_iter().map(|cited| reference(self.text, cited)).collect()
    }

    /// Adds an item whose text goes on past its first line.
    fn add_whole(&mut self, kind: Kind, id: String, found: &Numbered<'_>, line: &Span) {
        let span = self.blocks.extent_of(line);
        self.add(kind, id, found, &self.text[span_of(self.text, found.rest).start..span.end], span);
    }

    fn add(&mut self, kind: Kind, id: String, found: &Numbered<'_>, text: &str, span: Span) {
        let span = blocks::without_blank_end(self.text, span);
        let parent = self.open.last().copied();
        if let Some(own) = parent.map(|parent| &mut self.items[parent].own) {
            *own = blocks::without_blank_end(self.text, own.start..own.end.min(span.start));
        }
        self.open.push(self.items.len());
        self.items.push(Item {
            kind,
            id,
            id_span: span_of(
                self.text,
                if found.number.is_empty() { found.rest } else { found.number },
            ),
            text: plain(text),
            text_at: span_of(self.text, text).start,
            own: span.clone(),
            span,
            parent,
            serves: Vec::new(),
            depends_on: Vec::new(),
        });
    }
}

/// Markdown shows a list that is written `1.`, `1.`, `1.` as 1, 2, 3.
fn count_where_all_are_one(items: &mut [Item]) {
    let are_siblings =
        |a: &Item, b: &Item| a.kind == Kind::Criterion && b.kind == a.kind && b.parent == a.parent;
    for list in items.chunk_by_mut(are_siblings).filter(|list| list.len() > 1) {
        if let Some(requirement) = list[0].id.strip_suffix(".1").map(str::to_owned)
            && list
                .iter()
                .all(|criterion| criterion.id == list[0].id && criterion.id_span.len() == 1)
        {
            for (criterion, number) in list.iter_mut().zip(1..) {
                criterion.id = format!("{requirement}.{number}");
            }
        }
    }
}
