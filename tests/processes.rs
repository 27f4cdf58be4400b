//! No provider process outlives its purpose, and none can flood the daemon.

use rustix::process::Signal;

use crate::support::*;

const FIRST: [&str; 4] = ["spec", "csv", "--idea", IDEA];

fn hanging_claude() -> (Project, FakeProgram) {
    let project = Project::new();
    let claude = FakeProgram::install(&project, "claude");
    claude.script(&[FakeProgram::hang(), claude.answer(&documents::for_phase("requirements"))]);
    (project, claude)
}

#[track_caller]
fn assert_ended(pids: &[i32]) {
    eventually("the provider's processes end", || !pids.iter().any(|&pid| is_alive(pid)));
}

#[test]
fn a_phases_own_timeout_ends_a_provider_that_never_reads_its_input() {
    let (project, claude) = hanging_claude();
    project.write(".xchecker/config.toml", "[phases.requirements]\nphase_timeout = 5");
    let more_than_a_pipe_holds = "report ".repeat(40_000);
    let ran = project
        .pipe(more_than_a_pipe_holds, &["spec", "csv", "--json"])
        .exits(10)
        .says("did not finish within 5 s");
    assert_ended(&claude.hanging(1));

    let elapsed = ran.json()["runs"][0]["phases"][0]["elapsed_ms"].as_u64().unwrap();
    assert!(
        (5000..10_000).contains(&elapsed),
        "there is no grace period, yet it took {elapsed} ms"
    );
    let receipt = project.receipt("requirements");
    assert_eq!(
        (&receipt["exit_code"], &receipt["error_kind"]),
        (&json!(10), &json!("phase_timeout"))
    );
    assert_eq!(
        (&receipt["llm"]["timed_out"], &receipt["warnings"]),
        (&json!(true), &json!(["phase_timeout:5"]))
    );
}

#[test]
fn a_silent_server_times_out() {
    let (project, server) = Project::served();
    server.hold();
    project.fails(&[&FIRST[..], &["--phase-timeout", "5"]].concat(), "requirements", 10);
}

#[test]
fn an_interrupt_ends_the_provider_and_frees_the_spec() {
    for interrupt in [Signal::INT, Signal::TERM] {
        let (project, claude) = hanging_claude();
        let client = project.start(&FIRST);
        let pids = claude.hanging(1);
        signal(client.pid(), interrupt);
        client.wait().exits(130);
        assert_ended(&pids);
        assert_eq!(project.receipt("requirements")["exit_code"], 130);
        project.xc(&FIRST).exits(0);
    }
}

#[test]
fn the_daemons_death_ends_the_provider_and_frees_the_spec() {
    for (death, exit_code) in [(Signal::KILL, 1), (Signal::TERM, 130)] {
        let (project, claude) = hanging_claude();
        let daemon = project.daemon_pid();
        let client = project.start(&FIRST);
        let pids = claude.hanging(1);
        signal(daemon, death);
        client.wait().exits(exit_code);
        assert_ended(&pids);
        project.xc(&FIRST).exits(0);
    }
}

#[test]
fn killing_a_client_without_a_daemon_leaves_nothing_running() {
    let (project, claude) = hanging_claude();
    let client = project.start(&[&FIRST[..], &["--no-daemon"]].concat());
    let pids = claude.hanging(1);
    signal(client.pid(), Signal::KILL);
    client.wait();
    assert_ended(&pids);
    project.xc(&FIRST).exits(0);
}

#[test]
fn what_a_provider_leaves_running_neither_holds_up_the_phase_nor_survives_it() {
    let (project, claude) = hanging_claude();
    claude
        .script(&[format!("sleep 600 & echo $! >\"$call/pids\"\n{}", claude.answer("# Title\n"))]);
    project.xc(&FIRST).exits(0);
    assert_ended(&claude.hanging(1));
}

#[test]
fn output_past_a_cap_is_an_error_and_never_a_silent_tail() {
    let (project, claude) = hanging_claude();
    let answer = claude.answer("# Title\n");
    for (flood, cap) in [
        ("yes 'a line of junk' | head -c 50000000", "stdout_cap_bytes"),
        ("head -c 50000000 /dev/zero", "stdout_cap_bytes"),
        ("yes >&2", "stderr_cap_bytes"),
    ] {
        claude.script(&[format!("{flood}\n{answer}")]);
        project.fails(&FIRST, "requirements", 70).says(cap);
        assert!(!project.has(Project::document_path("requirements")));
    }
    claude.script(&[format!("yes | head -c 5000 >&2\n{answer}")]);
    project.fails(&[&FIRST[..], &["--stderr-cap-bytes", "4096"]].concat(), "requirements", 70);
    project.fails(&[&FIRST[..], &["--stdout-cap-bytes", "1024"]].concat(), "requirements", 70);
    project.xc(&FIRST).exits(0);
    assert_eq!(project.receipt("requirements")["stderr_redacted"].as_str().unwrap().len(), 2048);
}
