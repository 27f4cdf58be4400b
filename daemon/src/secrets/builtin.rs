//! Searches for the built-in kinds. One pass finds their keywords; a kind's regex is compiled when
//! its keyword first occurs, and reads only the lines that hold one, once each.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

use super::kinds::{KINDS, Kind, Shape};
use super::{Candidate, Origin, key_block, lines_around, plausible};

/// The start of a word, also after an escape in a string or a URL, or after a terminal colour.
const WORD_START: &str = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)";

/// What stands between a name and its value: the name's closing quote, a type, the operator.
const ASSIGNS: &str = r#"\\?["'`]?(?:\]|\*\*)?[ \t]*(?::[ \t]*&?(?:'static )?(?i:str|string)[ \t]*=|:=|=>|[:=])(?:\*\* )?[ \t]*"#;

/// A value in each style of quotes, or bare. A bare one keeps the bracket that makes it code.
const VALUE: &str = r#"(?:b?\\?"([^\s"\\]{8,})\\?"|b?'([^\s'\\]{8,})'|`([^\s`\\]{8,})`|["']?([\w!#$%*+./=?@^~:-]{8,}[(\[<]?))"#;

/// What follows a URL's scheme. The password runs to the last `@`, as URL parsers have it.
const AUTHORITY: &str = r#"://[^\s:/?#"'`<>\\]*:([^\s/"`\\]+)@[\w.\[${<-]+"#;

struct Index {
    keywords: AhoCorasick,
    /// For each keyword, the index of its kind.
    owners: Vec<usize>,
    regexes: Vec<OnceLock<Regex>>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let (owners, keywords): (Vec<usize>, Vec<&str>) = KINDS
        .iter()
        .enumerate()
        .flat_map(|(owner, kind)| kind.keywords.iter().map(move |&word| (owner, word)))
        .unzip();
    let keywords = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(keywords)
        .expect("a few hundred short keywords fit an automaton");
    let regexes = KINDS.iter().map(|_| OnceLock::new()).collect();
    Index { keywords, owners, regexes }
});

pub(super) fn candidates(text: &str) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut searched_to = [0; KINDS.len()];
    let mut line = 0..0;
    for keyword in INDEX.keywords.find_overlapping_iter(text) {
        let kind = INDEX.owners[keyword.pattern()];
        if keyword.end() <= searched_to[kind] {
            continue;
        }
        if keyword.end() > line.end {
            line = lines_around(text, keyword.range());
        }
        searched_to[kind] = line.end;
        search_line(kind, text, line.clone(), &mut candidates);
    }
    candidates
}

fn search_line(index: usize, text: &str, line: Range<usize>, candidates: &mut Vec<Candidate>) {
    let kind = &KINDS[index];
    let regex = INDEX.regexes[index].get_or_init(|| compile(kind));
    let haystack = text[line.clone()].as_bytes();
    // Most lines with a keyword do not match, and this answer needs no allocation.
    if !regex.is_match(haystack) {
        return;
    }
    for captures in regex.captures_iter(haystack) {
        let mut groups = captures
            .iter()
            .flatten()
            .map(|group| line.start + group.start()..line.start + group.end());
        let (Some(mut matched), Some(mut secret)) = (groups.next(), groups.next()) else {
            continue;
        };
        let value = &text[secret.clone()];
        let before = &text[matched.start..secret.start];
        let is_secret = match kind.shape {
            Shape::Token(_) | Shape::Word(_) => plausible::token(value),
            Shape::Within(_, check) => check(value),
            Shape::Assigned(_, check) => plausible::name(before) && check(value),
            Shape::Url(_) => plausible::url(before, value, &text[secret.end + 1..matched.end]),
            Shape::KeyBlock(_) => match key_block::end(text, secret.end) {
                Some(end) => {
                    (secret.end, matched.end) = (end, end);
                    true
                }
                None => false,
            },
        };
        if is_secret {
            candidates.push(Candidate { origin: Origin::Builtin(index), secret, matched });
        }
    }
}

/// In the result, the first group that takes part in a match is the secret.
fn compile(kind: &Kind) -> Regex {
    let pattern = match kind.shape {
        Shape::Token(token) => format!("({token})"),
        Shape::Word(token) => format!("{WORD_START}({token})"),
        Shape::Within(pattern, _) | Shape::KeyBlock(pattern) => pattern.to_owned(),
        Shape::Assigned(name, _) => format!(r"[\w-]*(?i:{name}){ASSIGNS}{VALUE}"),
        Shape::Url(scheme) => format!("(?i:{scheme}){AUTHORITY}"),
    };
    RegexBuilder::new(&pattern)
        .unicode(false)
        .build()
        .expect("the tests compile every built-in pattern")
}
