//! Verdicts, contract violations, and what a `qa` job has done.

use std::collections::BTreeMap;

use console::{StyledObject, style};
use xchecker_protocol::job::{Outcome, RunReport};
use xchecker_protocol::qa::{Enriched, QaLog, QaReport};
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{
    Class, ContractReport, Decider, Heal, Judgement, TestRun, Verdicts, Violation,
};
use xchecker_protocol::{SpecId, Stage};

use super::table::table;
use super::{Output, inert, listed, report, usage};

/// Of the violations under a run's tests. `--json` has more.
const MAX_DRIFTS: usize = 5;

pub fn class(class: Class) -> StyledObject<String> {
    let name = style(class.to_string());
    match class {
        Class::Pass => name.green(),
        Class::Skipped => name.dim(),
        Class::RealBug | Class::ContractDrift => name.red().bold(),
        _ => name.yellow().bold(),
    }
}

pub fn indented(text: &str) -> String {
    inert(text).lines().map(|line| format!("    {line}\n")).collect()
}

fn scenario(scenario: &Judgement, width: usize) -> String {
    let has_failed = scenario.class.is_a_failure();
    let notes = [
        Some(scenario.criteria.join(" ")).filter(|ids| !ids.is_empty()),
        has_failed.then(|| match scenario.decided_by {
            Decider::Rule => format!("{} confidence", scenario.confidence),
            Decider::Model => format!("{} confidence, by a model", scenario.confidence),
            Decider::Person => "by a dispute".into(),
        }),
        scenario.outdated_by.as_ref().map(|id| format!("changed by {id}")),
        (scenario.flake_rate > 0.0 && scenario.flake_rate < 1.0)
            .then(|| format!("flaky in {:.0}% of its runs", scenario.flake_rate * 100.0)),
        scenario.quarantined.then(|| "in quarantine".into()),
    ];
    let notes = style(inert(&notes.into_iter().flatten().collect::<Vec<_>>().join("; "))).dim();
    let line = format!("{:width$}  {}  {notes}", class(scenario.class), inert(&scenario.title));
    format!(
        "{}\n{}",
        line.trim_end(),
        if has_failed { indented(&scenario.evidence) } else { String::new() }
    )
}

pub fn verdicts(verdicts: &Verdicts) -> String {
    let width = verdicts.scenarios.iter().map(|it| it.class.to_string().len()).max().unwrap_or(0);
    let mut text: String = verdicts.scenarios.iter().map(|it| scenario(it, width)).collect();
    text.extend(
        verdicts.errors.iter().map(|error| format!("Outside any test:\n{}", indented(error))),
    );
    let drifts = grouped(verdicts.scenarios.iter().flat_map(|it| &it.violations));
    if !drifts.is_empty() {
        text += &format!("Responses leave the contract in {}:\n", count(drifts.len(), "way"));
        text.extend(drifts.iter().take(MAX_DRIFTS).map(|line| format!("  {line}")));
        text.extend((drifts.len() > MAX_DRIFTS).then_some("  --json has more\n"));
    }
    let counts = [("passed", Class::Pass), ("skipped", Class::Skipped)]
        .map(|(word, class)| (verdicts.count(|it| it == class), word));
    let counts = [counts[0], (verdicts.count(Class::is_a_failure), "failed"), counts[1]];
    let counts: Vec<String> = counts
        .iter()
        .filter(|(count, word)| *count > 0 || *word == "passed")
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    format!(
        "{text}{} {} ({})\n",
        style("Verdict:").bold(),
        class(verdicts.verdict),
        counts.join(", ")
    )
}

/// The scenarios of another spec that were run because they are endangered.
pub fn rerun(id: &SpecId, run: &TestRun) -> String {
    let mut ran = run.verdicts.clone();
    ran.scenarios.retain(|it| it.class != Class::Skipped);
    let evidence =
        (!ran.is_a_success()).then(|| format!("The evidence is in its qa/runs/{}\n", run.run_id));
    format!("{}\n{}{}\n", style(id).bold(), verdicts(&ran), evidence.unwrap_or_default())
}

