//! Finds credentials in text, so that they are neither sent to a model nor written to disk.

mod builtin;
mod custom;
mod key_block;
mod kinds;
mod plausible;
#[cfg(test)]
mod samples;
mod scanned;
mod stream;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use custom::BadPattern;
pub use scanned::{Outgoing, Scanned};
pub use stream::StreamRedactor;

use custom::Custom;
use kinds::KINDS;

const MARK_OPENING: &str = "[REDACTED:";
const KEY_IN_USE: &str = "key_in_use";
const EXTRA_PATTERN: &str = "extra_pattern";

/// How many rounds of redaction replace only the secrets, before whole lines go.
const EXACT_ROUNDS: usize = 4;

/// The built-in kinds of secret, together with the user's patterns and keys.
#[derive(Clone, Default)]
pub struct Scanner {
    custom: Arc<Custom>,
    digest: Digest,
}

/// Scanners with the same one find the same secrets. It holds none of their keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest([u8; 32]);

/// Where a secret is and what it is, without its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Counted from 1.
    pub line: usize,
    /// The kind's id, such as `github_pat`.
    pub kind: String,
    /// A noun phrase with its article, such as "a GitHub token".
    pub description: String,
    span: Range<usize>,
}

/// What made a match, by index. Where matches overlap, the least names the finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Key(usize),
    Extra(usize),
    Builtin(usize),
}

/// A match before the ignore list is applied and overlaps are merged.
struct Candidate {
    origin: Origin,
    secret: Range<usize>,
    /// The secret with what identified it, such as a variable's name or the rest of a URL.
    matched: Range<usize>,
}

impl Scanner {
    /// `extra` holds regexes for further secrets. An entry of `ignore` is a kind id, or else a
    /// regex that suppresses the findings whose text it matches. `keys` holds the name and value
    /// of each key in use, which `ignore` cannot suppress; values under 8 bytes are skipped.
    pub fn new(
        extra: &[String],
        ignore: &[String],
        keys: &[(String, String)],
    ) -> Result<Self, BadPattern> {
        let custom = Arc::new(Custom::new(extra, ignore, keys)?);
        let digest = Digest(blake3::hash(format!("{:?}", (extra, ignore, keys)).as_bytes()).into());
        Ok(Self { custom, digest })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// The secrets in `text`, in order and not overlapping.
    pub fn find(&self, text: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        let (mut line, mut counted) = (1, 0);
        for part in between_marks(text) {
            for (origin, span) in self.secrets(&text[part.clone()]) {
                let span = part.start + span.start..part.start + span.end;
                line += text[counted..span.start].matches('\n').count();
                counted = span.start;
                findings.push(Finding {
                    line,
                    kind: origin.id().to_owned(),
                    description: self.describe(origin),
                    span,
                });
            }
        }
        findings
    }

    /// Replaces each secret with `[REDACTED:<kind id>]`. Nothing is found in the result.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        // A mark puts a word boundary where there was none, which can complete another match.
        // Taking whole lines in the end keeps a chain of those from costing a round each.
        for round in 0.. {
            let findings = self.find(&text);
            if findings.is_empty() {
                break;
            }
            let mut redacted = String::with_capacity(text.len());
            let mut copied = 0;
            for Finding { kind, mut span, .. } in findings {
                if span.end <= copied {
                    continue;
                }
                if round >= EXACT_ROUNDS {
                    span = lines_around(&text, span);
                }
                redacted.push_str(&text[copied..span.start.max(copied)]);
                redacted.extend([MARK_OPENING, &kind, "]"]);
                copied = span.end;
            }
            redacted.push_str(&text[copied..]);
            text = Cow::Owned(redacted);
        }
        text
    }

    /// A redactor for text that arrives in pieces.
    pub fn stream(&self) -> StreamRedactor {
        StreamRedactor::new(self.clone())
    }

    fn secrets(&self, text: &str) -> Vec<(Origin, Range<usize>)> {
        let mut candidates = builtin::candidates(text);
        self.custom.add_candidates(text, &mut candidates);
        candidates.sort_by_key(|it| (it.secret.start, Reverse(it.secret.end), it.origin));

        let mut secrets: Vec<(Origin, Range<usize>)> = Vec::new();
        let mut ignored: Option<Candidate> = None;
        for candidate in candidates {
            // An ignored GitHub token must not come back as "a value assigned to `token`".
            let cover = ignored.as_ref().filter(|it| candidate.secret.end <= it.secret.end);
            if cover.is_some_and(|it| it.origin < candidate.origin) {
                continue;
            }
            if self.custom.ignores(&candidate, text) {
                if cover.is_none() {
                    ignored = Some(candidate);
                }
                continue;
            }
            match secrets.last_mut() {
                Some((origin, span)) if candidate.secret.start < span.end => {
                    *origin = candidate.origin.min(*origin);
                    span.end = candidate.secret.end.max(span.end);
                }
                _ => secrets.push((candidate.origin, candidate.secret)),
            }
        }
        secrets
    }

    fn describe(&self, origin: Origin) -> String {
        match origin {
            Origin::Key(index) => format!("the value of {}", self.custom.key_name(index)),
            // By number, because a pattern may spell out the secret that it is there to catch.
            Origin::Extra(index) => format!("a match for extra secret pattern {}", index + 1),
            Origin::Builtin(index) => KINDS[index].description.to_owned(),
        }
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").finish_non_exhaustive()
    }
}

impl Origin {
    fn id(self) -> &'static str {
        match self {
            Self::Key(_) => KEY_IN_USE,
            Self::Extra(_) => EXTRA_PATTERN,
            Self::Builtin(index) => KINDS[index].id,
        }
    }
}

fn ids() -> impl Iterator<Item = &'static str> {
    let builtin = KINDS.iter().map(|kind| kind.id);
    builtin.chain([KEY_IN_USE, EXTRA_PATTERN])
}

/// The parts of `text` outside our marks. A mark needs a known id, so it cannot hide a secret.
fn between_marks(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(MARK_OPENING) {
        let rest = &text[at + MARK_OPENING.len()..];
        if let Some(after) = ids().find_map(|id| rest.strip_prefix(id)?.strip_prefix(']')) {
            parts.push(start..at);
            start = text.len() - after.len();
        }
    }
    parts.push(start..text.len());
    parts
}

/// Widens `span` to whole lines, short of the last one's `\n`.
fn lines_around(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[span.end..].find('\n');
    start..end.map_or(text.len(), |at| span.end + at)
}
