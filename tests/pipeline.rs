//! The main job: an idea becomes six documents with their receipts, through every provider.

use crate::support::*;

/// Runs the spec, and checks it against the prompts that reached the model.
fn runs_all_phases(project: &Project, provider: &str, prompts: impl FnOnce() -> Vec<String>) {
    project.pipe(IDEA, &["run", "csv"]).exits(0).says("design: done").prints("50-final.md");

    let prompts = prompts();
    assert_eq!(prompts.len(), 5, "fixup needs no call");
    let called = ["requirements", "design", "tasks", "review", "final"];
    for (position, prompt) in prompts.iter().enumerate() {
        assert_eq!(documents::phase_of(prompt), called[position]);
        assert_has(prompt, IDEA);
        assert_has(prompt, "pub fn render_report() {} // MARK_code");
        for earlier in &called[..position] {
            assert_has(prompt, documents::for_phase(earlier).trim_end());
        }
    }
    for phase in called {
        assert!(project.document(phase).starts_with(documents::for_phase(phase).trim_end()));
        assert_lacks(&project.document(phase), "MARK_thinking");
        assert_eq!(project.receipt(phase)["llm"]["provider"], provider);
        assert!(project.receipt(phase)["llm"]["tokens_output"].as_u64().unwrap() > 0);
    }
    assert_eq!(project.read(".xchecker/specs/csv/problem_statement.txt"), format!("{IDEA}\n"));
    assert_eq!(project.phases("status"), ["success"; 6].join(" "));
    assert!(PHASES.iter().all(|phase| project.receipts(phase).len() == 1));
}

fn runs_over_http(provider: &str, table: &str, path: &str) {
    let (mut project, server) = (Project::new(), Server::start());
    let settings =
        format!("base_url = \"{}{path}\"\nmodel = \"m\"\napi_key_env = \"MY_KEY\"", server.url);
    project.write(
        ".xchecker/config.toml",
        format!("[llm]\nprovider = \"{provider}\"\n[llm.{table}]\n{settings}"),
    );
    project.set("MY_KEY", &noise(2, 24));
    runs_all_phases(&project, provider, || server.take_calls().iter().map(Call::prompt).collect());
}

fn runs_through_a_program(provider: &str, name: &'static str) {
    let mut project = Project::new();
    let program = FakeProgram::install(&project, name);
    program.script_a_run();
    if name != "claude" {
        project.set("XCHECKER_LLM_PROVIDER", provider);
    }
    runs_all_phases(&project, provider, || {
        (1..=program.calls()).map(|n| program.seen(n, "stdin")).collect()
    });
}

#[test]
fn anthropic_writes_a_whole_spec() {
    runs_over_http("anthropic", "anthropic", "/v1/messages");
}

#[test]
fn openrouter_writes_a_whole_spec() {
    runs_over_http("openrouter", "openrouter", "/api/v1/chat/completions");
}

#[test]
fn an_openai_compatible_server_writes_a_whole_spec() {
    runs_over_http("openai-compatible", "openai", "/v1");
}

#[test]
fn the_claude_cli_is_the_default_and_writes_a_whole_spec() {
    runs_through_a_program("claude-cli", "claude");
}

#[test]
fn the_gemini_cli_writes_a_whole_spec() {
    runs_through_a_program("gemini-cli", "gemini");
}

#[test]
fn the_hand_over_traces_each_criterion_to_its_tasks() {
    let (project, _server) = Project::through("final");
    let handover = project.document("final");
    assert_has(&handover, "| 1.1 | WHEN asked THEN the tool SHALL print a\\|b | 1.1 |");
    assert_has(
        &handover,
        "| 1.2 | IF there are no rows THEN the tool SHALL print nothing | **none** |",
    );
    assert_has(&handover, "changes to 1 file are pending");
}

