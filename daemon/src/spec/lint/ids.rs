//! Ids that are given twice, cited and not given, or that wait for each other.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use xchecker_protocol::check::Rule;

use super::{Document, Finding};
use crate::spec::outline::{Item, Kind, Reference};
use crate::spec::tasks::Plan;
use crate::store::canonical::RECHECK;

fn duplicates<'a>(
    document: &Document<'_>,
    items: impl Iterator<Item = &'a Item>,
    findings: &mut Vec<Finding>,
) {
    let mut first: HashMap<&str, &Item> = HashMap::new();
    let mut repeated_until = 0;
    // A repeated requirement repeats the ids of all its criteria, and is one mistake.
    for item in items.filter(|item| !item.id.is_empty()) {
        match first.entry(&item.id) {
            Entry::Vacant(new) => drop(new.insert(item)),
            Entry::Occupied(_)
                if item.kind == Kind::Criterion && item.span.start < repeated_until => {}
            Entry::Occupied(known) => {
                repeated_until = item.span.end;
                let line = document.positions().line(known.get().span.start);
                findings.push(document.finding(
                    Rule::DuplicateId,
                    &item.id_span,
                    format!("{} is also on line {line}", item.name()),
                ));
            }
        }
    }
}

fn no_structure(document: &Document<'_>, what: &str) -> Finding {
    let first_line = document.outline.lines.first().cloned().unwrap_or_default();
    document.finding(
        Rule::NoStructure,
        &first_line,
        format!("there is no {what}, so nothing here can be traced"),
    )
}

pub fn in_requirements(document: &Document<'_>, findings: &mut Vec<Finding>) {
    let items = &document.outline.items;
    if items.iter().all(Item::is_task) {
        findings.push(no_structure(document, "`### Requirement 1` with numbered criteria"));
    }
    duplicates(document, items.iter().filter(|item| !item.is_task()), findings);
    for (index, item) in items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.kind == Kind::Requirement && !item.is_withdrawn())
    {
        let mut inside =
            items[index + 1..].iter().take_while(|next| next.span.start < item.span.end);
        if !inside.any(|criterion| !criterion.is_withdrawn() && !criterion.stands_alone()) {
            findings.push(document.finding(
                Rule::NoCriteria,
                &item.id_span,
                format!("{} has no acceptance criteria", item.name()),
            ));
        }
    }
}

pub fn in_tasks(document: &Document<'_>, plan: &Plan<'_>, findings: &mut Vec<Finding>) {
    if plan.tasks.is_empty() {
        findings.push(no_structure(document, "`- [ ] 1.` task"));
    }
    for (span, advice) in document.outline.hidden_tasks(document.text) {
        findings.push(document.finding(Rule::HiddenTask, &span, advice));
    }
    duplicates(document, plan.tasks.iter().copied(), findings);
    for task in plan.live().map(|task| plan.tasks[task]) {
        for cited in task.depends_on.iter().filter(|cited| !cited.is_loose) {
            let (id, named) = (&cited.id, plan.named(&cited.id));
            if named.is_empty() {
                findings.push(document.finding(
                    Rule::UnknownReference,
                    &cited.span,
                    format!("there is no task {id}"),
                ));
            } else if named.iter().all(|&needed| plan.tasks[needed].is_withdrawn()) {
                findings.push(document.finding(
                    Rule::WithdrawnReference,
                    &cited.span,
                    format!("task {id} is withdrawn"),
                ));
            }
        }
        if document.text[task.own.clone()].contains(RECHECK) {
            let message = format!(
                "a criterion has changed under {}; finish it again, or delete its Recheck line",
                task.name()
            );
            findings.push(document.finding(Rule::RecheckTask, &task.id_span, message));
        }
    }
    for (ring, cited) in plan.cycles() {
        let ids: Vec<String> = ring.iter().chain(ring.first()).map(|&task| plan.id(task)).collect();
        findings.push(document.finding(
            Rule::DependencyCycle,
            &cited.span,
            format!("these tasks wait for each other: {}", ids.join(" → ")),
        ));
    }
}

fn cited_in<'a>(Document { outline, .. }: &'a Document<'_>) -> impl Iterator<Item = &'a Reference> {
    let of_tasks =
        outline.tasks().filter(|task| !task.is_withdrawn()).flat_map(|task| &task.serves);
    outline.citations.iter().chain(of_tasks).filter(|cited| !cited.is_loose)
}

/// With no requirements every citation is at fault, and the first stands for all.
pub fn orphaned(citing: &Document<'_>) -> Option<Finding> {
    let Reference { id, span, .. } = cited_in(citing).next()?;
    let message = format!("{id} is cited, and the spec has no requirements document");
    Some(citing.finding(Rule::UnknownReference, span, message))
}

pub fn citations(requirements: &Document<'_>, citing: &Document<'_>, findings: &mut Vec<Finding>) {
    let items = requirements.outline.items.iter().filter(|item| !item.is_task());
    let known: HashMap<&str, &Item> = items.map(|item| (item.id.as_str(), item)).collect();
    for Reference { id, span, .. } in cited_in(citing) {
        match known.get(id.as_str()) {
            Some(item) if item.is_withdrawn() => {
                findings.push(citing.finding(
                    Rule::WithdrawnReference,
                    span,
                    format!("{} is withdrawn", item.name()),
                ));
            }
            Some(_) => {}
            None => {
                findings.push(citing.finding(Rule::UnknownReference, span, missing(id, &known)))
            }
        }
    }
}

fn missing(id: &str, known: &HashMap<&str, &Item>) -> String {
    match id.rsplit_once('.').map(|(requirement, _)| requirement) {
        Some(requirement) if !known.contains_key(requirement) => {
            format!("there is no criterion {id}, nor a requirement {requirement}")
        }
        Some(_) => format!("there is no criterion {id}"),
        None => format!("there is no requirement {id}"),
    }
}
