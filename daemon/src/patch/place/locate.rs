//! Decides where each hunk belongs, or why it has no single place.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::fit::{self, Fit};
use super::indent::{self, Rule};
use super::source::{ABSENT, Key, Source, has_words, trimmed};
use super::{Unplaced, repeat};
use crate::patch::diff::{Hunk, Line, Op};

/// A line that occurs more often than this says little about where a hunk was meant to go.
const TELLING_PLACES: usize = 64;
/// Among more places, one could lie at the same distance from its stated line by chance.
const FEW_PLACES: usize = 3;
/// So many lines of context, even braces and blanks, are not at a stated place by chance.
const CONVINCING_CONTEXT: usize = 3;

pub fn locate(hunks: &[&Hunk], source: &Source<'_>) -> Result<Vec<Fit>, Unplaced> {
    let as_stated = hunks.iter().map(|hunk| exactly_as_stated(hunk, source)).collect();
    let fits: Vec<Fit> = match as_stated {
        Some(fits) => fits,
        None => search(hunks, source)?,
    };
    repeat::refuse_if_applied(hunks, &fits, source)?;
    for (hunk, fit) in hunks.iter().zip(&fits) {
        if hunk.stops_short && fit.lines.end < source.len() {
            return Err(Unplaced::CutOff);
        }
        // A skip may have led to the wrong one of several closing braces.
        if !fit.is_whole() && is_unevenly_indented(hunk, fit, source) {
            return Err(Unplaced::Indentation { line: fit.lines.start + 1 });
        }
        refuse_if_meant_for_twin(hunk, fit, source)?;
        refuse_if_heading_disagrees(hunk, fit, source)?;
        refuse_if_short_of_edge(hunk, fit, source)?;
    }
    Ok(fits)
}

fn exactly_as_stated(hunk: &Hunk, source: &Source<'_>) -> Option<Fit> {
    let start = hunk.stated.filter(|stated| stated.adds_up)?.old;
    source.has_exactly_at(start, hunk.before()).then(|| Fit::whole(start, hunk.before().count()))
}

fn search(hunks: &[&Hunk], source: &Source<'_>) -> Result<Vec<Fit>, Unplaced> {
    let candidates = hunks.iter().map(|hunk| candidates(hunk, source));
    let candidates: Vec<Vec<Fit>> = candidates.collect::<Result<_, _>>()?;
    // The hunks that have one place show what the diff's line numbers are worth.
    let drifts = hunks.iter().zip(&candidates).filter_map(|(hunk, fits)| match &fits[..] {
        [only] => Some(only.lines.start as isize - hunk.stated?.old as isize),
        _ => None,
    });
    let drifts: Vec<isize> = drifts.collect::<BTreeSet<_>>().into_iter().collect();
    hunks.iter().zip(candidates).map(|(hunk, fits)| choose(hunk, fits, &drifts, source)).collect()
}

/// The places that fit best. Empty only for a hunk that quotes nothing.
fn candidates(hunk: &Hunk, source: &Source<'_>) -> Result<Vec<Fit>, Unplaced> {
    let keys = source.keys_of(hunk.before());
    if keys.is_empty() {
        return Ok(Vec::from_iter((source.len() == 0).then(|| Fit::whole(0, 0))));
    }
    let mut starts = source.find(&keys)?;
    if starts.len() > 1 {
        source.spend(starts.len().saturating_mul(keys.len()))?;
        let is_exact = |start: &usize| source.has_exactly_at(*start, hunk.before());
        let exact: Vec<usize> = starts.iter().copied().filter(is_exact).collect();
        let stated = hunk.stated.map(|stated| stated.old).filter(|old| starts.contains(old));
        if !exact.is_empty() && stated.as_ref().is_none_or(is_exact) {
            starts = exact;
        }
    }
    let mut fits: Vec<Fit> = starts.iter().map(|&start| Fit::whole(start, keys.len())).collect();
    match &fits[..] {
        [] if hunk.only(Op::Remove).all(|line| source.key(line) != ABSENT) => {
            fits = fit::with_slips(hunk, source)?;
        }
        // A hunk that skips one closing brace of several fits whole, but not by its indentation.
        [only] if is_unevenly_indented(hunk, only, source) => {
            let mut better = fit::with_slips(hunk, source)?;
            better.retain(|fit| fit.overlaps(&only.lines) && fit.is_indented_alike(hunk, source));
            if !better.is_empty() {
                fits = better;
            }
        }
        _ => {}
    }
    if fits.is_empty() {
        repeat::refuse_if_result_is_there(hunk, source)?;
        return Err(first_difference(hunk, nearest(hunk, &keys, source), source));
    }
    Ok(fits)
}

