//! A whole document from a model often leaves out what it did not mean to change. A patch cannot.

use std::collections::HashSet;

use super::spliced;
use crate::spec::outline::Outline;

const STAND_INS: [&str; 7] = [
    "unchanged",
    "same as before",
    "as above",
    "rest of",
    "omitted",
    "no change",
    "remains the same",
];

/// A line such as `(unchanged)`, in the place of text that the model did not care to repeat.
pub fn stand_in<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    let known: HashSet<&str> = old.lines().map(str::trim).collect();
    new.lines().map(str::trim).filter(|line| !known.contains(line)).find(|line| {
        let bare = line.trim_matches(['-', '*', '_', ' ']).to_lowercase();
        let is_an_aside = bare.starts_with(['(', '[', '…']) && bare.ends_with([')', ']', '…', '.'])
            || bare.starts_with("...")
            || bare.starts_with("<!--");
        is_an_aside
            && bare.len() < 80
            && !bare.starts_with("[ ]")
            && STAND_INS.iter().any(|words| bare.contains(words))
    })
}

/// `new` with the top sections of `old` that it lacks, and a note on each. One that has another in
/// its place has been renamed.
pub fn with_all_sections(old: &str, new: &str) -> (String, Vec<String>) {
    let outlines = [old, new].map(Outline::of);
    let [before, after] = outlines.each_ref().map(|outline| outline.sections().collect::<Vec<_>>());
    let key = |title: &str| title.to_lowercase();
    let known: HashSet<String> = before.iter().map(|(title, _)| key(title)).collect();
    let (mut edits, mut notes, mut next) = (Vec::new(), Vec::new(), 0);
    for (title, span) in &before {
        if let Some(found) = after.iter().position(|(other, _)| key(other) == key(title)) {
            next = found + 1;
        } else if after.get(next).is_some_and(|(other, _)| !known.contains(&key(other))) {
            next += 1;
        } else {
            let (text, place) =
                (old[span.clone()].trim_end(), after.get(next).map(|(_, span)| span.start));
            edits.push(match place {
                Some(place) => (place..place, format!("{text}\n\n")),
                None => (new.len()..new.len(), format!("\n{text}\n")),
            });
            notes.push(format!("the section \"{title}\" stays, although the reply leaves it out"));
        }
    }
    (spliced(new, edits), notes)
}
