//! A file's lines, indexed so that a search starts from the rarest line that a hunk quotes.

use std::cell::Cell;
use std::collections::HashMap;

use super::Unplaced;
use crate::patch::diff::Line;

/// The comparisons that placing one file's hunks may take: so many, and so many more a line. That
/// keeps the time linear however alike the lines are.
const BASE_EFFORT: usize = 1_000_000;
const EFFORT_PER_LINE: usize = 40;

/// Stands for a line's text without the space around it.
pub type Key = u32;
/// The key of any line that the file does not have.
pub const ABSENT: Key = Key::MAX;

pub struct Source<'a> {
    /// Without their endings.
    pub lines: Vec<&'a str>,
    /// The last may be empty.
    pub endings: Vec<&'static str>,
    pub keys: Vec<Key>,
    key_of: HashMap<&'a str, Key>,
    places: Vec<Vec<usize>>,
    effort_left: Cell<usize>,
}

pub fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

/// Whether a line says more about a place than a brace or a blank does.
pub fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let split = |line: &'a str| {
            let ending = ["\r\n", "\n"].into_iter().find(|ending| line.ends_with(ending));
            let ending = ending.unwrap_or_default();
            (&line[..line.len() - ending.len()], ending)
        };
        let (lines, endings): (Vec<_>, Vec<_>) = text.split_inclusive('\n').map(split).unzip();
        let (mut key_of, mut places) = (HashMap::with_capacity(lines.len()), Vec::new());
        let mut keys = Vec::with_capacity(lines.len());
        for (at, line) in lines.iter().enumerate() {
            let key = *key_of.entry(trimmed(line)).or_insert_with(|| {
                places.push(Vec::new());
                (places.len() - 1) as Key
            });
            places[key as usize].push(at);
            keys.push(key);
        }
        let effort_left = Cell::new(BASE_EFFORT + EFFORT_PER_LINE * lines.len());
        Self { lines, endings, keys, key_of, places, effort_left }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn key(&self, line: &Line) -> Key {
        self.key_of.get(trimmed(&line.text)).copied().unwrap_or(ABSENT)
    }

    pub fn keys_of<'h>(&self, lines: impl Iterator<Item = &'h Line>) -> Vec<Key> {
        lines.map(|line| self.key(line)).collect()
    }

    /// The lines that have this key, in order.
    pub fn places(&self, key: Key) -> &[usize] {
        self.places.get(key as usize).map_or(&[], Vec::as_slice)
    }

    pub fn has_at(&self, start: usize, keys: &[Key]) -> bool {
        self.keys.get(start..).is_some_and(|rest| rest.starts_with(keys))
    }

    /// As [`Self::has_at`], to the last space.
    pub fn has_exactly_at<'h>(&self, start: usize, lines: impl Iterator<Item = &'h Line>) -> bool {
        let mut found = self.lines.iter().skip(start);
        start <= self.len() && lines.into_iter().all(|line| found.next() == Some(&&*line.text))
    }

    /// Every line at which `keys` start.
    pub fn find(&self, keys: &[Key]) -> Result<Vec<usize>, Unplaced> {
        let places = keys.iter().map(|&key| self.places(key)).enumerate();
        let Some((offset, places)) = places.min_by_key(|(_, places)| places.len()) else {
            return Ok(Vec::new());
        };
        self.spend_on_runs(places.len(), keys.len())?;
        let starts = places.iter().filter_map(|place| place.checked_sub(offset));
        Ok(starts.filter(|&start| self.has_at(start, keys)).collect())
    }

    pub fn spend(&self, effort: usize) -> Result<(), Unplaced> {
        let left = self.effort_left.get().checked_sub(effort).ok_or(Unplaced::TooRepetitive)?;
        self.effort_left.set(left);
        Ok(())
    }

    /// Runs of keys are compared as memory, many to a step.
    pub fn spend_on_runs(&self, runs: usize, length: usize) -> Result<(), Unplaced> {
        self.spend(runs.saturating_mul(1 + length / 256))
    }

    /// The line ending in use at or above this line.
    pub fn ending_near(&self, at: usize) -> &'static str {
        let above = self.endings.iter().take(at + 1).rev();
        above.copied().find(|ending| !ending.is_empty()).unwrap_or("\n")
    }
}
