//! Secrets are neither sent nor stored.

use crate::support::*;

const FIRST: [&str; 4] = ["spec", "csv", "--idea", IDEA];

#[track_caller]
fn assert_nowhere(project: &Project, ran: &Ran, secret: &str) {
    let stored: String = project.all_files(".xchecker").into_values().collect();
    assert_lacks(&format!("{stored}{}{}", ran.stdout, ran.stderr), secret);
}

#[test]
fn a_secret_in_the_idea_is_neither_sent_nor_stored() {
    let (project, server) = Project::served();
    let idea = format!("{IDEA}\nwith {}", github_token());
    let ran = project
        .fails(&["run", "csv", "--idea", &idea, "--debug-packet"], "requirements", 8)
        .says("GitHub")
        .says("--> idea:2");
    assert_nowhere(&project, &ran, &github_token());
    assert!(
        server.take_calls().is_empty() && !project.has(".xchecker/specs/csv/problem_statement.txt")
    );
    assert_eq!(project.receipt("requirements")["error_kind"], "secret_detected");
    project.pipe(IDEA, &["run", "csv"]).exits(0);
}

#[test]
fn a_secret_in_markdown_or_yaml_blocks_the_call_and_is_located() {
    for file in ["docs/report.md", "config/dev.yaml"] {
        let (project, server) = Project::served();
        project.write(file, format!("report:\n  token: {}\n", github_token()));
        let ran = project
            .fails(&FIRST, "requirements", 8)
            .says(&format!("--> {file}:2"))
            .says("[selectors] exclude");
        assert_nowhere(&project, &ran, &github_token());
        project.xc(&["prompt", "csv", "--phase", "requirements"]).exits(8);
        project.xc(&["context", "csv"]).exits(0).prints("on line 2, which blocks a run");
        assert!(server.take_calls().is_empty());

        project.configure(&server, &format!("[selectors]\nexclude = [\"{file}\"]"));
        project.xc(&FIRST).exits(0);
    }
}

#[test]
fn a_secret_in_an_earlier_document_blocks_the_call() {
    let (project, server) = Project::through("requirements");
    project.write(documents::REQUIREMENTS_PATH, format!("# R\n\n{}\n", github_token()));
    project.fails(&["run", "csv"], "design", 8).says("00-requirements.md:3");
    assert!(server.take_calls().is_empty());
}

#[test]
fn a_source_file_that_nobody_asked_for_is_withheld_and_named() {
    let (project, server) = Project::served();
    project.write("tests/fixture.rs", format!("const REPORT: &str = \"{}\";\n", github_token()));
    let ran = project.xc(&FIRST).exits(0).says("tests/fixture.rs was withheld");
    assert_nowhere(&project, &ran, &github_token());
    assert_lacks(&server.take_calls()[0].prompt(), "const REPORT");
    assert_eq!(
        project.receipt("requirements")["packet"]["left_out"][0]["path"],
        "tests/fixture.rs"
    );

    project.configure(&server, "[selectors]\ninclude = [\"**/*.rs\"]");
    project.fails(&FIRST, "requirements", 8);
}

#[test]
fn a_secret_in_a_reply_is_redacted_in_the_document_and_the_events() {
    let (project, server) = Project::through("requirements");
    let token = github_token();
    let (head, tail) = token.split_at(20);
    server.script([
        Reply::Truncated(format!("# Design\n\nUse {head}")),
        Reply::Whole(format!("{tail} here.\n")),
    ]);
    let mut rpc = Rpc::connect(&project);
    let job =
        rpc.call("job.submit", json!({"request": {"spec_id": "csv", "goal": {"phase": "design"}}}));
    let streamed: String =
        rpc.events(&job["job_id"], 0).iter().filter_map(|event| event["delta"].as_str()).collect();
    assert_eq!(streamed, "# Design\n\nUse [REDACTED:github_pat] here.\n");
    assert_eq!(project.document("design"), streamed);
}

#[test]
fn the_key_in_use_is_a_secret_whatever_it_looks_like() {
    let (mut project, server) = Project::served();
    let key = noise(6, 20).to_lowercase();
    project.configure(&server, "openai.api_key_env = \"MY_KEY\"");
    project.set("MY_KEY", &key);
    project
        .fails(&["spec", "csv", "--idea", &format!("Log in with {key}")], "requirements", 8)
        .says("the value of MY_KEY");

    server.script([Reply::error(401, "", &format!("Incorrect key: {key}"))]);
    let ran = project
        .fails(&[&FIRST[..], &["--json", "--verbose"]].concat(), "requirements", 70)
        .says("Incorrect key");
    assert_nowhere(&project, &ran, &key);
}

#[test]
fn what_a_program_writes_to_stderr_is_redacted() {
    let project = Project::new();
    FakeProgram::install(&project, "claude")
        .script(&[format!("echo 'bad {}' >&2; exit 3", github_token())]);
    let ran = project.fails(&FIRST, "requirements", 70);
    assert_nowhere(&project, &ran, &github_token());
    assert_eq!(project.receipt("requirements")["stderr_redacted"], "bad [REDACTED:github_pat]");
}

#[test]
fn prose_and_placeholders_pass() {
    let (project, _server) = Project::served();
    let idea = "Basic create/read/update/delete operations on postgres://user:password@localhost/db, with API_KEY=<your-key>";
    project.xc(&["spec", "csv", "--idea", idea]).exits(0);
}

#[test]
fn patterns_from_flags_add_to_those_of_the_config() {
    let (project, server) = Project::served();
    project.configure(&server, "[security]\nextra_secret_patterns = [\"ACME-[0-9]{4}\"]");
    let run = |idea: &str, flags: &[&str]| {
        project.xc(&[&["spec", "csv", "--idea", idea], flags].concat())
    };
    run("ACME-1234", &["--extra-secret-pattern", "ZED[0-9]"]).exits(8);
    run("ZED1", &["--extra-secret-pattern", "ZED[0-9]"]).exits(8);
    run("x", &["--extra-secret-pattern", "("]).exits(2);
    for ignored in ["github_pat", "ghp_"] {
        run(&github_token(), &["--ignore-secret-pattern", ignored]).exits(0);
    }
}
