//! No call goes past a cap, and every call is accounted for.

use crate::support::*;

const RUN: [&str; 4] = ["run", "csv", "--idea", IDEA];
/// The test server's calls then cost $0.02, and are expected to cost $0.40.
const PRICE: &str = "[prices.local]\ninput = 0\noutput = 100\n";

#[test]
fn a_daily_cap_lets_exactly_that_many_calls_through_across_jobs_processes_and_a_restart() {
    let (project, server) = Project::served();
    project.write_user_config("[budget]\ndaily_calls = 23\n[daemon]\nmax_jobs = 8");
    project.xc(&RUN).exits(0);
    project.xc(&["daemon", "stop"]).exits(0);

    project.add_specs(["a", "b", "c", "d", "e", "f", "g", "h", "x", "y", "z"]);
    let shared = project.start(&["run", "a", "b", "c", "d", "e", "f", "g", "h"]);
    let private = project.start(&["run", "x", "y", "z", "--no-daemon"]);
    let codes = [shared.wait().code, private.wait().code];
    assert_eq!((server.calls(), codes.contains(&Some(70))), (23, true));

    project.xc(&["daemon", "stop"]).exits(0);
    let ran = project.fails(&["resume", "csv", "--phase", "design"], "design", 70);
    ran.says("your daily budget of 23 calls is used up").says(".config/xchecker/config.toml");
    assert_eq!(
        (server.calls(), &project.receipt("design")["llm"]["budget_exhausted"]),
        (23, &json!(true))
    );
    assert_eq!(project.phases("freshness"), "fresh fresh fresh fresh fresh fresh");
}

#[test]
fn projects_share_the_users_ceiling_and_can_only_lower_their_own() {
    let (first, server) = Project::served();
    first.write_user_config("[budget]\ndaily_calls = 4");
    first.configure(&server, "[budget]\ndaily_calls = 1");
    first.xc(&RUN).exits(70).says("this project's daily budget of 1 call");

    let mut second = Project::new();
    second.set("HOME", &first.env["HOME"]);
    second.configure(&server, "[budget]\ndaily_calls = 1000");
    second
        .xc(&RUN)
        .exits(70)
        .says("a project can only lower daily_calls")
        .says("your daily budget of 4");
    assert_eq!(server.calls(), 4);

    let spending = second.xc(&["budget", "--json"]).exits(0).json();
    let calls = |usage: &Value| usage["calls"].as_u64().unwrap();
    let tables =
        [&spending["today"]["used"], &spending["by_model"]["local"], &spending["by_spec"]["csv"]];
    assert_eq!(tables.map(calls), [4, 4, 3]);
}

#[test]
fn a_call_that_would_pass_the_dollar_cap_is_not_made_but_a_free_one_is() {
    let (project, server) = Project::served();
    project.configure(&server, &format!("{PRICE}[budget]\ndaily_usd = 0.45"));
    project
        .fails(&RUN, "review", 70)
        .says("of $0.45 has $0.39 left, and the next call would cost about $0.40");
    let report = project.xc(&["budget"]).exits(0).prints("3 of 500 calls and $0.06 of $0.45");
    report.prints("local  3      3.0k       600         $0.06");

    project.configure(&server, "[budget]\ndaily_usd = 0");
    project.xc(&["run", "csv"]).exits(0);
}

#[test]
fn a_runs_own_caps_count_attempts_and_start_afresh_with_each_run() {
    let (mut project, server) = Project::served();
    project.configure(&server, "[budget]\nrun_calls = 2");
    server.script([Reply::error(500, "retry-after: 0\r\n", "down")]);
    project.fails(&RUN, "design", 70).says("this run's budget of 2 calls");
    project.configure(&server, &format!("{PRICE}[budget]\nrun_usd = 0.41"));
    project.fails(&["run", "csv"], "tasks", 70).says("run_usd");
    assert_eq!(server.take_phases(), "requirements requirements design");

    project.configure(
        &server,
        &format!("openrouter = {{ base_url = \"{}/v1\", model = \"m\" }}", server.url),
    );
    project.set("OPENROUTER_API_KEY", &noise(3, 30));
    project.set("XCHECKER_OPENROUTER_BUDGET", "2");
    let run = ["run", "csv", "--llm-provider", "openrouter"];
    project.fails(&run, "final", 70).says("OpenRouter budget of 2 calls");
    assert_eq!(project.receipt("final")["llm"]["budget_exhausted"], true);
    project.xc(&run).exits(0);
}

#[test]
fn a_call_is_in_the_ledger_before_it_is_made_and_a_torn_line_costs_only_itself() {
    let (project, server) = Project::served();
    project.configure(&server, &format!("{PRICE}[budget]\ndaily_calls = 5"));
    server.hold();
    let (daemon, client) = (project.daemon_pid(), project.start(&RUN));
    server.await_calls(1);
    signal(daemon, rustix::process::Signal::KILL);
    client.wait();
    project.xc(&["budget"]).prints("1 of 5 calls and about $0.40");
    assert_eq!(project.xc(&["doctor", "--json"]).check("budget")["status"], "pass");

    let (ledger, text) =
        project.all_files(project.outside("home/.local/share")).pop_first().unwrap();
    project.write(ledger, text + r#"{"schema_version":"1","at":"20"#);
    server.release();
    project.fails(&RUN, "final", 70);
    let doctor = project.xc(&["doctor", "--json"]).exits(0);
    assert_eq!((server.calls(), &doctor.check("budget")["status"]), (5, &json!("warn")));
    assert_has(doctor.check("ledger")["details"].as_str().unwrap(), ".jsonl:2 is torn");
}

#[test]
fn a_call_that_cannot_be_recorded_is_not_made() {
    let (project, server) = Project::served();
    project.write(project.outside("home/.local/share"), "a file, where a folder should be");
    project.fails(&RUN, "requirements", 1).says("could not be counted against the budget");
    assert_eq!(server.calls(), 0);
}

#[test]
fn dollars_that_other_calls_have_only_reserved_delay_a_job_and_do_not_fail_it() {
    let (project, server) = Project::served();
    project.configure(&server, &format!("{PRICE}[budget]\ndaily_usd = 0.6"));
    project.add_specs(["a", "b", "c", "d"]);
    project.xc(&["run", "--all", "--through", "design"]).exits(0).prints("Used 8 calls");
}
