//! The kinds of line that mean something in a spec. What is returned is a slice of the line.

use super::Mark;

/// Follows the struck-out text of an item that is gone.
pub const WITHDRAWN: &str = "(withdrawn)";

/// "Requirement", as people and models translate it.
const REQUIREMENT: [&str; 17] = [
    "requirement",
    "anforderung",
    "exigence",
    "requisito",
    "requerimiento",
    "vereiste",
    "krav",
    "wymaganie",
    "požadavek",
    "gereksinim",
    "требование",
    "вимога",
    "需求",
    "要求",
    "要件",
    "요구사항",
    "요구 사항",
];

pub struct Numbered<'a> {
    /// `2.1`, or empty.
    pub number: &'a str,
    /// Whether a `.`, `)` or `:` follows it, as in a list.
    is_label: bool,
    pub rest: &'a str,
}

impl<'a> Numbered<'a> {
    /// Splits `**2.1.** Write it` into `2.1` and `Write it`.
    pub fn of(text: &'a str) -> Self {
        let bare = text.trim_start().trim_start_matches('*');
        let digits = bare.len() - bare.trim_start_matches(|c| matches!(c, '0'..='9' | '.')).len();
        let number = bare[..digits].trim_end_matches('.');
        let after = &bare[number.len()..];
        let is_word = after.starts_with(|c: char| c.is_ascii_alphabetic());
        if !number.starts_with(|c: char| c.is_ascii_digit()) || is_word {
            return Self { number: "", is_label: false, rest: text.trim_start() };
        }
        let label = after.trim_start_matches(['*', '\\']);
        let rest = label.trim_start_matches(['.', ')', ':', '．', '：', '、']);
        let is_label = rest.len() < label.len();
        Self { number, is_label, rest: rest.trim_start_matches('*').trim_start() }
    }

    fn if_any(self) -> Option<Self> {
        (!self.number.is_empty()).then_some(self)
    }
}

fn after_bullet(line: &str) -> &str {
    let line = line.trim_start();
    let after = line.strip_prefix(['-', '*', '+']);
    after.filter(|after| after.starts_with([' ', '\t', '['])).map_or(line, str::trim_start)
}

/// `text` after `word`, in whatever letter case.
fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    (start.to_lowercase() == word).then_some(rest)
}

/// `### Requirement 2: Quoting`.
pub fn requirement(heading: &str) -> Option<Numbered<'_>> {
    let title = Numbered::of(heading.trim_start_matches(['#', ' '])).rest.trim_start_matches('*');
    let rest = REQUIREMENT.iter().find_map(|word| after_word(title, word))?;
    let found = Numbered::of(rest.trim_start().trim_start_matches('#')).if_any()?;
    Some(Numbered { rest: found.rest.trim_start_matches(['-', '–', '—', ':', ' ']), ..found })
}

/// `2. WHEN …`, or `- 1.2 WHEN …` under requirement 1. The number is `2` either way.
pub fn criterion<'a>(line: &'a str, requirement: &str) -> Option<Numbered<'a>> {
    let found = Numbered::of(after_bullet(line)).if_any()?;
    match found.number.rsplit_once('.') {
        Some((stated, number)) => (stated == requirement).then_some(Numbered { number, ..found }),
        None => found.is_label.then_some(found),
    }
}

/// `**NFR1 [Speed]:** …`.
pub fn constraint(line: &str) -> Option<Numbered<'_>> {
    let rest = after_word(after_bullet(line).trim_start_matches(['*', '_']), "nfr")?;
    let found = Numbered::of(rest.trim_start_matches('-')).if_any()?;
    let (_, text) = rest.split_once([':', '：'])?;
    Some(Numbered { rest: text.trim_start_matches(['*', '_']).trim_start(), ..found })
}

/// `- [x]* 2.1 Write it`, or `2. [x] Write it`. Also returns the text from the mark on.
pub fn task(line: &str) -> Option<(Mark, &str, Numbered<'_>)> {
    let listed = Numbered::of(after_bullet(line));
    let inside = listed.rest.strip_prefix('[')?;
    let mark = match inside.as_bytes() {
        [_, b']', b'(' | b':', ..] => return None,
        [b' ', b']', ..] => Mark::Open,
        [b'-', b']', ..] => Mark::Started,
        [b'x' | b'X', b']', ..] => Mark::Ticked,
        _ => return None,
    };
    let title = inside[2..].trim_start_matches(['\\', '*']);
    let worded = after_word(title.trim_start().trim_start_matches('*'), "task ");
    let own = Numbered::of(title).if_any().or_else(|| Numbered::of(worded?).if_any());
    Some((mark, inside, own.unwrap_or(Numbered { rest: title.trim_start(), ..listed })))
}

/// The ids in `_Requirements: 1.2, 3, NFR1_`.
pub fn citations(line: &str) -> Option<impl Iterator<Item = String>> {
    let (label, ids) = line.split_once([':', '：'])?;
    let label = label.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
    let is_form_of = |word: &&str| {
        // A plural may change the last letter, or add a few.
        let stem = if word.chars().count() > 5 {
            &word[..word.floor_char_boundary(word.len() - 1)]
        } else {
            word
        };
        label.strip_prefix(stem).is_some_and(|ending| ending.chars().count() <= 3)
    };
    let ids = ids
        .split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-')
        .map(|id| id.trim_matches(['.', '-']).to_ascii_uppercase().replace("NFR-", "NFR"))
        .filter(|id| id.contains(|c: char| c.is_ascii_digit()));
    REQUIREMENT.iter().any(is_form_of).then_some(ids)
}
