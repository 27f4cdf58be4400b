//! The text that a spec starts from.

use xchecker_protocol::Failure;

use crate::config::Project;
use crate::context::secret_in;

/// The idea as it is stored. One that holds a secret is refused, and so never reaches the disk.
pub fn checked(project: &Project, text: &str) -> Result<String, Failure> {
    match project.scanner.find(text).first() {
        Some(finding) => Err(Failure {
            message: format!("the idea holds {}", finding.description),
            ..secret_in("idea", finding)
        }),
        None => {
            Ok(format!("{}\n", text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n")))
        }
    }
}
