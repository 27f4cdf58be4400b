//! The times in the names of receipts and versions, in UTC. Order is read from them.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

const FORMAT: &str = "%Y%m%d_%H%M%S_%6f";
const TICK: SignedDuration = SignedDuration::from_micros(1);

pub fn parse(stamp: &str) -> Option<DateTime> {
    DateTime::strptime(FORMAT, stamp).ok()
}

/// Now, moved on if need be: another machine's clock may have been ahead of this one's.
pub fn after(latest: Option<DateTime>) -> String {
    let now = Offset::UTC.to_datetime(Timestamp::now());
    latest.map_or(now, |latest| now.max(latest.saturating_add(TICK))).strftime(FORMAT).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_name_sorts_after_one_from_a_clock_that_was_ahead() {
        assert_eq!(after(parse("29990101_000000_000005")), "29990101_000000_000006");
    }
}
