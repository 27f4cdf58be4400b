//! How the Claude CLI and the Gemini CLI are run, and how their output is judged.

use crate::support::*;

const DESIGN: [&str; 4] = ["resume", "csv", "--phase", "design"];
const FIRST: [&str; 4] = ["spec", "csv", "--idea", IDEA];

/// A project that has a good design, and uses the program from now on.
fn with_program(name: &'static str, config: &str) -> (Project, FakeProgram) {
    let (project, _server) = Project::through("design");
    project.write(".xchecker/config.toml", format!("[llm]\nprovider = \"{name}-cli\"\n{config}"));
    let program = FakeProgram::install(&project, name);
    program.script(&[program.answer(&documents::for_phase("design"))]);
    (project, program)
}

#[test]
fn claude_runs_confined_outside_the_repository() {
    let (project, claude) =
        with_program("claude", "[phases.design]\nmodel = \"opus\"\nmax_turns = 3");
    project.xc(&DESIGN).exits(0);
    let args = claude.seen(1, "args");
    for expected in [
        "--tools\n\n",
        "--setting-sources\n\n",
        "--strict-mcp-config\n",
        "--safe-mode\n",
        "--model\nopus\n",
        "--max-turns\n3\n",
    ] {
        assert_has(&args, expected);
    }
    assert_has(&claude.seen(1, "env"), "CLAUDE_CODE_DISABLE_ATTACHMENTS=1");
    let cwd = claude.seen(1, "cwd");
    assert!(cwd.starts_with(&project.env["TMPDIR"]) && !project.has(cwd.trim()), "{cwd}");
    assert_eq!(project.receipt("design")["claude_cli_version"], "2.1.358");
}

#[test]
fn an_idea_that_looks_like_a_command_does_not_open_the_prompt() {
    let (project, claude) = with_program("claude", "");
    claude.script_a_run();
    project.xc(&["spec", "other", "--idea", "/cost"]).exits(0);
    assert!(claude.seen(1, "stdin").starts_with(char::is_alphabetic));
}

#[test]
fn every_captured_failure_fails_and_leaves_the_document() {
    let cases = [
        ("claude-truncated-gives-up.jsonl", "exceeded"),
        ("claude-refusal.jsonl", "refused"),
        ("claude-not-logged-in.jsonl", "log in"),
        ("claude-midstream-error.jsonl", "529"),
        ("claude-slash-prompt.jsonl", "empty"),
        ("claude-auth-401.jsonl", "Invalid API key"),
        ("claude-prompt-too-long-400.jsonl", "--packet-max-bytes"),
        ("claude-model-404.jsonl", "model's name"),
        ("claude-rate-limit-429.jsonl", "429"),
        ("claude-overloaded-529.jsonl", "529"),
        ("gemini-truncated-looks-successful.jsonl", "marker"),
        ("gemini-safety-stop-looks-successful.jsonl", "marker"),
        ("gemini-stream-cut.jsonl", "without a finish reason"),
        ("gemini-bad-key-400.jsonl", "API key not valid"),
        ("gemini-no-key.stderr.txt", "GEMINI_API_KEY"),
        (
            "gemini-untrusted-folder.stderr.txt",
            ": Gemini CLI is not running in a trusted directory",
        ),
        ("gemini-auth-401.jsonl", "401"),
        ("gemini-rate-limit-429.jsonl", "429"),
        ("gemini-server-500.jsonl", "500"),
    ];
    for name in ["claude", "gemini"] {
        let (project, program) = with_program(name, "max_retries = 0");
        for (sample, complaint) in cases.iter().filter(|(sample, _)| sample.starts_with(name)) {
            program.script(&[FakeProgram::play(sample)]);
            project.fails(&DESIGN, "design", 70).says(complaint);
            assert_eq!(project.document("design"), documents::for_phase("design"), "{sample}");
        }
    }
}

#[test]
fn every_captured_success_of_claude_gives_the_whole_text() {
    let project = Project::new();
    let claude = FakeProgram::install(&project, "claude");
    for (sample, text) in [
        ("claude-success.jsonl", "# Title\nHello.\n"),
        ("claude-truncated-then-continued.jsonl", "# Title\nPART1 cut here. PART2 end.\n"),
        ("claude-success-partial-messages.jsonl", "# Title\nHello.\n"),
        ("claude-tool-call-denied.jsonl", "# Title\nHello.\n"),
    ] {
        claude.script(&[FakeProgram::play(sample)]);
        project.xc(&FIRST).exits(0);
        assert_eq!(project.document("requirements"), text, "{sample}");
    }
}

