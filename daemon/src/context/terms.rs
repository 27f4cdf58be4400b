//! Text as a bag of words, with identifiers split into theirs.

use std::collections::HashMap;

/// The hash of a lower-case word.
pub type Term = u32;

#[derive(Debug, Clone, Default)]
pub struct Bag {
    /// Sorted by term.
    pub counts: Vec<(Term, u32)>,
    pub length: u32,
}

impl Bag {
    pub fn of(text: &str) -> Self {
        let mut counts = HashMap::new();
        for word in words(text) {
            *counts.entry(term(word)).or_insert(0) += 1;
        }
        let mut counts: Vec<(Term, u32)> = counts.into_iter().collect();
        counts.sort_unstable();
        Self { length: counts.iter().map(|(_, count)| count).sum(), counts }
    }
}

/// `parseHttp_reply` is `parse`, `Http` and `reply`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let humps = |mut run| {
        std::iter::from_fn(move || {
            let (word, rest) = str::split_at(run, hump_end(run));
            run = rest;
            (!word.is_empty()).then_some(word)
        })
    };
    text.split(|c: char| !c.is_alphanumeric()).flat_map(humps).filter(|word| word.len() > 1)
}

fn hump_end(run: &str) -> usize {
    let mut pairs = run.as_bytes().windows(2);
    let hump = pairs.position(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    hump.map_or(run.len(), |at| at + 1)
}

/// FNV-1a, over the word without a plural `s`.
fn term(word: &str) -> Term {
    let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
    singular.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193)
    })
}
