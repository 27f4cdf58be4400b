//! Which verdicts count, where they are shown, and how people correct them.

use crate::support::*;

fn with_a_run() -> (Project, Server, Tracker) {
    let (project, server, app) = Project::tested("");
    project.add_ticket("A-1", 1, "cart", 2, &[]);
    project.add_scenarios("A-1", &[("@AC1", "first"), ("@AC2", "second")]);
    project.exec("A-1", &["first", "!second"]);
    (project, server, app)
}

#[test]
fn a_verdict_counts_only_for_the_words_and_the_environment_that_it_was_on() {
    let (project, server, _app) = with_a_run();
    let [story, feature] = ["story.md", "test.feature"].map(|name| Project::qa_path("A-1", name));
    project.xc(&["qa", "feature", "A-1"]).exits(0);
    assert_eq!(project.verdicts("A-1"), "PASS, REAL_BUG");
    project.edit(&story, "Rule 1 of", "Rule  1\n  of");
    assert_eq!(project.verdicts("A-1"), "PASS, REAL_BUG");

    project.edit(&story, "Rule  1", "Law 1");
    assert_eq!(project.verdicts("A-1"), "not run on this text, REAL_BUG");
    project.exec("A-1", &["first", "second"]);
    assert_eq!(project.verdicts("A-1"), "not run on this text, PASS");
    server.script([Reply::no_change()]);
    project.xc(&["qa", "feature", "A-1"]).exits(0);
    project.xc(&["qa", "exec", "A-1", "--env", "local"]).exits(0);
    assert_eq!(project.verdicts("A-1"), "not run on this text, PASS");
    project.xc(&["gate", "A-1", "--require-verified", "--env", "local"]).exits(0);
    project
        .xc(&["gate", "--all", "--require-verified"])
        .exits(1)
        .prints("AC1: STALE (not run on this text)");
    project.xc(&["qa", "coverage", "--env", "locl"]).exits(2).says("local, staging");

    project.exec("A-1", &["first"]);
    assert_eq!(project.verdicts("A-1"), "PASS, PASS");
    project.edit(&feature, "step 2", "another step");
    project.edit(&feature, "@AC1", "@AC1 @skip");
    assert_eq!(project.verdicts("A-1"), "skipped, its steps have changed");
}

#[test]
fn a_scenario_keeps_its_id_and_verdict_through_a_rename_and_is_retired_when_deleted() {
    let (project, _server, _app) = with_a_run();
    let ids = || {
        let rows = project.xc(&["trace", "A-1", "--json"]).json()["rows"].take();
        [0, 1].map(|row| rows[row]["proof"]["scenarios"][0]["id"].clone())
    };
    let (before, feature) = (ids(), Project::qa_path("A-1", "test.feature"));
    project.edit(&feature, "first", "renamed");
    assert_eq!((ids(), project.verdicts("A-1")), (before.clone(), "PASS, REAL_BUG".into()));
    project.xc(&["qa", "backfill"]).prints("1 event");
    project.edit(&feature, "step 1", "a new step");
    assert_eq!(ids(), before);

    project.write(&feature, project.read(&feature).split("  @AC2").next().unwrap());
    project.xc(&["qa", "backfill"]).prints("2 events");
    assert_eq!(project.events().pop().unwrap()["payload"]["scenario"], before[1]);
    assert_eq!(project.verdicts("A-1"), "its steps have changed, no scenario");
}

#[test]
fn the_final_document_follows_the_verdicts_and_stays_fresh_and_unedited() {
    let (project, server, _app) = Project::tested("");
    project.xc(&["run", "csv", "--idea", IDEA]).exits(0);
    project.add_scenarios("csv", &[("@1.1", "a|b"), ("@1.2", "empty")]);
    project.exec("csv", &["a|b", "!empty"]);
    assert_has(&project.document("final"), "**1.1** VERIFIED: PASS\n\n- **1.2** BROKEN: REAL_BUG");
    project
        .xc(&["qa", "dispute", "csv", "--class", "test-bug", "--reason", "r", "--by", "qa"])
        .exits(0);
    assert_has(&project.document("final"), "**1.2** BROKEN: TEST_BUG");
    let whole = project.document("final");
    project.edit(Project::document_path("final"), "- **1.2**", "<<<<<<< a\n=======\n>>>>>>> b\n");
    project.xc(&["qa", "backfill"]).exits(0);
    assert_eq!(project.document("final"), whole);
    project.exec("csv", &["a|b", "empty"]);
    project.xc(&["gate", "csv", "--require-verified", "--min-phase", "final"]).exits(0);
    project.xc(&["verify"]).exits(0);
    assert_eq!(project.phases("edited"), ["false"; 6].join(" "));

    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    assert_has(&project.document("final"), "**1.2** STALE: not run on this text");
    project.xc(&["gate", "csv", "--require-verified"]).exits(1);
    server.take_calls();
    server.script([Reply::no_change()]);
    project.xc(&["resume", "csv", "--phase", "final"]).exits(0).prints("nothing to change");
    assert_lacks(&server.take_calls()[0].prompt(), "## Verification");
}

#[test]
fn a_dispute_corrects_the_verdict_and_those_of_like_failures_alone() {
    let (project, server, _app) = with_a_run();
    let dispute = |args: &[&str]| {
        project.xc(&[
            &["qa", "dispute", "A-1", "--reason", "27 is right, with password: hunter2xyz"],
            args,
        ]
        .concat())
    };
    dispute(&["--class", "PASS", "--by", "qa"]).exits(2).says("only `xc qa exec A-1`");
    dispute(&["s", "--class", "TEST_BUG", "--by", "qa"])
        .exits(2)
        .says("2 scenarios")
        .says("second");
    dispute(&["--class", "TEST_BUG"]).exits(2).says("--by");
    dispute(&["--class", "TEST_BUG", "--by", "qa"]).exits(0).prints("second: REAL_BUG → TEST_BUG");
    project.age_last_job(10);
    assert_eq!(project.verdicts("A-1"), "PASS, TEST_BUG");
    assert_eq!(project.xc(&["qa", "coverage", "--json"]).json()["areas"][0]["recent_bugs"], 0);
    project
        .xc(&["qa", "report", "A-1", "--no-post"])
        .prints("Verdict: TEST_BUG")
        .prints("qa: 27 is right");
    project.exec("A-1", &["first", "!second"]).prints("Verdict: TEST_BUG").prints("by a dispute");

    project.fake_playwright(&[
        test_case("first", &[""]),
        test_case("second", &[&mismatch("30", "0")]),
    ]);
    project.xc(&["qa", "exec", "A-1"]).prints("Verdict: REAL_BUG");
    dispute(&["FIRST", "--class", "real_bug", "--by", "lead"]).exits(0);
    assert_eq!(project.verdicts("A-1"), "REAL_BUG, REAL_BUG");
    project.exec("A-1", &["first", "second"]);
    assert_eq!((project.verdicts("A-1"), server.calls()), ("PASS, PASS".into(), 0));

    assert_lacks(&project.files(".xchecker").into_values().collect::<String>(), "hunter2");
    let by = |flags: &[&str]| {
        column(&project.xc(&[&["qa", "disputes"], flags].concat()).json()["disputes"], "by")
    };
    assert_eq!([by(&["--json"]), by(&["--since", "7d", "--format", "json"])], ["lead qa", "lead"]);
    project.xc(&["qa", "disputes", "--since", "soon"]).exits(2).says("such as 30m");
}
