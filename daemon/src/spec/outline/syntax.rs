//! The kinds of line that mean something in a spec. What is returned is a slice of the line.

use super::Mark;
use super::references::id_in;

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

/// What spec-kit calls a requirement.
const STORY: [&str; 6] = [
    "user story",
    "historia de usuario",
    "história de usuário",
    "用户故事",
    "使用者故事",
    "ユーザーストーリー",
];
const DEPENDS: [&str; 7] =
    ["depends on", "dependencies", "depends", "blocked by", "depende de", "依赖", "依存"];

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
    numbered_heading(heading, &REQUIREMENT)
}

/// `### User Story 2 - Quoting`.
pub fn story(heading: &str) -> Option<Numbered<'_>> {
    numbered_heading(heading, &STORY)
}

fn numbered_heading<'a>(heading: &'a str, words: &[&str]) -> Option<Numbered<'a>> {
    let title = Numbered::of(heading.trim_start_matches(['#', ' '])).rest.trim_start_matches('*');
    let rest = words.iter().find_map(|word| after_word(title, word))?;
    let found = Numbered::of(rest.trim_start().trim_start_matches('#')).if_any()?;
    let rest =
        found.rest.trim_start_matches(['-', '–', '—', ':', ' ']).trim_end_matches(['#', '*']);
    Some(Numbered { rest, ..found })
}

/// OpenSpec's `### Requirement: Quoting` or `#### Scenario: A comma`, which may end in `[2.1]`.
pub fn named<'a>(heading: &'a str, word: &str) -> Option<Numbered<'a>> {
    let title = after_word(heading.trim_start_matches(['#', ' ']), word)?;
    let rest = title.strip_prefix([':', '：'])?.trim_start();
    let numbered = rest.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    let (rest, number) =
        numbered.filter(|(_, number)| id_in(number).is_some()).unwrap_or((rest, &rest[..0]));
    Some(Numbered { number, is_label: false, rest })
}

/// `2. WHEN …`, or `- 1.2 WHEN …` under requirement 1. The number is `2` either way.
pub fn criterion<'a>(line: &'a str, requirement: &str) -> Option<Numbered<'a>> {
    let found = Numbered::of(after_bullet(line)).if_any()?;
    match found.number.rsplit_once('.') {
        Some((stated, number)) => (stated == requirement).then_some(Numbered { number, ..found }),
        None => found.is_label.then_some(found),
    }
}

/// `**NFR1 [Speed]:** …`, `- **FR-001**: …`.
pub fn constraint(line: &str) -> Option<Numbered<'_>> {
    let text = after_bullet(line).trim_start_matches(['*', '_']);
    let (number, after) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))?);
    let (aside, rest) = after.split_once([':', '：'])?;
    let aside = aside.trim_matches(['*', '_', ' ']);
    let is_an_id = id_in(number).is_some_and(|id| id.contains('-') || id.starts_with("NFR"));
    (is_an_id && (aside.is_empty() || aside.starts_with(['[', '(', '（']) || !number.contains('-')))
        .then(|| Numbered {
            number,
            is_label: true,
            rest: rest.trim_start_matches(['*', '_']).trim_start(),
        })
}

pub struct TaskLine<'a> {
    pub mark: Mark,
    /// The line from the mark on.
    pub inside: &'a str,
    pub is_optional: bool,
    pub title: Numbered<'a>,
}

