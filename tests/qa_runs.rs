//! From a run of the tests to the comment, with a stand-in for Playwright. `e2e/` has the real one.

use crate::support::*;

const TITLE: &str = "Adds up @all <b>";
const ROLES: &str = "auth.strategy = \"bearer\"\nauth.roles = { clerk = {}, admin = {} }";

fn write_suite(project: &mut Project, id: &str) {
    project.set("TEST_CLERK_TOKEN", "clerk-secret-1");
    project.set("TEST_ADMIN_TOKEN", "admin-secret-2");
    let file =
        |name: &str, text: &str| project.write(format!(".xchecker/specs/{id}/qa/{name}"), text);
    file(
        "test.feature",
        &format!("Feature: f\n @AC1 @role:clerk\n Scenario: {TITLE}\n  Then it is 30\n"),
    );
    file(
        "tests.spec.ts",
        &format!(
            "import {{ test, expect }} from '@xchecker/qa';\ntest('{TITLE}', async ({{ data }}) => {{ expect(data).toBe(30); }});\n"
        ),
    );
}

fn ticket(tables: &str) -> (Project, Server, Tracker) {
    let (mut project, server) = Project::served();
    let tracker = Tracker::github(&mut project, "AC:\n- It adds up", &format!("{ROLES}\n{tables}"));
    write_suite(&mut project, "GH-7");
    (project, server, tracker)
}

#[test]
fn one_comment_is_kept_up_to_date_and_tests_get_only_their_own_credentials() {
    let (project, server, tracker) = ticket("");
    project.fake_playwright(&[test_case(TITLE, &[&mismatch("30", "\"27 clerk-secret-1\"")])]);
    project
        .xc(&["qa", "run", "GH-7", "--junit", "out/junit.xml"])
        .exits(1)
        .prints("REAL_BUG")
        .prints("The comment is on");
    assert_has(
        &project.read("out/junit.xml"),
        "name=\"Adds up @all &#60;b&#62;\" time=\"1.5\"><failure message=\"REAL_BUG (high)\">",
    );
    let (comment, given) =
        (tracker.board().comments[0].to_string(), project.read(project.outside("given")));
    assert_has(&comment, "**REAL_BUG** `Adds up @all <b>` `AC1`");
    assert_has(
        &comment,
        "https://github.example/o/r/blob/HEAD/.xchecker/specs/GH-7/qa/test.feature",
    );
    assert!(
        given.contains("clerk-secret-1")
            && !given.contains("admin-secret-2")
            && !given.contains("dummy-token"),
        "{given}"
    );
    assert!(
        !(comment + &project.all_files(".xchecker").into_values().collect::<String>())
            .contains("clerk-secret-1")
    );

    tracker.board().comments.insert(0, "First".into());
    tracker.board().comments.push("> xchecker qa GH\u{2011}7\n\nWhy?".into());
    project.fake_playwright(&[test_case(TITLE, &[""])]);
    project.xc(&["qa", "run", "GH-7"]).exits(0).says("fetch: up to date");
    assert_eq!((tracker.board().comments.len(), server.calls()), (3, 0));
    assert_has(&tracker.board().comments[1].to_string(), "Acceptance tests: PASS");
}

#[test]
fn jira_gets_its_own_notation_the_chosen_language_and_its_transition() {
    let (mut project, _server) = Project::served();
    let tracker = Tracker::start(
        json!({"fields": {"summary": "Totals", "description": "h3. Acceptance Criteria\n* It adds up"}}),
    );
    project.set("JIRA_API_TOKEN", "dummy-token-7");
    let reporting = "[reporting]\nlanguage = \"vi\"\nartifact_links = \"local\"\ntransition = { on_fail = \"to do\", on_pass = \"Done\" }";
    project.add_config(&format!(
        "[jira]\nbase_url = \"{0}\"\n[http]\nbase_url.local = \"{0}\"\n{ROLES}\n{reporting}",
        tracker.url
    ));
    write_suite(&mut project, "PROJ-1");
    project.fake_playwright(&[test_case(TITLE, &[&mismatch("30", "27")])]);
    project.xc(&["qa", "run", "PROJ-1", "--no-post"]).exits(1).prints("was not posted");
    assert_eq!(tracker.board().comments.len(), 0);
    project.xc(&["qa", "report", "PROJ-1"]).exits(0).prints("Moved the ticket");
    assert_eq!(tracker.board().calls.last().unwrap().body, json!({"transition": {"id": "5"}}));
    let comment = tracker.board().comments[0].as_str().unwrap().to_owned();
    assert_has(&comment, "*Kiểm thử chấp nhận: REAL_BUG*");
    assert_has(&comment, "{{Adds up &#64;all &#60;b&#62;}}");
    assert_has(&comment, "/repo/.xchecker/specs/");

    project.fake_playwright(&[test_case(TITLE, &[""])]);
    project.xc(&["qa", "run", "PROJ-1"]).exits(0).says("only these transitions: Reopen");
    assert_eq!(tracker.board().comments.len(), 1);
}

