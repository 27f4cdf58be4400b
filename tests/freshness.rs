//! What makes a document stale or drifted, what does not, and what `xc why` says of it.

use crate::support::*;

const RUN: [&str; 2] = ["run", "csv"];
const ALL_FRESH: &str = "fresh fresh fresh fresh fresh fresh";

fn big_file() -> String {
    let function = |n| format!("pub fn unrelated_{n}() {{\n    step({n});\n}}\n\n");
    let [above, below] =
        [0..600, 600..1200].map(|numbers| numbers.map(function).collect::<String>());
    format!("{above}pub fn export_csv_report() {{\n    write_rows();\n}}\n\n{below}")
}

#[test]
fn what_changes_no_meaning_costs_no_call() {
    let (project, server) = Project::served();
    project.write(".gitignore", "notes.txt\n");
    project.xc(&["run", "csv", "--idea", IDEA]).exits(0);
    server.take_calls();
    let costs_nothing = |project: &Project, what: &str| {
        project.xc(&RUN).exits(0).prints("nothing to do");
        assert_eq!(
            (&*server.take_phases(), &*project.phases("freshness")),
            ("", ALL_FRESH),
            "{what}"
        );
        assert_lacks(&project.phases("edited"), "true");
    };
    costs_nothing(&project, "a second run");

    project.files("").iter().for_each(|(path, text)| project.write(path, text));
    costs_nothing(&project, "touching every file");

    project.edit(Project::document_path("tasks"), "[ ] 1.1", "[x] 1.1");
    costs_nothing(&project, "a tick");

    project.edit(Project::document_path("design"), "- Note", "\n*   Note");
    project.edit(documents::REQUIREMENTS_PATH, "THEN the", "THEN\n   the");
    costs_nothing(&project, "a formatter");

    project.write("notes.txt", "Never sent");
    project.write("src/new.rs", "// Not there when the spec was written");
    costs_nothing(&project, "files that were never sent");

    for (path, text) in project.files("").iter().filter(|(path, _)| !path.ends_with("HEAD")) {
        project.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    costs_nothing(&project, "Windows line endings and byte order marks");
    costs_nothing(&project.cloned(), "a clone");
    project.cloned().xc(&["verify"]).exits(0);
}

#[test]
fn an_edit_redoes_what_follows_it_and_the_same_text_again_redoes_nothing() {
    let (project, server) = Project::through("final");
    project.edit(Project::document_path("design"), "MARK_design", "My design");
    project.xc(&RUN).exits(0);
    assert_eq!(server.take_phases(), "tasks review final");

    for again in [&["--phase", "requirements"][..], &["--phase", "requirements", "--fresh"]] {
        project.xc(&[&["resume", "csv"], again].concat()).exits(0).prints("nothing to change");
        project.xc(&RUN).exits(0);
        assert_eq!(server.take_phases(), "requirements");
    }
}

#[test]
fn a_phase_whose_inputs_come_out_as_they_were_is_skipped() {
    let (project, server) = Project::through("final");
    std::fs::remove_file(project.root.join(documents::REQUIREMENTS_PATH)).unwrap();
    assert_eq!(project.phases("freshness"), "null stale stale stale stale stale");
    project.xc(&RUN).exits(0);
    assert_eq!(
        (&*server.take_phases(), &*project.phases("freshness")),
        ("requirements", ALL_FRESH)
    );
}

#[test]
fn the_principles_go_into_every_prompt_and_are_an_input_of_every_phase() {
    let (project, server) = Project::through("final");
    project.write(".xchecker/principles.md", "No new dependencies.\n");
    assert_eq!(project.phases("freshness"), ALL_FRESH.replace("fresh", "stale"));
    project
        .xc(&["why", "csv"])
        .exits(0)
        .prints("principles.md is new")
        .prints("+No new dependencies.");
    project.xc(&RUN).exits(0);
    server.script([Reply::Whole("NO QUESTIONS".into())]);
    project.xc(&["clarify", "csv"]).exits(0);
    let calls = server.take_calls();
    assert_eq!(calls.len(), 6);
    calls.iter().for_each(|call| assert_has(&call.prompt(), "No new dependencies."));
}

#[test]
fn why_shows_the_difference_also_in_a_clone_and_between_two_hand_edits() {
    let (project, _server) = Project::through("tasks");
    project.xc(&["why", "csv"]).exits(0).prints("Fresh: requirements, design and tasks.");
    project.edit(documents::REQUIREMENTS_PATH, "print nothing", "print a dash");
    project.xc(&["run", "csv", "--through", "design"]).exits(0);
    project.edit(documents::REQUIREMENTS_PATH, "print a dash", "print a dot");

    let clone = project.cloned();
    let changes = clone.xc(&["why", "csv", "--json"]).exits(0).json()["changes"].take();
    assert_eq!(column(&changes, "input"), "requirements requirements");
    assert_eq!(column(&changes, "phases"), "[design] [tasks]");
    let line = "2. IF there are no rows THEN the tool SHALL print";
    assert_has(changes[0]["diff"].as_str().unwrap(), &format!("-{line} a dash\n+{line} a dot\n"));
    assert_has(changes[1]["diff"].as_str().unwrap(), &format!("-{line} nothing\n+{line} a dot\n"));
    let text =
        clone.xc(&["why", "csv", "--phase", "tasks"]).exits(0).prints("Stale: tasks, because");
    assert_lacks(&text.stdout, "a dash");
}

#[test]
fn only_text_that_was_sent_can_drift_and_a_run_leaves_drift_alone() {
    let (project, server) = Project::served();
    project.write("src/big.rs", big_file());
    project.xc(&["run", "csv", "--idea", IDEA, "--through", "requirements"]).exits(0);
    let sent = server.take_calls()[0].prompt();
    assert_has(&sent, "write_rows");
    let unsent =
        (0..1200).map(|n| format!("step({n});")).find(|line| !sent.contains(line)).unwrap();
    let freshness = || project.phases("freshness").replace(" null", "");

    project.edit("src/big.rs", &unsent, "one();\n    two();\n    three();");
    assert_eq!(freshness(), "fresh");
    project.edit("src/big.rs", "write_rows();", "write_header();\n    write_rows();");
    assert_eq!(freshness(), "drifted");
    let why =
        project.xc(&["why", "csv"]).exits(0).prints("Drifted: requirements, because src/big.rs");
    let changed: Vec<&str> =
        why.stdout.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changed, ["+    write_header();"]);
    project
        .cloned()
        .xc(&["why", "csv"])
        .exits(0)
        .prints("src/big.rs has changed")
        .prints("not kept here");

    project.xc(&["run", "csv", "--through", "requirements"]).exits(0).says("drifted");
    assert_eq!(server.calls(), 0);
    server.script([Reply::no_change()]);
    project.xc(&["resume", "csv", "--phase", "requirements"]).exits(0);
    assert_has(&server.take_calls()[0].prompt(), "have changed since: src/big.rs");
    assert_eq!(freshness(), "fresh");
    std::fs::remove_file(project.root.join("README.md")).unwrap();
    project.xc(&["why", "csv"]).exits(0).prints("README.md is gone");
}

