//! A document without the differences that do not count.

/// Opens the line by which code asks for a ticked task to be looked at again.
pub const RECHECK: &str = "**Recheck:**";

/// Opens the verdicts in the hand-over. They go on to the next comment.
pub const VERDICTS: &str = "<!-- xchecker: verdicts -->";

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

/// As [`markdown`], and without what tracks the work: ticks, flags and verdicts.
pub fn untracked(text: &str) -> String {
    let (mut kept, mut is_a_verdict) = (String::with_capacity(text.len() + 1), false);
    for line in markdown(text).split_inclusive('\n') {
        if line.starts_with("<!--") {
            is_a_verdict = line.starts_with(VERDICTS);
        }
        if is_a_verdict {
            continue;
        }
        let Some(item) = after_list_marker(line) else {
            kept.push_str(line);
            continue;
        };
        match item.as_bytes() {
            [b'[', b'x' | b'X' | b'-' | b'~', b']', ..] => {
                kept.extend([&line[..line.len() - item.len()], "[ ", &item[2..]]);
            }
            _ if item.starts_with(RECHECK) => {}
            _ => kept.push_str(line),
        }
    }
    kept
}

/// As [`untracked`], and without what a formatter changes outside code: blank lines, wrapping,
/// indentation, bullets, marks of emphasis and the padding of tables.
pub fn meaning(text: &str) -> String {
    let (mut meaning, mut fence) = (String::with_capacity(text.len()), None);
    for line in untracked(text).lines() {
        let bare = line.trim_start();
        let run = bare.len() - bare.trim_start_matches('`').len();
        match fence {
            Some(opened) if run >= opened && run == bare.len() => fence = None,
            Some(_) => meaning.extend([line, "\n"]),
            None if run >= 3 && !bare[run..].contains('`') => {
                fence = Some(run);
                meaning.extend(["```", &bare[run..], "\n"]);
            }
            None if bare.starts_with('|') => {
                let is_rule = bare.chars().all(|c| "|-: ".contains(c));
                for cell in bare.split('|').filter(|_| !is_rule) {
                    push_words(cell, &mut meaning);
                    meaning.push('|');
                }
            }
            None => match bare.split_at_checked(2) {
                Some(("- " | "* " | "+ ", item)) => {
                    meaning.push_str(if bare.len() < line.len() { "\n  - " } else { "\n- " });
                    push_words(item, &mut meaning);
                }
                _ => push_words(bare, &mut meaning),
            },
        }
    }
    meaning
}

fn push_words(text: &str, meaning: &mut String) {
    for word in text.split_whitespace() {
        match word.contains(['*', '\\']) && word.len() > 1 {
            true => {
                meaning.push_str(&word.replace("\\*", "*").replace("\\_", "_").replace('*', "_"))
            }
            false => meaning.push_str(word),
        }
        meaning.push(' ');
    }
}

fn after_list_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    Some(after_number.strip_prefix(['-', '*', '+', '.', ')'])?.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str =
        "# T\n\n- a *b* c\n  - [ ]* 1.1 d\n\n|e|f|\n|-|-|\n\n```py\nif g:\n    h\n```\n";

    #[test]
    fn a_formatter_changes_no_meaning() {
        let formatted = "# T\n* a _b_\n  c\n\n    * [x]\\* 1.1 d\n\n| e   | f |\n| :-- | --- |\n````py\nif g:\n    h\n````";
        assert_eq!(meaning(formatted), meaning(TEXT));
    }

    #[test]
    fn words_nesting_cells_and_code_do() {
        for (old, new) in [
            ("a ", "a"),
            ("  - [", "- ["),
            ("e|f", "e f"),
            ("    h", "h"),
            ("# T", "## T"),
            ("*b*", "b"),
        ] {
            assert_ne!(meaning(&TEXT.replace(old, new)), meaning(TEXT), "{new}");
        }
    }
}
