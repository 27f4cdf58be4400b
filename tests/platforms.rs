//! What is there for other systems, and for installing on this one.

use crate::support::*;

#[test]
fn the_wsl_runner_hands_over_the_program_its_arguments_and_its_variables() {
    let mut project = Project::new();
    let wsl = FakeProgram::install(&project, "wsl.exe");
    wsl.script(&[
        FakeProgram::install(&project, "claude").answer(&documents::for_phase("requirements"))
    ]);
    for (name, value) in [
        ("ANTHROPIC_API_KEY", "dummy"),
        ("CLAUDE_CONFIG_DIR", "C:\\c"),
        ("WSLENV", "OWN"),
        ("OTHER", "x"),
    ] {
        project.set(name, value);
    }
    let runner = [
        "--runner-mode",
        "wsl",
        "--runner-distro",
        "Ubuntu",
        "--claude-path",
        "D:\\my tools\\claude",
    ];
    project.xc(&[&["spec", "csv", "--idea", IDEA], &runner[..]].concat()).exits(0);
    let start = "--distribution\nUbuntu\n--exec\n/bin/sh\n-lc\nexec \"$0\" \"$@\"\n/mnt/d/my tools/claude\n-p\n";
    assert!(wsl.seen(1, "args").starts_with(start), "{}", wsl.seen(1, "args"));
    let passed = "WSLENV=ANTHROPIC_API_KEY:CLAUDE_CODE_DISABLE_ATTACHMENTS:CLAUDE_CODE_MAX_RETRIES:CLAUDE_CONFIG_DIR/p:OWN\n";
    assert_has(&wsl.seen(1, "env"), passed);
    let receipt = project.receipt("requirements");
    assert_eq!([&receipt["runner"], &receipt["runner_distro"]], ["wsl", "Ubuntu"]);
}

#[test]
fn an_id_that_differs_from_another_only_in_case_is_refused() {
    let (project, _server) = Project::through("requirements");
    let before = project.files("");
    for args in [
        ["run", "CSV", "--idea", IDEA].as_slice(),
        &["init", "Csv"],
        &["template", "init", "docs-refactor", "CSV"],
    ] {
        project.xc(args).exits(2).says("only in case from the spec csv");
    }
    assert_eq!(project.files(""), before);
}

#[test]
fn a_service_names_the_project_however_its_path_is_spelt() {
    let project = Project::at("a \"b\" 100% $HOME & <c>");
    for (manager, spelt) in [
        ("systemd", r#"/a \"b\" 100%% $$HOME & <c>" "--state-dir""#),
        ("launchd", "100% $HOME &amp; &lt;c&gt;</string>"),
    ] {
        let path = project
            .xc(&["daemon", "install", "--manager", manager, "--json"])
            .exits(0)
            .json()["path"]
            .take();
        let path = path.as_str().unwrap();
        assert_has(&project.read(path), spelt);
        assert_has(&project.read(path), "--resident");
        project.xc(&["daemon", "uninstall", "--manager", manager]).exits(0);
        assert!(path.starts_with(&project.env["HOME"]) && !project.has(path));
    }
    project.xc(&["daemon", "uninstall"]).exits(2);
}

#[test]
fn completions_and_manual_pages_reach_the_innermost_command() {
    let project = Project::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        project.xc(&["completions", shell]).exits(0).prints("min-score");
    }
    project.xc(&["completions", "bash"]).prints("requirements design tasks review fixup final");
    project.xc(&["man", "pages"]).exits(0);
    assert_has(&project.read("pages/xc-qa-impact.1"), "min\\-score");
}

#[test]
fn a_benchmark_measures_and_fails_over_a_limit_and_leaves_nothing() {
    let project = Project::new();
    let small = [
        "benchmark",
        "--file-count",
        "20",
        "--iterations",
        "1",
        "--max-packetization-ms",
        "1e9",
        "--max-empty-run-secs",
        "1e9",
    ];
    let measured = project.xc(&[&small[..], &["--json"]].concat()).exits(0).json();
    assert!(
        measured["timings_ms"]["packetization"].as_f64() > Some(0.0)
            && measured["rss_mb"].as_f64() > Some(1.0)
    );
    assert_eq!(
        measured["config"],
        json!({"file_count": 20, "file_size_bytes": 1024, "iterations": 1})
    );
    project
        .xc(&[&small[..], &["--max-rss-mb", "1"]].concat())
        .exits(1)
        .prints("FAIL: resident memory");
    project.xc(&["benchmark", "--iterations", "0"]).exits(2);
    assert!(!project.has(".xchecker") && project.all_files(project.outside("tmp")).is_empty());
}
