//! How the daemon starts, whom it serves, and when it goes.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use crate::support::*;

#[test]
fn fifty_clients_at_once_get_one_daemon_and_the_right_answer_for_their_own_project() {
    let deep = ["Répertoire des données à analyser"; 9].join("/");
    let projects = [(Project::at(&deep), "déjà-vu"), (Project::new(), "other")];
    assert!(projects[0].0.root.to_str().unwrap().chars().count() > 300);
    projects.iter().for_each(|(project, id)| project.add_specs([id]));

    let start = |project: &Project, args| {
        Started::from(project.command(args).current_dir(project.root.join("src")))
    };
    let clients: Vec<_> = (0..50)
        .flat_map(|_| &projects)
        .map(|(project, id)| (start(project, &["status", "--json"]), id))
        .collect();
    for (client, id) in clients {
        assert_eq!(column(&client.wait().exits(0).json()["specs"], "spec_id"), *id);
    }
    for (project, _) in &projects {
        assert_eq!(project.read(".xchecker/run/daemon.log").matches("listening").count(), 1);
    }
    assert_ne!(projects[0].0.daemon_pid(), projects[1].0.daemon_pid());
}

#[test]
fn each_shell_has_its_own_key_and_path_used_and_no_key_reaches_the_disk() {
    let (project, server) = Project::served();
    project.configure(&server, "openai.api_key_env = 'MY_KEY'");
    let shells = [(noise(1, 32), Project::new()), (noise(2, 32), Project::new())];
    let programs =
        shells.each_ref().map(|(_, elsewhere)| FakeProgram::install(elsewhere, "claude"));
    programs.iter().for_each(FakeProgram::script_a_run);

    server.hold();
    let clients = [0, 1].map(|n| {
        let (key, elsewhere) = &shells[n];
        let run = |id: String, provider| {
            let mut command =
                project.command(&["run", &id, "--idea", key_mark(n), "--llm-provider", provider]);
            Started::from(command.env("MY_KEY", key).env("PATH", &elsewhere.env["PATH"]))
        };
        run(format!("program{n}"), "claude-cli").wait().exits(0);
        run(format!("http{n}"), "openai-compatible")
    });
    server.await_calls(2);
    server.release();
    clients.into_iter().for_each(|client| drop(client.wait().exits(0)));

    let daemon = fs::read(format!("/proc/{}/environ", project.daemon_pid())).unwrap_or_default();
    let on_disk: String = project.all_files(project.outside("")).into_values().collect();
    let calls = server.take_calls();
    for (n, (key, _)) in shells.iter().enumerate() {
        let own = calls.iter().filter(|call| call.prompt().contains(key_mark(n)));
        let keys: BTreeSet<_> = own.map(|call| call.headers["authorization"].clone()).collect();
        assert_eq!(keys, BTreeSet::from([format!("Bearer {key}")]));
        assert_has(&programs[n].seen(1, "stdin"), key_mark(n));
        assert_eq!(programs[n].calls(), 5);
        assert_lacks(&on_disk, key);
        assert_lacks(&String::from_utf8_lossy(&daemon), key);
    }
}

fn key_mark(shell: usize) -> &'static str {
    ["MARK_first", "MARK_second"][shell]
}

#[test]
fn the_daemon_keeps_no_descriptor_of_the_script_that_started_it() {
    let project = Project::new();
    let mut script = Command::new("/bin/sh");
    script.args(["-c", "exec 7>&1; \"$0\" status", env!("CARGO_BIN_EXE_xc")]);
    script.env_clear().envs(&project.env).current_dir(&project.root);
    assert_has(&String::from_utf8(script.output().unwrap().stdout).unwrap(), "no specs");
}

#[test]
fn an_idle_daemon_exits_but_not_while_it_has_a_job_or_a_lease() {
    let (project, server) = Project::served();
    server.hold();
    let pid = project.daemon_pid();
    let lease =
        Rpc::connect(&project).call("lock.acquire", json!({"spec_id": "other", "ttl_seconds": 3}));
    project.xc(&["run", "csv", "--idea", IDEA, "--detach"]).exits(0);
    project.configure(&server, "[daemon]\nidle_timeout = 1");
    server.release();
    eventually("the daemon exits", || !is_alive(pid));
    assert!(project.has(Project::document_path("final")));
    let log = project.read(".xchecker/run/daemon.log");
    let last = log.lines().last().unwrap();
    assert!(last.contains("idle") && last > lease["expires_at"].as_str().unwrap(), "{last}");
}

