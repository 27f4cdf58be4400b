//! Applies hunks to a text.

use super::parse::{Hunk, Line};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unplaced {
    #[error("the lines from {first:?} on are not in the file as the diff quotes them")]
    NoMatch { first: String },
    #[error("a hunk fits in {places} places")]
    Ambiguous { places: usize },
    #[error("two hunks change the same lines")]
    Overlap,
}

/// The text with every hunk applied. Its line endings, byte order mark and final newline stay.
pub fn apply(text: &str, hunks: &[Hunk]) -> Result<String, Unplaced> {
    let body = text.trim_start_matches('\u{feff}');
    let ending = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let unterminated = !body.is_empty() && !body.ends_with('\n');
    let terminated = if unterminated { format!("{body}{ending}") } else { body.to_owned() };
    let lines: Vec<&str> = terminated.split_inclusive('\n').collect();

    let mut placed = hunks
        .iter()
        .map(|hunk| Ok((locate(hunk, &lines)?, hunk)))
        .collect::<Result<Vec<_>, _>>()?;
    placed.sort_by_key(|&(start, _)| start);

    let mut result = text[..text.len() - body.len()].to_owned();
    let mut next = 0;
    for (start, hunk) in placed {
        result.extend(lines.get(next..start).ok_or(Unplaced::Overlap)?.iter().copied());
        next = start;
        for line in &hunk.lines {
            match line {
                Line::Added(added) => result.extend([added, ending]),
                Line::Kept(_) => result.push_str(lines[next]),
                Line::Removed(_) => {}
            }
            next += usize::from(!matches!(line, Line::Added(_)));
        }
    }
    result.extend(lines[next..].iter().copied());
    if unterminated && result.ends_with(ending) {
        result.truncate(result.len() - ending.len());
    }
    Ok(result)
}

/// The index of the hunk's first line: the one place where it fits, or the one that it names.
fn locate(hunk: &Hunk, lines: &[&str]) -> Result<usize, Unplaced> {
    let quoted = hunk.lines.iter().filter_map(|line| match line {
        Line::Kept(text) | Line::Removed(text) => Some(text.trim_end()),
        Line::Added(_) => None,
    });
    let quoted: Vec<&str> = quoted.collect();
    let fits = |&start: &usize| {
        lines[start..]
            .iter()
            .take(quoted.len())
            .map(|line| line.trim_end())
            .eq(quoted.iter().copied())
    };
    let places: Vec<usize> = (0..=lines.len()).filter(fits).collect();
    // A hunk that quotes nothing names the line before it.
    let named = hunk.start.map(|start| start.saturating_sub(usize::from(!quoted.is_empty())));
    match places[..] {
        [] => {
            Err(Unplaced::NoMatch { first: quoted.first().copied().unwrap_or_default().to_owned() })
        }
        [only] => Ok(only),
        _ => named
            .filter(|named| places.contains(named))
            .ok_or(Unplaced::Ambiguous { places: places.len() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patch::parse;

    fn patched(text: &str, hunks: &str) -> Result<String, Unplaced> {
        apply(text, &parse(&format!("--- a/f\n+++ b/f\n{hunks}"))[0].hunks)
    }

    #[test]
    fn a_file_keeps_the_way_it_was_saved() {
        let result = patched("\u{feff}a\r\nb\r\nc", "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n");
        assert_eq!(result.unwrap(), "\u{feff}a\r\nB\r\nc");
    }

    #[test]
    fn wrong_line_numbers_do_not_matter_where_one_place_fits() {
        assert_eq!(patched("a\nb\n", "@@ -90 +90 @@\n-b\n+c\n").unwrap(), "a\nc\n");
    }

    #[test]
    fn a_hunk_with_no_single_place_is_refused() {
        assert_eq!(
            patched("a\na\n", "@@ -9 +9 @@\n-a\n+b\n"),
            Err(Unplaced::Ambiguous { places: 2 })
        );
        assert_eq!(
            patched("a\n", "@@ -1 +1 @@\n-x\n+b\n"),
            Err(Unplaced::NoMatch { first: "x".into() })
        );
    }
}
