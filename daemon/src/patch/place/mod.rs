//! Applies hunks to a text. It forgives what cannot change where a hunk goes, and never guesses.
//! Everything here is a pure function.

mod elision;
mod fit;
mod indent;
mod locate;
mod repeat;
mod source;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use self::fit::Fit;
use self::indent::Rule;
use self::source::{ABSENT, Source};
use super::diff::{Hunk, Op};

const BOM: char = '\u{feff}';
/// Each part that builds on another costs a pass over the file. This many bytes may be passed over.
const MAX_BYTES_IN_TURN: usize = 4 << 20;
const QUOTED_CHARS: usize = 160;
const LISTED_PLACES: usize = 5;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unplaced {
    #[error("line {line} differs: expected `{expected}`, found {}", quote(.found.as_deref()))]
    NoMatch { line: usize, expected: String, found: Option<String> },
    #[error("a hunk fits at lines {}; it needs more context", list(.lines))]
    Ambiguous { lines: Vec<usize> },
    #[error("a hunk quotes no line of the file, and its line numbers cannot be relied on")]
    NoContext,
    #[error(
        "lines are to be added next to line {line}, but it is not clear on which side; quote it"
    )]
    WhichSide { line: usize },
    #[error("it seems to be applied already, at line {line}")]
    AlreadyApplied { line: usize },
    #[error("line {line} is indented otherwise, and it is not clear how to indent the change")]
    Indentation { line: usize },
    #[error("two hunks change line {line}")]
    Overlap { line: usize },
    #[error("it would replace code with the remark `{remark}`; leave out what does not change")]
    Elided { remark: String },
    #[error("its last hunk is cut off")]
    CutOff,
    #[error("too many lines are alike to search them all; it needs exact context and line numbers")]
    TooRepetitive,
}

impl Unplaced {
    /// Long lines are shown from a little before where they part.
    fn no_match(line: usize, expected: &str, found: Option<&str>) -> Self {
        let (expected, found) = (expected.trim(), found.map(str::trim));
        let pairs = expected.chars().zip(found.unwrap_or_default().chars());
        let skipped = pairs.take_while(|(a, b)| a == b).count().saturating_sub(QUOTED_CHARS / 2);
        let excerpt = |text: &str| {
            let shown: String = text.chars().skip(skipped).take(QUOTED_CHARS).collect();
            let dots = |is_cut| if is_cut { "…" } else { "" };
            format!("{}{shown}{}", dots(skipped > 0), dots(!text.ends_with(&shown)))
        };
        Self::NoMatch { line, expected: excerpt(expected), found: found.map(excerpt) }
    }
}

fn quote(found: Option<&str>) -> String {
    match found {
        None => "the end of the file".into(),
        Some("") => "a blank line".into(),
        Some(text) => format!("`{text}`"),
    }
}

fn list(lines: &[usize]) -> String {
    let mut listed: Vec<String> = lines.iter().take(LISTED_PLACES).map(usize::to_string).collect();
    if lines.len() > LISTED_PLACES {
        listed.push(format!("{} more", lines.len() - LISTED_PLACES));
    }
    let last = listed.pop().unwrap_or_default();
    format!("{} and {last}", listed.join(", "))
}

/// The text with every hunk applied. Its line endings, byte order mark and final newline stay.
///
/// All parts are taken to quote `text`. Failing that, each may quote what the one before it left.
pub fn apply(text: &str, parts: &[Vec<Hunk>]) -> Result<String, Unplaced> {
    apply_together(text, parts.iter().flatten()).or_else(|unplaced| {
        if parts.len() == 1 || parts.len().saturating_mul(text.len()) > MAX_BYTES_IN_TURN {
            return Err(unplaced);
        }
        let in_turn =
            parts.iter().try_fold(text.to_owned(), |text, part| apply_together(&text, part.iter()));
        in_turn.map_err(|_| unplaced)
    })
}

