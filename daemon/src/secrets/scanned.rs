//! Proof, in the type, that a value was scanned before it leaves the machine.

use std::ops::Deref;

use super::{Finding, Scanner};

/// A value whose text is about to be sent.
pub trait Outgoing {
    /// Every text that would be sent.
    fn texts(&self) -> impl Iterator<Item = &str>;
}

/// A value in which no secret was found. It can be read but not changed.
#[derive(Clone, Debug)]
pub struct Scanned<T>(T);

impl<T> Deref for Scanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Scanner {
    /// The only way to make a [`Scanned`]. The error is the first finding, with its line counted
    /// within the text that holds it.
    pub fn approve<T: Outgoing>(&self, value: T) -> Result<Scanned<T>, Finding> {
        let first = value.texts().flat_map(|text| self.find(text)).next();
        match first {
            Some(finding) => Err(finding),
            None => Ok(Scanned(value)),
        }
    }
}