pub fn enriched(run: &RunReport) -> String {
    let id = &run.spec_id;
    let Some(Enriched { similar, mapped }) = run.qa.as_ref().and_then(|qa| qa.enriched.as_ref())
    else {
        return if run.failure.is_none() {
            format!("{id} has not changed since it was enriched.\n")
        } else {
            String::new()
        };
    };
    let similar: Vec<String> =
        similar.iter().map(|it| format!("{} ({})", it.spec_id, it.confidence)).collect();
    let mapped = mapped
        .iter()
        .map(|(title, ids)| format!("  {:?} verifies {}\n", inert(title), listed(ids)));
    let like = if similar.is_empty() { "no other spec".into() } else { listed(&similar) };
    format!("{id} is similar to {like}.\n{}", mapped.collect::<String>())
}

/// One line for each place in each operation, however many calls and items have it. Whole responses come first.
fn grouped<'a>(violations: impl Iterator<Item = &'a Violation>) -> Vec<String> {
    let mut groups: BTreeMap<_, (&Violation, usize)> = BTreeMap::new();
    for violation @ Violation { method, url, operation, pointer, message } in violations {
        let place: Vec<&str> =
            pointer.split('/').filter(|part| part.parse::<usize>().is_err()).collect();
        let key = (
            !pointer.is_empty(),
            operation.as_ref().unwrap_or(url),
            method,
            place,
            pointer.is_empty().then_some(message),
        );
        groups.entry(key).or_insert((violation, 0)).1 += 1;
    }
    let line = |((_, path, method, ..), (first, times)): (
        (_, &String, &String, _, _),
        (&Violation, usize),
    )| {
        let any_item =
            |part| if times > 1 && str::parse::<usize>(part).is_ok() { "*" } else { part };
        let place: Vec<&str> = first.pointer.split('/').map(any_item).collect();
        let at = if first.pointer.is_empty() {
            String::new()
        } else {
            format!(" at {}", place.join("/"))
        };
        let times = if times > 1 { format!(" ({times} times)") } else { String::new() };
        format!(
            "{}{}: {}{}\n",
            style(inert(&format!("{method} {path}"))).bold(),
            inert(&at),
            inert(&first.message),
            style(times).dim()
        )
    };
    groups.into_iter().map(line).collect()
}

pub fn contract(report: &ContractReport) -> String {
    let ignored = if report.ignored > 0 {
        format!("; {} not to this API, or unanswered", report.ignored)
    } else {
        String::new()
    };
    let found = if report.violation_count == 0 {
        "No violations".into()
    } else {
        count(report.violation_count, "violation")
    };
    format!(
        "{}{found} in {}{ignored}\n",
        grouped(report.violations.iter()).concat(),
        count(report.checked, "call")
    )
}

fn heals(heading: &str, heals: &[Heal]) -> String {
    let one = |Heal { file, line, old, new, .. }: &Heal| {
        format!(
            "{heading} {}:{line}\n    {}\n    {}\n",
            inert(file),
            style(format!("- {}", inert(old))).red(),
            style(format!("+ {}", inert(new))).green()
        )
    };
    heals.iter().map(one).collect()
}

