//! Redacts text that arrives in pieces, by holding back whatever a later piece could make a secret.

use std::mem;

use super::Scanner;
use super::key_block::Watch;

/// Releases text a line at a time, and a private key block only once it is over.
pub struct StreamRedactor {
    scanner: Scanner,
    held: String,
    /// Where the unfinished line starts in `held`.
    line_start: usize,
    key_block: Watch,
}

impl StreamRedactor {
    pub(super) fn new(scanner: Scanner) -> Self {
        Self { scanner, held: String::new(), line_start: 0, key_block: Watch::default() }
    }

    /// Takes the next piece and returns the text that has become safe to show, which may be none.
    pub fn push(&mut self, delta: &str) -> String {
        let offset = self.held.len();
        self.held.push_str(delta);
        if self.scanner.custom.spans_lines() {
            return String::new();
        }
        let mut settled = 0;
        for (at, _) in delta.match_indices('\n') {
            let line_end = offset + at + 1;
            self.key_block.read(&self.held[self.line_start..line_end]);
            self.line_start = line_end;
            if !self.key_block.is_open() {
                settled = line_end;
            }
        }
        if settled == 0 {
            return String::new();
        }
        let released = self.scanner.redact(&self.held[..settled]).into_owned();
        self.held.drain(..settled);
        self.line_start -= settled;
        released
    }

    /// Returns the rest, and leaves the redactor ready for another stream.
    pub fn finish(&mut self) -> String {
        let ended = mem::replace(self, Self::new(self.scanner.clone()));
        self.scanner.redact(&ended.held).into_owned()
    }
}
