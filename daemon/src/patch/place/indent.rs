//! Indents added lines as the file does, by the rule that takes the quoted lines to the file's.

use std::collections::BTreeSet;

use super::Unplaced;
use super::fit::Fit;
use super::source::{Source, has_words, trimmed};
use crate::patch::diff::{Hunk, Line, Op};

const TAB_WIDTHS: [usize; 4] = [4, 2, 8, 3];

/// A quoted line's indentation, beside that of the line that it quotes.
struct Pair<'a> {
    quoted: &'a str,
    found: &'a str,
    op: Op,
    at: usize,
    has_words: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule<'a> {
    Prefix {
        remove: &'a str,
        add: &'a str,
    },
    /// The width in columns is scaled by a number of halves and shifted.
    Columns {
        tab: usize,
        halves: usize,
        shift: isize,
        with_tabs: bool,
    },
}

pub const UNCHANGED: Rule<'_> = Rule::Prefix { remove: "", add: "" };

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn width(indent: &str, tab: usize) -> usize {
    indent.bytes().map(|byte| if byte == b'\t' { tab } else { 1 }).sum()
}

/// A rule for each hunk. One whose own lines show no difference follows the others' style.
pub fn rules<'a>(
    hunks: &[&'a Hunk],
    fits: &[Fit],
    source: &Source<'a>,
) -> Result<Vec<Rule<'a>>, Unplaced> {
    let rules = hunks.iter().zip(fits).map(|(hunk, fit)| Rule::of(hunk, fit, source));
    let mut rules: Vec<Rule<'_>> = rules.collect::<Result<_, _>>()?;
    if let Some(style) = rules.iter().copied().find(Rule::is_unshifted) {
        for (rule, hunk) in rules.iter_mut().zip(hunks).filter(|(rule, _)| **rule == UNCHANGED) {
            if hunk.before().all(|line| style.apply(&line.text) == line.text) {
                *rule = style;
            }
        }
    }
    Ok(rules)
}

impl<'a> Rule<'a> {
    pub fn of(hunk: &'a Hunk, fit: &Fit, source: &Source<'a>) -> Result<Self, Unplaced> {
        let has_text = |line: &Line| !trimmed(&line.text).is_empty();
        let pair = |(line, at): (&'a Line, Option<usize>)| {
            let at = at.filter(|_| has_text(line))?;
            Some(Pair {
                quoted: indent(&line.text),
                found: indent(source.lines[at]),
                op: line.op,
                has_words: has_words(&line.text),
                at,
            })
        };
        let pairs: Vec<Pair<'_>> =
            hunk.lines.iter().zip(fit.positions(hunk)).filter_map(pair).collect();
        let added = hunk.only(Op::Add).filter(|line| has_text(line)).map(|line| indent(&line.text));
        let added: BTreeSet<&str> = added.collect();
        let Some(odd) = pairs.iter().find(|pair| pair.quoted != pair.found) else {
            return Ok(UNCHANGED);
        };
        if only_context_is_off(&pairs, &added) {
            // Context that lacks its marks and a hunk that is outdented by one look the same.
            if added.contains("") && pairs.iter().all(|pair| pair.quoted != pair.found) {
                return Err(Unplaced::Indentation { line: odd.at + 1 });
            }
            return Ok(UNCHANGED);
        }

        let results = |rule: &Self| -> Option<Vec<String>> {
            added.iter().map(|indent| rule.indent(indent)).collect()
        };
        let explains = |rule: &Self| {
            pairs.iter().all(|pair| rule.indent(pair.quoted).as_deref() == Some(pair.found))
        };
        let mut rules = rules_for(odd, &pairs, &added);
        rules.retain(|rule| explains(rule) && results(rule).is_some());
        let agree =
            |rules: &[Self]| rules.windows(2).all(|two| results(&two[0]) == results(&two[1]));
        if !agree(&rules) {
            source.spend(source.len())?;
            let in_use: BTreeSet<&str> = source.lines.iter().map(|line| indent(line)).collect();
            rules.retain(|rule| results(rule).iter().flatten().all(|new| in_use.contains(&**new)));
        }
        let rule = rules.first().copied().filter(|_| agree(&rules));
        rule.ok_or(Unplaced::Indentation { line: odd.at + 1 })
    }

