//! A document that exists is revised: by a patch, with its ids and ticks kept.

use crate::support::documents::{NEW_CRITERION, OLD_CRITERION, REQUIREMENTS_PATH};
use crate::support::*;

const REQUIREMENTS: [&str; 4] = ["resume", "csv", "--phase", "requirements"];

/// Twelve requirements, each with a component and a task.
fn large_spec() -> [String; 3] {
    let each = |part: fn(usize) -> String| (1..=12).map(part).collect::<String>();
    let requirement = |n| {
        let criteria = (1..=4).map(|c| {
            format!("{c}. WHEN report {n} meets case {c} THEN the tool SHALL print commas\n")
        });
        format!(
            "### Requirement {n}: Report {n}\n\n#### Acceptance Criteria\n\n{}\n",
            criteria.collect::<String>()
        )
    };
    let component = |n| {
        format!(
            "### Writer {n}\n\n```rust\nfn write_{n}(rows: &[Row]) -> String\n```\n\nWriter {n} joins cells with commas.\n\n_Requirements: {n}_\n\n"
        )
    };
    let task = |n| {
        format!(
            "- [ ] {n}. Report {n}\n  - [ ] {n}.1 Add `write_{n}`\n    - Files: `src/report.rs`\n    - Done when: its test passes\n    - _Requirements: {n}.1, {n}.2_\n  - [ ] {n}.2 Test the commas of report {n}\n    - _Requirements: {n}.3, {n}.4_\n"
        )
    };
    [
        format!("# Requirements\n\n## Functional Requirements\n\n{}", each(requirement)),
        format!("# Design\n\n## Overview\n\n{}", each(component)),
        format!("# Plan\n\n{}", each(task)),
    ]
}

#[test]
fn one_change_goes_through_a_large_spec_in_small_replies() {
    let (project, server) = Project::served();
    let [requirements, design, tasks] = large_spec().map(|text| text.trim_end().to_owned() + "\n");
    assert!((requirements.clone() + &design + &tasks).lines().count() >= 300);
    let review = "# Review\n\nFIXUP PLAN: none\n".into();
    server.script([requirements.clone(), design.clone(), tasks, review].map(Reply::Whole));
    project.xc(&["run", "csv", "--idea", IDEA, "--strict-validation"]).exits(0);
    project.edit(Project::document_path("tasks"), "[ ] 7.1", "[x] 7.1");
    project.edit(Project::document_path("tasks"), "[ ] 8.1", "[x] 8.1");
    let ticked = project.document("tasks");
    server.take_calls();

    let criterion = "2. WHEN report 7 meets case 2 THEN the tool SHALL print commas";
    let (with_tabs, last) = (criterion.replace("commas", "tabs"), "    - _Requirements: 7.3, 7.4_");
    let new_task = format!("{last}\n  - [ ] 7.3 Print tabs in case 2\n    - _Requirements: 7.2_");
    let replies = [
        Reply::patch(&[(criterion, &with_tabs)]),
        Reply::patch(&[("Writer 7 joins cells with commas.", "Writer 7 joins cells with tabs.")]),
        Reply::patch(&[(last, &new_task)]),
        Reply::no_change(),
        Reply::no_change(),
    ];
    for (reply, document) in replies.iter().zip([&requirements, &design, &ticked]) {
        assert!(matches!(reply, Reply::Whole(text) if text.len() * 5 <= document.len()));
    }
    server.script(replies);
    let revise = ["revise", "csv", "use tabs in case 2 of report 7", "--strict-validation"];
    project.xc(&revise).exits(0).prints("00-requirements.md  +1 -1").prints("to recheck: 7.1.");

    let calls = server.take_calls();
    assert_eq!(calls.len(), 5);
    assert_has(&calls[0].prompt(), "+Change: use tabs in case 2 of report 7");
    assert_has(&calls[2].prompt(), &format!("-{criterion}\n+{with_tabs}\n"));
    assert_eq!(project.document("requirements"), requirements.replace(criterion, &with_tabs));
    assert_eq!(
        project.document("design"),
        design.replace("7 joins cells with commas", "7 joins cells with tabs")
    );
    let flag = "    - **Recheck:** 7.2 changed in the requirements after this task was written.\n";
    assert_eq!(
        project.document("tasks"),
        ticked.replace(last, &new_task).replace("7.1, 7.2_\n", &format!("7.1, 7.2_\n{flag}"))
    );
    assert_has(&project.document("final"), "case 2 THEN the tool SHALL print tabs | 7.1, 7.3 |");

    project.edit(Project::document_path("tasks"), flag, "");
    project.xc(&revise).exits(0).prints("nothing to do");
    assert_eq!(project.xc(&["status", "csv", "--json"]).json()["flagged_tasks"], json!([]));
    project.xc(&["verify", "csv"]).exits(0);
}

#[test]
fn a_change_to_one_phase_leaves_the_idea_and_the_later_documents_alone() {
    let (project, server) = Project::through("tasks");
    project
        .write(Project::document_path("design"), project.document("design").replace('\n', "\r\n"));
    server.script([Reply::patch(&[("MARK_design", "Use a trait.\nOnly one.")])]);
    project.xc(&["revise", "csv", "--phase", "design", "use a trait"]).exits(0);
    let calls = server.take_calls();
    assert_eq!(calls.len(), 1);
    assert_has(&calls[0].prompt(), "use a trait");
    assert_has(&project.document("design"), "\r\nUse a trait.\r\nOnly one.\r\n");
    assert_eq!(project.read(IDEA_PATH), format!("{IDEA}\n"));
    assert_eq!(project.phases("freshness"), "fresh fresh stale null null null");
    project.xc(&["history", "csv"]).exits(0).prints("local, \"use a trait\"");
}

