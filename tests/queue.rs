//! Jobs: side by side, in order, detached, followed and cancelled.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::*;

fn limited(daemon: &str) -> (Project, Server) {
    let (project, server) = Project::served();
    project.configure(&server, &format!("[daemon]\n{daemon}"));
    server.hold();
    (project, server)
}

#[test]
fn specs_run_side_by_side_up_to_max_jobs_and_each_in_order() {
    let (project, server) = limited("max_jobs = 3");
    project.add_specs(["a", "b", "c", "d", "e"]);
    project.xc(&["init", "no-idea-yet"]).exits(0);
    let client = project.start(&["run", "--all"]);
    server.await_calls(3);
    eventually("all are queued", || {
        project.jobs("state") == "running running running queued queued"
    });
    assert_eq!(
        (server.calls(), &*project.jobs("phase")),
        (3, "requirements requirements requirements null null")
    );

    server.release();
    client.wait().exits(0).prints("e: wrote 6 documents, fixups pending").prints("Used 25 calls");
    let calls = server.take_calls();
    let of_d = calls.iter().filter(|call| call.prompt().contains("CSV for d")).map(Call::phase);
    assert_eq!(of_d.collect::<Vec<_>>(), ["requirements", "design", "tasks", "review", "final"]);
    project.xc(&["run", "--all"]).exits(0).prints("a: up to date");
    assert_eq!(server.calls(), 0);
}

#[test]
fn a_providers_own_limit_holds_back_its_jobs_and_no_others() {
    let (project, server) = limited("max_jobs_per_provider = { openai-compatible = 1 }");
    FakeProgram::install(&project, "claude").script_a_run();
    project.add_specs(["a", "b", "c"]);
    project.xc(&["run", "a", "b", "--detach"]).exits(0);
    project.xc(&["run", "c", "--llm-provider", "claude-cli"]).exits(0);
    assert_eq!((&*project.jobs("state"), server.calls()), ("running queued succeeded", 1));
}

#[test]
fn a_foreground_run_starts_before_background_work_that_was_queued_first() {
    let (project, server) = limited("max_jobs = 1");
    project.add_specs(["first", "watched", "typed"]);
    let mut rpc = Rpc::connect(&project);
    for (id, urgency) in
        [("first", "foreground"), ("watched", "background"), ("typed", "foreground")]
    {
        let request =
            json!({"spec_id": id, "goal": {"through": "requirements"}, "urgency": urgency});
        rpc.call("job.submit", json!({"request": request}));
    }
    server.release();
    assert_eq!(rpc.events(&json!(2), 0)[1]["cause"], "queue");
    assert_has(&server.take_calls()[1].prompt(), "CSV for typed");
}

#[test]
fn a_rate_limit_that_one_job_meets_slows_the_others() {
    let (project, server) = Project::served();
    project.add_specs(["a", "b"]);
    server.script([Reply::error(429, "retry-after: 3\r\n", "slow down")]);
    let mut first = project.start(&["run", "a", "--through", "requirements"]);
    first.await_line("asking again");
    project.xc(&["run", "b", "--through", "requirements"]).exits(0);
    first.wait().exits(0);
    let calls = server.take_calls();
    assert_eq!(calls.len(), 3);
    assert!(calls[1].at - calls[0].at >= Duration::from_secs(3));
}

#[test]
fn a_detached_run_can_be_followed_from_its_start_even_after_a_restart() {
    let (project, server) = limited("");
    let queued = project.xc(&["run", "csv", "--idea", IDEA, "--detach", "--json"]).exits(0).json();
    assert_eq!(queued["jobs"], json!([{"job_id": 1, "spec_id": "csv"}]));
    server.await_calls(1);
    project.xc(&["status", "csv"]).prints("In use by job 1");

    let mut onlooker = project.start(&["attach"]);
    onlooker.await_line("requirements: sending");
    signal(onlooker.pid(), Signal::INT);
    onlooker.wait().exits(130).says("xc cancel 1");

    server.release();
    let live = project
        .xc(&["attach", "1"])
        .exits(0)
        .says("requirements: done")
        .prints("Wrote 6 documents");
    project.xc(&["daemon", "stop"]).exits(0);
    let replayed = project.xc(&["attach", "csv"]).exits(0);
    assert_eq!((replayed.stdout, replayed.stderr), (live.stdout, live.stderr));
    project.xc(&["run", "csv", "--detach"]).exits(0).prints("job 2");
    project.xc(&["attach", "7"]).exits(2).says("xc jobs");
    project.xc(&["run", "csv", "--detach", "--no-daemon"]).exits(2);
}

#[test]
fn a_client_that_vanishes_leaves_its_job_running() {
    for death in [Signal::KILL, Signal::HUP] {
        let (project, server) = limited("");
        let client = project.start(&["run", "csv", "--idea", IDEA]);
        server.await_calls(1);
        signal(client.pid(), death);
        client.wait();
        server.release();
        project.xc(&["attach"]).exits(0).prints("Wrote 6 documents");
    }
}

#[test]
fn cancelling_ends_running_and_queued_jobs_and_frees_their_specs() {
    let (project, server) = limited("max_jobs = 1");
    project.add_specs(["csv", "later", "more"]);
    let client = project.start(&["run", "csv"]);
    server.await_calls(1);
    project.xc(&["run", "later", "more", "--detach"]).exits(0);

    project.xc(&["cancel", "later"]).exits(0).prints("Cancelled job 2, on later");
    assert_eq!(
        project.xc(&["cancel", "--all", "--json"]).exits(0).json()["cancelled"],
        json!([1, 3])
    );
    project.xc(&["locks"]).prints("No spec is held");
    client.wait().exits(130);
    assert_eq!((&*project.jobs("state"), server.calls()), ("cancelled cancelled cancelled", 1));
    assert!(!project.has(".xchecker/specs/later/receipts"));
    project.xc(&["cancel", "1"]).exits(0).prints("Nothing was left");
}

#[test]
fn a_subscriber_that_never_reads_holds_up_no_job() {
    let (project, server) = limited("");
    server.script([Reply::Whole(format!("# Title\n{}", "a long line\n".repeat(100_000)))]);
    project.xc(&["run", "csv", "--idea", IDEA, "--through", "requirements", "--detach"]).exits(0);
    let mut deaf = Rpc::connect(&project);
    (0..20).for_each(|_| {
        deaf.send(r#"{"jsonrpc":"2.0","id":1,"method":"job.subscribe","params":{"job_id":1}}"#)
    });
    server.release();
    project.xc(&["attach"]).exits(0);
    project.xc(&["status", "csv"]).exits(0);
}

#[test]
fn the_idea_of_a_queued_job_survives_a_crash() {
    let (project, server) = limited("max_jobs = 1");
    project.xc(&["run", "csv", "--idea", IDEA, "--detach"]).exits(0);
    project.xc(&["run", "later", "--idea", "MARK_queued", "--detach"]).exits(0);
    let daemon = project.daemon_pid();
    signal(daemon, Signal::KILL);
    eventually("the daemon dies", || !is_alive(daemon));
    server.release();

    let advice = project.xc(&["attach", "later"]).exits(1).says("xc run later --file").stderr;
    project.xc(&["run", "later", "--file", advice.split('\'').nth(1).unwrap()]).exits(0);
    assert_has(&server.take_calls().pop().unwrap().prompt(), "MARK_queued");
}