    fn is_unshifted(&self) -> bool {
        matches!(self, Self::Columns { shift: 0, .. })
    }

    fn indent(&self, quoted: &str) -> Option<String> {
        match *self {
            Self::Prefix { remove, add } => Some(format!("{add}{}", quoted.strip_prefix(remove)?)),
            Self::Columns { tab, halves, shift, with_tabs } => {
                let columns = (width(quoted, tab) * halves / 2).checked_add_signed(shift)?;
                let tabs = if with_tabs { columns / tab } else { 0 };
                Some("\t".repeat(tabs) + &" ".repeat(columns - tabs * tab))
            }
        }
    }

    pub fn apply(&self, line: &str) -> String {
        let (old, text) = line.split_at(indent(line).len());
        if line.is_empty() { String::new() } else { self.indent(old).unwrap_or_default() + text }
    }
}

/// Whether the changes are indented rightly, and the fault is in a line or two of context, or in
/// context that lacks the space that marks it.
fn only_context_is_off(pairs: &[Pair<'_>], added: &BTreeSet<&str>) -> bool {
    let off: Vec<&Pair<'_>> = pairs.iter().filter(|pair| pair.quoted != pair.found).collect();
    // Only a block comment is indented by an odd width, and so can be outdented by one.
    let is_flush_left = pairs
        .iter()
        .any(|pair| pair.quoted.is_empty() || (added.contains("") && pair.found.len() % 2 == 1));
    let lacks_marks = off.iter().all(|pair| pair.found.strip_prefix(' ') == Some(pair.quoted))
        && (off.len() < pairs.len() || !is_flush_left);
    // A level that is right on another line shows that no rule is at work.
    let right: BTreeSet<&str> =
        pairs.iter().filter(|pair| pair.quoted == pair.found).map(|pair| pair.found).collect();
    let are_strays = off.len() * 3 <= pairs.len()
        && (right.iter().any(|indent| !indent.is_empty())
            || added.iter().all(|new| new.is_empty()));
    off.iter().all(|pair| pair.op == Op::Keep) && (lacks_marks || are_strays)
}

/// The simplest rules that could explain `odd`. Several, if one level is all there is to go by.
fn rules_for<'a>(odd: &Pair<'a>, pairs: &[Pair<'a>], added: &BTreeSet<&str>) -> Vec<Rule<'a>> {
    let with_tabs = pairs.iter().any(|pair| pair.found.contains('\t'));
    let written = || pairs.iter().map(|pair| pair.quoted).chain(added.iter().copied());
    let is_in_other_style = match with_tabs {
        true => {
            written().any(|indent| indent.starts_with("  "))
                && !written().any(|indent| indent.contains('\t'))
        }
        false => pairs
            .iter()
            .any(|pair| pair.quoted.contains('\t') && !pair.quoted.ends_with(pair.found)),
    };
    let columns = |tab, halves| {
        let shift = width(odd.found, tab) as isize - (width(odd.quoted, tab) * halves / 2) as isize;
        Rule::Columns { tab, halves, shift, with_tabs }
    };
    if is_in_other_style {
        let rules = TAB_WIDTHS.map(|tab| columns(tab, 2));
        return rules
            .into_iter()
            .find(Rule::is_unshifted)
            .map_or_else(|| rules.into(), |rule| vec![rule]);
    }
    let deeper = odd.found.strip_suffix(odd.quoted).map(|add| Rule::Prefix { remove: "", add });
    let shallower =
        odd.quoted.strip_suffix(odd.found).map(|remove| Rule::Prefix { remove, add: "" });
    let scaled = [1, 4].map(|halves| columns(TAB_WIDTHS[0], halves));
    // A lone brace at twice the depth is more likely another brace.
    let is_borne_out = pairs.iter().any(|pair| pair.has_words && pair.quoted != pair.found);
    let scaled =
        scaled.into_iter().filter(|rule| is_borne_out && !with_tabs && rule.is_unshifted());
    let retabbed = TAB_WIDTHS.map(|tab| columns(tab, 2)).into_iter().find(Rule::is_unshifted);
    deeper.into_iter().chain(shallower).chain(scaled).chain(retabbed).collect()
}
