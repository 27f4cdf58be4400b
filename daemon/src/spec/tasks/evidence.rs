//! Runs the project's `verify` command for a task, and keeps a record of how that went.

use std::collections::HashMap;
use std::time::Instant;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xchecker_protocol::Failure;
use xchecker_protocol::job::EventKind;
use xchecker_protocol::task::Evidence;

use crate::process::{self, Running};
use crate::spec::run::Run;
use crate::store::{SchemaVersion, SpecDir, StoreError, files, stamp};

const FOLDER: &str = "evidence";
/// A test suite says far more than a hook.
const MAX_OUTPUT_BYTES: usize = 64 << 20;
const KEPT_BYTES: usize = 4096;

#[derive(Serialize, Deserialize)]
struct Record {
    schema_version: SchemaVersion,
    #[serde(flatten)]
    evidence: Evidence,
}

/// By task. A record that cannot be read is passed over.
pub fn latest(spec: &SpecDir) -> Result<HashMap<String, Evidence>, StoreError> {
    let mut names = files::names_in(&spec.path.join(FOLDER))?;
    names.sort();
    let records =
        names.iter().filter_map(|name| spec.json::<Record>(&format!("{FOLDER}/{name}")).ok()?);
    Ok(records.map(|record| (record.evidence.task.clone(), record.evidence)).collect())
}

/// Fails unless the command passes. Either way there is a record.
pub async fn gather(
    run: &Run<'_>,
    command: &str,
    task: String,
    title: String,
) -> Result<(), Failure> {
    let project = run.project;
    run.emit(EventKind::Verifying { command: run.redact(command) });
    let mut shell = process::shell(command, &project.env, &project.root);
    shell
        .env("XCHECKER_SPEC_ID", run.spec.id.as_str())
        .env("XCHECKER_TASK", &task)
        .env("XCHECKER_PROJECT_ROOT", &project.root);
    let (at, started, limit) = (Timestamp::now(), Instant::now(), project.config.tasks.timeout);
    let running = async {
        Running::spawn(shell, String::new(), MAX_OUTPUT_BYTES)?.finish(MAX_OUTPUT_BYTES).await
    };
    let ended =
        run.cancel.run_until_cancelled(tokio::time::timeout(limit.seconds(), running)).await;
    let (exit_code, output, problem) = match ended.ok_or_else(Failure::cancelled)? {
        Ok(Ok((stdout, exit))) => {
            let problem = (!exit.status.success()).then(|| format!("failed ({})", exit.status));
            let ends = [exit.stderr, stdout].map(|text| {
                process::tail(&project.fit_to_commit(&text), KEPT_BYTES / 2).to_owned()
            });
            (exit.status.code(), ends.concat(), problem)
        }
        Ok(Err(error)) => (None, String::new(), Some(error.to_string())),
        Err(_) => (None, String::new(), Some(format!("did not finish within {} s", limit.0))),
    };

    let (command, elapsed_ms) =
        (project.fit_to_commit(command), started.elapsed().as_millis() as u64);
    let evidence = Evidence {
        task,
        title,
        command,
        passed: problem.is_none(),
        exit_code,
        at,
        elapsed_ms,
        output,
    };
    let within = format!("{FOLDER}/{}.json", stamp::after(None));
    let record = Record { schema_version: SchemaVersion::One, evidence };
    run.spec.write(&within, format!("{:#}\n", serde_json::json!(record)).as_bytes())?;
    let Some(problem) = problem else { return Ok(()) };
    let Evidence { task, command, output, .. } = record.evidence;
    Err(Failure::failed(format!(
        "task {task} is left as it was: `{command}` {problem}{}",
        process::quote(&output)
    ))
    .at(run.spec.public_path(&within))
    .hint("make it pass, then run the command again"))
}
