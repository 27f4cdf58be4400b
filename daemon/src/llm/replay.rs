//! Recorded replies in place of a model, for the demo and for CI.

use std::path::PathBuf;

use xchecker_protocol::Phase;

use super::Request;
use super::call::{Call, CallError, Stop, Tokens};
use crate::config::Project;
use crate::secrets::Scanned;
use crate::store::files;

/// Reads `<dir>/<spec id>/<document's file name>`, so a copy of `artifacts/` is a recording.
#[derive(Debug)]
pub struct Replay {
    pub dir: PathBuf,
}

impl Replay {
    pub fn new(project: &Project) -> Self {
        Self { dir: project.root.join(&project.config.llm.replay.dir) }
    }

    pub fn call(&self, request: &Scanned<Request>, call: &mut Call<'_>) -> Result<Stop, CallError> {
        const HINT: &str = "save a reply there, or choose a real provider with --llm-provider";
        let name =
            request.phase.phase().map_or_else(|| format!("{}.md", request.phase), Phase::file_name);
        let file = self.dir.join(request.spec_id.as_str()).join(name);
        let reply = files::read_text(&file)
            .map_err(|error| CallError::fatal(error.to_string(), HINT))?
            .ok_or_else(|| {
                CallError::fatal(format!("there is no recorded reply at {}", file.display()), HINT)
            })?;
        call.yielded.tokens = Some(Tokens::default());
        call.push(&reply)?;
        Ok(Stop::Complete)
    }
}
