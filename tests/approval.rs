//! With `require_approval`, a phase waits until a person has approved what it builds on.

use crate::support::*;

fn approve(project: &Project, phase: &str) -> Ran {
    project.xc(&["approve", "csv", "--phase", phase])
}

#[test]
fn later_phases_wait_for_the_approval_of_exactly_that_content() {
    let (project, server) = Project::served();
    project.configure(&server, "[defaults]\nrequire_approval = true");
    project
        .xc(&["run", "csv", "--idea", IDEA])
        .exits(0)
        .prints("xc approve csv --phase requirements");
    project.xc(&["run", "csv"]).exits(0).prints("wait until requirements is approved");
    project.xc(&["run", "csv", "--dry-run"]).exits(0).prints("would wait for an approval");
    for command in ["resume", "prompt"] {
        project.xc(&[command, "csv", "--phase", "design"]).exits(2).says("xc approve");
    }
    approve(&project, "design").exits(2).says("no design document");
    assert_eq!(server.take_phases(), "requirements");

    for (phase, next) in
        [("requirements", "design"), ("design", "tasks"), ("tasks", "review final")]
    {
        approve(&project, phase).exits(0);
        project.xc(&["run", "csv"]).exits(0);
        assert_eq!(server.take_phases(), next);
    }
    project.edit(Project::document_path("tasks"), "[ ] 1.1", "[x] 1.1");
    assert_eq!(project.cloned().phases("approved"), "true true true false false false");

    project.edit(Project::document_path("design"), "MARK_design", "Mine");
    assert_eq!(project.phases("approved"), "true false true false false false");
    project.xc(&["run", "csv"]).exits(0).prints("xc approve csv --phase design");
    assert_eq!(server.calls(), 0);
    project.xc(&["approve", "csv", "--phase", "tasks", "--revoke"]).exits(0);
    assert_eq!(project.phases("approved"), "true false false false false false");
}

#[test]
fn by_default_an_approval_is_recorded_and_nothing_waits_for_one() {
    let (project, server) = Project::through("design");
    approve(&project, "design").exits(0).prints("10-design.md is approved");
    project.xc(&["status", "csv"]).exits(0).prints("approved");
    project.xc(&["run", "csv"]).exits(0);
    assert_eq!(server.take_phases(), "tasks review final");
}
