//! The ways in which a hunk's lines can lie on a file's, when not all of its context is right.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Unplaced;
use super::source::{ABSENT, Key, Source, has_words, trimmed};
use crate::patch::diff::{Hunk, Line, Op};

pub const MAX_SKIPPED: usize = 3;
const LONG_LINE: usize = 24;
/// Longer lines are not compared letter by letter, which takes quadratic time.
const MAX_MISQUOTED_BYTES: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fit {
    pub lines: Range<usize>,
    /// Each with the index of the quoted line at which it happens.
    slips: Vec<(usize, Slip)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slip {
    /// The file has this many lines first, which the hunk leaves out.
    Skipped(usize),
    /// A letter or two in a long line, and no digit.
    Mistyped,
    Misquoted,
    ExtraBlank,
    /// Not in the file at all, and forgiven only where the header puts the hunk.
    Invented,
}

/// One run of changes: these lines of the file give way to those lines of the hunk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub removed: Range<usize>,
    pub added: Vec<usize>,
}

impl Fit {
    pub fn whole(start: usize, length: usize) -> Self {
        Self { lines: start..start + length, slips: Vec::new() }
    }

    pub fn is_whole(&self) -> bool {
        self.slips.is_empty()
    }

    /// How many rightly quoted lines it takes to outweigh the slips.
    fn doubt(&self) -> usize {
        let weight = |&(_, slip): &(usize, Slip)| match slip {
            Slip::Skipped(lines) => lines,
            Slip::ExtraBlank | Slip::Mistyped => 1,
            Slip::Misquoted => 2,
            Slip::Invented => 3,
        };
        // The first line that is only mistyped is itself as good as a rightly quoted one.
        let is_mistyped = self.slips.iter().any(|&(_, slip)| slip == Slip::Mistyped);
        self.slips.iter().map(weight).sum::<usize>() - usize::from(is_mistyped)
    }

    /// For each line of the hunk, the line of the file that it quotes.
    pub fn positions(&self, hunk: &Hunk) -> Vec<Option<usize>> {
        let (mut quoted, mut next) = (0, self.lines.start);
        let position = |line: &Line| {
            if line.op == Op::Add {
                return None;
            }
            let slip = self.slips.iter().find(|(at, _)| *at == quoted);
            quoted += 1;
            next += match slip {
                Some((_, Slip::ExtraBlank | Slip::Invented)) => return None,
                Some((_, Slip::Skipped(lines))) => lines + 1,
                Some((_, Slip::Mistyped | Slip::Misquoted)) | None => 1,
            };
            Some(next - 1)
        };
        hunk.lines.iter().map(position).collect()
    }

    /// Whether no quoted line is indented otherwise than the file's.
    pub fn is_indented_alike(&self, hunk: &Hunk, source: &Source<'_>) -> bool {
        hunk.lines.iter().zip(self.positions(hunk)).all(|(line, at)| {
            at.is_none_or(|at| {
                line.text.trim_end() == source.lines[at].trim_end() || source.key(line) == ABSENT
            })
        })
    }

    pub fn splices(&self, hunk: &Hunk) -> Vec<Splice> {
        let (mut splices, mut next) = (Vec::new(), self.lines.start);
        let mut open: Option<Splice> = None;
        for (index, (line, position)) in hunk.lines.iter().zip(self.positions(hunk)).enumerate() {
            let start = position.unwrap_or(next);
            next = position.map_or(next, |position| position + 1);
            if line.op == Op::Keep {
                splices.extend(open.take());
                continue;
            }
            let splice = open.get_or_insert(Splice { removed: start..start, added: Vec::new() });
            splice.removed.end = next;
            splice.added.extend((line.op == Op::Add).then_some(index));
        }
        splices.extend(open);
        splices
    }

    pub fn overlaps(&self, lines: &Range<usize>) -> bool {
        self.lines.start < lines.end && lines.start < self.lines.end
    }

    fn with(&self, quoted: usize, slip: Slip, taken: usize) -> Self {
        let mut fit = self.clone();
        fit.slips.push((quoted, slip));
        fit.lines.end += taken;
        fit
    }
}

/// A line that the hunk expects, with what may be forgiven about it.
struct Quoted<'a> {
    text: &'a str,
    key: Key,
    is_context: bool,
    /// Not after added lines, which could go on either side of the gap, nor among removed ones.
    may_follow_gap: bool,
    /// Not beside a change, where it may be an added line that lost its `+`.
    may_be_extra: bool,
}

/// The fits with a few slips, no two of which make the same change.
///
/// A line that the file has anywhere is never taken for a misquotation or an invention: it says
/// that the hunk is about that other place.
pub fn with_slips(hunk: &Hunk, source: &Source<'_>) -> Result<Vec<Fit>, Unplaced> {
    let quoted = quoted(hunk, source);
    let present = quoted.iter().enumerate().filter(|(_, line)| line.key != ABSENT);
    let telling = present.clone().filter(|(_, line)| has_words(line.text));
    let evidence = telling.map(|(_, line)| line.key).collect::<BTreeSet<_>>().len();
    let search = Search {
        hunk,
        source,
        quoted: &quoted,
        tolerance: evidence.min(4 + quoted.len() / 20).min(8),
    };
    let rarest =
        present.min_by_key(|(_, line)| (line.text.is_empty(), source.places(line.key).len()));
    let Some((offset, anchor)) = rarest else { return Ok(Vec::new()) };

    let (mut fits, mut untried) = (Vec::new(), 0);
    for place in source.places(anchor.key) {
        let end = (place + search.tolerance + 1).saturating_sub(offset).min(source.len());
        for start in place.saturating_sub(offset + search.tolerance).max(untried)..end {
            search.fits_from(start, &mut fits)?;
        }
        untried = end;
    }
    source.spend(fits.len() * hunk.lines.len())?;
    let (alike, unlike): (Vec<Fit>, Vec<Fit>) =
        fits.into_iter().partition(|fit| fit.is_indented_alike(hunk, source));
    distinct(hunk, source, if alike.is_empty() { unlike } else { alike })
}

