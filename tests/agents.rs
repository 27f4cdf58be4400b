//! `xc mcp`, and telling agents of it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::support::*;

struct Agent {
    server: Child,
    output: BufReader<ChildStdout>,
    calls: u64,
    progress: Vec<String>,
}

impl Agent {
    fn of(project: &Project) -> Self {
        let mut command = project.command(&["mcp", project.root.to_str().unwrap()]);
        let mut server = command.current_dir("/").stdin(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut agent = Self { server, output, calls: 0, progress: Vec::new() };
        let client = json!({"name": "test", "version": "1"});
        agent.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        agent.send(json!({"method": "notifications/initialized"}));
        agent
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        self.send(json!({"id": self.calls, "method": method, "params": params}));
        for line in (&mut self.output).lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if message["id"] == self.calls {
                return message;
            }
            self.progress.extend(message["params"]["message"].as_str().map(str::to_owned));
        }
        panic!("the server has gone");
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let params = json!({"name": name, "arguments": arguments, "_meta": {"progressToken": "t"}});
        let result = self.request("tools/call", params)["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

#[test]
fn the_tool_list_is_small_and_needs_no_references() {
    let project = Project::new();
    let tools = Agent::of(&project).request("tools/list", json!({})).to_string();
    assert!(tools.len() < 10_000, "{}", tools.len());
    assert_has(&tools, r#""enum":["requirements","design""#);
    assert_lacks(&tools, "$ref");
    assert!(!project.has(".xchecker"), "only a call starts the daemon");
}

#[test]
fn an_agent_builds_task_by_task_and_runs_the_projects_command_only_with_trust() {
    let (project, server) = Project::with_the_demos_spec();
    project.configure(&server, "[tasks]\nverify = ': >ran'");
    let (mut agent, spec) = (Agent::of(&project), json!({"spec": "csv"}));
    assert_has(&agent.call("next_task", spec.clone()).unwrap(), "# Task 1.1");
    assert_has(&agent.call("check", json!({})).unwrap(), "00-requirements.md:66:3");
    assert_has(
        &agent.call("context", json!({"query": "render the table"})).unwrap(),
        "timesheet/report.py",
    );
    assert_has(&agent.call("status", json!({"spec": "cvs"})).unwrap_err(), "csv");

    let task = json!({"spec": "csv", "task": "1.1"});
    assert_has(&agent.call("task_done", task.clone()).unwrap_err(), "xc trust");
    assert!(!project.has("ran"));
    project.xc(&["trust"]).exits(0);
    project.xc(&["daemon", "stop"]).exits(0);
    assert_has(&agent.call("task_done", task).unwrap(), "Task 1.1 is done");
    assert!(project.has("ran"));
    assert_has(&agent.call("trace", spec).unwrap(), "| started |");
}

#[test]
fn a_run_reports_progress_is_seen_by_other_clients_and_ends_with_a_cancelled_call() {
    let (project, server) = Project::served();
    let mut agent = Agent::of(&project);
    let run = json!({"spec": "café", "phase": "design", "idea": IDEA});
    assert_has(&agent.call("run", run).unwrap(), "10-design.md\nNext: prompt for tasks");
    assert_eq!(agent.progress, ["writing requirements", "writing design"]);

    let uri = agent.request("resources/list", json!({}))["result"]["resources"][0]["uri"].take();
    assert_eq!(uri, "xchecker://specs/caf%C3%A9");
    assert_has(&agent.request("resources/read", json!({"uri": uri})).to_string(), IDEA);
    let outside = json!({"uri": "xchecker://specs/../README.md"});
    assert_eq!(agent.request("resources/read", outside)["error"]["code"], -32602);

    server.hold();
    let params = json!({"name": "run", "arguments": {"spec": "café", "phase": "tasks"}});
    agent.send(json!({"id": "slow", "method": "tools/call", "params": params}));
    server.await_calls(3);
    agent.send(json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}}));
    eventually("it is cancelled", || project.jobs("state") == "succeeded cancelled");

    project.xc(&["run", "café", "--detach"]).exits(0);
    assert_has(&agent.call("job", json!({"job_id": 3, "cancel": true})).unwrap_err(), "cancelled");
}

#[test]
fn registering_adds_to_the_users_files_once_and_changes_none_of_their_text() {
    let project = Project::new();
    let theirs = "\u{feff}{\r\n  \"z\": 1.50,\r\n  \"mcpServers\": {\r\n    \"db\": {}\r\n  }\r\n}";
    project.write(".mcp.json", theirs);
    project.write("AGENTS.md", "Be brief.");
    std::os::unix::fs::symlink("AGENTS.md", project.root.join("CLAUDE.md")).unwrap();
    project.write(".codex/config.toml", "mcp_servers = { db = {} }\n");
    project.xc(&["init", "--editor", "all"]).exits(2).says(".codex/config.toml cannot take");
    assert_eq!(project.read(".mcp.json"), theirs);

    project.write(".codex/config.toml", "# Mine\n[mcp_servers.db]\n");
    project.xc(&["init", "--editor", "claude,cursor,codex"]).exits(0);
    let entry = "    \"xchecker\": {\"args\":[\"mcp\"],\"command\":\"xc\",\"type\":\"stdio\"},\r\n";
    assert_eq!(project.read(".mcp.json"), theirs.replace("    \"db", &format!("{entry}    \"db")));
    let cursor: Value = serde_json::from_str(&project.read(".cursor/mcp.json")).unwrap();
    assert_eq!(cursor["mcpServers"]["xchecker"]["args"][0], "mcp");
    assert_has(
        &project.read(".codex/config.toml"),
        "# Mine\n[mcp_servers.db]\n\n[mcp_servers.xchecker]",
    );
    assert!(project.read("CLAUDE.md").starts_with("Be brief.\n\n## Specs"));
    assert_eq!(project.read("AGENTS.md").matches("## Specs").count(), 1);
    let again = project.xc(&["init", "--editor", "all", "--json"]).exits(0).json();
    assert_eq!(again["changed"], json!([]));

    std::fs::remove_dir_all(project.root.join(".cursor")).unwrap();
    std::os::unix::fs::symlink(project.outside("home"), project.root.join(".cursor")).unwrap();
    project.xc(&["init", "--editor", "cursor"]).says("link");
    assert!(!project.outside("home/mcp.json").exists());
}

#[test]
fn an_agent_reads_verdicts_and_leaves_no_snapshot() {
    let (project, _server, _app) = Project::tested("");
    project.add_ticket("A-1", 1, "cart", 1, &[]);
    project.add_scenarios("A-1", &[("@AC1", "adds")]);
    project.exec("A-1", &["!adds"]);
    let (mut agent, events) = (Agent::of(&project), project.events());
    assert_has(&agent.call("trace", json!({"spec": "A-1"})).unwrap(), "| REAL_BUG |");
    assert_has(&agent.call("coverage", json!({})).unwrap(), "cart  FAILING");
    assert_has(&agent.call("impact", json!({"base": "main"})).unwrap_err(), "git cannot compare");
    assert_eq!(project.events(), events);
}
