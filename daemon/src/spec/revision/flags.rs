//! Flags a ticked task when a criterion changes under it. A person deletes the flag.

use std::collections::BTreeMap;

use super::spliced;
use crate::spec::outline::{Item, Kind, Mark, Outline};
use crate::store::canonical::{self, RECHECK};

/// The ids of the tasks that have a flag.
pub fn flagged(tasks: &str) -> Vec<String> {
    if !tasks.contains(RECHECK) {
        return Vec::new();
    }
    let outline = Outline::of(tasks);
    let flagged = outline.tasks().filter(|task| tasks[task.own.clone()].contains(RECHECK));
    flagged.map(|task| if task.id.is_empty() { &task.text } else { &task.id }.clone()).collect()
}

/// `tasks` with flags for what differs between two versions of the requirements, and a note on each.
pub fn with_flags(
    tasks: &str,
    old_requirements: &str,
    requirements: &str,
) -> (String, Vec<String>) {
    let outlines = [old_requirements, requirements].map(Outline::of);
    let [old, new] = outlines.each_ref().map(|outline| {
        outline
            .criteria()
            .map(|item| (item.id.as_str(), canonical::meaning(&item.text)))
            .collect::<BTreeMap<_, _>>()
    });
    let mut changed: Vec<&str> =
        old.keys().chain(new.keys()).copied().filter(|id| old.get(id) != new.get(id)).collect();
    changed.sort_unstable();
    changed.dedup();

    let (mut edits, mut notes) = (Vec::new(), Vec::new());
    for task in Outline::of(tasks).tasks().filter(|task| task.mark() == Some(Mark::Ticked)) {
        let ids: Vec<&str> = changed.iter().copied().filter(|id| task.serves(id)).collect();
        let flag = format!(
            "{RECHECK} {} changed in the requirements after this task was written.",
            ids.join(", ")
        );
        if !ids.is_empty() && !tasks[task.own.clone()].contains(&flag) {
            edits.push((
                task.own.end..task.own.end,
                format!("{}- {flag}\n", indent_under(tasks, task)),
            ));
            notes.push(format!(
                "{} is ticked, and flagged: {} changed in the requirements",
                task.name(),
                ids.join(", ")
            ));
        }
    }
    (spliced(tasks, edits), notes)
}

/// The indentation of a list inside the task.
fn indent_under(tasks: &str, task: &Item) -> String {
    let Kind::Task { mark_at, .. } = task.kind else { return String::new() };
    tasks[task.own.start..mark_at - 1].replace(|c| c != '\t', " ")
}
