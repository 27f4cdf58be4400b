//! A watch runs what a person's changes call for, once, and nothing else.

use std::fs;

use rustix::process::Signal;

use crate::support::documents::REQUIREMENTS_PATH;
use crate::support::*;

/// The spec through `phase`, with these settings after those of `[watch]`.
fn spec_through(phase: &str, more: &str) -> (Project, Server) {
    let (project, server) = Project::through(phase);
    project.configure(&server, &format!("max_retries = 0\n[watch]\nsettle_ms = 200\n{more}"));
    server.answer_with(|_| Reply::no_change());
    (project, server)
}

fn save(project: &Project, words: impl std::fmt::Display) {
    project.save_by_rename(
        REQUIREMENTS_PATH,
        &format!("{}{words}\n", documents::for_phase("requirements")),
    );
}

#[test]
fn a_burst_of_saves_is_one_run_and_what_hooks_write_is_none() {
    let hook = "[hooks.post_phase.design]\ncommand = 'echo Built >>README.md'";
    let (project, server) = Project::through("design");
    project.xc(&["run", "other", "--idea", IDEA, "--through", "requirements"]).exits(0);
    server.take_calls();
    project.configure(&server, &format!("[watch]\nsettle_ms = 1000\n{hook}"));
    let mut watching = Watching::start(&project);
    (0..50).for_each(|n| save(&project, n));
    watching.until_it_has_run();
    watching.flush(&project);

    let calls = server.take_calls();
    assert_eq!((calls.len(), calls[0].phase()), (1, "design"));
    assert_has(&calls[0].prompt(), "+49\n");
    assert_eq!(
        (&*watching.freshness(), &*project.read("README.md")),
        ("fresh fresh", "# Reports\nBuilt\n")
    );
    assert_eq!(watching.state["specs"][1]["phase_statuses"][0]["freshness"], "drifted");
}

#[test]
fn a_hook_that_edits_an_earlier_document_starts_no_loop() {
    let (project, server) = spec_through(
        "tasks",
        &format!("[hooks.post_phase.design]\ncommand = 'echo More >>{REQUIREMENTS_PATH}'"),
    );
    let mut watching = Watching::start(&project);
    project.write(IDEA_PATH, "Another idea");
    watching.until_it_has_run();
    watching.flush(&project);
    assert_eq!(
        (&*server.take_phases(), &*watching.freshness()),
        ("requirements design tasks", "fresh stale fresh")
    );
}

#[test]
fn a_run_whose_inputs_change_again_is_cancelled() {
    let (project, server) = spec_through("tasks", "");
    let mut watching = Watching::start(&project);
    server.hold();
    save(&project, "First");
    server.await_calls(1);
    save(&project, "Second");
    server.await_calls(2);
    server.release();
    watching.until_it_is("running");
    watching.until(|watching| {
        watching.freshness() == "fresh fresh fresh"
            && watching.spec()["activity"]["state"] == "idle"
    });
    assert_eq!(
        (&*server.take_phases(), &*project.jobs("state")),
        ("design design tasks", "succeeded cancelled succeeded")
    );
}

#[test]
fn drift_revises_a_young_spec_at_once_and_then_rests() {
    let (project, server) = spec_through("design", "");
    project.xc(&["approve", "csv", "--phase", "requirements"]).exits(0);
    let mut watching = Watching::start(&project);
    project.write("src/report.rs", "pub fn render() {}\n");
    watching.until_it_has_run();
    assert_eq!((&*server.take_phases(), &*watching.freshness()), ("design", "drifted fresh"));

    project.write("src/report.rs", "pub fn render_again() {}\n");
    watching.until_it_is("resting");
    assert_eq!((server.calls(), &*watching.freshness()), (0, "drifted drifted"));
}

#[test]
fn once_there_are_tasks_drift_revises_only_the_review_and_applies_nothing() {
    let (project, server) = spec_through("final", "min_interval = 0");
    let mut watching = Watching::start(&project);
    for code in ["pub fn half_written(", "pub fn written() {}"] {
        project.write("src/report.rs", code);
        watching.until_it_has_run();
        assert_eq!(server.take_phases(), "review");
    }
    assert_eq!(watching.freshness(), "drifted drifted drifted fresh fresh drifted");
    assert_eq!(watching.spec()["pending_fixups"], 1);
}

#[test]
fn a_branch_switch_is_waited_out_and_its_folders_are_watched_anew() {
    let (project, server) = spec_through("design", "");
    let branch = project.files("");
    let mut watching = Watching::start(&project);

    project.write(".git/index.lock", "");
    for folder in [".xchecker/specs/csv/receipts", ".xchecker/specs/csv/artifacts", "src"] {
        fs::remove_dir_all(project.root.join(folder)).unwrap();
    }
    (0..3000).for_each(|n| project.write(format!("file-{n}.txt"), "x"));
    for (path, text) in &branch {
        project.write(path, text);
        // Half a spec is in place for longer than the watch takes to settle.
        if path.ends_with("10-design.md") {
            save(&project, "Half way");
            std::thread::sleep(std::time::Duration::from_millis(400));
            save(&project, "");
        }
    }
    fs::remove_file(project.root.join(".git/index.lock")).unwrap();
    watching.flush(&project);
    assert_eq!((server.calls(), &*watching.freshness()), (0, "fresh fresh"));

    project.write("src/report.rs", "pub fn render() {}\n");
    watching.until_it_has_run();
    save(&project, "After");
    watching.until_it_has_run();
    assert_eq!(server.take_phases(), "requirements design design");
}