pub fn summary(output: &Output, run: &RunReport, qa: &QaReport) -> String {
    let (id, mut text) = (&run.spec_id, String::new());
    let is_a_document = |stage| {
        matches!(
            stage,
            Stage::Fetch
                | Stage::Feature
                | Stage::Script
                | Stage::Explore
                | Stage::Promote
                | Stage::Draft
        )
    };
    let written = run
        .phases
        .iter()
        .filter(|step| step.outcome == Outcome::Written && is_a_document(step.phase));
    text.extend(written.map(|step| format!("Wrote {}\n", output.path(&step.document))));
    if run.failure.is_none() && run.phases.iter().any(|step| step.phase == Stage::Promote) {
        text += "The page object is now in .xchecker/shared/page-objects/\n";
    }
    let last = run.phases.last().filter(|step| step.outcome != Outcome::Failed);
    let is_a_draft = last.is_some_and(|step| step.phase == Stage::Draft);
    if !qa.proposals.is_empty() {
        let rows = qa.proposals.iter().map(|it| {
            let kind =
                it.severity.iter().chain(&it.category).cloned().collect::<Vec<_>>().join(", ");
            [it.number.to_string(), it.criteria.join(" "), inert(&it.title), inert(&kind)]
        });
        text += &table(["", "criteria", "scenario", ""], rows);
    } else if is_a_draft && last.is_some_and(|step| step.outcome == Outcome::UpToDate) {
        text += &format!("There is nothing to add to the scenarios of {id}.\n");
    }
    if !qa.reruns.is_empty() {
        text += &format!("Endangered by {id}, and run again:\n");
        text.extend(qa.reruns.iter().map(|(id, run)| rerun(id, run)));
        text.extend(qa.run.as_ref().map(|_| format!("{}\n", style(id).bold())));
    }
    if let Some(latest) = &qa.run {
        text += &(heals("Healed", &latest.heals) + &verdicts(&latest.verdicts));
        let folder = qa
            .junit
            .as_ref()
            .and_then(|file| file.parent())
            .filter(|_| !latest.verdicts.is_a_success());
        text.extend(folder.map(|folder| format!("The evidence is in {}\n", output.path(folder))));
    }
    if !qa.proposed_heals.is_empty() {
        text +=
            "A re-run has proven a heal. It changes what a test asserts, so it waits for you.\n";
        text += &heals("It would change", &qa.proposed_heals);
    }
    text.extend(match (&qa.posted_to, &qa.comment) {
        (Some(page), _) => Some(format!("The comment is on {}\n", inert(page))),
        (None, draft) => draft
            .as_ref()
            .map(|draft| format!("The comment was not posted. It is in {}\n", output.path(draft))),
    });
    text.extend(
        qa.transitioned_to.iter().map(|name| format!("Moved the ticket: {}\n", inert(name))),
    );
    text.extend(report::used(run.usage()).map(|line| line + "\n"));
    let has_drifted = qa
        .run
        .as_ref()
        .is_some_and(|latest| latest.verdicts.count(|class| class == Class::SelectorDrift) > 0);
    let next = match last.map(|step| step.phase) {
        _ if !qa.proposed_heals.is_empty() => {
            format!("if that is right: xc qa heal {id} --approve")
        }
        _ if !qa.proposals.is_empty() => {
            let verb = if is_a_draft { "fill-gap" } else { "explore" };
            format!("xc qa {verb} {id} --accept 1,2  (or --accept-all)")
        }
        Some(Stage::Draft) => format!("xc qa run {id}"),
        Some(Stage::Fetch) => format!("xc qa feature {id}"),
        Some(Stage::Feature | Stage::Explore) => format!("xc qa script {id}"),
        Some(Stage::Script | Stage::Promote) => format!("xc qa exec {id}"),
        Some(Stage::Exec) if has_drifted => format!("xc qa heal {id}"),
        Some(Stage::Exec | Stage::Heal) => format!("xc qa report {id}"),
        _ => return text,
    };
    format!("{text}{} {next}\n", style("Next:").bold())
}

pub fn log(log: &QaLog) -> String {
    let entries = log.receipts.iter().map(|receipt| {
        let (at, seconds) =
            (receipt.emitted_at.strftime("%F %T UTC"), receipt.elapsed_ms as f64 / 1e3);
        let used = receipt.model.as_ref().map(|model| {
            format!(
                "{} to {}  {}",
                count(receipt.usage.calls as usize, "call"),
                inert(model),
                usage(receipt.usage)
            )
        });
        let head = format!(
            "{at}  {:8} exit {:<3} {seconds:5.1}s  {}",
            receipt.step.to_string(),
            receipt.exit_code,
            used.unwrap_or_default()
        );
        let warnings = receipt.warnings.iter().map(|warning| format!("warning: {warning}"));
        let notes = receipt
            .outputs
            .keys()
            .map(|name| format!("wrote {name}"))
            .chain(warnings)
            .chain(receipt.failure.iter().map(ToString::to_string));
        format!("{}\n{}", head.trim_end(), notes.map(|note| indented(&note)).collect::<String>())
    });
    if log.receipts.is_empty() { "No qa step has run yet.\n".into() } else { entries.collect() }
}
