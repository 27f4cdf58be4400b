//! `xc gate` judges the files as they are now.

use std::fs;

use crate::support::*;

fn gate(project: &Project, args: &[&str]) -> Ran {
    project.xc(&[&["gate", "csv"], args].concat())
}

#[test]
fn phases_count_in_the_order_of_the_pipeline_and_not_of_the_alphabet() {
    let (project, _server) = Project::through("requirements");
    gate(&project, &["--min-phase", "requirements"]).exits(0);
    for later in ["design", "tasks", "review", "fixup", "final"] {
        gate(&project, &["--min-phase", later]).exits(1).prints("design has no document");
    }
    gate(&project, &[]).exits(1).prints("Minimum phase: tasks");
    project.xc(&["run", "csv", "--through", "tasks"]).exits(0);
    gate(&project, &[]).exits(0);
    gate(&project, &["--min-phase", "review"]).exits(1);
}

#[test]
fn a_dry_run_a_failed_run_and_deleted_documents_do_not_pass() {
    let (project, server) = Project::served();
    let least = ["--min-phase", "requirements"];
    project.xc(&["gate", "--all"]).exits(1).prints("no specs");
    project.xc(&["spec", "csv", "--idea", IDEA, "--dry-run"]).exits(0);
    gate(&project, &least).exits(2);
    project.xc(&["init", "csv"]).exits(0);
    project.xc(&["spec", "csv", "--idea", IDEA, "--dry-run"]).exits(0);
    gate(&project, &least).exits(1);

    server.script([Reply::error(401, "", "no")]);
    project.xc(&["spec", "csv", "--idea", IDEA]).exits(70);
    gate(&project, &least).exits(1).prints("requirements has failed");

    project.xc(&["run", "csv"]).exits(0);
    server.script([Reply::error(401, "", "no")]);
    project.xc(&["resume", "csv", "--phase", "design"]).exits(70);
    gate(&project, &["--min-phase", "final"]).exits(0);
    fs::remove_dir_all(project.root.join(".xchecker/specs/csv/artifacts")).unwrap();
    gate(&project, &least).exits(1).prints("requirements has no document");
}

#[test]
fn in_a_fresh_clone_with_no_key_it_passes_until_a_document_goes_stale() {
    let (project, _server) = Project::through("tasks");
    project.xc(&["run", "other", "--idea", IDEA, "--through", "tasks"]).exits(0);
    let clone = project.cloned();
    clone.write(
        ".xchecker/config.toml",
        "[llm]\nprovider = 'anthropic'\n[hooks.pre_phase.tasks]\ncommand = 'echo >ran'",
    );
    clone.write("src/report.rs", "// Drift is no fault: someone is writing the code.");
    let before = clone.all_files("");
    clone.xc(&["gate", "--all", "--no-daemon"]).exits(0).prints("2 of 2 specs passed");
    assert_eq!(clone.all_files(""), before);

    clone.edit(documents::REQUIREMENTS_PATH, "print nothing", "print a dash");
    let verdict = gate(&clone, &["--no-daemon", "--json"]).exits(1).json();
    assert_eq!(
        (&verdict["schema_version"], &verdict["conditions"][0]["actual"]),
        (&json!("gate-json.v1"), &json!("requirements"))
    );
    assert_has(verdict["failure_reasons"][0].as_str().unwrap(), "design is stale");
    assert_eq!(
        column(&clone.xc(&["gate", "--all", "--json"]).exits(1).json()["specs"], "passed"),
        "false true"
    );

    fs::remove_dir_all(clone.root.join(".xchecker/specs/csv/receipts")).unwrap();
    gate(&clone, &[]).exits(1).prints("has no receipt");
}

#[test]
fn each_further_condition_fails_until_it_is_met() {
    let (project, _server) = Project::through("final");
    let fails_until = |flag: &[&str], reason: &str, meet: &dyn Fn()| {
        gate(&project, flag).exits(1).prints(reason);
        meet();
        gate(&project, flag).exits(0);
    };
    let tasks = Project::document_path("tasks");
    let xc = |args: &[&str]| drop(project.xc(args).exits(0));
    fails_until(&["--fail-on-pending-fixups"], "are pending", &|| {
        xc(&["run", "csv", "--apply-fixups"])
    });
    fails_until(&["--min-coverage", "51"], "no task cites 1.2", &|| {
        project.edit(&tasks, "1.1_", "1.1, 1.2, 1.9_")
    });
    fails_until(&["--fail-on-lint"], "there is no criterion 1.9", &|| {
        project.edit(&tasks, ", 1.9_", "_\n    - TBD")
    });
    fails_until(&["--fail-on-lint=warnings"], "[placeholder]", &|| {
        project.edit(&tasks, "TBD", "Soon")
    });
    fails_until(&["--require-tasks-done"], "not done: 1.1", &|| {
        xc(&["task", "done", "csv", "1.1"])
    });
    fails_until(&["--require-approval"], "design is not approved", &|| {
        PHASES[..3].iter().for_each(|phase| xc(&["approve", "csv", "--phase", phase]));
    });

    for (path, text) in project.files(".xchecker/specs/csv/receipts") {
        project.write(path, text.replace("\"emitted_at\":\"20", "\"emitted_at\":\"19"));
    }
    fails_until(&["--max-phase-age", "7d"], "the last phase to succeed", &|| {
        xc(&["resume", "csv", "--phase", "final"])
    });
}

#[test]
fn the_policy_file_is_read_in_both_spellings_and_flags_override_it() {
    let (project, _server) = Project::through("design");
    let conditions = |args: &[&str]| {
        column(&gate(&project, &[args, &["--json"]].concat()).json()["conditions"], "name")
    };
    project.write(project.outside("home/.config/xchecker/policy.toml"), "min_phase = 'final'");
    assert_eq!(conditions(&[]), "Minimum phase: final");
    project.write(
        ".xchecker/policy.toml",
        "\u{feff}min_phase = 'Design'\r\nmax_phase_age = { secs = 3600, nanos = 0 }\r\n",
    );
    assert_eq!(conditions(&[]), "Minimum phase: design Phase age: 3600s");
    project.write(
        "ci.toml",
        "min_phase = 'review'\nmax_phase_age = '2 weeks'\nfail_on_lint = 'errors'",
    );
    assert_eq!(
        conditions(&["--policy", "ci.toml"]),
        "Minimum phase: review Phase age: 2 weeks Lint"
    );
    let flags = [
        "--policy",
        "ci.toml",
        "--min-phase",
        "design",
        "--max-phase-age",
        "1h",
        "--fail-on-lint=never",
    ];
    assert_eq!(conditions(&flags), "Minimum phase: design Phase age: 1h");

    gate(&project, &["--policy", "none.toml"]).exits(2);
    gate(&project, &["--max-phase-age", "soon"]).exits(2).says("as in 7d");
    project.write(".xchecker/policy.toml", "\nmin_phases = 'design'");
    gate(&project, &[]).exits(2).says("policy.toml:2").says("min_phase`");
}
