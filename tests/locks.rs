//! Who may work on a spec: jobs, editors with leases, and other processes.

use crate::support::*;

fn acquire(rpc: &mut Rpc, ttl_seconds: u32) -> Value {
    let params = json!({"spec_id": "csv", "holder": "an editor", "ttl_seconds": ttl_seconds});
    rpc.call("lock.acquire", params)["lease_id"].take()
}

#[test]
fn a_refused_command_names_the_holder_and_changes_nothing() {
    let (project, server) = Project::through("requirements");
    server.hold();
    project.xc(&["run", "csv", "--detach"]).exits(0);
    server.await_calls(1);
    let before = project.files(".");
    for args in [
        &["run", "csv", "--idea", "Another idea"][..],
        &["spec", "csv", "--idea", "Another idea", "--force"],
        &["run", "csv", "--idea", "Another idea", "--no-daemon", "--force"],
        &["prompt", "csv", "--phase", "design", "--idea", "Another idea"],
        &["clean", "csv", "--hard", "--force"],
        &["init", "csv", "--create-lock"],
    ] {
        project.xc(args).exits(9).says("held by job 2");
    }
    assert_eq!(
        Rpc::connect(&project).request("lock.acquire", json!({"spec_id": "csv"}))["error"]["code"],
        9
    );
    assert_eq!((project.files("."), &*project.jobs("state")), (before, "succeeded running"));
    project.xc(&["locks"]).exits(0).prints("csv   job 2");
}

#[test]
fn a_run_that_waits_starts_when_the_lease_is_released_and_takes_no_slot_until_then() {
    let (project, server) = Project::served();
    project.configure(&server, "[daemon]\nmax_jobs = 1");
    let mut editor = Rpc::connect(&project);
    let lease = acquire(&mut editor, 600);
    let mut waiter = project.start(&["run", "csv", "--idea", IDEA, "--wait"]);
    waiter.await_line("waiting: csv has been held by an editor");
    project.xc(&["run", "other", "--idea", IDEA]).exits(0);
    assert!(!project.has(".xchecker/specs/csv"));

    assert_eq!(editor.call("lock.release", json!({"lease_id": lease})), true);
    waiter.wait().exits(0);
    assert_eq!(editor.call("lock.release", json!({"lease_id": lease})), false);
}

#[test]
fn a_lease_lasts_while_it_is_renewed_and_an_expired_holder_can_do_no_more() {
    let (project, _server) = Project::through("requirements");
    let mut editor = Rpc::connect(&project);
    let lease = acquire(&mut editor, 600);
    let submit =
        json!({"request": {"spec_id": "csv", "goal": {"phase": "design"}, "lease_id": lease}});
    let job = editor.call("job.submit", submit.clone());
    assert_eq!(editor.events(&job["job_id"], 0).pop().unwrap()["failure"], Value::Null);
    project.xc(&["run", "csv"]).exits(9).says("an editor");

    editor.call("lock.renew", json!({"lease_id": lease, "ttl_seconds": 1}));
    project.xc(&["run", "csv", "--wait"]).exits(0);
    assert_eq!(editor.request("lock.renew", json!({"lease_id": lease}))["error"]["code"], 9);
    assert_eq!(editor.request("job.submit", submit)["error"]["code"], 9);
    assert_eq!(
        editor.request("lock.acquire", json!({"spec_id": "csv", "ttl_seconds": 0}))["error"]["code"],
        2
    );
}

#[test]
fn force_breaks_a_lease_only_once_its_client_has_gone() {
    let (project, _server) = Project::through("requirements");
    let mut editor = Rpc::connect(&project);
    acquire(&mut editor, 600);
    project.xc(&["run", "csv", "--force"]).exits(9).says("--wait");

    drop(editor);
    eventually("the lease is stale", || {
        project.xc(&["locks", "--json"]).json()["locks"][0]["stale"] == true
    });
    project.xc(&["run", "csv"]).exits(9).says("--force");
    project.xc(&["run", "csv", "--force"]).exits(0);
    assert_eq!(project.xc(&["locks", "--json"]).json()["locks"], json!([]));
}

#[test]
fn a_run_in_another_process_holds_the_spec_too_and_renews_its_lease() {
    let (project, server) = Project::served();
    server.hold();
    let private = project.start(&["run", "csv", "--idea", IDEA, "--no-daemon"]);
    server.await_calls(1);
    project.xc(&["run", "csv"]).exits(9).says("a --no-daemon run of process");
    let expiry = || project.xc(&["locks", "--json"]).json()["locks"][0]["expires_at"].take();
    let first = expiry();
    eventually("the lease is renewed", || expiry() != first);

    let mut waiter = project.start(&["run", "csv", "--wait"]);
    waiter.await_line("waiting");
    server.release();
    private.wait().exits(0);
    waiter.wait().exits(0).prints("nothing to do");
}
