//! Content hashes that do not notice how a file was saved.

use std::fmt;

use serde::{Deserialize, Serialize};
use xchecker_protocol::verdict::Digest;

use super::canonical;

pub const CANONICALIZATION_VERSION: &str = "yaml-v1,md-v1";

/// A BLAKE3 hash, written as 64 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hash(blake3::Hash);

impl Hash {
    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()))
    }

    /// The hash that receipts give for a Markdown document.
    pub fn of_markdown(text: &str) -> Self {
        Self::of_bytes(canonical::markdown(text))
    }

    /// The hash that freshness goes by. Neither a tick nor a formatter changes it.
    pub fn of_meaning(text: &str) -> Self {
        Self::of_bytes(canonical::meaning(text))
    }

    pub fn digest(self) -> Digest {
        Digest(u64::from_be_bytes(std::array::from_fn(|place| self.0.as_bytes()[place])))
    }

    pub fn prefix(self, digits: usize) -> String {
        self.0.to_hex()[..digits].to_owned()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.to_string()
    }
}

impl TryFrom<String> for Hash {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, blake3::HexError> {
        blake3::Hash::from_hex(hex).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_a_document_is_saved_does_not_change_its_hash() {
        let clean = Hash::of_bytes("# T\n\n```rust\nx\n```\n");
        for saved in ["# T\r\n\r\n```rust\r\nx\r\n```", "\u{feff}# T  \r\r~~~ rust\rx\r~~~\n\n\n"] {
            assert_eq!(Hash::of_markdown(saved), clean, "{saved:?}");
        }
    }

    #[test]
    fn a_tick_changes_the_document_but_not_its_meaning() {
        let (open, done) = ("  - [ ] 1.1 Write it\n", "  - [x] 1.1 Write it\n");
        assert_ne!(Hash::of_markdown(open), Hash::of_markdown(done));
        assert_eq!(Hash::of_meaning(open), Hash::of_meaning(done));
        assert_eq!(Hash::of_meaning("1. [ ] Write it"), Hash::of_meaning("1. [x] Write it"));
        assert_ne!(Hash::of_meaning(open), Hash::of_meaning("  - [ ] 1.1 Test it\n"));
    }
}
