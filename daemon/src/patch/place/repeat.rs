//! Notices a hunk that has been applied already. One that only adds lines may well fit again.

use std::collections::BTreeSet;

use super::Unplaced;
use super::fit::{Fit, MAX_SKIPPED, Splice};
use super::source::{ABSENT, Source, has_words, trimmed};
use crate::patch::diff::{Hunk, Op};

/// Fewer lines than this are often added beside their like on purpose.
const TELLING_RUN: usize = 3;

pub fn refuse_if_applied(
    hunks: &[&Hunk],
    fits: &[Fit],
    source: &Source<'_>,
) -> Result<(), Unplaced> {
    let results = hunks.iter().zip(fits).map(|(hunk, fit)| result_at(hunk, fit, source));
    let results: Vec<Option<usize>> = results.collect::<Result<_, _>>()?;
    let another_is_new = results.contains(&None);
    for ((hunk, fit), result) in hunks.iter().zip(fits).zip(results) {
        let Some(start) = result else { continue };
        // In a run of like lines, a program's diff reads the same before and after.
        if !(is_pinned(hunk, fit, source) && (another_is_new || only_repeats_its_context(hunk))) {
            return Err(Unplaced::AlreadyApplied { line: start + 1 });
        }
    }
    Ok(())
}

/// For a hunk that fits nowhere, this is a better explanation than a line that differs.
pub fn refuse_if_result_is_there(hunk: &Hunk, source: &Source<'_>) -> Result<(), Unplaced> {
    if hunk.only(Op::Add).any(|line| has_words(&line.text))
        && let [start] = source.find(&source.keys_of(hunk.after()))?[..]
    {
        return Err(Unplaced::AlreadyApplied { line: start + 1 });
    }
    Ok(())
}

/// Where the file already reads as the hunk would leave it.
fn result_at(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> Result<Option<usize>, Unplaced> {
    let (after, lines) = (source.keys_of(hunk.after()), &fit.lines);
    if after.is_empty() {
        return Ok(None);
    }
    let is_surely_new = is_pinned(hunk, fit, source) || (fit.is_whole() && takes_words_away(hunk));
    if !is_surely_new && let Some(start) = added_nearby(hunk, fit, source) {
        return Ok(Some(start));
    }
    if !fit.is_whole() {
        let has_work_left = hunk.only(Op::Remove).any(|line| has_words(&line.text));
        let is_same_place = |&start: &usize| fit.overlaps(&(start..start + after.len()));
        let mut starts = source.find(&after)?.into_iter();
        return Ok(starts.find(|start| !(has_work_left && is_same_place(start))));
    }
    if after.len() > lines.len() && !after.contains(&ABSENT) {
        let mut around = lines.end.saturating_sub(after.len())..=lines.start;
        source.spend_on_runs(around.clone().count(), after.len())?;
        if let Some(start) = around.find(|&start| source.has_at(start, &after)) {
            return Ok(Some(start));
        }
    }
    let is_only_reindented = !source.has_exactly_at(lines.start, hunk.before())
        && after.len() == lines.len()
        && source.has_exactly_at(lines.start, hunk.after());
    // The fit is a twin of the block that was changed, or is only a line number.
    let at_stated = hunk.stated.filter(|stated| {
        (stated.old != lines.start || lines.is_empty())
            && !fit.overlaps(&(stated.new..stated.new + after.len()))
            && source.has_at(stated.new, &after)
    });
    Ok(at_stated.map(|stated| stated.new).or(is_only_reindented.then_some(lines.start)))
}

/// Where lines that the hunk adds already stand beside their place. Context that is not quite right
/// hides those from a search for the hunk's whole result.
fn added_nearby(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> Option<usize> {
    fit.splices(hunk).into_iter().find_map(|Splice { removed, added }| {
        let added = || added.iter().map(|&index| &hunk.lines[index]);
        let telling = added().filter(|line| has_words(&line.text)).count();
        let keys = source.keys_of(added());
        if telling < if fit.is_whole() { TELLING_RUN } else { 1 } || keys.len() <= removed.len() {
            return None;
        }
        let reach = if removed.is_empty() { MAX_SKIPPED } else { 0 };
        let below = (0..=reach).map(|gap| removed.start + gap);
        let above = (0..=reach).filter_map(|gap| removed.end.checked_sub(keys.len() + gap));
        below.chain(above).find(|&start| source.has_at(start, &keys))
    })
}

/// Whether it is where a program's numbers put it, held by context or by the end of the file.
fn is_pinned(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> bool {
    let ends_in_context = hunk.lines.last().is_some_and(|line| line.op == Op::Keep);
    fit.is_whole()
        && hunk.stated.is_some_and(|stated| stated.adds_up && stated.old == fit.lines.start)
        && (ends_in_context || fit.lines.end == source.len())
}

/// Then the hunk cannot have been applied where it fits, whatever lines it only moves.
fn takes_words_away(hunk: &Hunk) -> bool {
    let left: BTreeSet<&str> = hunk.after().map(|line| trimmed(&line.text)).collect();
    hunk.only(Op::Remove).any(|line| has_words(&line.text) && !left.contains(trimmed(&line.text)))
}

fn only_repeats_its_context(hunk: &Hunk) -> bool {
    let quoted: BTreeSet<&str> = hunk.before().map(|line| trimmed(&line.text)).collect();
    hunk.only(Op::Add).all(|line| quoted.contains(trimmed(&line.text)))
}
