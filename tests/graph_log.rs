//! The event log, and the graph that is drawn from it.

use crate::support::*;

const EVENTS: &str = ".xchecker/graph/events";

fn two_tickets(tables: &str) -> (Project, Server, Tracker) {
    let (project, server, app) = Project::tested(tables);
    for (id, days) in [("A-1", 1), ("A-2", 50)] {
        project.add_ticket(id, days, "cart", 2, &[]);
        project.add_scenarios(id, &[("@AC1", "a"), ("@AC2", "b")]);
    }
    (project, server, app)
}

#[test]
fn a_job_adds_one_file_and_changes_none() {
    let (project, _server, _app) = two_tickets("");
    project.exec("A-1", &["a", "!b"]);
    let kinds = "ticket.fetched scenario.generated scenario.generated run.classified run.classified run.completed";
    assert_eq!(column(&project.events().into(), "type"), kinds);
    let before = project.files(".xchecker");
    project.exec("A-1", &["a", "b"]);
    let after = project.files(".xchecker");
    assert!(before.iter().all(|(path, text)| after[path] == *text));
    project.xc(&["qa", "promote", "A-1", "none"]).exits(2);
    assert_eq!(project.files(EVENTS).len(), 2);
}

#[test]
fn a_torn_or_unknown_event_costs_only_itself() {
    let (project, _server, _app) = two_tickets("");
    project.exec("A-1", &["a", "!b"]);
    let whole = project.graph(&[]);
    let (path, text) = project.files(EVENTS).pop_first().unwrap();
    let last = text.lines().last().unwrap();
    let strange = [
        last.replace("run.completed", "run.invented"),
        last.replace("\"1\"", "\"2\""),
        "<<<<<<<".into(),
    ];
    project.write(&path, format!("\u{feff}{text}{}\n", strange.join("\n")).replace('\n', "\r\n"));
    project.write(path.with_file_name("binary.jsonl"), [0xff, 0xfe, 0]);
    assert_eq!(project.graph(&[]), whole);
    project
        .xc(&["qa", "coverage", "--no-snapshot"])
        .exits(0)
        .says(".jsonl:7 is torn or of an unknown kind")
        .says("3 others");
    assert_eq!(project.xc(&["doctor", "--json"]).check("graph")["status"], "warn");

    project.write(&path, text.replacen("\"class\":\"PASS\"", "\"cla", 1));
    assert_eq!(project.verdicts("A-1"), "not run, REAL_BUG");
    project.write(Project::qa_path("A-2", "meta.json"), "{");
    project.xc(&["qa", "coverage"]).exits(0).says("meta.json is corrupt").prints("REAL_BUG");
}

#[test]
fn a_long_log_shows_each_change_at_once() {
    let (project, _server, _app) = two_tickets("");
    project.exec("A-1", &["a", "!b"]);
    let (path, text) = project.files(EVENTS).pop_first().unwrap();
    (0..600).for_each(|number| project.write(path.with_file_name(format!("{number}.jsonl")), ""));
    for class in ["TEST_BUG", "FLAKY", "REAL_BUG"] {
        project.write(&path, text.replace("REAL_BUG", class));
        assert_eq!(
            [project.verdicts("A-1"), project.verdicts("A-1")],
            [(); 2].map(|()| format!("PASS, {class}"))
        );
    }
    std::fs::rename(project.root.join(".xchecker/graph"), project.outside("graph")).unwrap();
    assert_eq!(project.verdicts("A-1"), "not run, not run");
}

#[test]
fn a_backfill_gives_back_a_log_that_was_lost_and_a_second_adds_nothing() {
    let (project, _server, _app) = two_tickets("");
    project.exec("A-1", &["!a", "!b"]);
    project.exec("A-1", &["a", "!b"]);
    let whole = project.graph(&[]);
    std::fs::remove_dir_all(project.root.join(EVENTS)).unwrap();
    assert_eq!(project.verdicts("A-1"), "not run, not run");
    assert_eq!(project.xc(&["qa", "backfill", "--json"]).exits(0).json()["events"], 12);
    assert_eq!(project.graph(&[]), whole);
    project.xc(&["qa", "backfill"]).prints("has all that the files say");
}

