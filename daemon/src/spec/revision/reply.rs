//! Tells which of its three forms a reply to a revision has.

use xchecker_protocol::history::Origin;
use xchecker_protocol::{Phase, text};

use super::Unusable;
use crate::patch::{self, FilePatch};
use crate::spec::validate;

pub enum Form {
    NoChange,
    /// The document with the reply's patch applied.
    Patched(String),
    Whole(String),
}

impl Form {
    pub fn of(phase: Phase, current: &str, reply: &str) -> Result<Self, Unusable> {
        let (whole, own) = (validate::document_in(reply), phase.file_name());
        let reply = text::after_thinking(reply).replace("\r\n", "\n") + "\n";
        // A document has diffs of its own if it is a review, and may show some if it is not.
        let is_patch = match opens_with_a_heading(&whole) {
            true => {
                patch::parse(&reply).iter().any(|patch| patch.path.ends_with(&own))
                    || (has_a_block(&reply) && !has_a_block(current))
            }
            false => !patch::parse(&reply).is_empty(),
        };
        if !is_patch {
            return Ok(if says_no_change(&whole) { Self::NoChange } else { Self::Whole(whole) });
        }

        let unplaced = |reason| Unusable { reason, origin: Origin::Unplaced };
        let patches = patch::parse_about(&reply, &own);
        if let Some(other) = patches.iter().find(|patch| is_for_another_document(phase, patch)) {
            return Err(unplaced(format!("changes {}, and may change only {own}", other.path)));
        }
        match patch::patched(current, &patches) {
            Ok(text) => Ok(Self::Patched(format!("{}\n", text.trim_end()))),
            Err(refusal) => Err(unplaced(format!("has a patch that cannot be applied: {refusal}"))),
        }
    }
}

/// Whether a heading comes before any code or patch.
fn opens_with_a_heading(reply: &str) -> bool {
    let opens_code =
        |line: &str| ["```", "~~~", "<<<", "--- ", "@@"].iter().any(|mark| line.starts_with(mark));
    reply.lines().take_while(|line| !opens_code(line)).any(|line| line.starts_with('#'))
}

fn has_a_block(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<") && line.contains("SEARCH"))
}

/// Any other name is more likely a word of the prose above a block than a file to change.
fn is_for_another_document(phase: Phase, patch: &FilePatch) -> bool {
    Phase::ALL.into_iter().any(|other| other != phase && patch.path.ends_with(&other.file_name()))
}

/// Models dress the two words up, and give their reasons before or after them.
pub fn says_no_change(reply: &str) -> bool {
    let is_the_answer = |line: &str| {
        let sentence = line.split(['.', ':', '—']).next().unwrap_or(line);
        let letters: String = sentence.chars().filter(char::is_ascii_alphabetic).collect();
        ["nochange", "nochanges", "nochangeneeded", "nochangesneeded"]
            .contains(&&*letters.to_ascii_lowercase())
    };
    let lines: Vec<&str> = reply.lines().filter(|line| !line.trim().is_empty()).collect();
    let headings = lines.iter().filter(|line| line.starts_with('#') && !is_the_answer(line));
    headings.count() == 0
        && lines.first().into_iter().chain(lines.last()).any(|line| is_the_answer(line))
}
