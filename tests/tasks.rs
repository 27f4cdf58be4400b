//! Handing out tasks in order, and ticking them on evidence.

use crate::support::*;

fn task(project: &Project, verb: &str, id: &str) -> Ran {
    project.xc(&["task", verb, "csv", id])
}

fn listed(project: &Project, field: &str) -> String {
    column(&project.xc(&["task", "list", "csv", "--json"]).exits(0).json()["tasks"], field)
}

#[test]
fn the_brief_has_the_task_its_criteria_its_design_and_its_files() {
    let (project, server) = Project::with_the_demos_spec();
    task(&project, "done", "1.1").exits(0);
    let brief = project.xc(&["task", "next", "csv"]).exits(0).stdout;
    for part in [
        "# Task 1.2 of csv: Add `render_csv` and `--format`",
        "\n  - Done when: tests show",
        "- **2.1** The CSV SHALL start with the header",
        "- **NFR1** The export runs",
        "### CSV renderer",
        "def render_csv(rows",
        "- `timesheet/report.py`\n",
        "- `tests/test_cli.py` (not there yet)",
        "xc task done csv 1.2",
    ] {
        assert_has(&brief, part);
    }
    assert_lacks(&brief, "**4.1**");
    assert_lacks(&brief, "Testing Strategy");
    assert_eq!(server.calls(), 0);
}

#[test]
fn tasks_are_done_in_the_order_of_their_dependencies_and_only_checkboxes_change() {
    let (project, _server) = Project::with_the_demos_spec();
    project.xc(&["run", "csv"]).exits(0);
    let saved = format!("\u{feff}{}", project.document("tasks").replace('\n', "\r\n"));
    project.write(Project::document_path("tasks"), &saved);
    task(&project, "start", "2.1").exits(2).says("waits for 1.2");
    task(&project, "done", "1").exits(2).says("waits for 1.1, 1.2");
    task(&project, "done", "9").exits(2).says("no task 9");
    project.xc(&["task", "start", "csv", "3.1", "--force"]).exits(0);
    assert_eq!(listed(&project, "state"), "open open open open open open open started started");

    let mut order = Vec::new();
    while let Some(id) =
        project.xc(&["task", "next", "csv", "--json"]).exits(0).json()["task"]["id"].as_str()
    {
        task(&project, "done", id).exits(0);
        order.push(id.to_owned());
    }
    assert_eq!(order, ["1.1", "1.2", "3.1", "2.1", "2.2", "2.3"]);
    assert_eq!(project.document("tasks"), saved.replace("[ ]", "[x]"));
    assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");

    task(&project, "reopen", "2.2").exits(0).prints("2 Cover awkward input");
    assert_eq!(listed(&project, "state"), "done done done started done open done done done");
}

#[test]
fn a_task_is_ticked_only_if_the_verify_command_passes_and_either_way_there_is_evidence() {
    let (project, server) = Project::with_the_demos_spec();
    project.write("token", github_token());
    project.configure(
        &server,
        "[tasks]\nverify = 'read t <token; echo $XCHECKER_TASK $t; test -e built'",
    );
    project
        .xc_in("src", &["task", "done", "csv", "1.1"])
        .exits(1)
        .says("task 1.1 is left as it was")
        .says("1.1 [REDACTED");
    project
        .xc(&["task", "list", "csv"])
        .exits(0)
        .prints("[ ] 1.1 Pin what the command does today  (failed to verify)");

    project.write("built", "");
    let done =
        project.xc_in("src", &["task", "done", "csv", "1.1", "--json"]).exits(0).json()["task"]
            .take();
    assert_eq!((&done["state"], &done["evidence"]["exit_code"]), (&json!("done"), &json!(0)));
    let evidence = project.files(".xchecker/specs/csv/evidence");
    assert_eq!(evidence.len(), 2);
    evidence.values().for_each(|record| assert_lacks(record, &github_token()));

    let request = json!({"spec_id": "csv", "goal": {"task": {"id": "1.2", "state": "done"}}});
    let refusal = Rpc::connect(&project).request("job.submit", json!({"request": request}));
    assert_has(refusal["error"]["message"].as_str().unwrap(), "not trusted");
}

#[test]
fn a_save_while_the_verify_command_runs_is_kept() {
    let (project, server) = Project::with_the_demos_spec();
    let tasks = Project::document_path("tasks");
    project.configure(&server, &format!("[tasks]\nverify = 'echo My note >>{tasks}'"));
    project.edit(&tasks, "1.2, 4.1_\n", "1.2, 4.1_\n    - **Recheck:** 1.2 changed\n");
    task(&project, "done", "1.1").exits(0);
    assert!(
        project.document("tasks").ends_with("My note\n")
            && project.document("tasks").contains("[x] 1.1")
    );
    assert_lacks(&project.document("tasks"), "Recheck");
}

#[test]
fn tasks_that_wait_for_each_other_are_not_taken_for_done() {
    let (project, _server) = Project::with_the_demos_spec();
    project.write(
        Project::document_path("tasks"),
        "- [ ] 1. A (depends on 2)\n- [ ] 2. B (depends on 1)\n",
    );
    project.xc(&["task", "next", "csv"]).exits(1).says("wait for each other");
}

#[test]
fn a_plan_in_which_a_slip_hides_tasks_is_neither_worked_from_nor_finished() {
    let (project, _server) = Project::with_the_demos_spec();
    let path = Project::document_path("tasks");
    let done = project.read(&path).replace("[ ]", "[x]");
    project.write(&path, &done);
    task(&project, "reopen", "1").exits(2).says("reopen one of those");
    for slip in ["- [] 2.", "```\n- [ ] 2."] {
        project.write(&path, done.replace("- [x] 2. ", &format!("{slip} ")));
        project.xc(&["task", "next", "csv"]).exits(2).says("20-tasks.md:17");
        let gate = ["gate", "csv", "--require-tasks-done"];
        project.xc(&gate).exits(1).prints("some tasks cannot be read");
    }
}