fn is_unevenly_indented(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> bool {
    !fit.is_indented_alike(hunk, source)
        && Rule::of(hunk, fit, source).ok().is_none_or(|rule| rule == indent::UNCHANGED)
}

fn choose(
    hunk: &Hunk,
    mut fits: Vec<Fit>,
    drifts: &[isize],
    source: &Source<'_>,
) -> Result<Fit, Unplaced> {
    if fits.is_empty() {
        let undisputed = exactly_as_stated(hunk, source).filter(|_| matches!(drifts, [] | [0]));
        return undisputed.ok_or(Unplaced::NoContext);
    }
    let lines: Vec<usize> = fits.iter().map(|fit| fit.lines.start + 1).collect();
    if fits.len() > 1 {
        let trusted = hunk.stated.and_then(|stated| match *drifts {
            [] => stated.adds_up.then_some(stated.old),
            [0] => Some(stated.old),
            [drift] if lines.len() <= FEW_PLACES && !lines.contains(&(stated.old + 1)) => {
                stated.old.checked_add_signed(drift)
            }
            _ => None,
        });
        // Any number may land on a lone brace.
        let is_telling = hunk.before().any(|line| has_words(&line.text));
        fits.retain(|fit| {
            Some(fit.lines.start) == trusted && (is_telling || fit.is_indented_alike(hunk, source))
        });
    }
    fits.pop().filter(|_| fits.is_empty()).ok_or(Unplaced::Ambiguous { lines })
}

/// A hunk that nearly fits where it says was written for that place, which has changed since. That
/// a copy of the old text exists elsewhere is no reason to change the copy.
fn refuse_if_meant_for_twin(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> Result<(), Unplaced> {
    let Some(stated) = hunk.stated.map(|stated| stated.old) else { return Ok(()) };
    let keys = source.keys_of(hunk.before());
    if fit.overlaps(&(stated..stated + keys.len())) {
        return Ok(());
    }
    let telling: Vec<usize> = (hunk.before().enumerate())
        .filter(|(_, line)| has_words(&line.text))
        .map(|(index, _)| index)
        .collect();
    // A line more or less in the hunk moves those after it by one.
    let is_there = |&&index: &&usize| {
        let at = stated + index;
        (at.saturating_sub(1)..=at + 1).any(|at| source.keys.get(at) == Some(&keys[index]))
    };
    let there = telling.iter().filter(is_there).count();
    let context_fits = hunk.count(Op::Keep) >= CONVINCING_CONTEXT
        && (stated..).zip(hunk.before()).all(|(at, line)| {
            line.op != Op::Keep || source.keys.get(at) == Some(&keys[at - stated])
        });
    let nearly_fits = (context_fits || (there >= 2 && there * 2 > telling.len()))
        && !source.has_at(stated, &keys);
    if nearly_fits { Err(first_difference(hunk, stated, source)) } else { Ok(()) }
}

/// The numbers chose a place above the hunk's heading, and it also fits below that.
fn refuse_if_heading_disagrees(
    hunk: &Hunk,
    fit: &Fit,
    source: &Source<'_>,
) -> Result<(), Unplaced> {
    let heading =
        hunk.heading.as_ref().and_then(|heading| source.places(source.key(heading)).first());
    let keys = source.keys_of(hunk.before());
    let Some(&heading) = heading.filter(|&&at| at >= fit.lines.end && !keys.is_empty()) else {
        return Ok(());
    };
    match source.find(&keys)?.into_iter().find(|&start| start >= heading) {
        Some(other) => Err(Unplaced::Ambiguous { lines: vec![fit.lines.start + 1, other + 1] }),
        None => Ok(()),
    }
}

/// Context on one side only is how a diff adds to the start or end of a file. If a line is left
/// over there, the hunk may have skipped it. A SEARCH text makes no such claim.
fn refuse_if_short_of_edge(hunk: &Hunk, fit: &Fit, source: &Source<'_>) -> Result<(), Unplaced> {
    let only_adds = |run: &[Line]| run.iter().all(|line| line.op == Op::Add);
    let is_left_over = |lines: &[&str]| {
        lines.len() == 1 || (lines.len() == 2 && lines.iter().all(|line| line.trim().is_empty()))
    };
    let mut runs = hunk.lines.split(|line| line.op == Op::Keep);
    let (Some(first), Some(last), false) = (runs.next(), runs.next_back(), hunk.is_block) else {
        return Ok(());
    };
    let (above, below) = (&source.lines[..fit.lines.start], &source.lines[fit.lines.end..]);
    if !first.is_empty() && only_adds(first) && is_left_over(above) {
        return Err(Unplaced::WhichSide { line: above.len() });
    }
    if !last.is_empty() && only_adds(last) && is_left_over(below) {
        return Err(Unplaced::WhichSide { line: fit.lines.end + 1 });
    }
    Ok(())
}

/// The start at which most of the quoted lines agree with the file.
fn nearest(hunk: &Hunk, keys: &[Key], source: &Source<'_>) -> usize {
    let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
    for (index, &key) in keys.iter().enumerate() {
        let places = Some(source.places(key)).filter(|places| places.len() <= TELLING_PLACES);
        for place in places.unwrap_or_default() {
            *votes.entry(place.saturating_sub(index)).or_default() += 1;
        }
    }
    let stated = hunk.stated.map_or(0, |stated| stated.old);
    let elected =
        votes.into_iter().max_by_key(|&(at, votes)| (votes, Reverse(at.abs_diff(stated))));
    elected.map(|(start, _)| start).unwrap_or_else(|| {
        let first = hunk.before().next().map_or("", |line| trimmed(&line.text));
        let shared = |at: usize| {
            first.bytes().zip(trimmed(source.lines[at]).bytes()).take_while(|(a, b)| a == b).count()
        };
        (0..source.len()).max_by_key(|&at| (shared(at), Reverse(at.abs_diff(stated)))).unwrap_or(0)
    })
}

fn first_difference(hunk: &Hunk, start: usize, source: &Source<'_>) -> Unplaced {
    let mut quoted = (start..).zip(hunk.before());
    let differing = quoted.find(|(at, line)| source.keys.get(*at) != Some(&source.key(line)));
    let (at, expected) = differing.map_or((start, ""), |(at, line)| (at, &line.text));
    Unplaced::no_match(at + 1, expected, source.lines.get(at).copied())
}
