//! Ranks every file, from the index and the history.

use std::cmp::Ordering;

use super::{flag, normalise, rarity, saturated, signals};
use crate::context::history::History;
use crate::context::query::{Kind, Query};
use crate::context::role::{self, Role};
use crate::context::segment::{Field, Indexed, Segment};

signals!(FileSignals {
    /// BM25 of its words.
    body: 5.55,
    /// BM25 of the words of the names that it defines.
    defined_words: 0.71,
    /// It defines an identifier that the query has whole.
    defines: 2.15,
    /// BM25 of the words of its name.
    name: 0.57,
    /// The share of its name's words that the query has.
    name_covered: 1.39,
    folders: 3.1,
    named: 2.58,
    changed_lately: 0.55,
    changed_often: 0.10,
    changed_for_like_reasons: 3.19,
    /// The handicap of its role.
    role: 1.0,
});

#[derive(Debug, Clone)]
pub struct RankedFile {
    pub file: Indexed,
    pub signals: FileSignals,
}

#[derive(Debug)]
pub struct Ranking {
    /// Best first.
    pub shortlist: Vec<RankedFile>,
    /// By place in the query, how rare each word is among the files.
    pub rarities: Vec<f32>,
}

/// Set by hand. Fitted to commits' source files, it would keep out all else, however apt.
pub fn handicap(role: Role) -> f32 {
    match role {
        Role::Source => 0.0,
        Role::Auxiliary => -1.5,
        Role::Data | Role::Test | Role::Prose => -4.5,
        Role::Noise => -5.5,
    }
}

/// The best `depth` files, with those that the query names and those that introduce the project.
/// The result does not depend on which segment a file is in.
pub fn rank(segments: &[Segment], history: &History, query: &Query, depth: usize) -> Ranking {
    let (mut all, rarities) = match_terms(segments, query);
    let activity = history.activity(query);
    for (file, signals) in &mut all {
        let activity = activity.get(&*file.path).copied().unwrap_or_default();
        signals.named = flag(query.naming(file).is_some());
        signals.role = handicap(file.role);
        signals.name_covered = (signals.name_covered / f32::from(file.name_words)).min(1.0);
        signals.changed_lately = activity.lately.sqrt();
        signals.changed_often = (activity.often + 0.2).ln();
        signals.changed_for_like_reasons = activity.alike.sqrt();
    }
    normalise(&mut all, 3.0, |(_, signals)| &mut signals.body);
    normalise(&mut all, 3.0, |(_, signals)| &mut signals.defined_words);
    normalise(&mut all, 2.0, |(_, signals)| &mut signals.defines);
    normalise(&mut all, 3.0, |(_, signals)| &mut signals.name);
    normalise(&mut all, 3.0, |(_, signals)| &mut signals.folders);
    normalise(&mut all, 1.5, |(_, signals)| &mut signals.changed_for_like_reasons);

    let mut scored: Vec<Scored<'_>> = all.iter().map(|ranked| (ranked.1.score(), ranked)).collect();
    let named = scored.iter().filter(|(_, (_, signals))| signals.named > 0.0);
    let mut shortlist: Vec<Scored<'_>> = named.copied().collect();
    if scored.len() > depth {
        scored.select_nth_unstable_by(depth, best_first);
        scored.truncate(depth);
    }
    let is_introduction =
        |file: &Indexed| role::is_readme(&file.path) || role::is_manifest(&file.path);
    let introductions =
        all.iter().filter(|(file, _)| file.folder().is_empty() && is_introduction(file));
    shortlist
        .extend(scored.into_iter().chain(introductions.map(|ranked| (ranked.1.score(), ranked))));
    shortlist.sort_unstable_by(best_first);
    shortlist.dedup_by(|a, b| std::ptr::eq(a.1, b.1));
    let ranked =
        |(_, (file, signals)): Scored<'_>| RankedFile { file: (*file).clone(), signals: *signals };
    Ranking { shortlist: shortlist.into_iter().map(ranked).collect(), rarities }
}

type Scored<'a> = (f32, &'a (&'a Indexed, FileSignals));

fn best_first(a: &Scored<'_>, b: &Scored<'_>) -> Ordering {
    b.0.total_cmp(&a.0).then_with(|| a.1.0.path.cmp(&b.1.0.path))
}

/// Each file with the signals that come from the index, and each word's rarity.
fn match_terms<'a>(
    segments: &'a [Segment],
    query: &Query,
) -> (Vec<(&'a Indexed, FileSignals)>, Vec<f32>) {
    let live = || segments.iter().flat_map(Segment::live);
    let files = live().count() as f32;
    let mean_words =
        (live().map(|file| u64::from(file.words)).sum::<u64>() as f32 / files).max(1.0);
    let mut signals: Vec<Vec<FileSignals>> =
        segments.iter().map(|segment| vec![FileSignals::default(); segment.files.len()]).collect();
    let mut rarities = vec![0.0; query.sought.len()];

    for (sought, rarity_in_bodies) in query.sought.iter().zip(&mut rarities) {
        let mut credit = |field, add: &dyn Fn(&mut FileSignals, f32, f32, f32)| {
            let holders: usize =
                segments.iter().map(|segment| segment.postings(field, sought.term).count()).sum();
            let rarity = rarity(holders as f32, files);
            for (segment, signals) in segments.iter().zip(&mut signals) {
                for (slot, count) in segment.postings(field, sought.term) {
                    let words = segment.files[slot].as_ref().map_or(0, |file| file.words);
                    add(
                        &mut signals[slot],
                        sought.weight * rarity,
                        count,
                        words as f32 / mean_words,
                    );
                }
            }
            rarity
        };
        match sought.kind {
            Kind::Word => {
                *rarity_in_bodies = credit(Field::Body, &|file, weight, count, length| {
                    file.body += weight * saturated(count, length)
                });
                credit(Field::Definitions, &|file, weight, count, length| {
                    file.defined_words += weight * saturated(count, length)
                });
                credit(Field::Folders, &|file, weight, _, _| file.folders += weight);
                credit(Field::Name, &|file, weight, _, _| {
                    file.name += weight;
                    file.name_covered += sought.weight.min(1.0);
                });
            }
            Kind::Compound => {
                _ = credit(Field::Definitions, &|file, weight, _, _| file.defines += weight)
            }
            Kind::Pair => {}
        }
    }
    let slots = segments
        .iter()
        .zip(signals)
        .flat_map(|(segment, signals)| segment.files.iter().zip(signals));
    (slots.filter_map(|(file, signals)| Some((file.as_ref()?, signals))).collect(), rarities)
}
