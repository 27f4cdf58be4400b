//! Ties each criterion to its design sections, its tasks and its verdicts, wherever it is shown.

use std::collections::HashMap;

use xchecker_protocol::document::{Drafts, Symbols};
use xchecker_protocol::task::{Coverage, TaskState, Trace, TraceRow, TracedTask};
use xchecker_protocol::{Failure, Phase, SpecId};

use crate::config::Project;
use crate::qa::graph::{Atlas, Spec};
use crate::spec::outline::{self, Outline};
use crate::spec::tasks::Plan;
use crate::spec::{self, Sections, Snapshot};
use crate::store::{SpecDir, SpecWriter};

/// Gives `read` one spec's part of the graph.
fn with_spec<T>(
    atlas: &Atlas,
    project: &Project,
    id: &SpecId,
    read: impl FnOnce(&Spec<'_>) -> T,
) -> Result<T, Failure> {
    Ok(read(&atlas.of(project, std::slice::from_ref(id))?.spec(id)?))
}

pub fn trace(atlas: &Atlas, project: &Project, snapshot: &Snapshot) -> Result<Trace, Failure> {
    with_spec(atlas, project, &snapshot.dir.id, |spec| Trace {
        spec_id: spec.id.clone(),
        rows: rows(project, snapshot, spec),
        warnings: spec.warnings(),
    })
}

fn rows(project: &Project, snapshot: &Snapshot, spec: &Spec<'_>) -> Vec<TraceRow> {
    let tasks = Outline::of(snapshot.document(Phase::Tasks).unwrap_or_default());
    let (plan, sections) = (Plan::of(&tasks), Sections::of(snapshot));
    let mut citing: HashMap<&str, Vec<usize>> = HashMap::new();
    for task in plan.live() {
        plan.tasks[task]
            .serves
            .iter()
            .for_each(|cited| citing.entry(&cited.id).or_default().push(task));
    }
    let rows = spec.subject.criteria.iter().zip(spec.proofs()).map(|(criterion, proof)| {
        let mut serving: Vec<usize> = outline::cited_as(&criterion.id)
            .filter_map(|id| citing.get(id))
            .flatten()
            .copied()
            .collect();
        serving.sort_unstable();
        serving.dedup();
        TraceRow {
            requirement: criterion
                .requirement
                .map(|place| spec.subject.requirements[place].0.clone()),
            criterion: criterion.id.clone(),
            text: project.scanner.redact(&criterion.text).into_owned(),
            design_sections: sections
                .about(&criterion.id)
                .into_iter()
                .map(|it| it.text.clone())
                .collect(),
            state: coverage(&plan, &serving),
            tasks: serving
                .into_iter()
                .map(|task| TracedTask { id: plan.id(task), state: plan.state(task) })
                .collect(),
            proof,
        }
    });
    rows.collect()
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

pub fn symbols(
    atlas: &Atlas,
    project: &Project,
    id: &SpecId,
    drafts: Drafts,
) -> Result<Symbols, Failure> {
    let mut found = spec::symbols(project, id, drafts)?;
    if SpecDir::at(&project.state_dir, id).is_tested() {
        with_spec(atlas, project, id, |spec| {
            let proven = spec
                .subject
                .criteria
                .iter()
                .zip(spec.proofs())
                .filter(|_| !spec.scenarios.is_empty());
            let mut proofs: HashMap<_, _> =
                proven.map(|(it, proof)| ((&it.id, &it.text), proof)).collect();
            let proofs: Vec<_> =
                found.symbols.iter().map(|it| proofs.remove(&(&it.id, &it.text))).collect();
            found.symbols.iter_mut().zip(proofs).for_each(|(symbol, proof)| symbol.proof = proof);
        })?;
    }
    Ok(found)
}

/// Brings the verdicts in the spec's final document up to date. They have no dates or titles, and a
/// blank line each, so that two branches conflict only where they disagree.
pub fn update_handover(
    atlas: &Atlas,
    project: &Project,
    writer: &SpecWriter,
) -> Result<(), Failure> {
    if !has_verdicts_to_show(writer) {
        return Ok(());
    }
    with_spec(atlas, project, &writer.id, |spec| {
        let rows = spec.subject.criteria.iter().zip(spec.proofs());
        let rows = rows.map(|(it, proof)| {
            format!("\n- **{}** {}: {}\n", it.id, proof.status, proof.in_a_word())
        });
        let section = rows.fold("## Verification\n".to_owned(), |list, row| list + &row);
        spec::show_verdicts(writer, (!spec.scenarios.is_empty()).then_some(&section))
    })?
}

/// As [`update_handover`], for a spec that no job of ours holds. If another does, its end does this.
pub fn update_handover_of(atlas: &Atlas, project: &Project, id: &SpecId) {
    if !has_verdicts_to_show(&SpecDir::at(&project.state_dir, id)) {
        return;
    }
    let writer = SpecWriter::briefly(&project.state_dir, id, "an update of its verdicts");
    if let Err(failure) = writer.and_then(|writer| update_handover(atlas, project, &writer)) {
        tracing::info!(%failure, "the final document was left as it is");
    }
}

fn has_verdicts_to_show(spec: &SpecDir) -> bool {
    spec.is_tested() && spec.document_file(Phase::Final).exists()
}
