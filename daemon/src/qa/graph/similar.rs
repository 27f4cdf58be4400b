//! The specs whose words are most like one's own, as candidates for a model or in place of one.

use std::collections::{BTreeSet, HashMap};

use xchecker_protocol::verdict::Digest;

use super::Spec;
use super::spec::Tracked;
use crate::qa::classify::page::words;
use crate::store::Hash;

/// The confidence from which two specs are linked.
pub const SIMILAR: f64 = 0.7;
pub const MAX_SIMILAR: usize = 10;

/// Of those that every ticket has, which a small project has too few to tell from the rest.
const FILLER: [&str; 24] = [
    "a", "an", "and", "are", "as", "be", "can", "for", "i", "if", "in", "is", "it", "of", "shall",
    "should", "system", "that", "the", "then", "to", "user", "when", "with",
];

impl<'a> Spec<'a> {
    /// Its title, summary and criteria.
    pub fn text(&self) -> String {
        let (ticket, criteria) = (&self.subject.ticket, self.subject.criteria.iter());
        let criteria: String = criteria.map(|it| format!("- {}: {}\n", it.id, it.text)).collect();
        format!("{}\n{}\n{criteria}", ticket.title, ticket.summary)
    }

    pub fn untagged(&self) -> impl Iterator<Item = &Tracked<'a>> {
        self.scenarios.iter().filter(|it| it.scenario.criteria.is_empty())
    }

    /// It changes with all of its own that enriching it goes by.
    pub fn basis(&self) -> Digest {
        let steps: String = self.untagged().map(|it| it.scenario.words.steps.to_string()).collect();
        Hash::of_meaning(&(self.text() + &steps)).digest()
    }

    pub fn is_enriched(&self) -> bool {
        self.subject.criteria.is_empty() || self.past.enriched == Some(self.basis())
    }

    /// The others by the cosine of their words, of which the rare weigh most. The likest is first.
    pub fn likest<'s>(&self, all: &'s [Spec<'a>]) -> Vec<(f64, &'s Spec<'a>)> {
        let stems = |spec: &Spec<'_>| -> BTreeSet<String> {
            let criteria = spec.subject.criteria.iter().map(|it| &it.text);
            let texts = [&spec.subject.ticket.title, &spec.subject.ticket.summary]
                .into_iter()
                .chain(criteria);
            let telling =
                texts.flat_map(|text| words(text)).filter(|word| !FILLER.contains(&&**word));
            telling.map(|word| word.trim_end_matches('s').to_owned()).collect()
        };
        let (own, others) = (stems(self), crate::parallel::map(all, stems));
        let mut counts: HashMap<&str, f64> = HashMap::new();
        others.iter().flatten().for_each(|stem| *counts.entry(stem).or_default() += 1.0);
        let weight = |stem: &String| {
            (1.0 + ((1.0 + all.len() as f64) / (1.0 + counts[&**stem])).ln()).powi(2)
        };
        let length = |stems: &BTreeSet<String>| {
            stems.iter().map(weight).sum::<f64>().sqrt().max(f64::EPSILON)
        };
        let cosine = |other: &BTreeSet<String>| {
            own.intersection(other).map(weight).sum::<f64>() / length(other)
        };
        let scale = length(&own);
        let mut ranked: Vec<_> =
            others.iter().map(|other| cosine(other) / scale).zip(all).collect();
        ranked.retain(|(_, spec)| spec.id != self.id && !spec.is_gone());
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }
}