#[test]
fn a_model_is_asked_once_about_what_rules_leave_open_and_cannot_pass_it() {
    let (project, server, _tracker) = ticket("");
    let answer = |class: &str| {
        Reply::Whole(
            json!([{"number": 1, "class": class, "confidence": 0.9, "rationale": "It expects 5."}])
                .to_string(),
        )
    };
    project.fake_playwright(&[test_case(TITLE, &[&mismatch("5", "6")])]);
    server.script([answer("TEST_BUG"), answer("PASS"), answer("SELECTOR_DRIFT")]);
    for _ in 0..2 {
        project.xc(&["qa", "run", "GH-7"]).exits(1).prints("TEST_BUG").prints("by a model");
    }
    for received in ["7", "8"] {
        project.fake_playwright(&[test_case(TITLE, &[&mismatch("5", received)])]);
        project.xc(&["qa", "exec", "GH-7"]).exits(1).prints("Verdict: REAL_BUG");
    }
    assert_eq!(server.calls(), 3);
}

#[test]
fn flakiness_fails_a_run_outside_its_quarantine_and_no_test_is_no_pass() {
    let (project, _server, _tracker) = ticket("");
    project.fake_playwright(&[test_case(TITLE, &[""])]);
    project.xc(&["qa", "run", "GH-7", "--grep", "@AC1"]).exits(0);
    assert_has(
        &project.read(project.outside("given")),
        "--retries=2 --grep=@AC1|Adds up @all <b>$",
    );
    project.fake_playwright(&[test_case(TITLE, &["Error: slow", ""])]);
    let feature = ".xchecker/specs/GH-7/qa/test.feature";
    project.edit(feature, "@AC1", "@AC1 @quarantine:2001-01-01");
    project.xc(&["qa", "report", "GH-7"]).exits(2).says("xc qa exec");
    project.xc(&["qa", "exec", "GH-7"]).exits(1).prints("flaky in 50% of its runs");
    project.edit(feature, "2001", "2999");
    project.xc(&["qa", "exec", "GH-7"]).exits(0).prints("in quarantine");
    project.fake_playwright(&[]);
    project.xc(&["qa", "exec", "GH-7"]).exits(1).prints("Verdict: SKIPPED");
}

#[test]
fn code_that_fails_the_lint_is_never_run_whoever_wrote_it() {
    let (project, _server, _tracker) = ticket("");
    project.fake_playwright(&[]);
    project.xc(&["qa", "fetch", "GH-7"]).exits(0);
    project.edit(".xchecker/specs/GH-7/qa/tests.spec.ts", "expect(data)", "expect(process.env)");
    project.xc(&["qa", "exec", "GH-7"]).exits(1).says("qa/tests.spec.ts:2").says("`process`");
    assert!(!project.outside("given").exists());
}

#[test]
fn an_editor_or_an_agent_runs_tests_only_with_trust() {
    let (project, _server, _tracker) = ticket("");
    let request = json!({"request": {"spec_id": "GH-7", "goal": {"qa": {"step": {"exec": {}}}}}});
    let refusal = Rpc::connect(&project).request("job.submit", request);
    assert_has(&refusal.to_string(), "runs its own tests against");
}

#[test]
fn the_ticket_is_not_told_of_a_partial_run_or_of_one_for_an_older_story() {
    let (project, _server, tracker) = ticket("");
    project.fake_playwright(&[test_case(TITLE, &[""])]);
    project.xc(&["qa", "run", "GH-7", "--grep", "Adds"]).exits(0).says("only some of the tests");
    project.xc(&["qa", "exec", "GH-7"]).exits(0);
    tracker.board().ticket["body"] = "AC:\n- It adds up\n- It has tax".into();
    project.xc(&["qa", "fetch", "GH-7"]).exits(0);
    project.xc(&["qa", "report", "GH-7"]).exits(2).says("the story has changed");
    assert_eq!(tracker.board().comments.len(), 0);
}

#[test]
fn an_outline_needs_a_test_for_each_example() {
    let (project, _server, _tracker) = ticket("");
    project.edit(
        ".xchecker/specs/GH-7/qa/test.feature",
        "is 30\n",
        "is <n>\n Examples:\n  | n |\n  | 1 |\n  | 2 |\n",
    );
    project.fake_playwright(&[test_case(&format!("{TITLE} 1"), &[""])]);
    project.xc(&["qa", "run", "GH-7"]).exits(1).prints("Only 1 of its 2 examples");
}

#[test]
fn the_adapter_that_a_run_of_the_tests_was_given_is_remembered() {
    let (project, _server, _tracker) = ticket("");
    project.fake_playwright(&[test_case(TITLE, &[""])]);
    project.xc(&["qa", "fetch", "GH-7"]).exits(0);
    project.xc(&["qa", "exec", "GH-7", "--adapter", "http"]).exits(0);
    assert_has(&project.read(".xchecker/specs/GH-7/qa/meta.json"), "\"adapter\": \"http\"");
}
