//! How well a file or an excerpt matches what is being specified: BM25 over words and paths.

use std::collections::{BTreeMap, HashSet};

use xchecker_protocol::packet::Priority;

use super::terms::{Bag, Term};

/// How much more a word of the idea counts than one of the documents written from it.
const IDEA_WEIGHT: f32 = 4.0;
const PATH_WEIGHT: f32 = 2.0;

pub struct Query {
    /// Sorted by term.
    weights: Vec<(Term, f32)>,
    /// Words that look like paths or file names.
    names: HashSet<String>,
    mean_length: f32,
}

impl Query {
    /// `texts` starts with the idea. `corpus` says which words are rare.
    pub fn new<'a>(texts: &[&str], corpus: impl Iterator<Item = &'a Bag>) -> Self {
        let mut weights = BTreeMap::new();
        for (position, text) in texts.iter().enumerate() {
            let weight = if position == 0 { IDEA_WEIGHT } else { 1.0 / texts.len() as f32 };
            for (term, _) in Bag::of(text).counts {
                *weights.entry(term).or_insert(0.0) += weight;
            }
        }
        let in_a_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
        let words = texts.iter().flat_map(|text| text.split(|c| !in_a_path(c)));
        let names = words
            .map(|word| word.trim_start_matches("./").trim_end_matches('.'))
            .filter(|word| word.contains(['.', '/']));
        let mut query = Self {
            weights: weights.into_iter().collect(),
            names: names.map(str::to_owned).collect(),
            mean_length: 0.0,
        };

        let mut holders = vec![0.0_f32; query.weights.len()];
        let (mut files, mut length) = (0.0, 0.0);
        for bag in corpus {
            query.matches(bag).for_each(|(at, _)| holders[at] += 1.0);
            (files, length) = (files + 1.0, length + bag.length as f32);
        }
        for ((_, weight), holders) in query.weights.iter_mut().zip(holders) {
            *weight *= (1.0 + (files - holders + 0.5) / (holders + 0.5)).ln();
        }
        query.mean_length = (length / files).max(1.0);
        query
    }

    /// For each term that the bag shares with the query, its place in `weights` and its count.
    fn matches<'a>(&'a self, bag: &'a Bag) -> impl Iterator<Item = (usize, f32)> + 'a {
        let mut counts = bag.counts.iter().peekable();
        self.weights.iter().enumerate().filter_map(move |(at, &(term, _))| {
            while counts.next_if(|(other, _)| *other < term).is_some() {}
            counts.next_if(|(other, _)| *other == term).map(|&(_, count)| (at, count as f32))
        })
    }

    fn bm25(&self, bag: &Bag, relative_length: f32) -> f32 {
        let saturation = 1.2 * (0.25 + 0.75 * relative_length);
        self.matches(bag)
            .map(|(at, count)| self.weights[at].1 * count * 2.2 / (count + saturation))
            .sum()
    }

    pub fn score_excerpt(&self, text: &str) -> f32 {
        self.bm25(&Bag::of(text), 1.0)
    }

    pub fn score_file(&self, path: &str, words: &Bag) -> (Priority, f32) {
        let score = self.bm25(words, words.length as f32 / self.mean_length)
            + PATH_WEIGHT * self.score_excerpt(path);
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]).chain([path]);
        let priority = if tails.any(|tail| self.names.contains(tail)) {
            Priority::High
        } else if score > 0.0 || path.to_ascii_lowercase().starts_with("readme") {
            Priority::Medium
        } else {
            Priority::Low
        };
        (priority, score)
    }
}
