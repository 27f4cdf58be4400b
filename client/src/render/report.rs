//! What a run did, or would do.

use console::style;
use xchecker_protocol::job::{Action, Fixups, Outcome, Plan, RunReport, Usage};
use xchecker_protocol::text::count;
use xchecker_protocol::{FailureKind, Phase, SpecId};

use super::{Output, amount, diff, inert, usage};

pub fn summary(output: &Output, run: &RunReport) -> String {
    summary_then(output, run, &next_step(&run.spec_id, run.next_phase, run.pending_fixups))
}

/// What was written, what it cost, and `next`. After a failure, its hint says what comes next.
pub fn summary_then(output: &Output, run: &RunReport, next: &str) -> String {
    let mut lines = Vec::new();
    let written: Vec<_> =
        run.phases.iter().filter(|phase| phase.outcome == Outcome::Written).collect();
    if !written.is_empty() {
        lines.push(format!("Wrote {}:", count(written.len(), "document")));
        lines.extend(written.iter().map(|phase| format!("  {}", output.path(&phase.document))));
    } else if run.failure.is_none() {
        lines.push(format!("{}: nothing to do.", run.spec_id));
    }
    lines.extend(used(run.usage()));
    lines.extend(run.fixups.iter().flat_map(fixup_lines));
    if run.failure.is_none() {
        lines.push(format!("{} {next}", style("Next:").bold()));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// One line on a run that was one of several.
pub fn brief(run: &RunReport) -> String {
    let written = run.phases.iter().filter(|phase| phase.outcome == Outcome::Written).count();
    let notes = [
        (written > 0).then(|| format!("wrote {}", count(written, "document"))),
        run.failure.as_ref().map(|failure| match failure.kind {
            FailureKind::Cancelled => "cancelled".into(),
            kind => format!("failed with exit {}", kind.exit_code()),
        }),
        (written == 0 && run.failure.is_none()).then(|| "up to date".into()),
        (run.pending_fixups > 0).then(|| "fixups pending".into()),
    ];
    format!("{}: {}\n", run.spec_id, notes.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

/// What several runs have used together.
pub fn total(runs: &[RunReport]) -> String {
    let mut total = Usage::default();
    runs.iter().for_each(|run| total += run.usage());
    used(total).filter(|_| runs.len() > 1).map(|line| line + "\n").unwrap_or_default()
}

fn used(total: Usage) -> Option<String> {
    let tokens = Some(usage(total)).filter(|tokens| !tokens.is_empty())?;
    Some(format!("Used {}: {tokens}", count(total.calls as usize, "call")))
}

fn fixup_lines(fixups: &Fixups) -> Vec<String> {
    let heading = match (fixups.applied, fixups.applied_earlier) {
        (_, true) => "The review's fixups were applied earlier, so no file was changed now:",
        (true, false) => "The review's fixups are applied:",
        (false, false) => "The review's fixups are pending:",
    };
    let files = fixups.files.iter().map(diff::counts);
    let heading = (!fixups.files.is_empty()).then(|| heading.to_owned());
    heading.into_iter().chain(files).collect()
}

pub fn next_step(id: &SpecId, next_phase: Option<Phase>, pending_fixups: usize) -> String {
    match next_phase {
        Some(phase) => format!("xc run {id}  (goes on from {phase})"),
        None if pending_fixups > 0 => {
            format!(
                "read {}, then: xc resume {id} --phase fixup --apply-fixups",
                Phase::Fixup.file_name()
            )
        }
        None => format!(
            "read {}, and build from {}",
            Phase::Final.file_name(),
            Phase::Tasks.file_name()
        ),
    }
}

/// The diffs that a run previewed, in colour.
pub fn diffs(run: &RunReport) -> String {
    let pending =
        run.fixups.iter().filter(|fixups| !fixups.applied).flat_map(|fixups| &fixups.files);
    pending.map(diff::coloured).collect()
}

pub fn plan(plan: &Plan) -> String {
    let steps = plan.steps.iter().map(|step| {
        let action = match step.action {
            Action::Run => "would run",
            Action::RunIfChanged => "would run if its inputs change",
            Action::Skip => "up to date",
        };
        let model = step.model.as_ref().map(|model| format!(", with {model}")).unwrap_or_default();
        let packet = step.packet.as_ref().map(|packet| {
            format!(
                ", sending {} ({}B)",
                count(packet.distinct_files(), "file"),
                amount(packet.used_bytes as u64)
            )
        });
        format!("  {:12}  {action}{model}{}\n", step.phase, packet.unwrap_or_default())
    });
    let warnings = plan.warnings.iter().map(|warning| format!("warning: {}\n", inert(warning)));
    let fixups = plan.fixups.iter().flat_map(fixup_lines).map(|line| line + "\n");
    let body: String = steps.chain(fixups).chain(warnings).collect();
    format!(
        "Dry run of {}, with the provider {}. Nothing was sent or changed.\n{body}",
        plan.spec_id, plan.provider
    )
}
