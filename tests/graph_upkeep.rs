//! What a model adds to the graph: similar tickets, the criteria of untagged scenarios, and drafts.

use crate::support::*;

fn feature(scenarios: &[(&str, &str)]) -> Reply {
    let each = scenarios
        .iter()
        .map(|(tags, title)| format!("  {tags}\n  Scenario: {title}\n    Then {title} holds\n"));
    Reply::Whole(format!("```gherkin\n@area:cart\nFeature: f\n{}```", each.collect::<String>()))
}

#[test]
fn enriching_asks_once_for_each_spec_that_has_a_question() {
    let (project, server, _app) = Project::tested("");
    project.add_ticket("A-1", 1, "cart", 2, &[]);
    project.add_scenarios("A-1", &[("@AC1", "tagged"), ("@p1", "untagged")]);
    project.write(Project::qa_path("alone", "story.md"), "AC:\n- Invoices show tax");
    project.exec("A-1", &["tagged", "untagged"]);
    assert_eq!(project.verdicts("A-1"), "PASS, no scenario");
    server.script([Reply::Whole(r#"{"verifies": {"1": ["AC2", "AC9"], "7": ["AC1"]}}"#.into())]);
    project.xc(&["doctor", "--auto-enrich"]).exits(0).prints("\"untagged\" verifies AC2\n");
    assert_eq!(project.verdicts("A-1"), "PASS, PASS");
    project.xc(&["qa", "enrich"]).exits(0).says("0 specs to enrich");
    project.xc(&["qa", "enrich", "A-1"]).exits(0).prints("has not changed");
    assert_eq!(server.calls(), 1);

    project.edit(Project::qa_path("A-1", "story.md"), "Rule 2", "Law 2");
    assert_eq!(project.verdicts("A-1"), "PASS, no scenario");
    server.script([Reply::Whole("I cannot say".into())]);
    project.xc(&["qa", "enrich"]).exits(70);
}

#[test]
fn with_no_model_only_specs_of_nearly_the_same_words_are_linked() {
    let project = Project::new();
    for (id, text) in [
        ("a", "Coupons lower the cart total"),
        ("b", "A coupon lowers the total of a cart"),
        ("c", "The cart shows pictures"),
    ] {
        project.write(Project::qa_path(id, "story.md"), format!("# {text}\nAC:\n- {text}"));
    }
    project
        .xc(&["qa", "enrich"])
        .exits(0)
        .prints("a is similar to b (1)")
        .prints("c is similar to no other spec");
}

#[test]
fn gaps_are_drafted_once_and_only_the_chosen_drafts_join_the_feature() {
    let (project, server) = Project::served();
    project.add_ticket("A-1", 1, "cart", 3, &[]);
    project.add_scenarios("A-1", &[("@AC1", "old")]);
    server.script([
        feature(&[("@AC2 @skip", "two")]),
        feature(&[("@AC2", "two"), ("@AC3", "three")]),
    ]);
    for args in [["--area", "cart"].as_slice(), &["A-1"]] {
        project.xc(&[&["qa", "fill-gap"], args].concat()).exits(0).prints("2  AC3       three");
    }
    let calls = server.take_calls();
    assert_eq!(calls.len(), 2);
    assert_has(&calls[1].prompt(), "no scenario is tagged @AC3");
    assert_eq!(project.verdicts("A-1"), "not run, no scenario, no scenario");

    project.xc(&["qa", "fill-gap", "A-1", "--accept", "1"]).exits(0);
    assert_eq!(project.verdicts("A-1"), "not run, not run, no scenario");
    project.edit(Project::qa_path("A-1", "draft.feature"), "@AC3", "@AC1");
    project.xc(&["qa", "fill-gap", "A-1"]).exits(2).says("the draft has edits");
    server.script([feature(&[("@AC3", "anew")])]);
    project.xc(&["qa", "fill-gap", "A-1", "--force"]).exits(0);
    project.xc(&["qa", "fill-gap", "A-1", "--accept-all"]).exits(0);
    project.xc(&["qa", "fill-gap", "A-1"]).exits(0).prints("nothing to add");
    project.xc(&["qa", "fill-gap", "--area", "cart"]).exits(2);
}

#[test]
fn the_links_that_a_github_issue_states_reach_the_graph() {
    let (mut project, _server) = Project::served();
    let _tracker = Tracker::github(
        &mut project,
        "Blocked by #3, #4. See step #1, relates to #5\n\nAC:\n- It adds up",
        "",
    );
    project.xc(&["qa", "fetch", "GH-7"]).exits(0);
    let links = &project.events()[0]["payload"]["links"];
    assert_eq!(
        [column(links, "kind"), column(links, "key")],
        ["blocks blocks relates", "GH-3 GH-4 GH-5"]
    );
}
