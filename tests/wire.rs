//! The socket, as another program sees it.

use crate::support::*;

#[test]
fn one_line_of_json_gets_a_specs_status_even_after_a_half_close() {
    let (project, _server) = Project::through("requirements");
    let mut rpc = Rpc::connect(&project);
    rpc.send(r#"{"jsonrpc":"2.0","id":"a","method":"spec.status","params":{"spec_id":"csv"}}"#);
    rpc.half_close();
    let response = rpc.receive().unwrap();
    assert_eq!(
        (&response["id"], &response["result"]["phase_statuses"][0]["status"]),
        (&json!("a"), &json!("success"))
    );
    assert_eq!(rpc.receive(), None);
}

#[test]
fn a_failure_carries_its_exit_code_and_hint() {
    let project = Project::new();
    let error =
        Rpc::connect(&project).request("spec.status", json!({"spec_id": "none"}))["error"].take();
    assert_eq!((&error["code"], &error["data"]["kind"]), (&json!(2), &json!("cli_args")));
    assert_has(error["data"]["hint"].as_str().unwrap(), "xc run none");
}

#[test]
fn a_jobs_events_are_numbered_end_with_finished_and_can_be_resumed() {
    let (project, server) = Project::served();
    server.hold();
    let mut rpc = Rpc::connect(&project);
    let job = rpc.call(
        "job.submit",
        json!({"request": {"spec_id": "csv", "idea": IDEA, "goal": {"through": "requirements"}}}),
    );
    server.release();
    let events = rpc.events(&job["job_id"], 0);

    let mut kinds: Vec<&str> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
    kinds.dedup();
    assert_eq!(
        kinds,
        ["queued", "phase_started", "packet_built", "text", "usage", "phase_finished", "finished"]
    );
    assert!(events.iter().enumerate().all(|(seq, event)| event["seq"] == seq));
    let text: String = events.iter().filter_map(|event| event["delta"].as_str()).collect();
    assert_eq!(text, documents::for_phase("requirements"));
    assert_eq!(rpc.events(&job["job_id"], 3), events[3..]);
    assert_eq!(rpc.events(&job["job_id"], 9999), events[events.len() - 1..]);
}

#[test]
fn any_command_starts_the_daemon_and_stop_ends_it() {
    let project = Project::new();
    assert_eq!(project.xc(&["daemon", "status", "--json"]).exits(0).json()["running"], false);
    project.xc(&["status", "--no-daemon"]).exits(0);
    assert!(!project.has(".xchecker"));

    project.xc(&["status"]).exits(0);
    let pid = project.xc(&["daemon", "status", "--json"]).json()["pid"].as_i64().unwrap() as i32;
    assert_eq!((project.daemon_pid(), &*project.read(".xchecker/run/.gitignore")), (pid, "*\n"));
    project.xc(&["daemon", "stop"]).exits(0);
    eventually("the daemon exits", || !is_alive(pid));
    project.xc(&["daemon", "logs"]).exits(0).prints("stopping");
}

#[test]
fn batches_notifications_and_bad_messages_get_the_answers_of_json_rpc_2() {
    let project = Project::new();
    let mut rpc = Rpc::connect(&project);
    for (message, id, code) in [
        (&b"{\"jsonrpc\": oops"[..], Value::Null, -32700),
        (b"\xff\xfe", Value::Null, -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","method":1}"#, Value::Null, -32600),
        (br#"{"jsonrpc":"1.0","id":3,"method":"daemon.hello"}"#, json!(3), -32600),
        (br#"{"jsonrpc":"2.0","id":-1.5,"method":"no.such"}"#, json!(-1.5), -32601),
        (
            br#"{"jsonrpc":"2.0","id":"x","method":"spec.status","params":{"spec_id":7}}"#,
            json!("x"),
            -32602,
        ),
    ] {
        rpc.send(message);
        let response = rpc.receive().unwrap();
        assert_eq!(
            (&response["id"], &response["error"]["code"]),
            (&id, &json!(code)),
            "{response}"
        );
    }

    let notification = |method| json!({"jsonrpc": "2.0", "method": method});
    rpc.send(notification("no.such").to_string());
    rpc.send(json!([notification("daemon.hello"), notification("spec.list")]).to_string());
    rpc.send(
        json!([1, notification("daemon.hello"), {"jsonrpc": "2.0", "id": 9, "method": "job.list"}])
            .to_string(),
    );
    rpc.half_close();
    let batch = rpc.receive().unwrap();
    assert_eq!((&*column(&batch, "id"), &batch[0]["error"]["code"]), ("null 9", &json!(-32600)));
    assert_eq!((&batch[1]["result"], rpc.receive()), (&json!({"jobs": []}), None));
}

#[test]
fn an_overlong_message_is_refused_and_costs_only_its_connection() {
    let project = Project::new();
    let (mut rpc, mut other) = (Rpc::connect(&project), Rpc::connect(&project));
    rpc.send(vec![b'['; 64 << 20]);
    assert_eq!(rpc.receive().unwrap()["error"]["code"], -32007);
    assert_eq!(other.call("job.list", json!({})), json!({"jobs": []}));
}
