//! Ties each criterion to the design sections and the tasks that are about it.

use std::collections::HashMap;

use xchecker_protocol::Phase;
use xchecker_protocol::task::{Coverage, TaskState, Trace, TraceRow, TracedTask};

use crate::config::Project;
use crate::spec::outline::{Item, Outline};
use crate::spec::tasks::Plan;
use crate::spec::{Sections, Snapshot};

pub fn trace(project: &Project, snapshot: &Snapshot) -> Trace {
    let [requirements, tasks] = [Phase::Requirements, Phase::Tasks]
        .map(|phase| Outline::of(snapshot.document(phase).unwrap_or_default()));
    let (plan, sections) = (Plan::of(&tasks), Sections::of(snapshot));
    let mut citing: HashMap<&str, Vec<usize>> = HashMap::new();
    for task in plan.live() {
        plan.tasks[task]
            .serves
            .iter()
            .for_each(|cited| citing.entry(&cited.id).or_default().push(task));
    }
    let row = |criterion: &Item| {
        let mut serving: Vec<usize> =
            criterion.cited_as().filter_map(|id| citing.get(id)).flatten().copied().collect();
        serving.sort_unstable();
        serving.dedup();
        TraceRow {
            requirement: criterion
                .parent
                .filter(|_| !criterion.stands_alone())
                .map(|parent| requirements.items[parent].id.clone()),
            criterion: criterion.id.clone(),
            text: project.scanner.redact(&criterion.text).into_owned(),
            design_sections: sections
                .about(&criterion.id)
                .into_iter()
                .map(|heading| heading.text.clone())
                .collect(),
            state: coverage(&plan, &serving),
            tasks: serving
                .into_iter()
                .map(|task| TracedTask { id: plan.id(task), state: plan.state(task) })
                .collect(),
        }
    };
    let rows = requirements.criteria().filter(|criterion| !criterion.is_withdrawn()).map(row);
    Trace { spec_id: snapshot.dir.id.clone(), rows: rows.collect() }
}

fn coverage(plan: &Plan<'_>, serving: &[usize]) -> Coverage {
    let has = |state| serving.iter().any(|&task| plan.state(task) == state);
    match serving.iter().all(|&task| plan.is_done(task) || plan.is_optional(task)) {
        _ if serving.is_empty() => Coverage::Uncovered,
        true if has(TaskState::Done) => Coverage::Done,
        _ if has(TaskState::Done) || has(TaskState::Started) => Coverage::Started,
        _ => Coverage::Planned,
    }
}
