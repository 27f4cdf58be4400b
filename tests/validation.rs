//! Warnings, strict mode and repairs.

use crate::support::*;

const FIRST: [&str; 4] = ["spec", "csv", "--idea", IDEA];

fn chatty(attempt: usize) -> Reply {
    Reply::Whole(format!("Here is attempt {attempt}.\n\n# Requirements\n"))
}

#[test]
fn by_default_findings_are_warnings_in_the_output_and_the_receipt() {
    let (project, server) = Project::served();
    server.script([chatty(1)]);
    project
        .xc(&FIRST)
        .exits(0)
        .says("opens with a remark")
        .says("at least 30 lines")
        .says("## Functional Requirements");
    assert_eq!(project.receipt("requirements")["warnings"].as_array().unwrap().len(), 4);
    assert_eq!(server.take_calls().len(), 1);
}

#[test]
fn strict_mode_sends_the_findings_back_and_accepts_the_repair() {
    let (project, server) = Project::served();
    server.script([chatty(1)]);
    project.xc(&[&FIRST[..], &["--strict-validation"]].concat()).exits(0);
    let repair = server.take_calls().remove(1).prompt();
    assert_has(&repair, "Here is attempt 1.");
    assert_has(&repair, "- it needs at least 30 lines and has 1");
    assert_eq!(project.document("requirements"), documents::for_phase("requirements"));
}

#[test]
fn strict_mode_gives_up_after_two_repairs_and_keeps_every_reply() {
    let (project, server) = Project::served();
    project.configure(&server, "[defaults]\nstrict_validation = true");
    server.script((1..=4).map(chatty));
    project
        .fails(&FIRST, "requirements", 1)
        .says("--> .xchecker/specs/csv/history/00-requirements-");
    assert_eq!(server.take_calls().len(), 3);
    (1..=3).for_each(|attempt| assert_has(&project.history(), &format!("attempt {attempt}")));
    assert_eq!(
        project.phases("status"),
        "failed not_started not_started not_started not_started not_started"
    );
    project.xc(&[&FIRST[..], &["--no-strict-validation"]].concat()).exits(0);
}

#[test]
fn a_reply_that_has_lost_the_structure_never_replaces_the_document() {
    let (project, server) = Project::through("final");
    for (phase, reply) in [
        ("requirements", "# Requirements\n\nNo change."),
        ("design", "# Design"),
        ("tasks", "# Plan"),
        ("review", "Fine."),
    ] {
        server.script([Reply::Whole(reply.into()), Reply::Whole(reply.into())]);
        project
            .fails(&["resume", "csv", "--phase", phase], phase, 1)
            .says("the current document stays");
        assert_eq!(project.document(phase), documents::for_phase(phase));
    }
}
