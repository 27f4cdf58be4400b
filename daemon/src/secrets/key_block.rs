//! Finds where a private key block ends. Keys turn up indented, quoted, commented out, escaped into
//! one line and cut short, so this follows the runs of base64 and not the lines.

use std::ops::Range;

/// The shortest run of base64 that is taken for a line of a key.
const SHORTEST_RUN: usize = 24;
/// The base64 of a 32-byte key.
const SHORTEST_BODY: usize = 44;
/// A body shorter than this that trails off in dots illustrates the format.
const LONGEST_EXCERPT: usize = 100;
/// The most bytes between the parts of one block.
const LONGEST_GAP: usize = 400;
/// The most letters between a header and its body: room for `key +=`, but not for a sentence.
const LONGEST_LEAD: usize = 16;

const ARMOUR_FIELDS: [&str; 4] = ["Proc-Type:", "Version:", "Comment:", "Subject:"];
/// Each starts with a dash, so that no run of base64 can swallow it. The last is PuTTY's.
const HEADERS: &[&str] = &["--BEGIN ", "-- BEGIN ", "-Lines:"];
const FOOTERS: &[&str] = &["--END ", "-- END "];

/// Where the block whose header ends at `start` ends, or `None` if no key follows the header.
pub(super) fn end(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut body_end, mut body_len) = (start, start, 0);
    let mut footer = None;
    while at < bytes.len() && at - body_end <= LONGEST_GAP {
        if starts_with_any(&bytes[at..], HEADERS) {
            break;
        }
        if starts_with_any(&bytes[at..], FOOTERS) {
            footer = Some(footer_end(bytes, at));
            break;
        }
        let run = run_at(bytes, at);
        if is_key_line(&bytes[run.clone()]) {
            if body_len == 0 && !leads_to_body(&text[start..at]) {
                return None;
            }
            body_len += run.len();
            body_end = run.end;
        }
        at = run.end.max(at + 1);
    }
    let trails_off = ["...", "…"].map(|dots| text[body_end..].starts_with(dots));
    if body_len < SHORTEST_BODY || (body_len < LONGEST_EXCERPT && trails_off.contains(&true)) {
        return None;
    }
    Some(footer.unwrap_or_else(|| cut_short_end(bytes, body_end)))
}

/// Follows a stream line by line. It is open at least as long as [`end`] would read on.
#[derive(Default)]
pub(super) struct Watch {
    /// The bytes since the open block's last part.
    gap: Option<usize>,
}

impl Watch {
    pub(super) fn is_open(&self) -> bool {
        self.gap.is_some()
    }

    pub(super) fn read(&mut self, line: &str) {
        let last = |marks: &[&str]| marks.iter().filter_map(|mark| line.rfind(mark)).max();
        let (header, footer) = (last(HEADERS), last(FOOTERS));
        let mut runs = line.as_bytes().split(|&byte| !is_base64(byte));
        self.gap = match self.gap {
            _ if header > footer => Some(0),
            Some(_) if footer.is_some() => None,
            Some(_) if runs.any(is_key_line) => Some(0),
            Some(gap) => Some(gap + line.len()).filter(|&gap| gap <= LONGEST_GAP),
            None => None,
        };
    }
}

fn starts_with_any(bytes: &[u8], marks: &[&str]) -> bool {
    marks.iter().any(|mark| bytes.starts_with(mark.as_bytes()))
}

/// The backslash counts so that a body written with `\n` and `\/` escapes is one run.
fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=\\".contains(&byte)
}

fn run_at(bytes: &[u8], at: usize) -> Range<usize> {
    at..at + bytes[at..].iter().take_while(|&&b| is_base64(b)).count()
}

/// Mixed case, which a hex digest lacks, and so do rows of `x` or `X` between `\n` escapes.
fn is_key_line(run: &[u8]) -> bool {
    let count = |class: fn(&u8) -> bool| run.iter().filter(|&byte| class(byte)).count();
    run.len() >= SHORTEST_RUN
        && count(u8::is_ascii_uppercase) >= run.len() / 8
        && count(|byte| byte.is_ascii_lowercase() && !b"nx".contains(byte)) > 0
}

fn leads_to_body(gap: &str) -> bool {
    gap.bytes().filter(u8::is_ascii_alphabetic).count() <= LONGEST_LEAD
        || ARMOUR_FIELDS.iter().any(|field| gap.contains(field))
}

/// Past the label and the closing dashes of the footer at `at`.
fn footer_end(bytes: &[u8], at: usize) -> usize {
    let label = at + "--".len();
    let in_label = |b: &&u8| b.is_ascii_uppercase() || b.is_ascii_digit() || **b == b' ';
    let dashes = label + bytes[label..].iter().take_while(in_label).count();
    dashes + bytes[dashes..].iter().take(5).take_while(|&&b| b == b'-').count()
}

/// With no footer, a short last line still belongs to the key if it is base64 alone.
fn cut_short_end(bytes: &[u8], body_end: usize) -> usize {
    let rest = &bytes[body_end..];
    let Some(next_line) = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")) else {
        return body_end;
    };
    let indent = next_line.iter().take_while(|b| b" \t".contains(b)).count();
    let run = run_at(bytes, bytes.len() - next_line.len() + indent);
    match bytes.get(run.end) {
        None | Some(b'\r' | b'\n') if !run.is_empty() => run.end,
        _ => body_end,
    }
}
