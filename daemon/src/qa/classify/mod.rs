//! Gives each test a class, with its evidence: by rule, and by a model only where rules are unsure.

mod calls;
pub mod model;
pub mod page;
mod rules;
mod symptom;
#[cfg(test)]
mod tests;

use std::path::Path;

use xchecker_protocol::Failure;
use xchecker_protocol::verdict::{Class, Confidence, Decider, Judgement, Verdicts};

pub use self::calls::expiry_of_token;
pub use self::rules::{Context, Ruling, judge, ruling};
use super::playwright::{Case, Ending, Report};
use super::scrub::Scrubber;
use crate::config::Project;

const MAX_QUOTED_LINES: usize = 12;
const MAX_LINE_CHARS: usize = 300;

/// Any Playwright report, with no model.
pub fn classify_file(project: &Project, file: &Path) -> Result<Verdicts, Failure> {
    let path = project.cwd.join(file);
    let report = Report::parse(&super::read_input(&path)?, path.parent().unwrap_or(&path)).map_err(|error| {
        Failure::usage(format!("{} is not a Playwright JSON report: {error}", file.display()))
            .hint("make one with: PLAYWRIGHT_JSON_OUTPUT_FILE=report.json npx playwright test --reporter=json")
    })?;
    let mut scrubber = Scrubber::new(project);
    scrubber.learn(report.cases.iter().flat_map(|case| &case.seen.secrets));
    let passed =
        report.cases.iter().filter(|case| case.ending == Ending::Passed && !case.calls.is_empty());
    let context = Context {
        passed: &passed.map(|case| (case, &[][..])).collect::<Vec<_>>(),
        ..Context::default()
    };
    let scenarios = report
        .cases
        .iter()
        .map(|case| judgement(case, &judge(case, &context), &scrubber))
        .collect();
    Ok(verdicts(scenarios, &report.errors, project.config.ai.confidence_threshold, &scrubber))
}

/// The start of an error, scrubbed. It is cut afterwards, since half a secret would not be found.
pub fn excerpt(error: &str, scrubber: &Scrubber) -> String {
    let scrubbed = scrubber.scrub(error);
    // After a comparison, the log only says it again.
    let has_compared = scrubbed.contains("\nReceived");
    let mut lines = scrubbed.lines().take_while(|line| !has_compared || *line != "Call log:");
    let cut = |line: &str| line.chars().take(MAX_LINE_CHARS).collect::<String>();
    let quoted = lines.by_ref().take(MAX_QUOTED_LINES).map(cut).collect::<Vec<_>>().join("\n");
    quoted + lines.next().map_or("", |_| "\n…")
}

pub fn judgement(case: &Case, ruling: &Ruling, scrubber: &Scrubber) -> Judgement {
    let evidence = format!(
        "{}\n{}",
        scrubber.scrub(&ruling.reason),
        excerpt(ruling.error.as_ref().unwrap_or(&case.error), scrubber)
    );
    Judgement {
        title: scrubber.without_credentials(&case.title),
        class: ruling.class,
        confidence: ruling.confidence,
        evidence: evidence.trim_end().into(),
        decided_by: Decider::Rule,
        criteria: Vec::new(),
        violations: Vec::new(),
        elapsed_ms: case.elapsed_ms,
        quarantined: false,
        flake_rate: if ruling.class == Class::Flaky { 1.0 } else { 0.0 },
        outdated_by: None,
        signature: None,
        basis: None,
    }
}

/// A class below the threshold is only a guess.
pub fn verdicts(
    mut scenarios: Vec<Judgement>,
    errors: &[String],
    threshold: Confidence,
    scrubber: &Scrubber,
) -> Verdicts {
    for scenario in scenarios
        .iter_mut()
        .filter(|it| it.confidence < threshold && it.class != Class::Unclassified)
    {
        scenario.evidence = format!("Perhaps {}. {}", scenario.class, scenario.evidence);
        scenario.class = Class::Unclassified;
    }
    let (verdict, confidence) = worst(&scenarios, errors);
    Verdicts {
        verdict,
        confidence,
        scenarios,
        errors: errors.iter().map(|error| excerpt(error, scrubber)).collect(),
    }
}

pub fn worst(scenarios: &[Judgement], errors: &[String]) -> (Class, Confidence) {
    let of_error = |error: &String| match error {
        _ if symptom::is_unreachable(error) => (Class::Environment, Confidence::High),
        _ if pattern!(r"^(?:Syntax|Type|Reference)Error|Cannot find module").is_match(error) => {
            (Class::TestBug, Confidence::High)
        }
        _ => (Class::Unclassified, Confidence::Low),
    };
    let all =
        scenarios.iter().map(|it| (it.class, it.confidence)).chain(errors.iter().map(of_error));
    all.min().unwrap_or((Class::Unclassified, Confidence::Low))
}
