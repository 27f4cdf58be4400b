//! The size limits of a packet.

use std::iter::Sum;
use std::ops::Add;

use xchecker_protocol::{Failure, FailureKind};

use crate::config::Defaults;

const DEFAULT_LIMIT: Size = Size { bytes: 65_536, lines: 1_200 };
const MAX_GROWN_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Size {
    pub bytes: usize,
    pub lines: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        Self { bytes: text.len(), lines: text.lines().count() }
    }

    pub fn fits(self, limit: Self) -> bool {
        self.bytes <= limit.bytes && self.lines <= limit.lines
    }

    pub fn less(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            lines: self.lines.saturating_sub(other.lines),
        }
    }

    pub fn tenths(self, count: usize) -> Self {
        Self { bytes: self.bytes * count / 10, lines: self.lines * count / 10 }
    }

    pub fn divided(self, by: usize) -> Self {
        Self { bytes: self.bytes / by, lines: self.lines / by }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, lines: self.lines + other.lines }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

/// The limits of a packet whose own documents have this size. One that the user sets bounds the
/// whole packet; one left unset leaves the same room for the repository in every phase.
pub fn limit(defaults: &Defaults, documents: Size) -> Size {
    let grown = DEFAULT_LIMIT + documents;
    Size {
        bytes: defaults.packet_max_bytes.map_or(grown.bytes.min(MAX_GROWN_BYTES), |set| set.0),
        lines: defaults.packet_max_lines.map_or(grown.lines, |set| set.0),
    }
}

pub fn overflow(documents: Size, limit: Size) -> Failure {
    let (unit, needed, allowed) = if documents.bytes > limit.bytes {
        ("bytes", documents.bytes, limit.bytes)
    } else {
        ("lines", documents.lines, limit.lines)
    };
    let message = format!(
        "the idea and the spec's documents take {needed} {unit}, and the packet holds {allowed}"
    );
    Failure::new(FailureKind::PacketOverflow, message)
        .hint(format!("shorten them, or raise --packet-max-{unit} ([defaults] packet_max_{unit})"))
}
