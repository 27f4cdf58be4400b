//! The script step: a Playwright test for each scenario, and their page objects.

use minijinja::context;
use minijinja::value::Serde;
use serde_json::json;
use xchecker_protocol::history::Origin;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::{Failure, FailureKind};

use super::auth::Logins;
use super::author::{self, Commission};
use super::bench::{self, Bench};
use super::classify::page::words;
use super::contract::{Document, Operation};
use super::folder::{Made, TESTS};
use super::scenario::{self, Scenario};
use super::step::Step;
use super::suite::{self, Files, SHARED, Suite};
use crate::store::Hash;

/// For each of the pages, the operations and the shared page objects.
const MAX_MATERIAL_BYTES: usize = 24_000;
const MAX_PAGES: usize = 5;
/// The operations that a test may need for its data, besides those that are named.
const MAX_UNNAMED: usize = 5;
const SCHEMA_DEPTH: usize = 1;

pub async fn write(step: &mut Step<'_>) -> Result<(), Failure> {
    let (job, mut suite) = (step.job, Suite::of_job(step.job)?);
    let scenarios = suite.scenarios(job.project)?;
    // A tag changes who a test runs as, or whether it does, and none of its code.
    let live =
        scenarios.iter().map(|scenario| format!("{}{}", scenario.text, scenario.has("signed-out")));
    let inputs = Hash::of_meaning(&format!("{}\n{}", suite.adapter, live.collect::<String>()));
    let (seen, last) = (suite.own_code(), suite.meta.script);
    let lacks_a_test = || {
        suite
            .lint(job.project, &scenarios)
            .iter()
            .any(|finding| suite.features.contains_key(&finding.file))
    };
    if job.request.fresh
        || !seen.contains_key(TESTS)
        || last.is_some_and(|made| made.inputs != inputs)
        || lacks_a_test()
    {
        let written = compose(step, &suite, &scenarios).await?;
        // The tests go last, since they import the others.
        for (name, text) in &written {
            step.write(name, seen.get(name).map(String::as_str), text, Origin::Written)?;
        }
        suite.code.extend(written);
    } else if last.is_none_or(|made| made.checked != suite::hash(&suite.used_code())) {
        suite.runnable(job.project)?;
        suite.unless_any(&Bench::new(step)?.typecheck(step, &suite).await?)?;
    }
    if suite.meta.areas.is_empty() {
        suite.meta.areas = scenario::areas(&scenarios);
    }
    suite.meta.adapter = Some(suite.adapter);
    suite.meta.script = Made::after(last, inputs, suite::hash(&suite.used_code()));
    suite.meta.save(job.spec)
}

async fn compose(
    step: &mut Step<'_>,
    suite: &Suite,
    scenarios: &[Scenario],
) -> Result<Files, Failure> {
    let (job, features, bench) = (step.job, suite.features_text(), Bench::new(step)?);
    let (config, is_web) = (&job.project.config, suite.adapter == Adapter::Web);
    let current = if job.request.fresh { Files::new() } else { suite.own_code() };
    let pages = match is_web && config.ai.live_page_snapshot {
        true => match pages(step, &bench, suite, scenarios).await {
            Err(failure) if failure.kind == FailureKind::Unavailable => {
                step.warn(format!(
                    "the tests are written without a look at the pages: {}",
                    failure.message
                ));
                String::new()
            }
            pages => pages?,
        },
        false => String::new(),
    };
    let document = match is_web {
        true => None,
        false => {
            step.unless_cancelled(Document::configured(job.project, &job.engine.clients)).await?
        }
    };
    let shared = suite.code.iter().filter(|(name, _)| is_web && name.starts_with(SHARED));
    let shared: Files = most_relevant(
        &features,
        shared.map(|(name, text)| (format!("{name} {text}"), (name.clone(), text.clone()))),
        |(_, text)| text.len(),
    )
    .collect();
    let data = &config.target(suite.adapter).test_data;
    let asked = context! {
        adapter => suite.adapter.to_string(),
        types => bench::TYPES,
        data => (!data.is_empty()).then(|| super::auth::shape_of(&json!(data)).to_string()),
        operations => document.map(|document| operations(&document, &features)),
        shared => Serde(&shared),
        current => Serde(&current),
        pages,
        features,
    };
    let commission = Commission {
        prompt: step.prompt("script.md", asked)?,
        main: TESTS,
        may_write: |name| {
            name == TESTS || pattern!(r"^page-objects/[\w-]+\.page\.ts$").is_match(name)
        },
        current,
        repairs: vec![config.ai.max_retries.lint.0, config.ai.max_retries.typecheck.0],
    };
    let gates = async |step: &Step<'_>, files: &Files| {
        let mut candidate = suite.clone();
        candidate.code.extend(files.clone());
        Ok(match candidate.lint(job.project, scenarios) {
            findings if !findings.is_empty() => Some((0, findings)),
            _ => Some((1, bench.typecheck(step, &candidate).await?))
                .filter(|(_, findings)| !findings.is_empty()),
        })
    };
    author::compose(step, commission, gates).await
}

