//! Ids, places, input and the JSON of the commands.

use crate::support::*;

#[test]
fn ids_that_differ_only_outside_ascii_are_different_specs() {
    let (project, _server) = Project::served();
    for id in ["café", "cafè", "認証-1", "決済-1"] {
        project.xc(&["spec", id, "--idea", id]).exits(0);
        assert_eq!(project.read(format!(".xchecker/specs/{id}/problem_statement.txt")).trim(), id);
    }
    assert_eq!(project.xc(&["status", "--json"]).json()["specs"].as_array().unwrap().len(), 4);
    project.xc(&["status", "cafe\u{301}"]).exits(0);
    project.xc(&["spec", "a b/c", "--idea", "x"]).exits(2).says("cannot hold ' '");
}

#[test]
fn a_mistyped_id_suggests_the_nearest_and_creates_nothing() {
    let (project, _server) = Project::served();
    project.xc(&["spec", "csv-export", "--idea", IDEA]).exits(0);
    for command in
        ["status", "run", "context", "clean", "resume --phase design", "prompt --phase design"]
    {
        let args: Vec<&str> = command.split(' ').chain(["cvs-export"]).collect();
        project.xc(&args).exits(2).says("did you mean csv-export?");
    }
    assert!(!project.has(".xchecker/specs/cvs-export"));
    let error = project.xc(&["status", "cvs-export", "--json"]).exits(2).json();
    assert_eq!((&error["exit_code"], &error["failure"]["kind"]), (&json!(2), &json!("cli_args")));
}

#[test]
fn commands_work_from_a_subfolder() {
    let (project, server) = Project::through("requirements");
    project.xc_in("src", &["status", "csv"]).exits(0).prints("requirements  fresh");
    project.xc_in("src", &["resume", "csv", "--phase", "design"]).exits(0);
    assert_has(&server.take_calls()[0].prompt(), "README.md");
    assert!(!project.has("src/.xchecker"));
}

#[test]
fn outside_a_repository_the_home_directory_is_never_taken_for_the_project() {
    let project = Project::new();
    let home = project.outside("home");
    project.write(home.join(".xchecker/config.toml"), "");
    project.write(home.join("work/sub/a.txt"), "");
    project.xc_in(home.join("work"), &["init", "one", "--no-daemon"]).exits(0);
    project.xc_in(home.join("work/sub"), &["init", "two", "--no-daemon"]).exits(0);
    assert!(
        project.has(home.join("work/.xchecker/specs/one"))
            && project.has(home.join("work/.xchecker/specs/two"))
    );
}

#[test]
fn a_phase_out_of_order_is_refused_and_final_needs_no_review() {
    let (project, _server) = Project::through("tasks");
    let before = project.files("");
    project.xc(&["resume", "csv", "--phase", "fixup"]).exits(2).says("needs the review document");
    project.xc(&["resume", "csv", "--phase", "desing"]).exits(2).says("requirements, design");
    assert_eq!(project.files(""), before);
    project.xc(&["resume", "csv", "--phase", "final"]).exits(0);
    assert_has(&project.document("final"), "has not been reviewed");
}

#[test]
fn no_source_stores_a_placeholder_for_the_idea() {
    let (project, _server) = Project::served();
    project.pipe(" \n", &["spec", "csv"]).exits(1).says("the idea is empty");
    project.xc(&["run", "csv", "--idea", ""]).exits(2).says("the idea is empty");
    for source in ["gh", "fs"] {
        project.xc(&["spec", "csv", "--source", source]).exits(2);
    }
    assert!(!project.has(".xchecker/specs"));
}

#[test]
fn an_idea_is_read_as_people_save_it() {
    let (project, _server) = Project::served();
    let utf16: Vec<u8> =
        "\u{feff}Café\r\nmenu\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [&utf16[..], "\u{feff}Café\r\nmenu".as_bytes(), "\n Café\nmenu\n\n".as_bytes()] {
        project.write("idea.txt", saved);
        project.xc(&["spec", "csv", "--file", "idea.txt"]).exits(0);
        assert_eq!(project.read(".xchecker/specs/csv/problem_statement.txt"), "Café\nmenu\n");
    }
    project.pipe(b"Caf\xe9", &["spec", "csv"]).exits(2).says("not UTF-8");
    project.pipe("x".repeat(3 << 20), &["spec", "csv"]).exits(2).says("over the limit of 2 MiB");
}

#[test]
fn json_changes_only_how_the_result_is_printed() {
    let (project, server) = Project::served();
    let spec = project.pipe(IDEA, &["spec", "csv", "--json"]).exits(0).json();
    assert_eq!(
        (&spec["schema_version"], &spec["phases"][0]["status"]),
        (&json!("spec-json.v1"), &json!("completed"))
    );
    assert_eq!(spec["config_summary"]["spec_path"], ".xchecker/specs/csv");
    let resume = project.xc(&["--json", "resume", "csv", "--phase", "design"]).exits(0).json();
    assert_eq!(resume["current_inputs"]["latest_completed_phase"], "design");
    assert_eq!(server.take_phases(), "requirements design");

    let status = project.xc(&["status", "csv", "--json"]).exits(0).json();
    assert_eq!(
        (&status["schema_version"], &status["has_errors"]),
        (&json!("status-json.v2"), &json!(false))
    );
    assert_eq!(status["artifacts"][1]["path"], "artifacts/10-design.md");
    for command in [
        "run csv",
        "context csv",
        "prompt csv --phase design",
        "doctor",
        "init",
        "daemon logs",
        "clean csv --yes",
        "daemon stop",
    ] {
        project.xc(&command.split(' ').chain(["--json"]).collect::<Vec<_>>()).exits(0).json();
    }
}

#[test]
fn several_specs_run_together_and_one_failure_stops_no_other() {
    let (project, _server) = Project::through("requirements");
    project.xc(&["spec", "tsv", "--idea", "Export as TSV"]).exits(0);
    let ran = project.xc(&["run", "csv", "nothing", "tsv", "--through", "design"]).exits(2);
    ran.says("csv      design: done")
        .says("tsv      design: done")
        .says("error: nothing: there is no spec");
}

#[test]
fn init_chooses_a_usable_provider_and_never_replaces_a_config() {
    let none = Project::new();
    none.xc(&["init"]).exits(0).prints("claude was not found").prints("xc demo");
    none.xc(&["doctor"]).exits(1).prints("fail  llm_provider");

    let mut keyed = Project::new();
    keyed.set("OPENROUTER_API_KEY", &noise(7, 24));
    keyed.xc(&["init"]).exits(0).prints("in effect is openrouter");
    keyed.xc(&["doctor"]).exits(0);

    let project = Project::new();
    FakeProgram::install(&project, "gemini").set_version("0.72.0");
    project
        .xc(&["init"])
        .exits(0)
        .prints("Wrote .xchecker/config.toml. The provider in effect is gemini-cli");
    project.xc(&["doctor"]).exits(0).prints("0.72.0");
    FakeProgram::install(&project, "claude");
    project
        .xc(&["init"])
        .exits(0)
        .prints("Kept .xchecker/config.toml. The provider in effect is gemini-cli");
}

#[test]
fn what_only_the_xchecker_cli_has_is_explained() {
    let project = Project::new();
    project.xc(&["spec", "csv", "--allow", "Read"]).exits(2).says("the model gets no tools");
    project.xc(&["test", "--smoke"]).exits(2).says("xc doctor");
}
