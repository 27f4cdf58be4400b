//! Turns a reply into the next version of a document that exists. The prompt asks the model to
//! keep ids and ticks; the code here is what makes sure.

mod flags;
mod ids;
mod mend;
mod reply;
#[cfg(test)]
mod tests;

use xchecker_protocol::Phase;
use xchecker_protocol::history::Origin;

pub use self::flags::{flagged, with_flags};
pub use self::mend::with_ticks_of;
use self::reply::Form;
use super::outline::Span;
use super::validate;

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
        Form::Whole(text) => (text, true),
    };
    keeps_structure(phase, current, &text)?;
    ids::check(phase, current, &text).map_err(Unusable::rejected)?;
    let (text, overruled) = mend::mended(phase, current, &text);
    ids::check_all_there(phase, current, &text).map_err(Unusable::rejected)?;
    Ok(Revised { text, is_whole, overruled })
}

pub fn keeps_structure(phase: Phase, current: &str, new: &str) -> Result<(), Unusable> {
    let lost = validate::lost_structure(phase, current, new);
    lost.map_or(Ok(()), |lost| Err(Unusable::rejected(format!("has no {lost}"))))
}

/// `text` with each span replaced. The spans do not overlap, and those at one place keep their order.
fn spliced(text: &str, mut edits: Vec<(Span, String)>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut done) = (String::new(), 0);
    for (span, new) in edits {
        result.extend([&text[done..span.start.max(done)], &new]);
        done = done.max(span.end);
    }
    result + &text[done..]
}