/// The items whose description shares most words with `query`, as many as there is room for.
fn most_relevant<T>(
    query: &str,
    items: impl Iterator<Item = (String, T)>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let stems = |text: &str| {
        words(text)
            .iter()
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let (query, mut room) = (stems(query), MAX_MATERIAL_BYTES);
    let scored = items.map(|(description, item)| {
        let own = stems(&description);
        (own.intersection(&query).count() as f64 / (own.len() as f64 + 1.0).sqrt(), item)
    });
    let mut scored: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
        .into_iter()
        .map(|(_, item)| item)
        .filter(move |item| room.checked_sub(size(item)).inspect(|&left| room = left).is_some())
}

/// The operations that `query` names or seems to be about, one on a line.
pub fn operations(document: &Document, query: &str) -> String {
    let is_named = |operation: &Operation<'_>| {
        let name = operation.name();
        query.match_indices(&name).any(|(at, _)| {
            !query[at + name.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '/')
        })
    };
    let described = document.operations().map(|operation| {
        // One that is named in full comes before any other.
        let about = if is_named(&operation) {
            query.to_owned()
        } else {
            format!("{} {}", operation.name(), operation.text("summary"))
        };
        (about, format!("{}\n", operation.describe(SCHEMA_DEPTH)))
    });
    let named = document.operations().filter(is_named).count();
    most_relevant(query, described, String::len)
        .take(if named == 0 { usize::MAX } else { named + MAX_UNNAMED })
        .collect()
}

/// The home page, and those whose paths the scenarios quote, each as its scenario's role sees it.
async fn pages(
    step: &mut Step<'_>,
    bench: &Bench,
    suite: &Suite,
    scenarios: &[Scenario],
) -> Result<String, Failure> {
    let mut visits: Vec<(&str, Option<&str>)> = Vec::new();
    for scenario in scenarios {
        let role = scenario.values("role").next().filter(|_| !scenario.has("signed-out"));
        let quoted = pattern!(r#"[\s"'`](/[\w-][\w./-]*[\w/])"#)
            .captures_iter(&scenario.text)
            .filter_map(|found| Some(found.get(1)?.as_str()));
        for visit in quoted.chain(["/"]).map(|path| (path, role)) {
            // Opening such a page would end the session, or do something that cannot be undone.
            if !visits.contains(&visit)
                && !pattern!(r"(?i)(?:log|sign)[_-]?(?:out|off)|delete|remove").is_match(visit.0)
            {
                visits.push(visit);
            }
        }
    }
    visits.sort_by_key(|&(path, _)| path == "/");
    visits.truncate(MAX_PAGES);
    let logins = Logins::of(step, bench, suite, scenarios).await?;
    step.doing("looking at the application");
    let visit = |&(path, role): &(&str, Option<&str>)| json!({"title": format!("{path} as {}", role.unwrap_or("a visitor")), "path": path, "roles": role.as_slice()});
    let mut session = logins.session(step.job.project, suite, &[])?;
    session["scenarios"] = visits.iter().map(visit).collect();
    let cases = bench.playwright(step, "harness/look.ts", &session, &[]).await?.cases;
    let mut scrubber = logins.scrubber(step.job);
    scrubber.learn(cases.iter().flat_map(|case| &case.seen.secrets));
    if let Some(case) = cases
        .iter()
        .find(|case| !case.error.is_empty())
        .filter(|_| cases.iter().all(|case| case.seen.snapshot.is_empty()))
    {
        return Err(Failure::unavailable(
            scrubber.scrub(case.error.lines().next().unwrap_or_default()),
        ));
    }
    let room = MAX_MATERIAL_BYTES / cases.len().max(1);
    let page = |case: &super::playwright::Case| {
        let snapshot = scrubber.scrub(&case.seen.snapshot);
        format!("{}:\n{}\n\n", case.title, &snapshot[..snapshot.floor_char_boundary(room)])
    };
    Ok(cases.iter().map(page).collect())
}
