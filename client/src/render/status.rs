//! The state of specs.

use console::{StyledObject, style};
use xchecker_protocol::Phase;
use xchecker_protocol::status::{
    ConfigSource, Freshness, LockDrift, PhaseState, PhaseStatus, SpecList, SpecProgress, SpecStatus,
};
use xchecker_protocol::text::count;

use super::report::next_step;
use super::table::table;
use super::{Output, inert};

fn state(phase: &PhaseStatus) -> StyledObject<&'static str> {
    match (phase.status, phase.freshness) {
        (PhaseState::Failed, _) => style("failed").red(),
        (_, Some(Freshness::Fresh)) => style("fresh").green(),
        (_, Some(Freshness::Stale)) => style("stale").yellow(),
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
            (phase.phase_id == Phase::Fixup && progress.pending_fixups > 0)
                .then(|| format!("pending for {}", count(progress.pending_fixups, "file"))),
            phase.error.as_ref().map(|error| format!("last attempt: {}", inert(error))),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        lines.push(format!("  {:12}  {:6}  {}", phase.phase_id, state(phase), notes.join("; ")));
    }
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

    let next = match progress.has_idea {
        true => next_step(id, progress.next_phase(), progress.pending_fixups),
        false => format!("xc run {id} --idea \"…\""),
    };
    lines.push(format!("\n{} {next}", style("Next:").bold()));
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn all(list: &SpecList) -> String {
    if list.specs.is_empty() {
        return "There are no specs yet. To start one: xc run my-feature --idea \"…\"\n".into();
    }
    let row = |spec: &SpecProgress| {
        let pending = (spec.pending_fixups > 0).then(|| "fixups pending".to_owned());
        let notes: Vec<String> =
            pending.into_iter().chain(spec.warnings.iter().map(|warning| inert(warning))).collect();
        let states = spec.phase_statuses.iter().map(|phase| state(phase).to_string());
        let mut cells = [spec.spec_id.to_string()].into_iter().chain(states);
        let mut row: [String; 8] = std::array::from_fn(|_| cells.next().unwrap_or_default());
        row[7] = notes.join("; ");
        row
    };
    let [first, second, third, fourth, fifth, last] = Phase::ALL.map(Phase::name);
    table(["spec", first, second, third, fourth, fifth, last, ""], list.specs.iter().map(row))
}
