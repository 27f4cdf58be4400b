//! The ids that a line cites, as people write them: in lists, in ranges and among words.

use super::syntax;

/// A longer range stands for its two ends alone.
const LONGEST_RANGE: usize = 200;

/// A slice of the line, and the id that it stands for.
#[derive(Debug, PartialEq, Eq)]
pub struct Cited<'a> {
    pub id: String,
    pub written: &'a str,
    /// Whether it is inside a range, or among words, where a number may be anything.
    pub is_loose: bool,
}

/// `NFR-1` and `nfr1` are both `NFR1`. `None` for a word that is no id.
pub fn id_in(word: &str) -> Option<String> {
    let (letters, rest) = word.split_at(word.find(|c: char| !c.is_ascii_alphabetic())?);
    let number = rest.strip_prefix('-').unwrap_or(rest);
    let suffix = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let has_dash = number.len() < rest.len();
    let is_labelled =
        (2..=4).contains(&letters.len()) && letters.bytes().all(|b| b.is_ascii_uppercase());
    match letters {
        _ if !number.starts_with(|c: char| c.is_ascii_digit()) || number.ends_with('.') => None,
        "" => (suffix.is_empty() && !has_dash).then(|| word.into()),
        _ if letters.eq_ignore_ascii_case("nfr")
            && !number.starts_with('0')
            && suffix.is_empty() =>
        {
            Some(format!("NFR{number}"))
        }
        "T" | "US" if !has_dash => Some(word.into()),
        _ => (is_labelled && has_dash && suffix.len() <= 1).then(|| word.into()),
    }
}

/// Runs of letters and digits, with the dots and dashes inside them. A run that is no id is cut
/// where its script changes, since Chinese and Japanese have no spaces.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && !".-–~～".contains(c));
    let pieces = runs.flat_map(|mut run| {
        std::iter::from_fn(move || {
            let is_wide = |c: char| c.is_alphabetic() && c >= '\u{2e80}';
            let first = is_wide(run.chars().next()?);
            let (piece, rest) =
                run.split_at(run.find(|c| is_wide(c) != first).unwrap_or(run.len()));
            run = rest;
            Some(piece)
        })
    });
    pieces.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty())
}

/// The ids in what follows `Requirements:` or `Depends on:`.
pub fn listed(text: &str) -> Vec<Cited<'_>> {
    let (mut cited, mut is_prose, mut depth) = (Vec::<Cited<'_>>::new(), false, 0_usize);
    for part in text.split_inclusive(['(', ')', '（', '）']) {
        let mut opens_range = false;
        for word in words(part) {
            let is_loose = is_prose || depth > 0;
            if ["-", "–", "~", "to", "through"].contains(&word) {
                opens_range = true;
                continue;
            }
            let start = cited
                .last()
                .filter(|_| std::mem::take(&mut opens_range))
                .map(|last| last.id.clone());
            if let Some((first, last)) = range(word) {
                cited.extend(one(first, is_loose));
                cited.extend(between(first, last));
                cited.extend(one(last, is_loose));
            } else if let Some(found) = one(word, is_loose) {
                cited.extend(start.iter().flat_map(|start| between(start, word)));
                cited.push(found);
            } else if depth == 0 && !syntax::is_a_name_for_ids(word) {
                is_prose = true;
            }
        }
        depth = if part.ends_with(['(', '（']) { depth + 1 } else { depth.saturating_sub(1) };
    }
    cited
}

/// The ids that a sentence speaks of: `FR-005`, or a number after "requirement" or "criterion".
pub fn mentioned(line: &str) -> Vec<Cited<'_>> {
    let (mut cited, mut is_announced) = (Vec::new(), false);
    for word in words(line) {
        match one(word, true) {
            Some(found)
                if is_announced
                    || ["FR-", "NFR", "SC-", "US"]
                        .iter()
                        .any(|label| found.id.starts_with(label)) =>
            {
                cited.push(found);
            }
            _ => is_announced = syntax::names_requirements(word) || (is_announced && word == "and"),
        }
    }
    cited
}

fn one(word: &str, is_loose: bool) -> Option<Cited<'_>> {
    Some(Cited { id: id_in(word)?, written: word, is_loose })
}

/// `1.1-1.4`, `T010–T012`.
fn range(word: &str) -> Option<(&str, &str)> {
    let mut dashes = word.match_indices(['-', '–', '~', '～']);
    dashes.find_map(|(at, dash)| {
        let (first, last) = (&word[..at], &word[at + dash.len()..]);
        id_in(first).and(id_in(last)).map(|_| (first, last))
    })
}

fn between<'a>(first: &str, last: &'a str) -> Vec<Cited<'a>> {
    let stem = last.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = |id: &str| id.strip_prefix(stem)?.parse::<usize>().ok();
    let inside =
        number(first).zip(number(last)).map_or(0..0, |(first, last)| first.saturating_add(1)..last);
    let width = if last[stem.len()..].starts_with('0') { last.len() - stem.len() } else { 0 };
    let cited =
        |number| Cited { id: format!("{stem}{number:0width$}"), written: last, is_loose: true };
    if inside.len() > LONGEST_RANGE { Vec::new() } else { inside.map(cited).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(cited: Vec<Cited<'_>>) -> String {
        let id =
            |cited: Cited<'_>| format!("{}{}", cited.id, if cited.is_loose { "?" } else { "" });
        cited.into_iter().map(id).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_number_among_words_or_inside_a_range_is_loose() {
        for (text, expected) in [
            (" 1.2, 3 and nfr-1._", "1.2 3 NFR1"),
            ("Requirements 1.1-1.3, 2.1 – 2.3**", "1.1 1.2? 1.3 2.1 2.2? 2.3"),
            ("需求1.2、需求 1.3", "1.2 1.3"),
            (
                "FR-009 to FR-011, FR-001a, T008–T010",
                "FR-009 FR-010? FR-011 FR-001a T008 T009? T010",
            ),
            ("1.1 (3 retries), 1.2", "1.1 3? 1.2"),
            ("Python 3.10, 3.11", "3.10? 3.11?"),
            ("1-99999999", "1 99999999"),
            ("All of them, 2x faster", ""),
        ] {
            assert_eq!(ids(listed(text)), expected, "{text}");
        }
        assert_eq!(
            ids(mentioned("In 3 steps it meets criteria 1.2 and 1.3, as FR-001 asks")),
            "1.2? 1.3? FR-001?"
        );
    }
}
