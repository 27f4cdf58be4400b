//! A few lines that tell the model what exists beyond the excerpts.

use std::collections::{BTreeMap, BTreeSet};

use super::rank::files::RankedFile;
use super::room::Size;
use super::segment::Indexed;

/// The most names on a line.
const MAX_NAMES: usize = 40;

/// One line for the root and for each folder of the best files: `src/: lib.rs cli/(12)`.
pub fn draw<'a>(
    files: impl Iterator<Item = &'a Indexed>,
    ranked: &[RankedFile],
    mut room: Size,
) -> String {
    let mut folders = vec![""];
    for file in ranked {
        let folder = file.file.folder();
        if folders.len() < room.lines && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    // For each, the number of files under each of its entries.
    let mut entries = vec![BTreeMap::<&str, usize>::new(); folders.len()];
    let files: Vec<&Indexed> = files.collect();
    for siblings in files.chunk_by(|a, b| a.folder() == b.folder()) {
        for (folder, entries) in folders.iter().zip(&mut entries) {
            match siblings[0]
                .folder()
                .strip_prefix(folder)
                .map(|rest| rest.split_inclusive('/').next())
            {
                Some(Some(subfolder)) => *entries.entry(subfolder).or_default() += siblings.len(),
                Some(None) => entries.extend(siblings.iter().map(|file| (file.name(), 1))),
                None => {}
            }
        }
    }

    let mut lines = BTreeMap::new();
    for (folder, entries) in folders.iter().zip(&entries) {
        let best = ranked.iter().filter_map(|file| file.file.path.strip_prefix(folder));
        let line = line(folder, entries, best);
        if Size::of(&line).fits(room) {
            room = room.less(Size::of(&line));
            lines.insert(folder, line);
        }
    }
    lines.into_values().collect()
}

/// If not all can be named, subfolders come first, and then the `best` files.
fn line<'a>(
    folder: &str,
    entries: &BTreeMap<&'a str, usize>,
    best: impl Iterator<Item = &'a str>,
) -> String {
    let subfolders =
        entries.keys().copied().filter(|name| name.ends_with('/')).take(MAX_NAMES * 3 / 4);
    let mut names = BTreeSet::new();
    for name in subfolders
        .chain(best.filter(|name| entries.contains_key(name)))
        .chain(entries.keys().copied())
    {
        names.insert(name);
        if names.len() == MAX_NAMES {
            break;
        }
    }
    let describe = |name: &&str| match name.ends_with('/') {
        true => format!(" {name}({})", entries[name]),
        false => format!(" {name}"),
    };
    let more = match entries.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    let listed: String = names.iter().map(describe).collect();
    format!(
        "{}:{}{more}\n",
        if folder.is_empty() { "./" } else { folder },
        listed.replace(char::is_control, "?")
    )
}