#[test]
fn a_revision_that_cannot_work_is_refused_before_any_call() {
    let (project, server) = Project::through("requirements");
    let before = project.files("");
    project.xc(&["revise", "csv", " "]).exits(2).says("the change is empty");
    project.xc(&["revise", "csv", "--phase", "design", "x"]).exits(2).says("no design document");
    project.xc(&["revise", "csv", "--phase", "fixup", "x"]).exits(2).says("code writes");
    project.xc(&["revise", "csv", "also TSV", "--dry-run"]).exits(0).prints("would run");
    assert_eq!(project.files(""), before);
    for phase in [&[][..], &["--phase", "requirements"]] {
        project.xc(&[&["revise", "csv", &github_token()], phase].concat()).exits(8);
    }
    assert_lacks(
        &project.all_files(".xchecker").into_values().collect::<String>(),
        &github_token(),
    );
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_patch_that_does_not_fit_is_asked_for_once_more_as_a_whole_document() {
    let (project, server) = Project::through("requirements");
    let misfit = Reply::patch(&[("9. Not in the document", "9. MARK_misfit")]);
    let whole = project.document("requirements").replace(OLD_CRITERION, NEW_CRITERION);
    server.script([misfit.clone(), Reply::Whole(whole.clone())]);
    project.xc(&REQUIREMENTS).exits(0).says("a patch that cannot be applied");
    assert_has(&server.take_calls()[1].prompt(), "Reply with the whole revised document");
    assert_eq!(project.document("requirements"), whole);
    assert_has(&project.history(), "MARK_misfit");

    server.script([misfit.clone(), misfit]);
    project.fails(&REQUIREMENTS, "requirements", 1).says("--fresh");
    assert_eq!((server.calls(), project.document("requirements")), (2, whole));
}

#[test]
fn ids_stay_unless_the_document_is_started_over() {
    let (project, server) = Project::through("requirements");
    let before = project.document("requirements");
    let renumbered = before.replace("1. WHEN asked THEN the tool SHALL print a|b\n2.", "1.");
    server.script([Reply::Whole(renumbered.clone()), Reply::Whole(renumbered.clone())]);
    project.xc(&REQUIREMENTS).exits(1).says("renumbers criterion 1.2 as 1.1");
    assert_eq!(project.document("requirements"), before);

    server.script([Reply::Whole(before.replace(&format!("{OLD_CRITERION}\n"), ""))]);
    project.xc(&REQUIREMENTS).exits(0).says("criterion 1.2 is withdrawn");
    assert_has(&project.read(REQUIREMENTS_PATH), "2. ~~IF there are no rows");

    server.take_calls();
    server.script([Reply::Whole(renumbered.clone())]);
    project.xc(&[&REQUIREMENTS[..], &["--fresh"]].concat()).exits(0);
    assert_lacks(&server.take_calls()[0].prompt(), "MARK_requirements");
    assert_eq!(project.document("requirements"), renumbered);
}

#[test]
fn a_ticked_task_is_flagged_and_keeps_its_words_whatever_the_model_does() {
    let (project, server) = Project::through("tasks");
    project.edit(Project::document_path("tasks"), "[ ] 1.1", "[x] 1.1");
    project.edit(REQUIREMENTS_PATH, "print a|b", "print a;b");
    let rewritten = documents::for_phase("tasks").replace("Write it", "Write MARK_other");
    server.script([Reply::no_change(), Reply::Whole(rewritten)]);
    project
        .xc(&["run", "csv", "--through", "tasks"])
        .exits(0)
        .says("task 1.1 is ticked, so it was not rewritten");
    assert_has(
        &project.document("tasks"),
        "[x] 1.1 Write it\n    - _Requirements: 1.1_\n    - **Recheck:** 1.1",
    );
    assert_has(&project.history(), "MARK_other");
    project.xc(&["status"]).exits(0).prints("1 task to recheck");
}

#[test]
fn a_review_whose_fixups_are_applied_may_stand_at_no_further_cost() {
    let (project, server) = Project::through("final");
    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    project.edit(Project::document_path("tasks"), "MARK_tasks", "Mine");
    server.answer_with(|_| Reply::no_change());
    project.xc(&["run", "csv"]).exits(0);
    assert_eq!(server.take_phases(), "review final");
    assert_has(&project.document("final"), "have been applied");
}

#[test]
fn a_chat_window_may_answer_with_a_patch() {
    let (project, _server) = Project::through("requirements");
    project.write(IDEA_PATH, "Export it with a header");
    project
        .xc(&["prompt", "csv", "--phase", "requirements"])
        .exits(0)
        .prints("+Export it with a header");
    let submit = ["submit", "csv", "--phase", "requirements"];
    project
        .pipe(documents::diff("10-design.md", "a", "b"), &submit)
        .exits(1)
        .says("may change only");
    project
        .pipe(documents::diff(REQUIREMENTS_PATH, OLD_CRITERION, NEW_CRITERION), &submit)
        .exits(0);
    assert_has(&project.document("requirements"), NEW_CRITERION);
    assert_eq!(project.phases("freshness"), "fresh null null null null null");
}
