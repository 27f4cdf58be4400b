//! Checks that a run could work, without making a paid call.

use std::path::Path;

use jiff::Timestamp;
use xchecker_protocol::project::{Check, CheckStatus, Diagnosis};
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, Phase};

use crate::config::{Project, ProviderKind, RunnerMode};
use crate::llm::{Program, Provider};
use crate::spec::Engine;
use crate::store::{self, SpecDir, StoreError, files};

pub async fn diagnose(
    engine: &Engine,
    state_dir: &Path,
    project: Result<Project, Failure>,
) -> Diagnosis {
    let mut checks = vec![
        check("write_permissions", write_permissions(state_dir)),
        check("atomic_rename", atomic_rename(state_dir)),
        receipts(state_dir),
    ];
    match project {
        Err(failure) => checks.push(check("config_parse", Err(failure))),
        Ok(project) => {
            checks.push(unless_any("config_parse", "the config is valid", &project.warnings()));
            checks.push(check("runner_selection", runner(&project)));
            checks.extend(provider(engine, &project).await);
            checks.iter_mut().for_each(|check| {
                check.details = project.scanner.redact(&check.details).into_owned()
            });
        }
    }
    checks.sort_by(|a, b| a.name.cmp(&b.name));
    let ok = checks.iter().all(|check| check.status != CheckStatus::Fail);
    Diagnosis { emitted_at: Timestamp::now(), ok, checks }
}

fn check(name: &str, outcome: Result<String, Failure>) -> Check {
    match outcome {
        Ok(details) => Check { name: name.into(), status: CheckStatus::Pass, details, hint: None },
        Err(failure) => Check {
            name: name.into(),
            status: CheckStatus::Fail,
            details: failure.to_string(),
            hint: failure.hint,
        },
    }
}

/// Passes with `fine`, or warns of `problems`.
fn unless_any(name: &str, fine: &str, problems: &[String]) -> Check {
    match problems {
        [] => check(name, Ok(fine.into())),
        _ => Check { status: CheckStatus::Warn, ..check(name, Ok(problems.join("; "))) },
    }
}

fn write_permissions(state_dir: &Path) -> Result<String, Failure> {
    files::create_ignored_dir(&state_dir.join("run"))?;
    tempfile::tempfile_in(state_dir).map_err(StoreError::io("write in", state_dir))?;
    Ok(format!("{} is writable", state_dir.display()))
}

fn atomic_rename(state_dir: &Path) -> Result<String, Failure> {
    let dir = tempfile::tempdir_in(state_dir.join("run"))
        .map_err(StoreError::io("write in", state_dir))?;
    files::write(&dir.path().join("probe"), b"probe")?;
    Ok("files can be replaced atomically".into())
}

fn receipts(state_dir: &Path) -> Check {
    let (mut total, mut problems) = (0, Vec::new());
    for id in store::spec_ids(state_dir).unwrap_or_default() {
        match SpecDir::open(state_dir, &id).and_then(|spec| Ok((spec.receipt_ids()?, spec))) {
            Ok((ids, spec)) => {
                total += ids.len();
                problems.extend(ids.iter().filter_map(|id| spec.receipt(id).err()));
            }
            Err(error) => problems.push(error.to_string()),
        }
    }
    problems.sort();
    let hint = (!problems.is_empty())
        .then(|| "a corrupt receipt is passed over; restore it from git, or delete it".into());
    Check {
        hint,
        ..unless_any("receipts", &format!("{} can be read", count(total, "receipt")), &problems)
    }
}

fn runner(project: &Project) -> Result<String, Failure> {
    match project.config.runner.mode {
        RunnerMode::Wsl => Err(Failure::usage("the WSL runner is not available")
            .hint("set the runner mode to \"native\"")),
        mode => Ok(format!("{mode}: programs run natively")),
    }
}

async fn provider(engine: &Engine, project: &Project) -> Vec<Check> {
    let provider = match Provider::for_phase(project, &engine.clients, Phase::Requirements) {
        Ok(provider) => provider,
        Err(failure) => return vec![check("llm_provider", Err(failure))],
    };
    let address = provider.url().map(|url| format!(" at {}", url.0)).unwrap_or_default();
    let summary = format!("{} with the model {}{address}", provider.kind, provider.model);
    let mut checks = vec![unless_any("llm_provider", &summary, provider.stands_in.as_slice())];
    if let Some(program) = provider.program() {
        checks.extend(program_checks(provider.kind, program).await);
    }
    checks
}

async fn program_checks(kind: ProviderKind, program: &Program) -> [Check; 2] {
    let name = if kind == ProviderKind::ClaudeCli { "claude" } else { "gemini" };
    [
        check(&format!("{name}_path"), Ok(program.path.display().to_string())),
        check(&format!("{name}_version"), program.version().await),
    ]
}
