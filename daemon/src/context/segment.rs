//! An inverted index of up to 1,024 files, at two bytes a posting. It never changes once built: a
//! file that does is struck out here, and goes into a new segment.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::role::Role;
use super::shape;
use super::terms::{self, Term, Token};

const COUNT_BITS: u32 = 6;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;
pub const MAX_FILES: usize = 1 << (u16::BITS - COUNT_BITS);
/// A file with more is a table of constants.
const MAX_DEFINITIONS: usize = 400;

/// Where in a file a term is.
#[derive(Debug, Clone, Copy)]
pub enum Field {
    Body,
    /// The names that it defines, whole and by their words.
    Definitions,
    /// Its own name, without the extension.
    Name,
    Folders,
}

impl Field {
    fn key(self, term: Term) -> Term {
        Term(term.0.wrapping_add(self as u32))
    }
}

#[derive(Debug, Clone)]
pub struct Indexed {
    pub path: Arc<str>,
    pub role: Role,
    pub words: u32,
    pub lines: u32,
    pub name_words: u8,
    /// Kept, since every query asks it of every file.
    name_start: u32,
}

impl Indexed {
    /// A file of which only the path is known.
    pub fn unread(path: Arc<str>, role: Role) -> Self {
        let name_start = path.rfind('/').map_or(0, |at| at + 1) as u32;
        Self { path, role, words: 0, lines: 0, name_words: 1, name_start }
    }

    /// With its `/`, and empty at the root.
    pub fn folder(&self) -> &str {
        &self.path[..self.name_start as usize]
    }

    pub fn name(&self) -> &str {
        &self.path[self.name_start as usize..]
    }
}

#[derive(Debug)]
pub struct Segment {
    /// `None` where a file has been struck out.
    pub files: Vec<Option<Indexed>>,
    /// Sorted, each with the place of its first posting.
    terms: Box<[(Term, u32)]>,
    /// A file's slot, and in the low bits how often it has the term.
    postings: Box<[u16]>,
}

impl Segment {
    /// The slot of each file that has the term, with the count.
    pub fn postings(&self, field: Field, term: Term) -> impl Iterator<Item = (usize, f32)> {
        let start = |at: usize| {
            self.terms.get(at).map_or(self.postings.len(), |&(_, start)| start as usize)
        };
        let found = self.terms.binary_search_by_key(&field.key(term), |&(term, _)| term);
        let postings = &self.postings[found.map_or(0..0, |at| start(at)..start(at + 1))];
        let decode = |&posting: &u16| {
            (usize::from(posting >> COUNT_BITS), f32::from(posting & MAX_COUNT as u16))
        };
        postings.iter().map(decode).filter(|&(slot, _)| self.files[slot].is_some())
    }

    pub fn live(&self) -> impl Iterator<Item = &Indexed> {
        self.files.iter().flatten()
    }
}

#[derive(Default)]
pub struct SegmentBuilder {
    files: Vec<Option<Indexed>>,
    postings: Vec<(Term, u16)>,
    counts: FxHashMap<Term, u32>,
}

impl SegmentBuilder {
    pub fn add(&mut self, path: Arc<str>, text: &str) {
        assert!(self.files.len() < MAX_FILES, "a slot must fit in a posting");
        // Most identifiers come many times, and are split only once.
        let mut runs = FxHashMap::<&str, u32>::with_capacity_and_hasher(
            (text.len() / 32).min(8192),
            Default::default(),
        );
        terms::runs(text, |run| *runs.entry(run).or_default() += 1);
        let mut words = 0;
        for (run, times) in runs {
            terms::scan_run(run, &mut |token| {
                if let Token::Word(word) = token {
                    *self.counts.entry(Field::Body.key(word)).or_default() += times;
                    words += times;
                }
            });
        }
        let mut count = |field: Field, term| *self.counts.entry(field.key(term)).or_default() += 1;
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count()
            + usize::from(!text.is_empty() && !text.ends_with('\n'));
        let role = Role::of(&path, text, lines);
        if matches!(role, Role::Source | Role::Auxiliary) {
            for name in text.lines().filter_map(shape::defined_name).take(MAX_DEFINITIONS) {
                terms::scan(name, |(Token::Word(term) | Token::Compound(term))| {
                    count(Field::Definitions, term)
                });
            }
        }
        let (folders, name) = name_and_folders(&path);
        let name_words = terms::words(name);
        name_words.iter().for_each(|&word| count(Field::Name, word));
        terms::words(folders).into_iter().for_each(|word| count(Field::Folders, word));

        let slot = (self.files.len() as u16) << COUNT_BITS;
        self.postings.extend(
            self.counts.drain().map(|(term, count)| (term, slot | count.min(MAX_COUNT) as u16)),
        );
        self.counts.shrink_to(4096);
        let name_words = name_words.len().clamp(1, u8::MAX.into()) as u8;
        self.files.push(Some(Indexed {
            words,
            lines: lines as u32,
            name_words,
            ..Indexed::unread(path, role)
        }));
    }

    pub fn finish(mut self) -> Segment {
        self.postings.sort_unstable_by_key(|&(term, _)| term);
        let mut start = 0;
        let terms = self.postings.chunk_by(|a, b| a.0 == b.0).map(|postings| {
            start += postings.len();
            (postings[0].0, (start - postings.len()) as u32)
        });
        Segment {
            files: self.files,
            terms: terms.collect(),
            postings: self.postings.iter().map(|&(_, posting)| posting).collect(),
        }
    }
}

/// `router/index.ts` goes by the name `router`.
fn name_and_folders(path: &str) -> (&str, &str) {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    match name.trim_start_matches('.').split('.').next().unwrap_or(name) {
        "index" | "mod" | "__init__" if !folders.is_empty() => {
            folders.rsplit_once('/').unwrap_or(("", folders))
        }
        stem => (folders, stem),
    }
}