#[test]
fn a_deleted_project_ends_the_daemon_and_its_job_and_stays_deleted() {
    let project = Project::new();
    let claude = FakeProgram::install(&project, "claude");
    claude.script(&[FakeProgram::hang()]);
    let daemon = project.daemon_pid();
    let client = project.start(&["run", "csv", "--idea", IDEA]);
    let pids = claude.hanging(1);
    fs::rename(project.root.join(".xchecker"), project.outside("trash")).unwrap();
    client.wait().exits(130);
    eventually("all of it ends", || !pids.iter().chain([&daemon]).any(|&pid| is_alive(pid)));
    assert!(!project.has(".xchecker"));

    let daemon = project.daemon_pid();
    fs::remove_dir_all(&project.root).unwrap();
    eventually("the daemon exits", || !is_alive(daemon));
    assert!(!project.root.exists());
}

/// A copy of the product in a folder of its own. `cp`, since a file that this process has open for
/// writing while another thread forks cannot be executed.
fn install(project: &Project, folder: &str) -> PathBuf {
    let dir = project.outside(folder);
    fs::create_dir(&dir).unwrap();
    let programs = [env!("CARGO_BIN_EXE_xc"), env!("CARGO_BIN_EXE_xcheckerd")];
    assert!(Command::new("cp").args(programs).arg(&dir).status().unwrap().success());
    dir
}

#[test]
fn an_older_daemon_finishes_its_jobs_meanwhile_holds_no_one_up_and_is_then_replaced() {
    let (project, server) = Project::served();
    let old = install(&project, "old");
    fs::File::open(old.join("xcheckerd")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let old_xc = |args: &[&str]| {
        let mut command = Command::new(old.join("xc"));
        let output =
            command.args(args).env_clear().envs(&project.env).current_dir(&project.root).output();
        assert!(output.unwrap().status.success());
    };
    let pid = || project.xc(&["daemon", "status", "--json"]).json()["pid"].take();
    server.hold();
    old_xc(&["run", "csv", "--idea", IDEA, "--detach"]);
    server.await_calls(1);
    let old_pid = pid();

    project.xc(&["status", "csv"]).exits(0).prints("In use by job 1");
    project.xc(&["run", "csv"]).exits(9);
    assert_eq!((&*project.jobs("state"), pid()), ("running", old_pid.clone()));
    server.release();
    project.xc(&["attach"]).exits(0);
    project.xc(&["status"]).exits(0);
    let new_pid = pid();
    old_xc(&["status"]);
    assert!(new_pid != old_pid && new_pid == pid());
    assert_eq!(server.calls(), 5);
}

#[test]
fn the_log_is_rotated() {
    let project = Project::new();
    project.write(".xchecker/run/daemon.log", "an old line\n".repeat(200_000));
    project.daemon_pid();
    project
        .xc(&["daemon", "logs", "-n", "2"])
        .exits(0)
        .prints("an old line\n2")
        .prints("listening");
    assert_lacks(&project.read(".xchecker/run/daemon.log"), "an old line");
}

#[test]
fn a_daemon_that_has_lost_its_socket_listens_again_when_it_is_wanted_and_not_before() {
    let project = Project::new();
    let (pid, record) = (project.daemon_pid(), project.root.join(".xchecker/run/endpoint.json"));
    let mut rpc = Rpc::connect(&project);
    fs::remove_file(&record).unwrap();
    (0..20).for_each(|_| drop(rpc.call("spec.list", json!({}))));
    assert!(!record.exists(), "`rm -r` would find the folder not empty");
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn a_spec_that_is_deleted_during_its_run_stays_deleted_and_costs_no_more_calls() {
    let (project, server) = Project::served();
    server.hold();
    let client = project.start(&["run", "csv", "--idea", IDEA]);
    server.await_calls(1);
    fs::remove_dir_all(project.root.join(".xchecker/specs/csv")).unwrap();
    server.release();
    client.wait().exits(1).says("deleted");
    assert_eq!((project.has(".xchecker/specs/csv"), server.calls()), (false, 1));
}
