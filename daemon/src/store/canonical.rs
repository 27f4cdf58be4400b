//! A document without the differences that do not count.

/// Opens the line by which code asks for a ticked task to be looked at again.
pub const RECHECK: &str = "**Recheck:**";

/// LF line endings, no trailing whitespace, backtick fences, and one final newline.
pub fn markdown(text: &str) -> String {
    let mut canonical = String::with_capacity(text.len() + 1);
    for line in text.trim_start_matches('\u{feff}').trim_end().lines() {
        for line in line.split('\r') {
            match line.strip_prefix("~~~") {
                Some(tag) => canonical.extend(["```", tag.trim_start_matches('~').trim()]),
                None => canonical.push_str(line.trim_end()),
            }
            canonical.push('\n');
        }
    }
    canonical
}

/// As [`markdown`], and without what tracks the work on tasks: their ticks and flags.
pub fn meaning(text: &str) -> String {
    let mut meaning = String::with_capacity(text.len() + 1);
    for line in markdown(text).split_inclusive('\n') {
        let Some(item) = after_list_marker(line) else {
            meaning.push_str(line);
            continue;
        };
        match item.as_bytes() {
            [b'[', b'x' | b'X' | b'-', b']', ..] => {
                meaning.extend([&line[..line.len() - item.len()], "[ ", &item[2..]]);
            }
            _ if item.starts_with(RECHECK) => {}
            _ => meaning.push_str(line),
        }
    }
    meaning
}

fn after_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    Some(after_number.strip_prefix(['-', '*', '+', '.', ')'])?.trim_start())
}
