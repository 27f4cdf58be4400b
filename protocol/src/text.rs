//! Text as people save it.

/// Decodes UTF-8, or whatever a byte order mark announces. `None` if the bytes are not that.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.into_owned())
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// "$1.25", and "$0.0042" for what would otherwise round to little or nothing.
pub fn dollars(usd: f64) -> String {
    let cents = usd * 100.0;
    let is_whole_cents = (cents - cents.round()).abs() < 1e-9;
    if is_whole_cents || usd >= 0.1 { format!("${usd:.2}") } else { format!("${usd:.4}") }
}

/// "45s", "12m", "3h", "2d": a length of time in its largest unit, whichever way it runs.
pub fn roughly(duration: jiff::SignedDuration) -> String {
    match duration.as_secs().abs() {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Reads "30m", "8h", "90d" or "2w".
pub fn period(typed: &str) -> Result<jiff::SignedDuration, String> {
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let duration = typed.trim().parse::<jiff::Span>().and_then(|span| span.to_duration(days)).ok();
    duration
        .filter(|duration| !duration.is_negative())
        .ok_or_else(|| format!("{typed:?} is not a length of time, such as 30m, 8h or 7d"))
}

/// A reply without the thinking that some local models put first.
pub fn after_thinking(reply: &str) -> &str {
    let thinking = reply.trim_start().strip_prefix("<think>");
    thinking.and_then(|rest| rest.split_once("</think>")).map_or(reply, |(_, answer)| answer)
}
