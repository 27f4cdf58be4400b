//! What the user adds to the built-in kinds: extra patterns, the ignore list and the keys in use.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::{Candidate, Origin, ids};

/// A shorter value would turn up in ordinary text.
const SHORTEST_KEY: usize = 8;

/// An extra or ignore pattern that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the secret pattern `{pattern}` cannot be used: {cause}")]
pub struct BadPattern {
    pattern: String,
    cause: String,
}

#[derive(Default)]
pub(super) struct Custom {
    keys: Vec<Key>,
    extra: Vec<Extra>,
    ignored_ids: Vec<&'static str>,
    ignored_texts: Vec<Regex>,
}

struct Key {
    name: String,
    value: String,
}

struct Extra {
    regex: Regex,
    /// Other patterns see one line at a time, so they match a stream as they match a whole text.
    spans_lines: bool,
}

impl Custom {
    pub(super) fn new(
        extra: &[String],
        ignore: &[String],
        keys: &[(String, String)],
    ) -> Result<Self, BadPattern> {
        let mut custom = Self::default();
        for pattern in extra {
            custom.extra.push(Extra::new(pattern)?);
        }
        for entry in ignore {
            match ids().find(|id| id == entry) {
                Some(id) => custom.ignored_ids.push(id),
                None => custom.ignored_texts.push(compile(entry)?),
            }
        }
        for (name, value) in keys {
            // A value read from a file often keeps a line ending that the text will not have.
            let value = value.trim();
            if value.len() >= SHORTEST_KEY {
                let (name, value) = (name.clone(), value.to_owned());
                custom.keys.push(Key { name, value });
            }
        }
        Ok(custom)
    }

    pub(super) fn key_name(&self, index: usize) -> &str {
        &self.keys[index].name
    }

    /// Whether a match may run over a line break, which leaves a stream nowhere safe to be cut.
    pub(super) fn spans_lines(&self) -> bool {
        self.extra.iter().any(|extra| extra.spans_lines)
            || self.keys.iter().any(|key| key.value.contains('\n'))
    }

    pub(super) fn add_candidates(&self, text: &str, candidates: &mut Vec<Candidate>) {
        let mut add = |origin, secret: Range<usize>| {
            if !secret.is_empty() {
                candidates.push(Candidate { origin, matched: secret.clone(), secret });
            }
        };
        for (index, key) in self.keys.iter().enumerate() {
            for (at, value) in text.match_indices(&key.value) {
                add(Origin::Key(index), at..at + value.len());
            }
        }
        for (index, extra) in self.extra.iter().enumerate() {
            let mut search = |part, offset| {
                for it in extra.regex.find_iter(part) {
                    add(Origin::Extra(index), offset + it.start()..offset + it.end());
                }
            };
            if extra.spans_lines {
                search(text, 0);
                continue;
            }
            let mut offset = 0;
            for line in text.split('\n') {
                search(line.trim_end_matches('\r'), offset);
                offset += line.len() + 1;
            }
        }
    }

    pub(super) fn ignores(&self, candidate: &Candidate, text: &str) -> bool {
        if matches!(candidate.origin, Origin::Key(_)) {
            return false;
        }
        let secret = &text[candidate.secret.clone()];
        let matched = &text[candidate.matched.clone()];
        let suppresses = |regex: &Regex| regex.is_match(secret) || regex.is_match(matched);
        self.ignored_ids.contains(&candidate.origin.id())
            || self.ignored_texts.iter().any(suppresses)
    }
}

impl Extra {
    fn new(pattern: &str) -> Result<Self, BadPattern> {
        let regex = compile(pattern)?;
        if regex.is_match("") {
            return Err(BadPattern {
                pattern: pattern.to_owned(),
                cause: "it matches the empty string".to_owned(),
            });
        }
        let spans_lines = asks_for_line_breaks(pattern);
        Ok(Self { regex, spans_lines })
    }
}

/// Whether the pattern names a line break, has the `s` flag, or uses the idiom for any character.
fn asks_for_line_breaks(pattern: &str) -> bool {
    let pattern = pattern.replace(r"[^\n]", "").replace(r"[^\r\n]", "");
    let sets_s = |group: &str| {
        let mut flags = group.chars().take_while(char::is_ascii_lowercase);
        flags.any(|flag| flag == 's')
    };
    let signs = ["\n", r"\n", r"\s\S]", r"\S\s]"];
    signs.iter().any(|sign| pattern.contains(sign)) || pattern.split("(?").skip(1).any(sets_s)
}

fn compile(pattern: &str) -> Result<Regex, BadPattern> {
    let built = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
    built.map_err(|error| {
        // A syntax error draws the pattern over several lines and gives the cause on the last.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default();
        BadPattern {
            pattern: pattern.to_owned(),
            cause: cause.trim_start_matches("error: ").to_owned(),
        }
    })
}