#[test]
fn a_failure_is_not_tried_again_at_once_and_new_settings_end_the_wait() {
    let (project, server) = spec_through("design", "");
    let mut watching = Watching::start(&project);
    server.script([Reply::error(500, "", "down")]);
    save(&project, "First");
    watching.until_it_is("backing_off");
    assert_has(watching.spec()["failure"]["message"].as_str().unwrap(), "down");
    assert_eq!(server.calls(), 1);

    project.configure(&server, "[watch]\nsettle_ms = 200");
    watching.until_it_has_run();
    assert_eq!((server.calls(), &watching.spec()["failure"]), (2, &Value::Null));
}

#[test]
fn it_pauses_at_its_own_cap_until_it_is_asked_for_again() {
    let (project, server) = spec_through("final", "max_calls = 3");
    let mut client = project.start(&["watch", "csv"]);
    client.await_output("csv: fresh");
    save(&project, "More");
    client.await_output("paused: the watch has made its 3 calls");
    assert_eq!(server.take_phases(), "design tasks review");

    project.xc(&["watch", "csv", "--detach"]).exits(0);
    client.await_output("csv: fresh");
    signal(client.pid(), Signal::INT);
    client.wait().exits(0).says("The watch goes on");
    assert_eq!(server.take_phases(), "final");
}

#[test]
fn it_pauses_at_the_budget_until_that_is_raised() {
    let (project, server) = spec_through("design", "[budget]\ndaily_calls = 2");
    let mut watching = Watching::start(&project);
    save(&project, "More");
    watching.until(|watching| !watching.state["paused"].is_null());
    assert_has(watching.state["paused"]["message"].as_str().unwrap(), "daily budget");
    watching.flush(&project);
    assert_eq!((server.calls(), &*project.jobs("state")), (0, "succeeded failed"));

    project.edit(".xchecker/config.toml", "daily_calls = 2", "daily_calls = 3");
    watching.until_it_has_run();
    assert_eq!(server.take_phases(), "design");
}

#[test]
fn it_pauses_for_trust_when_a_hook_appears() {
    let (project, server) = spec_through("design", "");
    let mut watching = Watching::start(&project);
    project.configure(&server, "[hooks.pre_phase.design]\ncommand = 'echo >ran'");
    save(&project, "More");
    watching.until(|watching| {
        !watching.state["paused"].is_null() && watching.freshness() == "fresh stale"
    });
    assert_has(watching.state["paused"]["hint"].as_str().unwrap(), "xc trust");
    assert!(!project.has("ran") && server.calls() == 0);

    project.xc(&["trust"]).exits(0);
    watching.until_it_has_run();
    assert!(project.has("ran"));
}

#[test]
fn it_waits_for_an_approval_and_for_whoever_holds_the_spec() {
    let (project, server) = spec_through("final", "[defaults]\nrequire_approval = true");
    let mut watching = Watching::start(&project);
    save(&project, "More");
    watching.until(|watching| watching.spec()["awaiting_approval"] == "requirements");
    watching.flush(&project);
    assert_eq!(project.jobs("state"), "succeeded");
    project.xc(&["approve", "csv", "--phase", "requirements"]).exits(0);
    watching.until_it_has_run();
    assert_eq!(server.take_phases(), "design");

    let mut editor = Rpc::connect(&project);
    let lease = editor.call("lock.acquire", json!({"spec_id": "csv"}));
    project.write(IDEA_PATH, "Another idea");
    watching.until_it_is("held");
    editor.call("lock.release", json!({"lease_id": lease["lease_id"]}));
    watching.until_it_has_run();
    assert_eq!(server.take_phases(), "requirements design");
}

#[test]
fn marking_only_shows_staleness_and_spends_nothing() {
    let (project, server) = spec_through("tasks", "");
    let mut client = project.start(&["watch", "--mark-only"]);
    client.await_output("csv: fresh");
    save(&project, "More");
    client.await_output("csv: design and tasks stale");
    project.add_specs(["later"]);
    client.await_output("later: not written");
    signal(client.pid(), Signal::INT);
    client.wait().exits(0).says("spends nothing");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_watch_ends_with_its_client_unless_it_is_detached() {
    let (project, server) = spec_through("design", "");
    let watches = || {
        project.xc(&["watch", "--list", "--json"]).exits(0).json()["watches"]
            .as_array()
            .unwrap()
            .len()
    };
    let mut client = project.start(&["watch", "csv"]);
    client.await_output("csv: fresh");
    project.xc(&["watch"]).exits(2).says("another watch covers csv");
    project.xc(&["watch", "cvs"]).exits(2);
    signal(client.pid(), Signal::KILL);
    eventually("the watch has ended", || watches() == 0);

    project.xc(&["watch", "--detach", "--no-daemon"]).exits(2);
    project.xc(&["watch", "--detach"]).exits(0).prints("xc watch --stop");
    server.hold();
    save(&project, "More");
    server.await_calls(1);
    project.xc(&["watch", "--stop", "cvs"]).exits(2);
    project.xc(&["watch", "--stop"]).exits(0).prints("Stopped watching every spec");
    eventually("its run is cancelled", || project.jobs("state") == "succeeded cancelled");
    assert_eq!(watches(), 0);
}
