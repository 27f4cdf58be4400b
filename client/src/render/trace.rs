//! Criteria with their tasks, design sections and verdicts.

use console::{measure_text_width, style};
use xchecker_protocol::coverage::Standing;
use xchecker_protocol::task::{Coverage, TaskState, Trace, TraceRow};

use super::table::table;
use super::{coverage, fitted};

pub fn describe(Trace { spec_id, rows, .. }: &Trace) -> String {
    if rows.is_empty() {
        return format!("{spec_id} has no criteria to trace.\n");
    }
    let tasks = |row: &TraceRow| {
        let ticked = row.tasks.iter().map(|task| {
            format!("{}{}", task.id, if task.state == TaskState::Done { "✓" } else { "" })
        });
        fitted(&ticked.collect::<Vec<_>>().join(" "), 55)
    };
    let widths = rows
        .iter()
        .map(|row| measure_text_width(&tasks(row)).max(5) + row.proof.in_a_word().len().max(7));
    let taken = 41 + widths.max().unwrap_or(0);
    let cells = |row: &TraceRow| {
        let state = match row.state {
            Coverage::Uncovered => style(row.state).yellow(),
            Coverage::Planned => style(row.state),
            Coverage::Started => style(row.state).cyan(),
            Coverage::Done => style(row.state).green(),
        };
        let requirement = row.requirement.clone().unwrap_or_default();
        [
            requirement,
            row.criterion.clone(),
            state.to_string(),
            coverage::verdict(&row.proof),
            tasks(row),
            fitted(&row.design_sections.join("; "), taken),
        ]
    };
    let that_are = |state| rows.iter().filter(|row| row.state == state).count();
    format!(
        "{}\nOf {} criteria: {} with tasks, {} done, {} verified.\n",
        table(
            ["requirement", "criterion", "state", "verdict", "tasks", "design"],
            rows.iter().map(cells)
        ),
        rows.len(),
        rows.len() - that_are(Coverage::Uncovered),
        that_are(Coverage::Done),
        rows.iter().filter(|row| row.proof.status == Standing::Verified).count()
    )
}
