//! `xc project`: a tagged list of specs.

use crate::support::*;

fn status(project: &Project, args: &[&str]) -> Value {
    project.xc_in("src", &[&["project", "status", "--json"], args].concat()).exits(0).json()
}

#[test]
fn status_follows_the_files_at_once() {
    let (project, server) = Project::through("final");
    project.xc(&["project", "status"]).exits(2).says("xc project init");
    project.xc(&["project", "init", "My: \"work\" #1"]).exits(0);
    project.xc(&["project", "init", "again"]).exits(1);
    project.xc(&["project", "add-spec", "csv", "-t", "cli", "--tag", "no: #1"]).exits(0);
    for id in ["1.0", "broken"] {
        project.xc(&["project", "add-spec", id]).exits(0);
    }
    server.script([Reply::error(401, "", "no")]);
    project.xc(&["run", "broken", "--idea", IDEA]).exits(70);

    let found = status(&project, &[]);
    assert_eq!(found["workspace_name"], "My: \"work\" #1");
    assert_eq!(column(&found["specs"], "status"), "success not_started failed");
    assert_eq!(
        (&found["specs"][0]["latest_phase"], &found["specs"][0]["pending_fixups"]),
        (&json!("final"), &json!(1))
    );
    assert_eq!(
        (&found["summary"]["total_specs"], &found["summary"]["failed_specs"]),
        (&json!(3), &json!(1))
    );
    assert_eq!(column(&status(&project, &["--tag", "no: #1"])["specs"], "spec_id"), "csv");
    project.xc(&["project", "list"]).exits(0).prints("cli, no: #1");
    let from_afar = ["project", "status", "--workspace", project.root.to_str().unwrap()];
    Project::new().xc(&from_afar).exits(2).says("another project");

    // Only files that have been still for a moment are remembered at all.
    let after = |change: &dyn Fn()| {
        std::thread::sleep(std::time::Duration::from_millis(60));
        status(&project, &[]);
        change();
        status(&project, &[])["specs"][0]["status"].take()
    };
    assert_eq!(after(&|| project.edit(IDEA_PATH, "CSV", "TSV")), "stale");
    assert_eq!(after(&|| project.edit(IDEA_PATH, "TSV", "CSV")), "success");
    let receipts = project.files(".xchecker/specs/csv/receipts");
    let check_out_old_ones = || {
        for (path, text) in &receipts {
            std::fs::remove_file(project.root.join(path)).unwrap();
            project.write(path, text.replace("\"emitted_at\":\"20", "\"emitted_at\":\"19"));
        }
    };
    assert_eq!(after(&check_out_old_ones), "stale");
}

#[test]
fn adding_a_spec_leaves_the_rest_of_the_file_as_it_was_typed() {
    let project = Project::new();
    let typed = "# Ours\r\nversion: 1\r\nspecs:\r\n  # First\r\n  - id: a # A\r\n    tags: # T\r\n    - 'old #1'\r\n    owner: me\r\n  - id: 2027 # Keep\r\n\r\nname: demo\r\nowner: us\r\n";
    project.write("ci/other.yaml", typed);
    let add = |args: &[&str]| {
        project.xc(&[&["project", "add-spec", "--workspace", "ci/other.yaml"], args].concat())
    };
    add(&["a"]).exits(1).says("--force");
    add(&["a", "-t", "new", "--force"]).exits(0);
    add(&["2027", "--force"]).exits(0);
    add(&["b"]).exits(0);
    let text = project.read("ci/other.yaml");
    assert!(text.starts_with("# Ours\r\nversion: 1\r\nspecs:\r\n  # First\r\n  - id: a # A\r\n    tags: [\"new\"] # T\r\n    owner: me\r\n  - id: 2027 # Keep\r\n    tags: []\r\n  - id: \"b\"\r\n"), "{text}");
    assert!(text.ends_with("\r\n\r\nname: demo\r\nowner: us\r\n"));

    project.write("ci/other.yaml", "name: demo\nspecs: [{id: a}]\n");
    add(&["b"]).exits(1).says("left alone");
    project.write("ci/other.yaml", "name: demo\nspecs:\n- id: a\n\t- id: b\n");
    add(&["c"]).exits(2).says("other.yaml:3");
}

#[test]
fn history_counts_every_attempt() {
    let (project, server) = Project::through("final");
    project.xc(&["run", "csv", "--apply-fixups"]).exits(0);
    server.script([Reply::error(401, "", "no")]);
    project.xc(&["resume", "csv", "--phase", "design"]).exits(70);
    let history = project.xc(&["project", "history", "csv", "--json"]).exits(0).json();
    assert_eq!(
        column(&history["timeline"], "phase"),
        "requirements design tasks review fixup final fixup design"
    );
    let metrics = ["failed_executions", "total_tokens_input", "total_fixups"]
        .map(|key| history["metrics"][key].as_u64().unwrap());
    assert_eq!(metrics, [1, 5000, 1]);
    project.xc(&["project", "history", "csv"]).exits(0).prints("8 attempts, 1 failed");
}
