//! Holds HTTP calls against an OpenAPI document: Swagger 2.0, or OpenAPI 3.0 or 3.1.

mod document;
pub mod har;
mod operation;
mod response;
mod route;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;

use xchecker_protocol::Failure;
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{ContractReport, Violation};

pub use self::document::Document;
use self::har::Call;
pub use self::operation::Operation;
use self::response::Responses;
use self::route::{Found, Routes};
use super::scrub::Scrubber;
use crate::config::Project;
use crate::net::Clients;
use crate::parallel;

/// The report has to fit in one message to a client.
const MAX_LISTED: usize = 20_000;

/// `openapi` is a path from the caller's directory, or a URL.
pub async fn check_file(
    project: &Project,
    clients: &Clients,
    har: &Path,
    openapi: Option<&str>,
) -> Result<ContractReport, Failure> {
    let document = match openapi {
        Some(place) => Document::load(project, clients, &project.cwd, place).await?,
        None => Document::required(project, clients).await?,
    };
    let file = project.cwd.join(har);
    let calls = har::parse(&super::read_input(&file)?, file.parent().unwrap_or(&file)).map_err(
        |error| {
            Failure::usage(format!("{} is not a HAR file: {error}", har.display()))
                .hint("save one from a browser's network panel, or with Playwright's recordHar")
        },
    )?;
    let mut report = Contract::new(&document).check(&calls, &Scrubber::new(project));
    report.violations.truncate(MAX_LISTED);
    let has_a_body = |call: &&Call| {
        call.media_type.contains("json")
            && call.method != "HEAD"
            && !matches!(call.status, 204 | 304)
    };
    if let unrecorded @ 1.. =
        calls.iter().filter(has_a_body).filter(|call| call.body.is_none()).count()
    {
        report.warnings.push(format!(
            "the file lacks the JSON body of {}; save it with content",
            count(unrecorded, "response")
        ));
    }
    if report.checked == 0 {
        report.warnings.push("no call is to this API, so nothing was checked".into());
    }
    Ok(report)
}

pub struct Contract<'a> {
    routes: Routes<'a>,
    responses: Responses<'a>,
}

impl<'a> Contract<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { routes: Routes::of(document), responses: Responses::of(document) }
    }

    pub fn check(&self, calls: &[Call], scrubber: &Scrubber) -> ContractReport {
        let routed = parallel::map(calls, |call| {
            call.was_answered().then(|| self.routes.find(call)).flatten()
        });
        let documented = calls
            .iter()
            .zip(&routed)
            .filter(|(_, found)| matches!(found, Some(Found::Operation(_))));
        let origins: HashSet<&str> = documented.map(|(call, _)| call.origin()).collect();
        // A browser also loads pages and assets, and any client may call other services.
        let is_ours = |call: &Call| {
            !call.is_from_a_browser && (origins.is_empty() || origins.contains(call.origin()))
        };
        let judged: Vec<_> =
            calls.iter().zip(routed).filter_map(|(call, found)| Some((call, found?))).collect();
        let results = parallel::map(&judged, |(call, found)| {
            let whole = |message| is_ours(call).then(|| vec![(String::new(), message)]);
            let (path, faults) = match found {
                Found::Operation(operation) => {
                    (Some(operation.path), self.responses.faults(operation, call))
                }
                Found::Path(path) => {
                    (Some(*path), whole(format!("the document has no {} on {path}", call.method))?)
                }
                Found::Nothing => (None, whole("the document has no such path".into())?),
            };
            let url = if faults.is_empty() { String::new() } else { scrubber.scrub(&call.url) };
            let violation = |(pointer, message): (String, String)| Violation {
                method: call.method.clone(),
                url: url.clone(),
                operation: path.map(str::to_owned),
                message: scrubber.scrub(&message),
                pointer: scrubber.scrub(&pointer),
            };
            Some(faults.into_iter().map(violation).collect::<Vec<_>>())
        });
        let checked = results.iter().flatten().count();
        let violations: Vec<Violation> = results.into_iter().flatten().flatten().collect();
        ContractReport {
            checked,
            ignored: calls.len() - checked,
            violation_count: violations.len(),
            violations,
            warnings: self.responses.unusable(),
        }
    }
}
