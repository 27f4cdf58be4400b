//! The user's commands before and after a phase.

use std::fmt;

use xchecker_protocol::{Failure, Phase};

use crate::config::{self, OnFail, Project};
use crate::process::{self, Running};
use crate::store::SpecDir;

#[derive(Debug, Clone, Copy)]
pub enum When {
    PrePhase,
    PostPhase,
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PrePhase => "pre_phase",
            Self::PostPhase => "post_phase",
        })
    }
}

pub struct Hook<'a> {
    project: &'a Project,
    settings: &'a config::Hook,
    when: When,
    phase: Phase,
}

impl<'a> Hook<'a> {
    pub fn of(project: &'a Project, when: When, phase: Phase) -> Option<Self> {
        let table = match when {
            When::PrePhase => &project.config.hooks.pre_phase,
            When::PostPhase => &project.config.hooks.post_phase,
        };
        Some(Self { project, settings: table.get(&phase)?, when, phase })
    }

    /// Whether its failure is the phase's too.
    pub fn is_binding(&self) -> bool {
        self.settings.on_fail == OnFail::Fail
    }

    /// Returns what it printed. Dropping the future ends its processes.
    pub async fn run(&self, spec: &SpecDir) -> Result<String, Failure> {
        let spec_id = &spec.id;
        let Self { project, settings, when, phase } = *self;
        let payload =
            serde_json::json!({"spec_id": spec_id, "phase": phase, "hook_type": when.to_string()});
        let mut command = process::shell(&settings.command, &project.env, &project.cwd);
        command
            .env("XCHECKER_SPEC_ID", spec_id.as_str())
            .env("XCHECKER_PHASE", phase.name())
            .env("XCHECKER_HOOK_TYPE", when.to_string())
            .env("XCHECKER_PROJECT_ROOT", &project.root)
            .env("XCHECKER_DOCUMENT", spec.document_file(phase));

        let defaults = &project.config.defaults;
        let run = async {
            let running =
                Running::spawn(command, format!("{payload}\n"), defaults.stderr_cap_bytes.0)?;
            running.finish(defaults.stdout_cap_bytes.0).await
        };
        let problem = match tokio::time::timeout(settings.timeout.seconds(), run).await {
            Ok(Ok((stdout, exit))) => {
                let output = project.scanner.redact(&(stdout + &exit.stderr)).into_owned();
                if exit.status.success() {
                    return Ok(output);
                }
                format!("failed ({}){}", exit.status, process::quote(&output))
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("did not finish within {} s", settings.timeout.0),
        };
        Err(Failure {
            location: project.location_of(&format!("hooks.{when}.{phase}.command")),
            ..Failure::failed(format!("the {when} hook {problem}"))
        })
    }
}
