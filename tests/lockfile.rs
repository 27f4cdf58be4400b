//! `lock.json`, and drift from it.

use crate::support::*;

const LOCK: &str = ".xchecker/specs/csv/lock.json";

fn drift(project: &Project, flags: &[&str]) -> Value {
    project.xc(&[&["status", "csv", "--json"], flags].concat()).exits(0).json()["lock_drift"].take()
}

#[test]
fn a_new_model_or_program_is_drift_which_warns_or_with_strict_lock_fails() {
    let project = Project::new();
    let claude = FakeProgram::install(&project, "claude");
    claude.script_a_run();
    project.xc(&["init", "csv", "--create-lock"]).exits(0).prints("haiku and version 2.1.358");
    project.xc(&["spec", "csv", "--idea", IDEA, "--strict-lock"]).exits(0);
    assert_eq!(drift(&project, &[]), Value::Null);
    assert_eq!(
        drift(&project, &["--model", "sonnet"]),
        json!({"model_full_name": {"locked": "haiku", "current": "sonnet"}, "claude_cli_version": null, "schema_version": null})
    );

    claude.set_version("2.2.0 (Claude Code)");
    assert_eq!(
        drift(&project, &[])["claude_cli_version"],
        json!({"locked": "2.1.358", "current": "2.2.0"})
    );
    project
        .fails(&["run", "csv", "--idea", "Another", "--strict-lock"], "requirements", 1)
        .says("--create-lock");
    project.xc(&["run", "csv", "--strict-lock", "--dry-run"]).exits(1);
    assert_eq!(
        (claude.calls(), project.read(".xchecker/specs/csv/problem_statement.txt").trim()),
        (1, IDEA)
    );
    project.xc(&["run", "csv"]).exits(0).says("version is 2.2.0, and lock.json has 2.1.358");

    project.xc(&["init", "csv", "--create-lock"]).exits(0);
    assert_eq!(drift(&project, &[]), Value::Null);
    project.write(".xchecker/config.toml", "[phases.review]\nmodel = 'opus'");
    assert_eq!(drift(&project, &[])["model_full_name"]["current"], "opus");
    assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");
}

#[test]
fn the_xchecker_clis_lockfile_is_read_and_a_corrupt_one_is_named() {
    let project = Project::new();
    FakeProgram::install(&project, "claude");
    project.add_specs(["csv"]);
    let theirs = json!({"schema_version": "1", "created_at": "2026-01-02T03:04:05.678Z", "model_full_name": "haiku", "claude_cli_version": "Code)"});
    project.write(LOCK, theirs.to_string());
    assert_eq!(drift(&project, &[]), Value::Null);

    project.write(LOCK, "<<<<<<< HEAD");
    project.xc(&["status", "csv"]).exits(0).prints("the lockfile is corrupt");
    project.xc(&["run", "csv", "--strict-lock"]).exits(1).says("lock.json");
}