/// `- [x]* 2.1 Write it`, `2. [x] Write it`, `- [x] T012 Write it`.
pub fn task(line: &str) -> Option<TaskLine<'_>> {
    let listed = Numbered::of(after_bullet(line));
    let inside = listed.rest.strip_prefix('[')?;
    let mark = match inside.as_bytes() {
        [_, b']', b'(' | b':', ..] => return None,
        [b' ', b']', ..] => Mark::Open,
        [b'-' | b'~', b']', ..] => Mark::Started,
        [b'x' | b'X', b']', ..] => Mark::Ticked,
        _ => return None,
    };
    let title = inside[2..].trim_start_matches(['\\', '*']);
    let worded = after_word(title.trim_start().trim_start_matches('*'), "task ");
    let own = Numbered::of(title).if_any().or_else(|| Numbered::of(worded?).if_any());
    // "- [ ] 100% of the tests pass" has no number.
    let own = own.filter(|own| own.is_label || own.number.contains('.') || worded.is_some());
    let found =
        own.or_else(|| lettered(title)).unwrap_or(Numbered { rest: title.trim_start(), ..listed });
    let star =
        |text: &str| text.trim_start_matches('\\').starts_with('*') && !text.starts_with("**");
    let is_starred = |number| title.split_once(number).is_some_and(|(_, after)| star(after));
    let is_optional = star(&inside[2..]) || (!found.number.is_empty() && is_starred(found.number));
    Some(TaskLine { mark, inside, is_optional, title: found })
}

/// `[]` or `[ x]`, where a list item begins with what was meant for a checkbox.
pub fn mistyped_checkbox(line: &str) -> Option<&str> {
    let item = Some(after_bullet(line)).filter(|item| item.len() < line.trim_start().len())?;
    let (inside, after) = item.strip_prefix('[')?.split_once(']')?;
    let is_a_mark = inside.len() < 8 && inside.chars().all(|c| " xX-~/?*✓✔√✅".contains(c));
    (is_a_mark && after.starts_with([' ', '*']) && task(line).is_none())
        .then(|| &item[..inside.len() + 2])
}

/// `T012 Write it`.
fn lettered(title: &str) -> Option<Numbered<'_>> {
    let title = title.trim_start().trim_start_matches('*');
    let end = title
        .find(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
        .unwrap_or(title.len());
    let number = title[..end].trim_end_matches(['.', '-']);
    let rest = title[end..].trim_start_matches(['*', ':']).trim_start();
    (number.starts_with('T') && id_in(number).is_some()).then_some(Numbered {
        number,
        is_label: true,
        rest,
    })
}

/// What follows the colon of a line whose label, in lower case, is wanted.
fn labelled(line: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let (label, rest) = line.split_once([':', '：']).filter(|(label, _)| label.len() < 60)?;
    is_wanted(&label.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()).then_some(rest)
}

/// The list in `_Requirements: 1.2, 3_` or `**Validates: Requirements 1.2**`.
pub fn citations(line: &str) -> Option<&str> {
    labelled(line, |label| {
        label == "validates" || is_a_form_of_requirement(label.trim_start_matches("验证"))
    })
}

/// The list in `_Depends on: 1.1_`, or in a title's `(depends on T012)`.
pub fn dependencies(line: &str) -> Option<&str> {
    labelled(line, |label| DEPENDS.contains(&label)).or_else(|| {
        let (_, aside) =
            line.split_once("(depends on ").or_else(|| line.split_once("(Depends on"))?;
        aside.split(')').next()
    })
}

/// The list in ``Files: `a.rs`, `b.rs` (new)``.
pub fn files(line: &str) -> Option<&str> {
    labelled(line, |label| ["file", "files", "file(s"].contains(&label))
}

fn is_a_form_of_requirement(lower: &str) -> bool {
    REQUIREMENT.iter().any(|word| {
        // A plural may change the last letter, or add a few.
        let is_long = word.chars().count() > 5;
        let stem = if is_long { &word[..word.floor_char_boundary(word.len() - 1)] } else { word };
        let ending = lower.strip_prefix(stem);
        ending.is_some_and(|ending| {
            ending.chars().count() <= 3 && ending.chars().all(char::is_alphabetic)
        })
    })
}

pub fn names_requirements(word: &str) -> bool {
    let lower = word.to_lowercase();
    ["criterion", "criteria", "req"].contains(&&*lower) || is_a_form_of_requirement(&lower)
}

/// Whether a word in a list of ids leaves it a list.
pub fn is_a_name_for_ids(word: &str) -> bool {
    ["and", "task", "tasks"].contains(&&*word.to_lowercase()) || names_requirements(word)
}
