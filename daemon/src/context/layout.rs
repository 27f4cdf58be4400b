//! A file cut into pieces, with the terms of each. That is most of the cost of ranking it and is
//! the same for any query, so the latest are kept.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::query;
use super::shape::{self, Block, LineKind};
use super::terms::{self, Term, Token};
use crate::store::Hash;

/// Enough for the phases of one spec, in about two megabytes.
const KEPT_LINES: usize = 50_000;

#[derive(Debug)]
pub struct Layout {
    pub lines: usize,
    /// Where a test module at the end of the file starts, or else its end.
    pub tests_start: usize,
    pub definitions: Vec<Definition>,
}

/// A [`Block`], as terms.
#[derive(Debug)]
pub struct Definition {
    pub lines: Range<usize>,
    pub pieces: Vec<Cut>,
    pub name: Box<[Term]>,
    /// One term for each name.
    pub whole_names: Box<[Term]>,
    pub parent: Box<[Term]>,
}

#[derive(Debug)]
pub struct Cut {
    pub lines: Range<usize>,
    /// Shares of its lines.
    pub comments: f32,
    pub imports: f32,
    pub terms: Box<[Term]>,
}

impl Layout {
    fn of(text: &str, is_prose: bool) -> Self {
        let lines: Vec<&str> = text.lines().collect();
        let kinds: Vec<LineKind> = lines.iter().map(|line| LineKind::of(line)).collect();
        let mut buffer = Vec::new();
        let mut terms_of = |lines: &[&str]| {
            buffer.clear();
            lines.iter().for_each(|line| query::scan_line(line, |term, _| buffer.push(term)));
            Box::from(buffer.as_slice())
        };
        let definition = |block: Block<'_>| {
            let cut = |range: Range<usize>| {
                let count =
                    |kind| kinds[range.clone()].iter().filter(|&&other| other == kind).count();
                Cut {
                    comments: count(LineKind::Comment) as f32 / range.len() as f32,
                    imports: count(LineKind::Import) as f32 / range.len() as f32,
                    terms: terms_of(&lines[range.clone()]),
                    lines: range,
                }
            };
            Definition {
                pieces: shape::pieces(block.lines.clone(), &kinds).map(cut).collect(),
                name: terms_of(&block.names),
                whole_names: block.names.iter().filter_map(|name| whole(name)).collect(),
                parent: terms_of(block.parent.as_slice()),
                lines: block.lines,
            }
        };
        Self {
            lines: lines.len(),
            tests_start: lines
                .iter()
                .position(|line| line.starts_with("mod tests {"))
                .unwrap_or(lines.len()),
            definitions: shape::blocks(&lines, &kinds, is_prose)
                .into_iter()
                .map(definition)
                .collect(),
        }
    }
}

/// A name's last token is its compound, or its only word.
fn whole(name: &str) -> Option<Term> {
    let mut last = None;
    terms::scan(name, |(Token::Word(term) | Token::Compound(term))| last = Some(term));
    last
}

/// By content, so none is ever out of date. The one used last is at the back.
#[derive(Debug, Default)]
pub struct Layouts(Mutex<VecDeque<(Key, Arc<Layout>)>>);

type Key = (Hash, bool);

impl Layouts {
    pub fn get(&self, text: &str, hash: Hash, is_prose: bool) -> Arc<Layout> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (hash, is_prose);
        let known =
            lock().iter().find(|(other, _)| *other == key).map(|(_, layout)| layout.clone());
        let layout = known.unwrap_or_else(|| Arc::new(Layout::of(text, is_prose)));

        let mut kept = lock();
        kept.retain(|(other, _)| *other != key);
        kept.push_back((key, layout.clone()));
        // A file counts for some lines however short it is, so that the list stays short too.
        let weight = |layout: &Layout| layout.lines + 100;
        let mut total: usize = kept.iter().map(|(_, layout)| weight(layout)).sum();
        while total > KEPT_LINES
            && let Some((_, oldest)) = kept.pop_front()
        {
            total -= weight(&oldest);
        }
        layout
    }
}
