//! The checks that need no model. Those within one spec are a pure function of its documents; the
//! two that look at the repository and at other specs are applied to what that leaves.

mod ids;
mod paths;
mod project;
#[cfg(test)]
mod tests;
mod tracing;
mod wording;

use std::cell::OnceCell;

use xchecker_protocol::check::{Diagnostic, Rule};
use xchecker_protocol::{Phase, SpecId};

pub use self::paths::paths_in;
pub use self::project::Survey;
use super::outline::{self, Outline, Positions, Span};
use super::tasks::Plan;

/// The documents that are built from.
pub const CHECKED: [Phase; 3] = [Phase::Requirements, Phase::Design, Phase::Tasks];

/// What one spec's documents say by themselves.
#[derive(Debug, Default)]
pub struct Linted {
    findings: Vec<Finding>,
    /// The files that are cited as if they existed.
    cited: Placed,
    /// The files that open tasks name.
    planned: Placed,
}

/// Paths from the project root, each with where it is written.
type Placed = Vec<(String, Place)>;

#[derive(Debug, Clone)]
struct Finding {
    place: Place,
    rule: Rule,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    phase: Phase,
    line: usize,
    column: usize,
    end_column: usize,
}

impl Finding {
    fn in_spec(self, spec_id: &SpecId, path: String) -> Diagnostic {
        let Self { place: Place { line, column, end_column, .. }, rule, message } = self;
        Diagnostic {
            spec_id: spec_id.clone(),
            path,
            line,
            column,
            end_column,
            severity: rule.severity(),
            code: rule,
            message,
        }
    }
}

struct Document<'a> {
    phase: Phase,
    text: &'a str,
    outline: Outline,
    positions: OnceCell<Positions<'a>>,
}

impl Document<'_> {
    fn positions(&self) -> &Positions<'_> {
        self.positions.get_or_init(|| Positions::of(self.text))
    }

    /// The part of the span that is on its first line.
    fn place(&self, span: &Span) -> Place {
        let (line, column) =
            (self.positions().line(span.start), self.positions().column(span.start));
        let length = self.text[span.clone()].lines().next().unwrap_or_default().chars().count();
        Place { phase: self.phase, line, column, end_column: column + length }
    }

    fn finding(&self, rule: Rule, span: &Span, message: String) -> Finding {
        Finding { place: self.place(span), rule, message }
    }
}

/// `texts` are those of [`CHECKED`].
pub fn lint(texts: [Option<&str>; 3]) -> Linted {
    let mut phases = CHECKED.into_iter();
    let documents = texts.map(|text| {
        let (phase, text) = phases.next().zip(text)?;
        Some(Document { phase, text, outline: Outline::of(text), positions: OnceCell::new() })
    });
    let mut linted = Linted::default();
    let findings = &mut linted.findings;
    for document in documents.iter().flatten() {
        let conflict = outline::conflict_in(document.text);
        findings.extend(conflict.map(|line| {
            document.finding(Rule::MergeConflict, &line, "git has left a conflict here".into())
        }));
    }
    // Both sides of a conflict would be reported as duplicates.
    if !findings.is_empty() {
        return linted;
    }
    let [requirements, design, tasks] = documents.each_ref().map(Option::as_ref);
    let plan = tasks.map(|tasks| (tasks, Plan::of(&tasks.outline)));
    match requirements {
        Some(requirements) => ids::in_requirements(requirements, findings),
        None => findings.extend([design, tasks].into_iter().flatten().filter_map(ids::orphaned)),
    }
    if let Some((tasks, plan)) = &plan {
        ids::in_tasks(tasks, plan, findings);
    }
    if let Some(requirements) = requirements.filter(|it| it.outline.criteria().next().is_some()) {
        [design, tasks]
            .into_iter()
            .flatten()
            .for_each(|citing| ids::citations(requirements, citing, findings));
        plan.iter().for_each(|(tasks, plan)| tracing::check(requirements, tasks, plan, findings));
    }
    documents.iter().flatten().for_each(|document| wording::check(document, findings));
    (linted.cited, linted.planned) = paths::gather(&documents, plan.as_ref().map(|(_, plan)| plan));
    linted
}
