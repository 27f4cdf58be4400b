//! `xc check` and `xc trace`. The rules themselves are tested beside their code.

use crate::support::*;

fn findings(project: &Project, args: &[&str]) -> String {
    let found = project.xc(&[&["check", "--json"], args].concat()).json()["diagnostics"].take();
    let finding = |found: &Value| {
        format!("{} {}:{}", found["code"], found["spec_id"], found["line"]).replace('"', "")
    };
    found.as_array().unwrap().iter().map(finding).collect::<Vec<_>>().join(", ")
}

#[test]
fn an_error_is_exit_1_at_its_place_in_every_format_and_warnings_are_not() {
    let (project, server) = Project::with_the_demos_spec();
    project.xc(&["check"]).exits(0).prints("0 errors and 1 warning in 1 spec");
    let tasks = Project::document_path("tasks");
    project.edit(&tasks, "_Requirements: 2.4, 3.1_", "_Requirements: 2.4, 3.1, 3.9_");

    project
        .xc(&["check", "csv"])
        .exits(1)
        .prints(&format!("{tasks}:23:32: error[unknown-reference]: there is no criterion 3.9\n"));
    let github = project.xc(&["check", "--format", "github"]).exits(1);
    github.prints(&format!(
        "::error file={tasks},line=23,col=32,endColumn=35,title=unknown-reference::there is no"
    ));
    let sarif: Value =
        serde_json::from_str(&project.xc(&["check", "--format", "sarif"]).exits(1).stdout).unwrap();
    let result = &sarif["runs"][0]["results"][1];
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&json!("unknown-reference"), &json!("error"))
    );
    let region = json!({"startLine": 23, "startColumn": 32, "endColumn": 35});
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": tasks}, "region": region})
    );
    let found =
        project.xc(&["check", "--json", "--no-daemon"]).exits(1).json()["diagnostics"][1].take();
    assert_eq!((&found["path"], &found["severity"]), (&json!(tasks), &json!("error")));
    project.xc(&["check", "cvs"]).exits(2);
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_rule_is_switched_off_by_flag_or_config() {
    let (project, server) = Project::with_the_demos_spec();
    assert_eq!(findings(&project, &[]), "open-question csv:66");
    assert_eq!(findings(&project, &["--disable", "open-question"]), "");
    project.configure(&server, "[check]\ndisable = ['open-question']");
    assert_eq!(findings(&project, &[]), "");
    project.configure(&server, "[check]\ndisable = ['open-questions']");
    project.xc(&["check"]).exits(2).says("open-question");
}

#[test]
fn files_are_looked_for_as_they_are_now() {
    let (project, _server) = Project::with_the_demos_spec();
    let only = |project: &Project| findings(project, &["csv", "--disable", "open-question"]);
    let other = ".xchecker/specs/other/artifacts/20-tasks.md";
    project.write(other, "- [ ] 1. Sort the rows in timesheet/report.py\n");
    assert_eq!(only(&project), "shared-file csv:12");
    project.edit(other, "[ ]", "[x]");
    assert_eq!(only(&project), "");

    std::fs::remove_file(project.root.join("timesheet/report.py")).unwrap();
    assert_eq!(only(&project), "missing-file csv:5");
    project.write(other, b"\xff\xff");
    assert_eq!(findings(&project, &["other"]), "unreadable other:1");
}

#[test]
fn the_review_is_given_the_findings() {
    let (project, server) = Project::through("tasks");
    project.xc(&["run", "csv"]).exits(0);
    let calls = server.take_calls();
    assert_has(&calls[0].prompt(), "00-requirements.md:12: no task cites criterion 1.2");
    assert_lacks(&calls[1].prompt(), "no task cites");
}

#[test]
fn a_trace_ties_each_criterion_to_its_sections_tasks_and_state() {
    let (project, _server) = Project::with_the_demos_spec();
    project.edit(Project::document_path("tasks"), "[ ] 1.1", "[x] 1.1");
    project.edit(Project::document_path("tasks"), "[ ] 2.2", "[x] 2.2");
    project.edit(Project::document_path("tasks"), ", NFR1_", "_");
    let rows = project.xc(&["trace", "csv", "--json"]).exits(0).json()["rows"].take();
    assert_eq!(column(&rows, "criterion"), "1.1 1.2 1.3 2.1 2.2 2.3 2.4 3.1 3.2 3.3 4.1 4.2 NFR1");
    assert_eq!(
        column(&rows, "state"),
        "planned started planned planned planned planned planned planned done done started planned uncovered"
    );
    let sections = [
        "CSV renderer (timesheet/report.py, changed)",
        "Command line (timesheet/__main__.py, changed)",
    ];
    assert_eq!(
        (&rows[8]["requirement"], &rows[8]["design_sections"]),
        (&json!("3"), &json!(sections))
    );
    project
        .xc(&["trace", "csv"])
        .exits(0)
        .prints("1.1✓ 1.2")
        .prints("12 with tasks, 2 done, 0 verified");
    project
        .xc(&["trace", "csv", "--format", "markdown"])
        .exits(0)
        .prints("| 3 | 3.2 | The tool SHALL end")
        .prints("| 2.2 | done |");
}