/// Lines of the file, and the lines with their endings that take their place.
struct Replacement {
    removed: Range<usize>,
    added: Vec<(String, &'static str)>,
}

fn apply_together<'a>(
    text: &str,
    hunks: impl Iterator<Item = &'a Hunk>,
) -> Result<String, Unplaced> {
    let body = text.strip_prefix(BOM).unwrap_or(text);
    let source = Source::new(body);
    let hunks: Vec<Cow<'_, Hunk>> = hunks.map(|hunk| without_prose(hunk, &source)).collect();
    let hunks: Vec<&Hunk> = hunks.iter().map(AsRef::as_ref).collect();

    hunks.iter().try_for_each(|hunk| elision::refuse(hunk))?;
    let mut replacements = Vec::new();
    let mut final_newline = source.endings.last() != Some(&"");
    let fits = locate::locate(&hunks, &source)?;
    for ((hunk, fit), rule) in hunks.iter().zip(&fits).zip(indent::rules(&hunks, &fits, &source)?) {
        replacements.extend(replacements_of(hunk, fit, rule, &source));
        if fit.lines.end == source.len() {
            final_newline = hunk.final_newline.unwrap_or(final_newline);
        }
    }
    replacements.sort_by_key(|replacement| (replacement.removed.start, replacement.removed.end));
    for [first, second] in replacements.array_windows() {
        if second.removed.start < first.removed.end || first.removed == second.removed {
            return Err(Unplaced::Overlap { line: second.removed.start + 1 });
        }
    }
    let result = assemble(&source, &replacements, final_newline);
    Ok(if body.len() < text.len() && !result.starts_with(BOM) {
        format!("{BOM}{result}")
    } else {
        result
    })
}

/// What may be a list after the diff is one, unless the file has its first item.
fn without_prose<'a>(hunk: &'a Hunk, source: &Source<'_>) -> Cow<'a, Hunk> {
    let Some(list) = hunk.maybe_prose_from.filter(|&at| source.key(&hunk.lines[at]) == ABSENT)
    else {
        return Cow::Borrowed(hunk);
    };
    let mut hunk = Hunk { stops_short: false, ..hunk.clone() };
    hunk.lines.truncate(list);
    while hunk.lines.pop_if(|line| line.op == Op::Keep && line.text.is_empty()).is_some() {}
    Cow::Owned(hunk)
}

fn replacements_of(
    hunk: &Hunk,
    fit: &Fit,
    rule: Rule<'_>,
    source: &Source<'_>,
) -> Vec<Replacement> {
    // Only a diff that quotes carriage returns rightly is taken at its word on them.
    let mut quoted = hunk.lines.iter().zip(fit.positions(hunk));
    let states_endings = hunk.lines.iter().any(|line| line.crlf)
        && quoted.all(|(line, at)| at.is_none_or(|at| line.crlf == (source.endings[at] == "\r\n")));
    let replacements = fit.splices(hunk).into_iter().map(|splice| {
        let neighbour = splice.removed.start.saturating_sub(usize::from(splice.removed.is_empty()));
        let added = splice.added.iter().map(|&index| {
            let line = &hunk.lines[index];
            let ending = match (states_endings, line.crlf) {
                (true, true) => "\r\n",
                (true, false) => "\n",
                (false, _) => source.ending_near(neighbour),
            };
            (rule.apply(&line.text), ending)
        });
        Replacement { added: added.collect(), removed: splice.removed }
    });
    replacements.collect()
}

fn assemble(source: &Source<'_>, replacements: &[Replacement], final_newline: bool) -> String {
    let kept = |lines: Range<usize>| lines.map(|at| (source.lines[at], source.ending_near(at)));
    let (mut lines, mut next) = (Vec::with_capacity(source.len()), 0);
    for Replacement { removed, added } in replacements {
        lines.extend(kept(next..removed.start));
        lines.extend(added.iter().map(|(text, ending)| (text.as_str(), *ending)));
        next = removed.end;
    }
    lines.extend(kept(next..source.len()));
    if let Some((_, ending)) = lines.last_mut().filter(|_| !final_newline) {
        *ending = "";
    }
    lines.into_iter().flat_map(|(text, ending)| [text, ending]).collect()
}
