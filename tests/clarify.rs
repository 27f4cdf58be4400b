//! `xc clarify` asks once, and the answers become part of the idea.

use crate::support::*;

fn questions() -> Reply {
    Reply::Whole((1..=7).map(|n| format!("{n}. Which way {n}?\n   - Left\n   - Right\n")).collect())
}

#[test]
fn answers_go_into_the_idea_and_open_questions_are_paid_for_once() {
    let (project, server) = Project::served();
    server.script([questions()]);
    let asked = project.xc(&["clarify", "csv", "--idea", IDEA, "--json"]).exits(0).json();
    assert_eq!(column(&asked["questions"], "number"), "1 2 3 4 5");
    assert_eq!(asked["questions"][0]["options"], json!(["Left", "Right"]));
    assert_eq!(project.phases("status"), ["not_started"; 6].join(" "));

    let answered = project
        .xc(&["clarify", "csv", "--answer", "2=B", "--answer", "4=Up, a=b", "--json"])
        .exits(0)
        .json();
    assert_eq!(column(&answered["questions"], "number"), "1 3 5");
    let idea = format!(
        "{IDEA}\n\nQuestion: Which way 2?\nAnswer: Right\n\nQuestion: Which way 4?\nAnswer: Up, a=b\n"
    );
    assert_eq!(project.read(IDEA_PATH), idea);
    project
        .xc(&["clarify", "csv"])
        .exits(0)
        .prints("3. Which way 3?\n   a) Left")
        .prints("--answer 1=a");
    assert_eq!(server.take_calls().len(), 1);

    project.xc(&["run", "csv", "--through", "requirements"]).exits(0);
    assert_has(&server.take_calls()[0].prompt(), idea.trim_end());
    project.xc(&["clarify", "csv", "--answer", "1=a"]).exits(0).prints("Added 1 answer");
    assert_eq!(project.phases("freshness"), "stale null null null null null");
}

#[test]
fn a_bad_answer_changes_nothing() {
    let (project, server) = Project::through("requirements");
    project.xc(&["clarify", "csv", "--answer", "1=a"]).exits(2).says("no open question 1");
    server.script([questions()]);
    project.xc(&["clarify", "csv"]).exits(0);
    let before = project.files("");
    for (answer, code) in
        [("6=a", 2), ("2=z", 2), ("2=", 2), ("yes", 2), (&format!("2={}", github_token()), 8)]
    {
        project.xc(&["clarify", "csv", "--answer", "1=a", "--answer", answer]).exits(code);
    }
    assert_eq!(project.files(""), before);
}

#[test]
fn a_reply_with_no_questions_in_it_is_kept_and_spoils_no_phase() {
    let (project, server) = Project::through("requirements");
    server.script([Reply::Whole("MARK_musing".into()), Reply::Whole("NO QUESTIONS".into())]);
    project.xc(&["clarify", "csv"]).exits(1).says("clarify failed");
    assert_has(&project.history(), "MARK_musing");
    assert_eq!(project.xc(&["status", "csv", "--json"]).json()["has_errors"], false);
    for _ in 0..2 {
        project.xc(&["clarify", "csv"]).exits(0).prints("no questions");
    }
    assert_eq!(server.calls(), 2);
    project.xc(&["verify"]).exits(0);
}
