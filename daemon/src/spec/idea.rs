//! The text that a spec starts from, and what is added to it.

use xchecker_protocol::Failure;
use xchecker_protocol::job::{Goal, RunRequest};

use super::snapshot::Snapshot;
use crate::config::Project;
use crate::context::secret_in;

/// The idea as the request leaves it, if it changes that. Text of the request that holds a secret
/// is refused here, and so never reaches the disk.
pub fn after(
    project: &Project,
    request: &RunRequest,
    snapshot: &Snapshot,
) -> Result<Option<String>, Failure> {
    let given = request.idea.as_deref().map(|text| checked(project, "idea", text)).transpose()?;
    let Goal::Revise { phase, instruction } = &request.goal else { return Ok(given) };
    let change = format!("Change: {}", checked(project, "change", instruction)?);
    let idea = given.as_deref().or(snapshot.idea()).unwrap_or_default();
    Ok(if phase.is_none() { Some(with_paragraph(idea, &change)) } else { given })
}

/// A user's text as it is stored. `what` names it to them.
pub fn checked(project: &Project, what: &str, text: &str) -> Result<String, Failure> {
    match project.scanner.find(text).first() {
        Some(finding) => Err(Failure {
            message: format!("the {what} holds {}", finding.description),
            ..secret_in(what, finding)
        }),
        None => Ok(tidy(text)),
    }
}

/// A command that failed and is run again adds its paragraph once.
pub fn with_paragraph(idea: &str, paragraph: &str) -> String {
    let idea = tidy(idea);
    if idea.ends_with(paragraph) { idea } else { format!("{idea}\n{paragraph}") }
}

fn tidy(text: &str) -> String {
    format!("{}\n", text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n"))
}
