//! What a run did, or would do.

use console::style;
use xchecker_protocol::job::{Action, Fixups, Outcome, Plan, RunReport, Usage};
use xchecker_protocol::status::SpecProgress;
use xchecker_protocol::text::count;
use xchecker_protocol::{FailureKind, Phase};

use super::{Output, amount, diff, inert, listed, qa, status, usage};

pub fn summary(output: &Output, run: &RunReport) -> String {
    if let Some(report) = &run.qa {
        return qa::summary(output, run, report);
    }
    summary_then(output, run, &run.progress.as_ref().map(next_step).unwrap_or_default())
}

/// What was written, what it cost, and `next`. After a failure, its hint says what comes next.
pub fn summary_then(output: &Output, run: &RunReport, next: &str) -> String {
    let mut lines = Vec::new();
    let written: Vec<_> =
        run.phases.iter().filter(|phase| phase.outcome == Outcome::Written).collect();
    if !written.is_empty() {
        lines.push(format!("Wrote {}:", count(written.len(), "document")));
        lines.extend(written.iter().map(|phase| {
            let revision = phase
                .revision
                .map(|lines| format!("  {}", diff::lines(lines.added, lines.removed)));
            format!("  {}{}", output.path(&phase.document), revision.unwrap_or_default())
        }));
    } else if run.failure.is_none() && awaited(run).is_none() {
        let has_asked = run.phases.iter().any(|phase| phase.outcome == Outcome::Unchanged);
        lines.push(format!(
            "{}: nothing to {}.",
            run.spec_id,
            if has_asked { "change" } else { "do" }
        ));
    }
    lines.extend(used(run.usage()));
    lines.extend(run.fixups.iter().flat_map(fixup_lines));
    lines.extend(run.progress.as_ref().and_then(flags));
    if run.failure.is_none() {
        lines.extend(
            awaited(run).map(|phase| format!("The later phases wait until {phase} is approved.")),
        );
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
        (written == 0 && run.failure.is_none() && awaited(run).is_none())
            .then(|| "up to date".into()),
    ];
    let notes = notes.into_iter().flatten().chain(run.progress.iter().flat_map(status::notes));
    format!("{}: {}\n", run.spec_id, notes.collect::<Vec<_>>().join(", "))
}

/// What several runs have used together.
pub fn total(runs: &[RunReport]) -> String {
    let mut total = Usage::default();
    runs.iter().for_each(|run| total += run.usage());
    used(total).filter(|_| runs.len() > 1).map(|line| line + "\n").unwrap_or_default()
}

pub fn used(total: Usage) -> Option<String> {
    let tokens = Some(usage(total)).filter(|tokens| !tokens.is_empty())?;
    Some(format!("Used {}: {tokens}", count(total.calls as usize, "call")))
}

fn fixup_lines(fixups: &Fixups) -> Vec<String> {
    let heading = match (fixups.applied, fixups.applied_earlier) {
        (_, true) => "The review's fixups were applied earlier, and are not applied again:",
        (true, false) => "The review's fixups are applied:",
        (false, false) => "The review's fixups are pending:",
    };
    let files = fixups.files.iter().map(diff::counts);
    let heading = (!fixups.files.is_empty()).then(|| heading.to_owned());
    heading.into_iter().chain(files).collect()
}

fn awaited(run: &RunReport) -> Option<Phase> {
    run.progress.as_ref()?.awaiting_approval
}

pub fn flags(progress: &SpecProgress) -> Option<String> {
    let (tasks, id) = (&progress.flagged_tasks, &progress.spec_id);
    (!tasks.is_empty()).then(|| {
        format!(
            "Ticked tasks to recheck: {}. When you have, for each: xc task done {id} TASK",
            inert(&listed(tasks))
        )
    })
}

pub fn next_line(progress: &SpecProgress) -> String {
    format!("{} {}\n", style("Next:").bold(), next_step(progress))
}

pub fn next_step(progress: &SpecProgress) -> String {
    let (id, pending_fixups) = (&progress.spec_id, progress.pending_fixups);
    if let Some(phase) = progress.awaiting_approval {
        return format!("read {}, then: xc approve {id} --phase {phase}", phase.file_name());
    }
    match progress.next_phase() {
        _ if !progress.has_idea => format!("xc run {id} --idea \"…\""),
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
    pending.map(|file| diff::coloured(&file.diff)).collect()
}

pub fn plan(plan: &Plan) -> String {
    let steps = plan.steps.iter().map(|step| {
        let action = match step.action {
            Action::Run => "would run",
            Action::RunIfChanged => "would run if its inputs change",
            Action::AwaitApproval => "would wait for an approval",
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
