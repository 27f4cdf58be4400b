//! What a crash leaves, and how work goes on from there.

use std::time::Instant;

use rustix::process::Signal;

use crate::support::*;

const RUN: [&str; 5] = ["run", "csv", "--idea", IDEA, "--apply-fixups"];

#[test]
fn after_a_crash_jobs_show_as_interrupted_and_nothing_is_called_until_asked_for() {
    let (project, server) = Project::through("design");
    project.configure(&server, "[daemon]\nmax_jobs = 1");
    project.add_specs(["later"]);
    server.hold();
    project.xc(&["run", "csv", "later", "--detach"]).exits(0);
    server.await_calls(1);
    let daemon = project.daemon_pid();
    signal(daemon, Signal::KILL);
    eventually("the daemon dies", || !is_alive(daemon));
    server.release();

    let journal = ".xchecker/run/journal.jsonl";
    project.write(journal, project.read(journal) + r#"{"schema_version":"1","job_id":4,"spe"#);
    assert_eq!(project.jobs("state"), "succeeded interrupted interrupted");
    project.xc(&["attach", "csv"]).exits(1).says("`xc run csv` goes on");
    project.xc(&["locks"]).prints("No spec is held");
    assert_eq!(server.take_phases(), "tasks");

    project.xc(&["run", "csv"]).exits(0);
    assert_eq!(server.take_phases(), "tasks review final");
    project.xc(&["daemon", "stop"]).exits(0);
    assert_eq!(project.jobs("state"), "succeeded interrupted interrupted succeeded");
    project.xc(&["doctor"]).exits(0).prints("journal.jsonl:5 is torn");
}

#[test]
fn the_record_of_jobs_stops_growing() {
    let (project, _server) = Project::through("requirements");
    let mut rpc = Rpc::connect(&project);
    for _ in 0..450 {
        let job = rpc.call(
            "job.submit",
            json!({"request": {"spec_id": "csv", "goal": {"through": "requirements"}}}),
        );
        rpc.events(&job["job_id"], 0);
    }
    project.xc(&["daemon", "stop"]).exits(0);
    let ids: Vec<String> = (352..=451).map(|id| id.to_string()).collect();
    assert_eq!(project.jobs("job_id"), ids.join(" "));
    assert_eq!(project.all_files(".xchecker/run/jobs").len(), 100);
    assert!(project.read(".xchecker/run/journal.jsonl").lines().count() < 400);
}

/// The provider's program, which tells its process and its child's, and answers for any phase.
fn provider(project: &Project) -> FakeProgram {
    let claude = FakeProgram::install(project, "claude");
    let branch = |(phase, task): (&str, &str)| {
        format!(
            "if grep -q '{task}' \"$call/prompt\"; then\n{}\nfi\n",
            claude.answer(&documents::for_phase(phase))
        )
    };
    let pids = project.outside("pids");
    let start = format!("sleep 600 & echo $$ $! >>'{}'; cat >\"$call/prompt\"\n", pids.display());
    claude.script(&[start + &documents::TASKS.map(branch).concat()]);
    claude
}

/// A spec with an idea and a document of the user's own, both of which the run will replace.
fn spec_in_use() -> (Project, FakeProgram) {
    let project = Project::new();
    let claude = provider(&project);
    project.xc(&["spec", "csv", "--idea", "MARK_earlier_idea"]).exits(0);
    project.write(documents::REQUIREMENTS_PATH, "# MARK_by_hand\n");
    (project, claude)
}

/// `KILLS=200 cargo test kill_9` is the long version.
fn kills() -> u64 {
    std::env::var("KILLS").map_or(8, |count| count.parse().unwrap())
}

#[test]
fn kill_9_at_any_moment_loses_nothing_and_the_next_run_finishes() {
    let artifacts = |project: &Project| {
        project.files(".xchecker/specs/csv/artifacts").into_values().collect::<Vec<_>>()
    };
    let (unharmed, _claude) = spec_in_use();
    let started = Instant::now();
    unharmed.xc(&RUN).exits(0);
    let (length, whole) = (started.elapsed(), artifacts(&unharmed));

    let mut cut_short = 0;
    let kills = kills();
    for seed in 0..kills {
        let (project, claude) = spec_in_use();
        let (daemon, client) = (project.daemon_pid(), project.start(&RUN));
        std::thread::sleep(length.mul_f64(fastrand::Rng::with_seed(seed).f64()));
        signal(daemon, Signal::KILL);
        cut_short += u64::from(client.wait().code != Some(0));

        let pids = || project.read(project.outside("pids"));
        eventually("no provider is left", || {
            !pids().split_whitespace().any(|pid| is_alive(pid.parse().unwrap()))
        });
        project.xc(&["daemon", "start"]).exits(0);
        let earlier = ["# MARK_by_hand\n".into(), documents::for_phase("requirements")];
        for text in artifacts(&project) {
            assert!(
                whole.contains(&text) || earlier.contains(&text),
                "seed {seed} tore a document"
            );
        }
        project.xc(&RUN).exits(0);
        assert_eq!(artifacts(&project), whole, "seed {seed}");
        assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");
        assert_eq!(project.xc(&["doctor", "--json"]).check("receipts")["status"], "pass");
        assert_has(&project.history(), "MARK_by_hand");
        assert_has(&project.history(), "MARK_earlier_idea");
        assert!(
            claude.calls() <= 1 + 5 + 1,
            "seed {seed} paid again for more than the call that was cut"
        );
    }
    println!("{cut_short} of {kills} runs were cut short");
}

#[test]
fn kill_9_while_fixups_are_applied_leaves_the_spec_whole_and_fresh() {
    let apply = ["run", "csv", "--apply-fixups"];
    let documents = |project: &Project| PHASES.map(|phase| project.document(phase));
    let (unharmed, _server) = Project::through("final");
    let before = documents(&unharmed);
    let started = Instant::now();
    unharmed.xc(&apply).exits(0);
    let (length, after) = (started.elapsed(), documents(&unharmed));

    for seed in 0..kills() {
        let (project, server) = Project::through("final");
        let (daemon, client) = (project.daemon_pid(), project.start(&apply));
        std::thread::sleep(length.mul_f64(fastrand::Rng::with_seed(seed).f64()));
        signal(daemon, Signal::KILL);
        client.wait();
        eventually("the daemon dies", || !is_alive(daemon));

        let pending = project.xc(&["status", "csv", "--json"]).json()["pending_fixups"] == 1;
        assert_eq!(&documents(&project), if pending { &before } else { &after }, "seed {seed}");
        project.xc(&apply).exits(0);
        assert_eq!((&documents(&project), server.take_phases()), (&after, String::new()));
        project.xc(&["undo"]).exits(0);
        assert_eq!(documents(&project), before, "seed {seed}");
    }
}
