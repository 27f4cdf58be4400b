//! The report step: the latest run as one comment on the ticket, and the ticket's transition.

use xchecker_protocol::verdict::{Class, Judgement, TestRun};
use xchecker_protocol::{Failure, FailureKind};

use super::folder::{self, FEATURE, TESTS};
use super::step::Step;
use super::suite::Suite;
use super::{classify, feature, junit, runs};
use crate::config::Project;
use crate::config::qa::{Language, Links};
use crate::tracker::Tracker;
use crate::tracker::comment::Span::{self, Link, Mention, Quoted, Strong, Words};
use crate::tracker::comment::{Block, Comment};

const MAX_VIOLATIONS: usize = 5;

struct Wording {
    title: &'static str,
    /// Passed, failed and skipped.
    counts: [&'static str; 3],
    environment: &'static str,
    /// Of confidence: low, medium and high.
    confidence: [&'static str; 3],
    quarantined: &'static str,
    outdated_by: &'static str,
    healed: &'static str,
    drift: &'static str,
    files: &'static str,
    reproduce: &'static str,
}

const ENGLISH: Wording = Wording {
    title: "Acceptance tests",
    counts: ["passed", "failed", "skipped"],
    environment: "Environment",
    confidence: ["low confidence", "medium confidence", "high confidence"],
    quarantined: "in quarantine",
    outdated_by: "Changed on purpose by",
    healed: "Healed, and proven by a re-run",
    drift: "Responses that leave the contract",
    files: "Files",
    reproduce: "To reproduce",
};

const VIETNAMESE: Wording = Wording {
    title: "Kiểm thử chấp nhận",
    counts: ["đạt", "không đạt", "bỏ qua"],
    environment: "Môi trường",
    confidence: ["độ tin cậy thấp", "độ tin cậy trung bình", "độ tin cậy cao"],
    quarantined: "đang cách ly",
    outdated_by: "Được thay đổi có chủ đích bởi",
    healed: "Đã tự sửa và xác nhận bằng cách chạy lại",
    drift: "Các phản hồi không đúng với đặc tả API",
    files: "Tệp",
    reproduce: "Để tái hiện",
};

pub async fn report(step: &mut Step<'_>) -> Result<(), Failure> {
    let (job, suite) = (step.job, Suite::of_job(step.job)?);
    let (project, id) = (job.project, &job.spec.id);
    feature::require_current(&suite)?;
    let latest = runs::latest(job.spec)?.filter(|run| run.suite == suite.hash());
    let mut run = latest.ok_or_else(|| {
        Failure::usage(format!("the tests of {id} have not been run as they are now"))
            .hint(format!("xc qa exec {id}"))
    })?;
    let (graph, verdicts) = (job.atlas.of(project, std::slice::from_ref(id))?, &mut run.verdicts);
    let own = graph.spec(id)?;
    verdicts.scenarios.iter_mut().for_each(|test| own.correct(&run.run_id, test));
    (verdicts.verdict, verdicts.confidence) =
        classify::worst(&verdicts.scenarios, &verdicts.errors);
    let comment = Comment::new(id.as_str(), blocks(project, &suite, &run));
    let draft = folder::save_private(
        job.spec,
        &format!("{}/comment.md", run.run_id),
        comment.markdown().as_bytes(),
    )?;
    let junit = Some(junit::save(job.spec, &run)?);
    step.receipt.outcome = xchecker_protocol::job::Outcome::Written;
    job.found(|report| {
        (report.run, report.comment, report.junit) = (Some(run.clone()), Some(draft), junit)
    });

    let (config, verdicts) = (&project.config.reporting, &run.verdicts);
    let Some(ticket) =
        suite.meta.ticket.as_ref().filter(|_| config.post_comment && !job.qa.no_post)
    else {
        return Ok(());
    };
    if run.grep.is_some() {
        step.warn(format!("only some of the tests were run, so the ticket keeps its last comment; `xc qa run {id}` runs all"));
        return Ok(());
    }
    let tracker = Tracker::of(project, &job.engine.clients)?;
    let key = crate::tracker::key_of(&project.config, &ticket.key).ok_or_else(|| {
        Failure::usage(format!("{} is not a ticket of the project's tracker", ticket.key))
            .hint(format!("xc qa fetch {id} --ticket KEY"))
    })?;
    step.doing(format!("commenting on {key}"));
    step.unless_cancelled(tracker.publish(&key, &comment)).await?;
    job.found(|report| report.posted_to = Some(ticket.url.clone()));
    // Only the application's own faults send a ticket back, and only a whole run passes it.
    let transition = match verdicts.verdict {
        Class::RealBug | Class::ContractDrift => config.transition.on_fail.as_ref(),
        _ => config.transition.on_pass.as_ref().filter(|_| {
            verdicts.is_a_success() && verdicts.count(|class| class == Class::Skipped) == 0
        }),
    };
    let Some(name) = transition else { return Ok(()) };
    match step.unless_cancelled(tracker.transition(&key, name)).await {
        Ok(has_moved) => {
            job.found(|report| report.transitioned_to = has_moved.then(|| name.clone()))
        }
        Err(failure) if failure.kind == FailureKind::Cancelled => return Err(failure),
        Err(failure) => step.warn(failure.message),
    }
    Ok(())
}

fn blocks(project: &Project, suite: &Suite, run: &TestRun) -> Vec<Block> {
    let wording =
        if project.config.reporting.language == Language::English { &ENGLISH } else { &VIETNAMESE };
    let (verdicts, line) = (&run.verdicts, Block::Line);
    let counts = [
        verdicts.count(|it| it == Class::Pass),
        verdicts.count(Class::is_a_failure),
        verdicts.count(|it| it == Class::Skipped),
    ];
    let counts: Vec<String> =
        counts.iter().zip(wording.counts).map(|(count, word)| format!("{count} {word}")).collect();
    let of_the_run = runs::file_name(&run.run_id);
    let files = [FEATURE, TESTS, &of_the_run].into_iter().flat_map(|name| {
        [Words(if name == FEATURE { " " } else { ", " }.into()), link(project, suite, name)]
    });
    let mut blocks = vec![
        line(vec![Strong(format!("{}: {}", wording.title, verdicts.verdict))]),
        line(vec![
            Words(format!("{}. {}: ", counts.join(", "), wording.environment)),
            Quoted(run.env.clone()),
            Words(format!(", {}", run.at.strftime("%F %R UTC"))),
        ]),
        line(vec![
            Words(format!("{}: ", wording.reproduce)),
            Quoted(format!("xc qa exec {} --env {}", suite.spec.id, run.env)),
        ]),
        line([Words(format!("{}:", wording.files))].into_iter().chain(files).collect()),
    ];
    blocks.extend(verdicts.errors.iter().cloned().map(Block::Verbatim));
    let mut scenarios: Vec<&Judgement> = verdicts.scenarios.iter().collect();
    scenarios.sort_by_key(|scenario| scenario.class);
    let (failures, others) = scenarios.split_at(verdicts.count(Class::is_a_failure));
    for failure in failures {
        blocks.extend([
            line(headline(suite, wording, failure)),
            Block::Verbatim(failure.evidence.clone()),
        ]);
    }
    for heal in &run.heals {
        blocks.push(line(vec![
            Words(format!("{}: ", wording.healed)),
            Quoted(format!("{}:{}", heal.file, heal.line)),
        ]));
        blocks.push(Block::Verbatim(format!("- {}\n+ {}", heal.old, heal.new)));
    }
    let violations = scenarios.iter().flat_map(|it| &it.violations);
    let drift: std::collections::BTreeSet<String> = violations
        .map(|it| {
            format!(
                "{}: {}",
                [&it.method, it.operation.as_ref().unwrap_or(&it.url), &it.pointer]
                    .map(String::as_str)
                    .join(" ")
                    .trim_end(),
                it.message
            )
        })
        .collect();
    if !drift.is_empty() {
        blocks.push(line(vec![Words(format!("{} ({}):", wording.drift, drift.len()))]));
        blocks.push(Block::Verbatim(
            drift.into_iter().take(MAX_VIOLATIONS).collect::<Vec<_>>().join("\n"),
        ));
    }
    blocks.extend(others.iter().map(|scenario| line(headline(suite, wording, scenario))));
    blocks
}

fn headline(suite: &Suite, wording: &Wording, scenario: &Judgement) -> Vec<Span> {
    let mut spans =
        vec![Strong(scenario.class.to_string()), Words(" ".into()), Quoted(scenario.title.clone())];
    let sure =
        scenario.class.is_a_failure().then_some(wording.confidence[scenario.confidence as usize]);
    let notes: Vec<&str> =
        sure.into_iter().chain(scenario.quarantined.then_some(wording.quarantined)).collect();
    spans.extend(scenario.criteria.iter().flat_map(|id| [Words(" ".into()), Quoted(id.clone())]));
    spans.extend((!notes.is_empty()).then(|| Words(format!(" ({})", notes.join(", ")))));
    if let Some(id) = &scenario.outdated_by {
        spans.extend([
            Words(format!(". {} ", wording.outdated_by)),
            Quoted(id.clone()),
            Words(" ".into()),
        ]);
        spans.extend(
            suite.meta.ticket.iter().flat_map(|ticket| ticket.assignee.clone()).map(Mention),
        );
    }
    spans
}

fn link(project: &Project, suite: &Suite, name: &str) -> Span {
    let file = suite.spec.path.join(folder::path(name));
    let committed = file
        .strip_prefix(&project.root)
        .map_or_else(|_| suite.public_path(name), |path| path.to_string_lossy().replace('\\', "/"));
    match (project.config.reporting.artifact_links, &suite.meta.ticket) {
        (Links::Local, _) => Quoted(file.display().to_string()),
        (Links::Git, Some(ticket))
            if let Some((repository, _)) = ticket.url.split_once("/issues/")
                && let Ok(url) =
                    reqwest::Url::parse(&format!("{repository}/blob/HEAD/{committed}")) =>
        {
            Link { text: name.into(), url: url.into() }
        }
        (Links::Git, _) => Quoted(committed),
    }
}
