//! The state of specs.

use console::{StyledObject, style};
use xchecker_protocol::Phase;
use xchecker_protocol::status::{
    ConfigSource, Freshness, LockDrift, PhaseState, PhaseStatus, SpecProgress, SpecStatus,
};
use xchecker_protocol::text::count;

use super::report::{flags, next_line};
use super::table::table;
use super::{Output, inert};

fn state(phase: &PhaseStatus) -> StyledObject<&'static str> {
    match (phase.status, phase.freshness) {
        (PhaseState::Failed, _) => style("failed").red(),
        (_, Some(Freshness::Fresh)) => style("fresh").green(),
        (_, Some(Freshness::Stale)) => style("stale").yellow(),
        (_, Some(Freshness::Drifted)) => style("drifted").cyan(),
        (_, None) => style("-").dim(),
    }
}

pub fn one(output: &Output, status: &SpecStatus, verbose: bool) -> String {
    let progress = &status.progress;
    let id = &progress.spec_id;
    let mut lines =
        vec![format!("{}  {}", style(id).bold(), style(output.path(&status.spec_path)).dim())];
    for phase in &progress.phase_statuses {
        let notes = [
            phase.last_run.map(|time| time.strftime("%F %R UTC").to_string()),
            phase.edited.then(|| "edited by hand".into()),
            phase.approved.then(|| "approved".into()),
            (phase.phase_id == Phase::Fixup && progress.pending_fixups > 0)
                .then(|| format!("pending for {}", count(progress.pending_fixups, "file"))),
            phase.error.as_ref().map(|error| format!("last attempt: {}", inert(error))),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        lines.push(format!("  {:12}  {:7}  {}", phase.phase_id, state(phase), notes.join("; ")));
    }
    let has_moved = |phase: &PhaseStatus| {
        matches!(phase.freshness, Some(Freshness::Stale | Freshness::Drifted))
    };
    if progress.phase_statuses.iter().any(has_moved) {
        lines.push(format!("To see what has changed: xc why {id}"));
    }
    lines.extend(flags(progress));
    lines.extend(status.held_by.iter().map(|lock| format!("In use by {}", inert(&lock.holder))));
    let drifts = status
        .lock_drift
        .iter()
        .flat_map(LockDrift::describe)
        .map(|drift| format!("lock_drift: {drift}"));
    let warnings = drifts.chain(progress.warnings.iter().cloned());
    lines.extend(warnings.map(|warning| format!("warning: {}", inert(&warning))));

    lines
        .push(format!("\nSettings{}", if verbose { "" } else { " (--verbose adds the defaults)" }));
    let shown = status.effective_config.iter().filter(|(key, setting)| {
        verbose || setting.source != ConfigSource::Default || *key == "provider"
    });
    lines.extend(shown.map(|(key, setting)| {
        format!(
            "  {key} = {}  {}",
            setting.value,
            style(format!("({})", setting.source.describe())).dim()
        )
    }));

    lines.push(format!("\n{}", next_line(progress)));
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn all(specs: &[SpecProgress]) -> String {
    if specs.is_empty() {
        return "There are no specs yet. To start one: xc run my-feature --idea \"…\"\n".into();
    }
    matrix(specs.iter().map(|spec| (spec, None)))
}

/// What a spec needs of a person, in a few words each.
pub fn notes(spec: &SpecProgress) -> impl Iterator<Item = String> {
    let notes = [
        spec.awaiting_approval.map(|phase| format!("{phase} awaits approval")),
        (spec.pending_fixups > 0).then(|| "fixups pending".into()),
        (!spec.flagged_tasks.is_empty())
            .then(|| format!("{} to recheck", count(spec.flagged_tasks.len(), "task"))),
    ];
    notes.into_iter().flatten().chain(spec.warnings.iter().map(|warning| inert(warning)))
}

/// Specs by phase, each with a note of the caller's before its own.
pub fn matrix<'a>(specs: impl Iterator<Item = (&'a SpecProgress, Option<String>)>) -> String {
    let row = |(spec, note): (&SpecProgress, Option<String>)| {
        let notes: Vec<String> = note.into_iter().chain(notes(spec)).collect();
        let states = spec.phase_statuses.iter().map(|phase| state(phase).to_string());
        let mut cells = [spec.spec_id.to_string()].into_iter().chain(states);
        let mut row: [String; 8] = std::array::from_fn(|_| cells.next().unwrap_or_default());
        row[7] = notes.join("; ");
        row
    };
    let [first, second, third, fourth, fifth, last] = Phase::ALL.map(Phase::name);
    table(["spec", first, second, third, fourth, fifth, last, ""], specs.map(row))
}
