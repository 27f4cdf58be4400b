//! Criteria that no task covers, and tasks that serve no criterion.

use std::collections::HashSet;

use xchecker_protocol::check::Rule;

use super::{Document, Finding};
use crate::spec::outline::{self, Item};
use crate::spec::tasks::Plan;

pub fn check(
    requirements: &Document<'_>,
    tasks: &Document<'_>,
    plan: &Plan<'_>,
    findings: &mut Vec<Finding>,
) {
    let cited: HashSet<&str> = plan
        .live()
        .flat_map(|task| &plan.tasks[task].serves)
        .map(|cited| cited.id.as_str())
        .collect();
    let serves_none = |&task: &usize| {
        plan.children(task).is_empty()
            && plan.lineage(task).all(|above| plan.tasks[above].serves.is_empty())
    };
    let mut untraced = plan.live().filter(serves_none).map(|task| plan.tasks[task]);
    // A plan that was never meant to cite anything is one finding, not one for each line of both documents.
    if cited.is_empty() && plan.tasks.len() > 3 {
        let message =
            "no task cites a criterion; put a line such as `_Requirements: 1.2_` under each";
        return findings.extend(
            untraced
                .next()
                .map(|first| tasks.finding(Rule::UntracedTask, &first.id_span, message.into())),
        );
    }
    // A checkbox with no number, in a plan that numbers its tasks, is a checklist's.
    let has_numbers = plan.tasks.iter().any(|task| !task.id.is_empty());
    for task in untraced.filter(|task| !task.id.is_empty() || !has_numbers) {
        findings.push(tasks.finding(
            Rule::UntracedTask,
            &task.id_span,
            format!("{} cites no criterion", task.name()),
        ));
    }
    let is_covered =
        |criterion: &Item| outline::cited_as(&criterion.id).any(|id| cited.contains(id));
    for criterion in
        requirements.outline.criteria().filter(|item| !item.is_withdrawn() && !is_covered(item))
    {
        findings.push(requirements.finding(
            Rule::UncoveredCriterion,
            &criterion.id_span,
            format!("no task cites {}", criterion.name()),
        ));
    }
}
