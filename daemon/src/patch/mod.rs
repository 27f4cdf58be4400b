//! Turns the diffs that a model proposes into changes to files inside the project.
//!
//! [`parse`] reads a reply, `place` applies hunks to a text, [`Changes`] does that to the files
//! that a [`Workspace`] allows, and the [`Journal`] writes the result, wholly or not at all.

mod changes;
mod diff;
mod journal;
mod parse;
mod place;
mod record;
mod show;
mod target;
#[cfg(test)]
mod tests;

pub use self::changes::{Change, Changes, Content, MAX_FILES, Refusal, patched};
pub use self::diff::FilePatch;
pub use self::journal::{Journal, Undo};
pub use self::parse::{INCOMPLETE, parse, parse_about};
pub use self::record::Bookkeeping;
pub use self::show::{as_given, between, compare, redacted};
pub use self::target::{Tree, Workspace};
