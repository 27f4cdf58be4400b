//! Which sections of the design are about which criteria.

use xchecker_protocol::Phase;

use super::outline::{Heading, Item, Outline, Reference};
use super::snapshot::Snapshot;

/// A brief quotes this much of the design at most.
const MAX_QUOTED_BYTES: usize = 12_000;

pub struct Sections<'a> {
    text: &'a str,
    outline: Outline,
    mentions: Vec<Reference>,
}

impl<'a> Sections<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let text = snapshot.document(Phase::Design).unwrap_or_default();
        let outline = Outline::of(text);
        Self { text, mentions: outline.mentions(text), outline }
    }

    /// In the order of the document.
    pub fn about(&self, criterion: &str) -> Vec<&Heading> {
        let mentions = self.mentions.iter().filter(|cited| cited.covers(criterion));
        let mut headings: Vec<&Heading> =
            mentions.filter_map(|cited| self.outline.heading_above(cited.span.start)).collect();
        headings.sort_by_key(|heading| heading.start);
        headings.dedup_by_key(|heading| heading.start);
        headings
    }

    /// The text of those that are about any of the criteria, or are named for one of the files.
    pub fn for_work(&self, criteria: &[&Item], files: &[String]) -> Vec<String> {
        let citing: Vec<usize> = criteria
            .iter()
            .flat_map(|item| self.about(&item.id))
            .map(|heading| heading.start)
            .collect();
        let (headings, mut room) = (&self.outline.headings, MAX_QUOTED_BYTES);
        let ends = headings.iter().skip(1).map(|next| next.start).chain([self.text.len()]);
        let wanted = headings.iter().zip(ends).filter(|(heading, _)| {
            citing.contains(&heading.start) || files.iter().any(|file| heading.text.contains(file))
        });
        let quoted = wanted.filter_map(|(heading, end)| {
            let section = self.text[heading.start..end].replace("\r\n", "\n");
            room = room.checked_sub(section.len())?;
            Some(format!("### {}", section.trim_start_matches(['#', ' ']).trim_end()))
        });
        quoted.collect()
    }
}