#[test]
fn a_deleted_ticket_counts_until_it_leaves_the_window() {
    let (project, _server, _app) = two_tickets("");
    project.xc(&["qa", "backfill"]).exits(0);
    std::fs::remove_dir_all(project.root.join(".xchecker/specs")).unwrap();
    let nodes = &project.graph(&[])["nodes"];
    assert_eq!([column(nodes, "name"), column(nodes, "status")], ["A-1 cart", "GONE UNCOVERED"]);
}

#[test]
fn what_git_ignores_of_another_branchs_spec_is_no_spec() {
    let (project, _server, _app) = Project::tested("");
    project.add_ticket("A-1", 1, "cart", 1, &[]);
    project.write(Project::qa_path("A-2", "runs/1/junit.xml"), "");
    project.write(".xchecker/specs/A-2/context/packet.txt", "");
    assert_eq!(column(&project.xc(&["status", "--json"]).json()["specs"], "spec_id"), "A-1");
    project.xc(&["trace", "A-2"]).exits(2);
}

#[test]
fn ticket_text_is_redacted_in_the_log_and_the_viewer_as_the_config_says() {
    let token = github_token();
    for (rules, kept) in [
        ("off", ["Refund", "a@mail.example"].as_slice()),
        ("default", &["Refund"]),
        ("strict", &[]),
    ] {
        let (project, _server, _app) =
            two_tickets(&format!("[graph]\nredaction_rules = \"{rules}\""));
        for words in ["About A-1", "Rule 1"] {
            project.edit(
                Project::qa_path("A-1", "story.md"),
                words,
                &format!("Refund a@mail.example {token}"),
            );
        }
        project.xc(&["qa", "backfill"]).exits(0);
        for text in [json!(project.events()).to_string(), project.graph(&[]).to_string()] {
            let found: Vec<_> = ["Refund", "a@mail.example", &token]
                .into_iter()
                .filter(|it| text.contains(it))
                .collect();
            assert_eq!(found, kept, "{rules}");
        }
    }
}

#[test]
fn coverage_takes_a_snapshot_when_its_totals_or_the_day_have_changed() {
    let (project, _server, _app) = two_tickets("");
    let snapshots = |flags: &[&str]| {
        project.xc(&[&["qa", "coverage"], flags].concat()).exits(0);
        project.graph(&[])["trend"].as_array().unwrap().len()
    };
    assert_eq!([snapshots(&["--no-snapshot"]), snapshots(&[]), snapshots(&[])], [0, 1, 1]);
    project.age_last_job(3);
    project.exec("A-1", &["a", "b"]);
    project.add_config("[coverage]\nauto_snapshot_on_coverage = false");
    project.xc(&["qa", "coverage"]).prints("2 of 4 criteria").prints("it was 0 of 4");
    assert_eq!([snapshots(&[]), snapshots(&["--snapshot"])], [1, 2]);
}

#[test]
fn a_drawing_can_be_held_to_recent_tickets_or_to_ones_neighbours() {
    let (project, _server, _app) = two_tickets("");
    project.add_ticket("A-3", 1, "search", 1, &[("relates", "A-1")]);
    project.add_ticket("A-4", 1, "search", 1, &[]);
    let tickets = |flags: &[&str]| {
        let mut nodes = project.graph(flags)["nodes"].take();
        nodes.as_array_mut().unwrap().retain(|node| node["kind"] == "ticket");
        column(&nodes, "name")
    };
    assert_eq!(tickets(&["--since", "30d"]), "A-1 A-3 A-4");
    assert_eq!(tickets(&["--ticket", "A-1", "--depth", "1"]), "A-1 A-3");
    assert_eq!(tickets(&["--ticket", "A-1"]), "A-1 A-2 A-3");
    assert_eq!(tickets(&["--ticket", "A-1", "--depth", "3", "--since", "30d"]), "A-1 A-3 A-4");
    project.xc(&["graph", "render"]).exits(0).prints("Wrote .xchecker/run/graph.html");
    for out in ["README.md", ".xchecker/specs/A-1/qa/meta.json"] {
        project.xc(&["graph", "render", "--out", out]).exits(2);
    }
}
