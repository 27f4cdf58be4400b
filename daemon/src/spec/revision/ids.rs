//! An id keeps its meaning for good: other documents, commits and tests cite it.

use std::collections::HashMap;

use xchecker_protocol::Phase;

use crate::spec::outline::{Item, Kind, Outline};

/// The share of their pairs of letters from which two texts say the same.
const ALIKE: f64 = 0.85;
const CLEARLY: f64 = 0.1;
/// Each reworded item is compared with each other. A shift in numbers shows among the first.
const MAX_COMPARED: usize = 100;

/// Whether the phase's document is the one that gives this item its id.
pub fn is_own(phase: Phase, item: &Item) -> bool {
    match phase {
        Phase::Requirements => !item.is_task(),
        Phase::Tasks => item.is_task(),
        _ => false,
    }
}

/// A document's items by name, which for a task with no number is its words.
pub fn by_name(phase: Phase, outline: &Outline) -> HashMap<String, Vec<&Item>> {
    let mut named: HashMap<String, Vec<&Item>> = HashMap::new();
    for item in outline.items.iter().filter(|item| is_own(phase, item)) {
        named.entry(item.name()).or_default().push(item);
    }
    named
}

/// Fails with what follows "the reply", if it has moved an id or used one again. That cannot be
/// mended, since its prose may cite the new numbers.
pub fn check(phase: Phase, old: &str, new: &str) -> Result<(), String> {
    let (old_outline, new_outline) = (Outline::of(old), Outline::of(new));
    let (old, new) = (by_name(phase, &old_outline), by_name(phase, &new_outline));
    let reads = |named: &HashMap<String, Vec<&Item>>, name: &str, text: &str| {
        named.get(name).is_some_and(|items| items.iter().any(|item| item.text == text))
    };
    let has_id = |item: &&Item| is_own(phase, item) && !item.id.is_empty();
    // The words that are no longer under the id that they had.
    let mut moved: HashMap<(bool, &str), &Item> = HashMap::new();
    for item in old_outline.items.iter().filter(has_id).filter(|item| !item.text.is_empty()) {
        if !reads(&new, &item.name(), &item.text) {
            moved.insert((item.kind == Kind::Requirement, &item.text), item);
        }
    }
    let mut reworded: Vec<&Item> = moved.values().copied().collect();
    reworded.sort_by_key(|item| item.span.start);
    reworded.truncate(MAX_COMPARED);
    for item in new_outline.items.iter().filter(has_id) {
        let name = item.name();
        let before = old.get(&name).map_or(&[][..], Vec::as_slice);
        if let Some(was) = moved.get(&(item.kind == Kind::Requirement, &item.text))
            && !reads(&old, &name, &item.text)
        {
            return Err(format!("renumbers {} as {}", was.name(), item.id));
        } else if let [was] = before
            && let Some(other) = displaced_by(item, was, &reworded, &new)
        {
            return Err(format!("renumbers {} as {}", other.name(), item.id));
        } else if new[&name].len() > before.len().max(1) {
            return Err(format!("has {name} twice"));
        } else if let [was] = before
            && was.is_withdrawn()
            && !item.is_withdrawn()
            && !was.text.contains(&item.text)
        {
            return Err(format!("gives the id of the withdrawn {name} to something else"));
        }
    }
    Ok(())
}

/// The item, if any, whose words `item` has with small changes, in the place of its own.
fn displaced_by<'a>(
    item: &Item,
    was: &Item,
    reworded: &[&'a Item],
    new: &HashMap<String, Vec<&Item>>,
) -> Option<&'a Item> {
    if !reworded.iter().any(|other| std::ptr::eq(*other, was)) {
        return None;
    }
    let likeness = |a: &Item, b: &Item| strsim::sorensen_dice(&a.text, &b.text);
    let to_beat = ALIKE.max(likeness(item, was) + CLEARLY);
    reworded.iter().copied().find(|other| {
        let found = likeness(item, other);
        let mut successors = new.get(&other.name()).into_iter().flatten();
        found >= to_beat
            && successors.all(|successor| likeness(successor, other) + CLEARLY <= found)
    })
}

/// The last word on a mended document.
pub fn check_all_there(phase: Phase, old: &str, new: &str) -> Result<(), String> {
    let (old, new) = (Outline::of(old), Outline::of(new));
    let new = by_name(phase, &new);
    let mut with_ids = old.items.iter().filter(|item| is_own(phase, item) && !item.id.is_empty());
    let lost = with_ids.find(|item| !new.contains_key(&item.name()));
    lost.map_or(Ok(()), |item| Err(format!("drops {}", item.name())))
}
