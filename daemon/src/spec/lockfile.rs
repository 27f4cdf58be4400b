//! A spec's `lock.json`, which pins the model and the program's version, and how they have drifted.

use std::collections::BTreeMap;

use jiff::Timestamp;
use xchecker_protocol::history::Origin;
use xchecker_protocol::project::Lockfile;
use xchecker_protocol::status::{Drift, LockDrift};
use xchecker_protocol::{Failure, Phase};

use super::Engine;
use crate::config::Project;
use crate::llm::{Provider, choose_model};
use crate::store::{LOCK_FILE as FILE, SpecDir, SpecWriter};

const VERSION: &str = "1";

/// Whether a program that the project's config chose may be run to learn its version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Programs {
    Any,
    Trusted,
}

impl Engine {
    pub async fn create_lockfile(
        &self,
        project: &Project,
        spec: &SpecWriter,
    ) -> Result<Lockfile, Failure> {
        let lock = self.current_lockfile(project, Programs::Any).await?;
        spec.replace(FILE, &format!("{:#}\n", serde_json::json!(lock)), Origin::Written)?;
        Ok(lock)
    }

    /// What is in use now. A version that cannot be learnt is left empty.
    async fn current_lockfile(
        &self,
        project: &Project,
        programs: Programs,
    ) -> Result<Lockfile, Failure> {
        let provider = Provider::for_phase(project, &self.clients, Phase::Requirements.into()).ok();
        let kind = provider.as_ref().map_or(project.config.llm.provider, |provider| provider.kind);
        let model = choose_model(project, kind, Phase::Requirements.into())?;
        let mut phase_models = BTreeMap::new();
        for phase in Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup) {
            let own = choose_model(project, kind, phase.into())?;
            phase_models.extend((own != model).then_some((phase, own)));
        }
        let may_run = |provider: &&Provider| {
            programs == Programs::Any || provider.require_trusted_program(project).is_ok()
        };
        let version = match provider.as_ref().filter(may_run).and_then(Provider::program) {
            Some(program) => program.version().await.unwrap_or_default(),
            None => String::new(),
        };
        Ok(Lockfile {
            schema_version: VERSION.into(),
            created_at: Timestamp::now(),
            model_full_name: model,
            phase_models,
            claude_cli_version: version,
        })
    }

    /// `None` if the spec has no lockfile, or nothing has drifted from it.
    pub(super) async fn lock_drift(
        &self,
        project: &Project,
        spec: &SpecDir,
        programs: Programs,
    ) -> Result<Option<LockDrift>, Failure> {
        let Some(text) = spec.text(FILE)? else { return Ok(None) };
        let locked = serde_json::from_str(&text).map_err(|error| {
            Failure::failed(format!("the lockfile is corrupt: {error}"))
                .at(spec.public_path(FILE))
                .hint(relock(spec))
        })?;
        Ok(drift(&locked, &self.current_lockfile(project, programs).await?))
    }

    /// The warnings that a run gives about the lockfile. If `is_strict`, drift is a failure.
    pub(super) async fn check_lockfile(
        &self,
        project: &Project,
        spec: &SpecDir,
        programs: Programs,
        is_strict: bool,
    ) -> Result<Option<String>, Failure> {
        let problem = match self.lock_drift(project, spec, programs).await {
            Ok(None) if is_strict && spec.text(FILE)?.is_none() => {
                let id = &spec.id;
                return Ok(Some(format!(
                    "--strict-lock has nothing to check until `xc init {id} --create-lock`"
                )));
            }
            Ok(None) => return Ok(None),
            Ok(Some(drift)) => {
                Failure::failed(format!("lock_drift: {}", drift.describe().join("; ")))
                    .at(spec.public_path(FILE))
                    .hint(relock(spec))
            }
            Err(failure) => failure,
        };
        if is_strict { Err(problem) } else { Ok(Some(problem.message)) }
    }
}

fn relock(spec: &SpecDir) -> String {
    format!("to pin what is in use now: xc init {} --create-lock", spec.id)
}

fn drift(locked: &Lockfile, current: &Lockfile) -> Option<LockDrift> {
    let differs = |locked: &str, current: &str| {
        (locked != current).then(|| Drift { locked: locked.into(), current: current.into() })
    };
    let model = |lock: &Lockfile, phase| {
        lock.phase_models.get(&phase).unwrap_or(&lock.model_full_name).clone()
    };
    // The xchecker CLI stores "Code)" for a version.
    let is_known =
        |lock: &Lockfile| lock.claude_cli_version.starts_with(|c: char| c.is_ascii_digit());
    let drift = LockDrift {
        model_full_name: Phase::ALL
            .into_iter()
            .find_map(|phase| differs(&model(locked, phase), &model(current, phase))),
        claude_cli_version: differs(&locked.claude_cli_version, &current.claude_cli_version)
            .filter(|_| is_known(locked) && is_known(current)),
        schema_version: differs(&locked.schema_version, &current.schema_version),
    };
    (!drift.describe().is_empty()).then_some(drift)
}
