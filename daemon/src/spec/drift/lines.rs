//! Finds a run of lines by its digest, in one pass over a file.

use std::num::Wrapping;

/// Any large odd number.
const BASE: Wrapping<u64> = Wrapping(0x9e37_79b9_7f4a_7c15);

/// The polynomial hash of each prefix of a text's lines. Any run's digest follows from two of them.
#[derive(Debug)]
pub struct Lines(Vec<Wrapping<u64>>);

impl Lines {
    pub fn of(text: &str) -> Self {
        let mut prefixes = vec![Wrapping(0)];
        for line in text.trim_start_matches('\u{feff}').lines() {
            let hash = blake3::hash(line.trim_end().as_bytes());
            let (words, _) = hash.as_bytes().as_chunks();
            prefixes
                .push(prefixes[prefixes.len() - 1] * BASE + Wrapping(u64::from_le_bytes(words[0])));
        }
        Self(prefixes)
    }

    pub fn digest(&self) -> String {
        format!("{:016x}", self.0[self.0.len() - 1])
    }

    /// Whether some `count` lines in a row have this digest.
    pub fn has(&self, count: usize, digest: &str) -> bool {
        let (Ok(digest), Ok(power)) = (u64::from_str_radix(digest, 16), count.try_into()) else {
            return false;
        };
        let shift = Wrapping(BASE.0.wrapping_pow(power));
        let mut runs = self.0.iter().zip(self.0.iter().skip(count));
        runs.any(|(&before, &through)| (through - before * shift).0 == digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_found_wherever_they_move_and_only_in_their_order() {
        let digest = Lines::of("b\n\nc\n").digest();
        for file in ["b\n\nc", "a\r\nb \r\n\r\nc\r\nd\r\n", "\u{feff}b\n\nc\nb\n"] {
            assert!(Lines::of(file).has(3, &digest), "{file:?}");
        }
        for file in ["", "b\nc\n", "c\n\nb\n", "b\n\nx\nc\n", " b\n\nc\n"] {
            assert!(!Lines::of(file).has(3, &digest), "{file:?}");
        }
    }
}
