//! What Markdown makes of a text: where its headings, list items and lines of prose are.

use std::collections::BTreeMap;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::Span;

#[derive(Debug)]
pub struct Heading {
    pub text: String,
    pub start: usize,
    pub level: HeadingLevel,
    /// Where the next heading of this level or a higher one starts.
    pub section_end: usize,
}

#[derive(Debug, Default)]
pub struct Blocks {
    pub headings: Vec<Heading>,
    /// Those that are not blank, code or a comment, each with its ending.
    pub lines: Vec<Span>,
    /// The blocks of code that name no language.
    pub bare_code: Vec<Span>,
    /// Where each list item ends, by where it starts.
    items: BTreeMap<usize, usize>,
}

impl Blocks {
    pub fn of(text: &str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let (mut blocks, mut opaque) = (Self::default(), Vec::new());
        let mut open: Option<Heading> = None;
        // Where `#` takes the Option key, the space after it often comes out as a no-break one.
        // Two spaces have as many bytes, so offsets hold.
        let spaced = text[start..].replace("#\u{a0}", "#  ");
        for (event, span) in Parser::new(&spaced).into_offset_iter() {
            let span = start + span.start..start + span.end;
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    let (start, section_end) = (span.start, text.len());
                    open = Some(Heading { text: String::new(), start, level, section_end });
                }
                Event::End(TagEnd::Heading(_)) => blocks.headings.extend(open.take()),
                Event::Text(words) | Event::Code(words) => {
                    open.iter_mut().for_each(|heading| heading.text.push_str(&words));
                }
                Event::Start(Tag::Item) => {
                    let marker = span.end - text[span.clone()].trim_start().len();
                    blocks.items.insert(marker, without_blank_end(text, span).end);
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    if !matches!(kind, CodeBlockKind::Fenced(language) if !language.is_empty()) {
                        blocks.bare_code.push(span.clone());
                    }
                    opaque.push(span);
                }
                Event::Start(Tag::HtmlBlock) if text[span.clone()].trim().starts_with("<!--") => {
                    opaque.push(span);
                }
                _ => {}
            }
        }
        blocks.close_sections();
        blocks.find_lines(text, start, opaque);
        blocks
    }

    fn close_sections(&mut self) {
        let mut open: Vec<&mut Heading> = Vec::new();
        for heading in &mut self.headings {
            while let Some(ended) = open.pop_if(|open| open.level >= heading.level) {
                ended.section_end = heading.start;
            }
            open.push(heading);
        }
    }

    fn find_lines(&mut self, text: &str, mut start: usize, opaque: Vec<Span>) {
        let mut opaque = opaque.into_iter().peekable();
        while start < text.len() {
            let line = start..line_end(text, start);
            start = line.end;
            let first_word = line.end - text[line.clone()].trim_start().len();
            while opaque.next_if(|block| block.end <= first_word).is_some() {}
            if first_word < line.end && opaque.peek().is_none_or(|block| block.start > first_word) {
                self.lines.push(line);
            }
        }
    }

    pub fn heading_at(&self, line: &Span) -> Option<&Heading> {
        let next = self.headings.partition_point(|heading| heading.start < line.start);
        self.headings.get(next).filter(|heading| line.contains(&heading.start))
    }

    /// The list item that starts in this line, or else the line.
    pub fn extent_of(&self, line: &Span) -> Span {
        line.start..self.items.range(line.clone()).next().map_or(line.end, |(_, &end)| end)
    }
}

/// Just past the ending of the line that `at` is in.
fn line_end(text: &str, at: usize) -> usize {
    match text[at..].find(['\n', '\r']).map(|ending| at + ending) {
        Some(ending) if text[ending..].starts_with("\r\n") => ending + 2,
        Some(ending) => ending + 1,
        None => text.len(),
    }
}

/// The span up to the end of its last line that is not blank.
pub fn without_blank_end(text: &str, span: Span) -> Span {
    span.start..line_end(text, span.start + text[span].trim_end().len())
}