#[test]
fn a_run_redoes_only_what_is_missing_or_stale() {
    let (project, server) = Project::through("tasks");
    project.xc(&["run", "csv"]).exits(0).says("design: up to date");
    assert_eq!(server.take_phases(), "review final");
    project.xc(&["run", "csv"]).exits(0).prints("nothing to do");
    assert_eq!(server.take_phases(), "");

    project.write(
        Project::document_path("design"),
        project.document("design") + "A change by hand.\n",
    );
    assert_eq!(project.phases("freshness"), "fresh fresh stale stale stale stale");
    assert_eq!(project.phases("edited"), "false true false false false false");
    project.xc(&["run", "csv"]).exits(0);
    assert_eq!(server.take_phases(), "tasks review final");
}

#[test]
fn receipts_are_canonical_and_follow_the_published_schema() {
    let (project, server) = Project::through("final");
    server.script([Reply::error(401, "", "no")]);
    project.fails(&["resume", "csv", "--phase", "design", "--max-turns", "2"], "design", 70);

    for text in project.files(".xchecker/specs/csv/receipts").into_values() {
        let receipt: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(text, serde_json_canonicalizer::to_string(&receipt).unwrap());
        assert_lacks(&text, project.outside("").to_str().unwrap());
        assert_eq!(
            (&receipt["schema_version"], &receipt["runner"]),
            (&json!("1"), &json!("native"))
        );
        let texts = "emitted_at spec_id xchecker_version claude_cli_version model_full_name canonicalization_version canonicalization_backend";
        assert!(texts.split(' ').all(|key| receipt[key].is_string()), "{text}");
        assert!(receipt["flags"].as_object().unwrap().values().all(Value::is_string));
        assert!(
            receipt["warnings"].is_array()
                && receipt["packet"]["max_bytes"].is_u64()
                && receipt["packet"]["max_lines"].is_u64()
        );
        for file in receipt["packet"]["files"].as_array().unwrap() {
            assert!(
                ["Upstream", "High", "Medium", "Low"].contains(&file["priority"].as_str().unwrap())
            );
            assert_eq!(file["blake3_pre_redaction"].as_str().unwrap().len(), 64);
        }
        for output in receipt["outputs"].as_array().unwrap() {
            let document =
                project.read(format!(".xchecker/specs/csv/{}", output["path"].as_str().unwrap()));
            let canonical: String =
                document.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
            assert_eq!(
                output["blake3_canonicalized"],
                blake3::hash(canonical.as_bytes()).to_string()
            );
        }
    }
    assert_eq!(project.receipt("design")["error_kind"], "claude_failure");
}

#[test]
fn the_demo_runs_with_no_key_and_says_that_its_replies_are_recorded() {
    let project = Project::new();
    let ran = project
        .xc(&["demo", "sample", "--strict-validation"])
        .exits(0)
        .says("recorded, and were written by a model");
    assert_lacks(&ran.prints("xc run my-feature").stderr, "warning");
    assert_eq!(project.files("sample/.xchecker/specs/csv-export/artifacts").len(), 6);

    let apply = ["resume", "csv-export", "--phase", "fixup", "--apply-fixups", "--no-daemon"];
    project.xc_in("sample", &apply).exits(0).prints("fixups are applied");
    assert_lacks(
        &project.read("sample/.xchecker/specs/csv-export/artifacts/50-final.md"),
        "**none**",
    );
    project.xc(&["demo", "sample"]).exits(2).says("sample is not empty");
}

#[test]
fn a_copy_of_the_artifacts_is_a_recording_for_its_own_spec_only() {
    let (project, server) = Project::through("final");
    project.xc(&["doctor", "--llm-provider", "replay"]).prints("there are no recordings");
    for (path, text) in project.files(".xchecker/specs/csv/artifacts") {
        project.write(
            std::path::Path::new(".xchecker/replay/csv").join(path.file_name().unwrap()),
            text,
        );
    }
    let before = project.files(".xchecker/specs/csv/artifacts");
    project.xc(&["clean", "csv", "--yes"]).exits(0);
    project.xc(&["run", "csv", "--llm-provider", "replay"]).exits(0);
    assert_eq!(project.files(".xchecker/specs/csv/artifacts"), before);
    assert_eq!(server.take_phases(), "");
    project
        .xc(&["run", "other", "--idea", "x", "--llm-provider", "replay"])
        .exits(70)
        .says("no recorded reply");
}