#[test]
fn a_claude_that_offers_tools_is_stopped() {
    let (project, claude) = with_program("claude", "");
    claude.script(&[FakeProgram::print(
        &FakeProgram::sample("claude-success.jsonl")
            .replace("\"tools\":[]", "\"tools\":[\"Bash\"]"),
    )]);
    project.fails(&DESIGN, "design", 70).says("offered the model tools");
}

#[test]
fn claudes_text_output_counts_only_between_its_markers() {
    let (project, claude) = with_program("claude", "[defaults]\noutput_format = \"text\"");
    let design = documents::for_phase("design") + "More.\n";
    claude.script(&[FakeProgram::print("the last piece only.\n<<<END DOCUMENT>>>")]);
    project.fails(&DESIGN, "design", 70);
    claude.script(&[FakeProgram::print(&format!(
        "<<<BEGIN DOCUMENT>>>\n{design}<<<END DOCUMENT>>>"
    ))]);
    project.xc(&DESIGN).exits(0);
    assert_eq!(project.document("design"), design);
    assert_has(&claude.seen(2, "args"), "--output-format\ntext\n");
}

#[test]
fn a_rate_limit_is_retried_for_programs_too() {
    for name in ["claude", "gemini"] {
        let (project, program) = with_program(name, "");
        program.script(&[
            FakeProgram::play(&format!("{name}-rate-limit-429.jsonl")),
            program.answer(&documents::for_phase("design")),
        ]);
        project.xc(&DESIGN).exits(0).says("asking again");
        assert_eq!(program.calls(), 2);
    }
}

#[test]
fn gemini_runs_confined_with_its_phases_profile() {
    let profile = "[llm.gemini]\ndefault_model = \"flash\"\n[llm.gemini.profiles.design]\nmodel = \"pro\"\nmax_tokens = 4321";
    let (project, gemini) = with_program("gemini", profile);
    project.xc(&DESIGN).exits(0);
    for expected in
        ["-m\npro\n", "--admin-policy\n/", "-e\nnone\n", "--allowed-mcp-server-names\nnone\n"]
    {
        assert_has(&gemini.seen(1, "args"), expected);
    }
    assert_has(&gemini.seen(1, "env"), "GEMINI_SYSTEM_MD=/");
    assert_has(&gemini.seen(1, "cwd-content"), "\"maxOutputTokens\":4321");
    assert_lacks(&gemini.seen(1, "cwd-content"), "MARK_code");
}

#[test]
fn the_text_of_an_attempt_that_gemini_retried_is_dropped() {
    let project = Project::new();
    let marked = FakeProgram::sample("gemini-retry-duplicates-text.jsonl")
        .replace("# Title", "<<<BEGIN DOCUMENT>>>\\n# Title")
        .replace("Hello.", "Hello.\\n<<<END DOCUMENT>>>");
    FakeProgram::install(&project, "gemini").script(&[FakeProgram::print(&marked)]);
    project.xc(&[&FIRST[..], &["--llm-provider", "gemini-cli"]].concat()).exits(0);
    assert_eq!(project.document("requirements"), "# Title\nHello.\n");
}

#[test]
fn a_program_is_found_by_each_key_and_flag_that_names_it() {
    let (mut project, claude) = with_program("claude", "");
    project.set("PATH", "/nonexistent");
    project.fails(&DESIGN, "design", 70).says("the program claude was not found");
    let path = project.outside("bin/claude").to_str().unwrap().to_owned();
    for key in ["defaults.claude_path", "runner.claude_path", "llm.claude.binary"] {
        project.write(".xchecker/config.toml", format!("{key} = \"{path}\""));
        project.xc(&DESIGN).exits(0);
    }
    project.write(".xchecker/config.toml", "llm.claude.binary = \"/nonexistent/claude\"");
    for flag in ["--claude-path", "--llm-claude-binary"] {
        project.xc(&[&DESIGN[..], &[flag, &path]].concat()).exits(0);
    }
    assert_eq!(claude.calls(), 5);
}
