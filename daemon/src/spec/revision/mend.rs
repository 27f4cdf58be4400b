//! Puts back what a reply may not change: ticks, the words of ticked tasks, and ids.

use std::collections::{BTreeMap, HashMap};
use std::mem::{Discriminant, discriminant};

use xchecker_protocol::Phase;

use super::{ids, spliced};
use crate::spec::outline::{Item, Kind, Mark, Outline, Span, WITHDRAWN};
use crate::store::canonical;

/// `new` as it may stand, and a note on each change that matters.
pub fn mended(phase: Phase, old: &str, new: &str) -> (String, Vec<String>) {
    let (before, after) = (Outline::of(old), Outline::of(new));
    let mut named = ids::by_name(phase, &after);
    named.values_mut().for_each(|namesakes| namesakes.reverse());
    let successors: Vec<Option<&Item>> =
        before.items.iter().map(|item| named.get_mut(&item.name())?.pop()).collect();
    let (mut edits, mut notes) = (Vec::new(), Vec::new());

    for (item, successor) in before.items.iter().zip(&successors) {
        let Some(successor) = successor else { continue };
        let (was, is) = (&old[item.own.clone()], &new[successor.own.clone()]);
        if item.mark() == Some(Mark::Ticked) {
            if canonical::meaning(was.trim_start()) != canonical::meaning(is.trim_start()) {
                notes.push(format!("{} is ticked, so it was not rewritten", item.name()));
            }
            edits.push((successor.own.clone(), as_lines(was)));
        } else {
            edits.extend(copy_mark(old, item, successor));
        }
    }
    // Only a person says that work is done.
    for added in named.values().flatten() {
        if let Kind::Task { mark_at, .. } = added.kind {
            edits.push((mark_at..mark_at + 1, " ".into()));
        }
    }

    let mut returning: BTreeMap<usize, Vec<&Item>> = BTreeMap::new();
    for (item, place) in before.items.iter().zip(places(&before, &successors, &after, new.len())) {
        let matters = !item.id.is_empty() || item.mark() == Some(Mark::Ticked);
        if let Some(place) = place.filter(|_| matters && ids::is_own(phase, item)) {
            returning.entry(place).or_default().push(item);
            notes.extend(note_on_dropped(item));
        }
    }
    for (place, items) in returning {
        edits.push((place..place, lines_for(&items, old, new.split_at(place))));
    }
    (spliced(new, edits), notes)
}

/// `new`, with each task marked as `old` has it in the same words.
pub fn with_ticks_of(old: &str, new: &str) -> String {
    let (before, after) = (Outline::of(old), Outline::of(new));
    let marked = before.tasks().filter(|task| task.mark() != Some(Mark::Open));
    let marked: HashMap<&str, &Item> = marked.map(|task| (task.text.as_str(), task)).collect();
    let edits = after.tasks().filter_map(|task| copy_mark(old, marked.get(&*task.text)?, task));
    spliced(new, edits.collect())
}

fn copy_mark(old: &str, from: &Item, to: &Item) -> Option<(Span, String)> {
    let (Kind::Task { mark_at: from, .. }, Kind::Task { mark_at: to, .. }) = (from.kind, to.kind)
    else {
        return None;
    };
    Some((to..to + 1, old[from..=from].to_owned()))
}

fn as_lines(text: &str) -> String {
    format!("{}\n", text.trim_end())
}

/// For each item that has no successor, where in the new text it belongs: beside its siblings, or
/// else with its parent, its kind or its heading.
fn places(
    old: &Outline,
    successors: &[Option<&Item>],
    new: &Outline,
    end: usize,
) -> Vec<Option<usize>> {
    type Family = (Option<usize>, Discriminant<Kind>);
    let family = |item: &Item| -> Family { (item.parent, discriminant(&item.kind)) };
    let (mut first, mut of_kind) = (HashMap::new(), HashMap::new());
    for (item, successor) in old.items.iter().zip(successors).rev() {
        first.extend(successor.map(|successor| (family(item), successor.span.start)));
    }
    for item in new.items.iter().rev() {
        of_kind.insert(discriminant(&item.kind), item.span.start);
    }
    let (mut previous, mut places) = (HashMap::new(), Vec::<Option<usize>>::new());
    for (item, successor) in old.items.iter().zip(successors) {
        previous.extend(successor.map(|successor| (family(item), successor.span.end)));
        let beside = previous.get(&family(item)).or(first.get(&family(item))).copied();
        let with_parent =
            |parent: usize| places[parent].or(successors[parent].map(|it| it.own.end));
        let place = beside
            .or(item.parent.and_then(with_parent))
            .or(of_kind.get(&discriminant(&item.kind)).copied());
        let in_its_section = || new.end_of_section(&old.heading_above(item.span.start)?.text);
        places.push(successor.is_none().then(|| place.or_else(in_its_section).unwrap_or(end)));
    }
    places
}

fn note_on_dropped(item: &Item) -> Option<String> {
    let name = item.name();
    match item.mark() {
        Some(Mark::Ticked) => Some(format!("{name} is ticked, so it was not removed")),
        _ if item.is_withdrawn() => None,
        _ => Some(format!("{name} is withdrawn: the reply leaves it out")),
    }
}

/// The lines that stand for dropped items between the two halves of the new text.
fn lines_for(items: &[&Item], old: &str, (above, below): (&str, &str)) -> String {
    let stands_apart = |item: &Item| matches!(item.kind, Kind::Requirement | Kind::Constraint);
    let mut lines = String::new();
    for item in items {
        if stands_apart(item) && !(if lines.is_empty() { above } else { &lines }).ends_with("\n\n")
        {
            lines.push('\n');
        }
        let label = old[item.own.start..item.text_at].trim_end();
        lines += &match &*item.text {
            _ if item.mark() == Some(Mark::Ticked) || item.is_withdrawn() => {
                as_lines(&old[item.own.clone()])
            }
            "" => format!("{label} {WITHDRAWN}\n"),
            text if item.id_span.start > item.text_at => {
                format!("{label} ~~{text}~~ {WITHDRAWN} [{}]\n", item.id)
            }
            text => format!("{label} ~~{text}~~ {WITHDRAWN}\n"),
        };
        if item.kind == Kind::Requirement {
            lines.push('\n');
        }
    }
    if items.iter().any(|item| stands_apart(item))
        && below.starts_with(|c| c != '\n')
        && !lines.ends_with("\n\n")
    {
        lines.push('\n');
    }
    lines
}