fn quoted<'a>(hunk: &'a Hunk, source: &Source<'_>) -> Vec<Quoted<'a>> {
    let op = |index: Option<usize>| Some(hunk.lines.get(index?)?.op);
    let expected = hunk.lines.iter().enumerate().filter(|(_, line)| line.op != Op::Add);
    let describe = |(index, line): (usize, &'a Line)| {
        let (previous, next) = (op(index.checked_sub(1)), op(Some(index + 1)));
        Quoted {
            text: trimmed(&line.text),
            key: source.key(line),
            is_context: line.op == Op::Keep,
            may_follow_gap: matches!(
                (previous, line.op),
                (Some(Op::Keep), _) | (Some(Op::Remove), Op::Keep)
            ),
            may_be_extra: [previous, next].iter().flatten().all(|&op| op == Op::Keep),
        }
    };
    expected.map(describe).collect()
}

struct Search<'a> {
    hunk: &'a Hunk,
    source: &'a Source<'a>,
    quoted: &'a [Quoted<'a>],
    tolerance: usize,
}

impl Search<'_> {
    fn fits_from(&self, start: usize, fits: &mut Vec<Fit>) -> Result<(), Unplaced> {
        let mut open = vec![(0, Fit::whole(start, 0))];
        while let Some((index, mut fit)) = open.pop() {
            self.source.spend(4)?;
            let Some(line) = self.quoted.get(index) else {
                fits.push(fit);
                continue;
            };
            for (slip, taken) in self.slips(index, &fit)? {
                let slipped = fit.with(index, slip, taken);
                open.extend((slipped.doubt() <= self.tolerance).then_some((index + 1, slipped)));
            }
            if self.source.keys.get(fit.lines.end) == Some(&line.key) {
                fit.lines.end += 1;
                open.push((index + 1, fit));
            }
        }
        Ok(())
    }

    /// What could have gone wrong with this quoted line, and how many of the file's each takes up.
    fn slips(&self, index: usize, fit: &Fit) -> Result<Vec<(Slip, usize)>, Unplaced> {
        let (line, at, keys) = (&self.quoted[index], fit.lines.end, &self.source.keys);
        let mut slips = Vec::new();
        if line.may_follow_gap {
            let gaps = (1..=MAX_SKIPPED).filter(|gap| keys.get(at + gap) == Some(&line.key));
            slips.extend(gaps.map(|gap| (Slip::Skipped(gap), gap + 1)));
        }
        if !line.is_context {
            return Ok(slips);
        }
        if line.text.is_empty() {
            let is_past_end = at == keys.len() && index + 1 == self.quoted.len();
            slips.extend((line.may_be_extra || is_past_end).then_some((Slip::ExtraBlank, 0)));
        } else if line.key == ABSENT
            && let Some(slip) = self.misquotation(line.text, fit)?
        {
            slips.push((slip, 1));
        } else if line.key == ABSENT && line.may_be_extra && !self.hunk.unsure_of_context {
            // It may be all that tells this block from its twin, so that takes a line number.
            slips.extend(self.is_as_stated(fit).then_some((Slip::Invented, 0)));
        }
        Ok(slips)
    }

    fn is_as_stated(&self, fit: &Fit) -> bool {
        self.hunk.stated.is_some_and(|stated| stated.old.abs_diff(fit.lines.start) <= 1)
    }

    /// Another word or number is how sibling blocks differ, so that takes a line number to forgive.
    fn misquotation(&self, quoted: &str, fit: &Fit) -> Result<Option<Slip>, Unplaced> {
        let found = self.source.lines.get(fit.lines.end).map_or("", |line| trimmed(line));
        let longest = quoted.len().max(found.len());
        let allowed = ((longest + 1) / 4).min(12);
        if longest > MAX_MISQUOTED_BYTES || quoted.len().abs_diff(found.len()) > allowed {
            return Ok(None);
        }
        self.source.spend(quoted.len() * found.len() / 2)?;
        let agree_in =
            |class: fn(&char) -> bool| quoted.chars().filter(class).eq(found.chars().filter(class));
        let distance = strsim::osa_distance(quoted, found);
        let is_typo = distance <= 2 && agree_in(char::is_ascii_digit);
        if is_typo && longest >= LONG_LINE {
            return Ok(Some(Slip::Mistyped));
        }
        let is_slight = is_typo || agree_in(|c| c.is_alphanumeric()) || self.is_as_stated(fit);
        Ok((is_slight && distance <= allowed).then_some(Slip::Misquoted))
    }
}

/// Of the fits at one place, keeps the best, and any as good that make another change.
fn distinct(hunk: &Hunk, source: &Source<'_>, mut fits: Vec<Fit>) -> Result<Vec<Fit>, Unplaced> {
    fits.sort_by_key(Fit::doubt);
    let mut kept: Vec<(Fit, Vec<Splice>)> = Vec::new();
    for fit in fits {
        source.spend(kept.len() + hunk.lines.len())?;
        let splices = fit.splices(hunk);
        let is_bettered = |(other, theirs): &(Fit, Vec<Splice>)| {
            *theirs == splices || (other.overlaps(&fit.lines) && other.doubt() < fit.doubt())
        };
        if !kept.iter().any(is_bettered) {
            kept.push((fit, splices));
        }
    }
    kept.sort_by_key(|(fit, _)| fit.lines.start);
    Ok(kept.into_iter().map(|(fit, _)| fit).collect())
}
