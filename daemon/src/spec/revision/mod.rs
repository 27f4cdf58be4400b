//! Turns a reply into the next version of a document that exists. The prompt asks the model to
//! keep ids and ticks; the code here is what makes sure.

mod flags;
mod ids;
mod mend;
mod reply;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use xchecker_protocol::Phase;
use xchecker_protocol::history::Origin;

pub use self::flags::{flagged, with_flags};
pub use self::mend::with_ticks_of;
use self::reply::Form;
use super::outline::spliced;
use super::validate;
use crate::store::{Hash, canonical};

#[derive(Debug)]
pub struct Revised {
    pub text: String,
    /// Whether the reply was the whole document.
    pub is_whole: bool,
    /// Where code has overruled the reply.
    pub overruled: Vec<String>,
}

/// Why a reply cannot be the next version.
#[derive(Debug)]
pub struct Unusable {
    /// What follows "the reply".
    pub reason: String,
    pub origin: Origin,
}

impl Unusable {
    fn rejected(reason: String) -> Self {
        Self { reason, origin: Origin::Rejected }
    }
}

/// `current` has LF line endings.
pub fn revise(phase: Phase, current: &str, reply: &str) -> Result<Revised, Unusable> {
    let (text, is_whole) = match Form::of(phase, current, reply)? {
        Form::NoChange => (format!("{}\n", current.trim_end()), false),
        Form::Patched(text) => (text, false),
        Form::Whole(text) => (validate::without_remarks(&text), true),
    };
    keeps_structure(phase, current, &text)?;
    if let Some(line) = sections::stand_in(current, &text) {
        return Err(Unusable::rejected(format!("has \"{line}\" in the place of text")));
    }
    // A review's sections are its findings and its diffs, which come and go.
    let (text, mut overruled) = match is_whole && phase != Phase::Review {
        true => sections::with_all_sections(current, &text),
        false => (text, Vec::new()),
    };
    ids::check(phase, current, &text).map_err(Unusable::rejected)?;
    let (text, notes) = mend::mended(phase, current, &text);
    overruled.extend(notes);
    ids::check_all_there(phase, current, &text).map_err(Unusable::rejected)?;
    Ok(Revised { text, is_whole, overruled })
}

/// A reply where a whole new document was asked for.
pub fn start_over(phase: Phase, current: &str, reply: &str) -> Result<Revised, Unusable> {
    let mut text = validate::without_remarks(&validate::document_in(reply));
    if reply::says_no_change(&text) {
        return Err(Unusable::rejected("is no document".into()));
    }
    keeps_structure(phase, current, &text)?;
    if phase == Phase::Tasks {
        text = with_ticks_of(current, &text);
    }
    Ok(Revised { text, is_whole: true, overruled: Vec::new() })
}

/// How many of the lines that a person has added to `written` are not in `new`.
pub fn lost_edits(written: &str, current: &str, new: &str) -> usize {
    if Hash::of_meaning(written) == Hash::of_meaning(current) {
        return 0;
    }
    let [written, current, new] = [written, current, new].map(canonical::untracked);
    let elsewhere: HashSet<&str> = written.lines().chain(new.lines()).map(str::trim).collect();
    current.lines().filter(|line| !line.is_empty() && !elsewhere.contains(line.trim())).count()
}

fn keeps_structure(phase: Phase, current: &str, new: &str) -> Result<(), Unusable> {
    let lost = validate::lost_structure(phase, current, new);
    lost.map_or(Ok(()), |lost| Err(Unusable::rejected(format!("has no {lost}"))))
}
