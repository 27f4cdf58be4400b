//! A story and its feature from operations of the OpenAPI document, with no ticket and no model.

use std::fmt::Write;

use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::qa::{Adapter, OperationFilter};

use super::contract::{Document, Operation};
use super::folder::{self, FEATURE, Meta, STORY};
use super::graph::slug;
use super::step::Step;
use super::story::Story;
use super::suite::Suite;
use super::{feature, fetch, scenario};
use crate::store::Hash;

/// Their tests have to fit in one reply.
const MAX_OPERATIONS: usize = 25;

struct Case {
    title: String,
    request: String,
    status: String,
    is_signed_in: bool,
}

pub async fn write(step: &mut Step<'_>, filter: &OperationFilter) -> Result<(), Failure> {
    let job = step.job;
    job.project.environment(Adapter::Http)?;
    let document =
        step.unless_cancelled(Document::required(job.project, &job.engine.clients)).await?;
    let operations: Vec<_> =
        document.operations().filter(|operation| operation.is_in(filter)).collect();
    if !(1..=MAX_OPERATIONS).contains(&operations.len()) {
        return Err(Failure::usage(format!(
            "{} operations match, and a feature takes 1 to {MAX_OPERATIONS}",
            operations.len()
        ))
        .hint("choose them with --tag, --operation or --path"));
    }
    let seen = job.spec.text(&folder::path(FEATURE))?;
    let is_ours =
        Meta::read(job.spec)?.ticket.is_none() && !job.spec.path.join("artifacts").exists();
    if !is_ours {
        return Err(Failure::usage(format!("{} has a story of its own", job.spec.id))
            .hint("choose a new id for these operations"));
    }
    let role = job.project.config.http.auth.roles.keys().next();
    let cases: Vec<Case> =
        operations.iter().flat_map(|operation| cases(operation, role.is_some())).collect();
    let criteria: Vec<String> = cases
        .iter()
        .map(|case| format!("{} is answered with {}", case.title, case.status))
        .collect();
    let current = job.spec.text(&folder::path(STORY))?;
    let earlier = Story::of_ticket(current.clone().unwrap_or_default()).criteria;
    let story = Story::compose(
        &format!("# {}\n\nThe API keeps to its OpenAPI document.", job.spec.id),
        &criteria,
        &earlier,
    );
    fetch::write_story(step, current.as_deref(), &job.scrubber.without_credentials(&story))?;

    let suite = Suite::read(job.project, job.spec, Some(Adapter::Http))?;
    let [now, written] = [seen.clone(), step.last_written(FEATURE)?]
        .map(|text| text.as_deref().map(Hash::of_markdown));
    let is_edited = now.is_some() && now != written;
    if is_edited && !job.request.fresh {
        step.warn(format!(
            "test.feature has edits, so it stays; `xc qa feature {}` revises it",
            job.spec.id
        ));
        return Ok(());
    }
    let text = gherkin(
        &suite,
        &operations,
        cases.iter().zip(&Story::of_ticket(story).criteria).map(|(case, it)| (case, &*it.id)),
        role,
    );
    step.write(FEATURE, seen.as_deref(), &text, Origin::Written)?;
    feature::conclude(step, suite, &text)
}

/// The success, and each documented refusal that a client can bring about.
fn cases(operation: &Operation<'_>, has_roles: bool) -> Vec<Case> {
    let name = operation.name().split_whitespace().collect::<Vec<_>>().join(" ");
    let documented = |wanted: &[&str]| {
        operation
            .responses()
            .map(|(status, _)| status)
            .find(|status| wanted.iter().any(|it| status.starts_with(it)))
    };
    let case = |how: String, request: String, status: &str| Case {
        title: format!("{name} {how}"),
        request: format!("{name} {request}"),
        status: status.into(),
        is_signed_in: true,
    };
    let mut cases = vec![case(
        "with a valid request".into(),
        "with valid values".into(),
        documented(&["2", "3"]).unwrap_or("2XX"),
    )];
    if let Some(status) = documented(&["400", "422"]) {
        let fields =
            operation.required_fields().into_iter().take(3).map(|field| serde_json::json!(field));
        cases.extend(fields.map(|field| {
            case(
                format!("without {field}"),
                format!("with a body that lacks the required {field}"),
                status,
            )
        }));
    }
    if let Some(status) = documented(&["404"]).filter(|_| operation.path.contains('{')) {
        cases.push(case(
            "for what does not exist".into(),
            "with an id or a name that nothing has".into(),
            status,
        ));
    }
    if let Some(status) = documented(&["401"]).filter(|_| has_roles) {
        cases.push(Case {
            is_signed_in: false,
            ..case("without credentials".into(), "with no credentials".into(), status)
        });
    }
    cases
}

fn gherkin<'a>(
    suite: &Suite,
    operations: &[Operation<'_>],
    cases: impl Iterator<Item = (&'a Case, &'a str)>,
    role: Option<&String>,
) -> String {
    let area = |operation: &Operation<'_>| {
        operation.tags().chain(operation.path.split('/')).map(slug).find(|slug| !slug.is_empty())
    };
    let areas: std::collections::BTreeSet<String> = operations.iter().filter_map(area).collect();
    let tags: Vec<String> =
        areas.iter().take(scenario::MAX_AREAS).map(|area| format!("@area:{area}")).collect();
    let mut text = format!("{}\nFeature: {}\n", tags.join(" "), suite.spec.id);
    for (Case { title, request, status, is_signed_in }, id) in cases {
        let role =
            role.filter(|_| *is_signed_in).map(|role| format!(" @role:{role}")).unwrap_or_default();
        let _ = write!(
            text,
            "\n  @{id}{role}\n  Scenario: {title}\n    When the client sends {request}\n    Then the status is {status}\n"
        );
    }
    text
}