#[test]
fn fixups_to_the_code_cause_no_drift_and_later_edits_do() {
    let (project, server) = Project::through("tasks");
    let diff = documents::diff("README.md", "# Reports", "# Reports and exports");
    server.script([Reply::Whole(documents::review_with(&diff))]);
    project.xc(&RUN).exits(0);
    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    assert_eq!(project.phases("freshness"), ALL_FRESH);
    project.xc(&["undo"]).exits(0);
    assert_eq!(project.phases("freshness"), ALL_FRESH);
    project.xc(&["verify"]).exits(0);
    project.write("README.md", "# Other\n");
    assert_eq!(project.phases("freshness"), "drifted drifted drifted drifted fresh drifted");
}

#[test]
fn a_receipt_cannot_have_a_file_outside_the_project_read() {
    let (project, _server) = Project::through("requirements");
    project.write(project.outside("private.txt"), "# Reports\nMARK_private\n");
    let receipt = format!(
        ".xchecker/specs/csv/receipts/{}.json",
        project.phases("receipt_id").replace(" null", "")
    );
    project.edit(receipt, "\"README.md\":", "\"../private.txt\":");
    assert_lacks(
        &project.xc(&["why", "csv"]).exits(0).prints("private.txt is gone").stdout,
        "MARK_private",
    );
}

#[test]
fn events_carry_freshness() {
    let (project, _server) = Project::through("design");
    project.write(IDEA_PATH, "Another idea");
    let mut rpc = Rpc::connect(&project);
    let request = json!({"spec_id": "csv", "goal": {"phase": "requirements"}});
    let job = rpc.call("job.submit", json!({"request": request}));
    let events = rpc.events(&job["job_id"], 0);
    let [.., phase, last] = &events[..] else { panic!() };
    assert_eq!((&phase["freshness"], &phase["outcome"]), (&json!("fresh"), &json!("unchanged")));
    assert_eq!(
        column(&last["progress"]["phase_statuses"], "freshness"),
        "fresh stale null null null null"
    );
}

#[test]
fn files_that_go_back_are_fresh_again_although_newer_receipts_stay() {
    let (project, server) = Project::through("final");
    let committed = project.files("");
    let stash = || committed.iter().for_each(|(path, text)| project.write(path, text));
    server.script([Reply::patch(&[("MARK_requirements", "TSV too")])]);
    project.xc(&["revise", "csv", "also TSV"]).exits(0);
    stash();
    assert_eq!(project.phases("freshness"), ALL_FRESH);

    project.xc(&["resume", "csv", "--phase", "fixup", "--apply-fixups"]).exits(0);
    stash();
    assert_eq!(project.phases("freshness"), ALL_FRESH);
    project.xc(&["status"]).exits(0).prints("fixups pending");
    project.xc(&["verify"]).exits(0);
}

#[test]
fn nothing_is_built_on_a_merge_conflict() {
    let (project, server) = Project::through("design");
    let conflict = ["<<<<<<< HEAD", "Ours", "=======", "Theirs", ">>>>>>> other"].join("\n");
    project.edit(documents::REQUIREMENTS_PATH, "MARK_requirements", &conflict);
    project.xc(&RUN).exits(2).says("merge conflict").says("00-requirements.md:3");
    assert_eq!(server.calls(), 0);
    project.edit(documents::REQUIREMENTS_PATH, &conflict, &format!("```\n{conflict}\n```"));
    project.xc(&RUN).exits(0);
}
