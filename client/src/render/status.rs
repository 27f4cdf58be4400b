//! The state of specs.

use console::{Alignment, StyledObject, measure_text_width, pad_str, style};
use xchecker_protocol::Phase;
use xchecker_protocol::status::{
    ConfigSource, Freshness, PhaseState, PhaseStatus, SpecList, SpecStatus,
};
use xchecker_protocol::text::count;

use super::report::next_step;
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
    lines.extend(progress.warnings.iter().map(|warning| format!("warning: {}", inert(warning))));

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
    let width = list
        .specs
        .iter()
        .map(|spec| measure_text_width(spec.spec_id.as_str()))
        .fold("spec".len(), usize::max);
    let column = |phase: Phase| phase.name().len().max("failed".len());
    let header: String = Phase::ALL.map(|phase| format!("  {phase:0$}", column(phase))).concat();
    let rows = list.specs.iter().map(|spec| {
        let states: String = spec
            .phase_statuses
            .iter()
            .map(|phase| format!("  {:1$}", state(phase), column(phase.phase_id)))
            .collect();
        let pending = (spec.pending_fixups > 0).then(|| "fixups pending".to_owned());
        let notes: Vec<String> =
            pending.into_iter().chain(spec.warnings.iter().map(|warning| inert(warning))).collect();
        let row = format!(
            "{}{states}  {}",
            pad_str(spec.spec_id.as_str(), width, Alignment::Left, None),
            notes.join("; ")
        );
        format!("{}\n", row.trim_end())
    });
    format!(
        "{}\n{}",
        style(format!("{:width$}{}", "spec", header.trim_end())).bold(),
        rows.collect::<String>()
    )
}
