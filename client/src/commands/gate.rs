//! `xc gate`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::style;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::gate::{Condition, GateReport, GateRequest, LintLevel, Verdict};
use xchecker_protocol::text::count;
use xchecker_protocol::{Phase, SpecId};

use super::Exit;
use crate::app::App;
use crate::flags::phases;
use crate::render::inert;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The specs
    #[arg(required_unless_present = "all", value_name = "ID")]
    ids: Vec<SpecId>,
    /// Judge every spec
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Read this file in place of .xchecker/policy.toml
    #[arg(long, value_name = "PATH")]
    policy: Option<PathBuf>,
    /// Every phase up to this one must be written and not stale [default: tasks]
    #[arg(long, value_name = "PHASE", value_parser = phases(), ignore_case = true)]
    min_phase: Option<Phase>,
    /// Fail if the review's diffs are neither applied nor struck out
    #[arg(long)]
    fail_on_pending_fixups: bool,
    /// Fail unless a phase has succeeded within this time: 30m, 24h, 7d
    #[arg(long, value_name = "TIME")]
    max_phase_age: Option<String>,
    /// Fail on the errors of `xc check`, or on its warnings too
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "errors", value_parser = level())]
    fail_on_lint: Option<LintLevel>,
    /// Fail unless tasks cite this share of the criteria
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    min_coverage: Option<u8>,
    /// Fail unless the requirements, design and tasks are approved
    #[arg(long)]
    require_approval: bool,
    /// Fail unless every task that is not optional is done
    #[arg(long)]
    require_tasks_done: bool,
    /// Fail unless every criterion has a scenario that has passed lately, and none that is failing
    #[arg(long)]
    require_verified: bool,
}

fn level() -> impl TypedValueParser<Value = LintLevel> {
    PossibleValuesParser::new(["errors", "warnings", "never"])
        .try_map(|word| serde_json::from_value(word.into()))
}

pub async fn run(app: &App, args: Args) -> Exit {
    let is_alone = args.ids.len() == 1;
    let request = GateRequest {
        spec_ids: args.ids,
        policy: args.policy,
        min_phase: args.min_phase,
        fail_on_pending_fixups: args.fail_on_pending_fixups.then_some(true),
        max_phase_age: args.max_phase_age,
        fail_on_lint: args.fail_on_lint,
        min_coverage: args.min_coverage,
        require_approval: args.require_approval.then_some(true),
        require_tasks_done: args.require_tasks_done.then_some(true),
        require_verified: args.require_verified.then_some(true),
    };
    let report = app.daemon().await?.gate(Some(request), app.caller()).await?;
    match &report.specs[..] {
        [only] if is_alone => app.output.print("gate-json.v1", only, || in_full(only))?,
        _ => app.output.print("gate-list-json.v1", &report, || in_brief(&report))?,
    };
    Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn mark(passed: bool) -> String {
    if passed { style("pass").green() } else { style("FAIL").red().bold() }.to_string()
}

fn reasons(verdict: &Verdict) -> String {
    verdict.failure_reasons.iter().map(|reason| format!("  - {}\n", inert(reason))).collect()
}

fn in_full(verdict: &Verdict) -> String {
    let line = |Condition { name, passed, actual, expected, .. }: &Condition| {
        format!("{}  {name} ({actual}; wanted {expected})\n", mark(*passed))
    };
    let end = if verdict.passed { "." } else { ":" };
    format!(
        "{}{}{end}\n{}",
        verdict.conditions.iter().map(line).collect::<String>(),
        verdict.summary,
        reasons(verdict)
    )
}

fn in_brief(GateReport { specs, .. }: &GateReport) -> String {
    if specs.is_empty() {
        return "There are no specs, so the gate fails.\n".into();
    }
    let lines: String = specs
        .iter()
        .map(|spec| format!("{}  {}\n{}", mark(spec.passed), spec.spec_id, reasons(spec)))
        .collect();
    format!(
        "{lines}{} of {} passed.\n",
        specs.iter().filter(|spec| spec.passed).count(),
        count(specs.len(), "spec")
    )
}
