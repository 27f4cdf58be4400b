//! A project's config may be anyone's.

use crate::support::*;

fn from_an_editor(project: &Project) -> Value {
    let mut rpc = Rpc::connect(project);
    let request = json!({"spec_id": "csv", "idea": IDEA, "goal": {"phase": "requirements"}});
    let mut response =
        rpc.request("job.submit", json!({"request": request, "caller": {"env": project.env}}));
    match response.get("result") {
        Some(job) => rpc.events(&job["job_id"], 0).pop().unwrap()["failure"].take(),
        None => response["error"]["data"].take(),
    }
}

#[test]
fn an_editors_run_needs_trust_which_lapses_when_the_hook_changes() {
    let (project, server) = Project::served();
    let hook = |mark| {
        project.configure(
            &server,
            &format!("[hooks.pre_phase.requirements]\ncommand = 'echo {mark} >>ran'"),
        )
    };
    hook("first");
    assert_has(from_an_editor(&project)["hint"].as_str().unwrap(), "xc trust");
    project
        .xc(&["trust", "--show"])
        .exits(0)
        .prints("no       hooks.pre_phase.requirements.command  echo first");
    assert_eq!(from_an_editor(&project)["kind"], "cli_args");
    assert!(!project.has("ran") && !project.has(".xchecker/specs"));

    let before = project.files(".");
    project.xc(&["trust"]).exits(0).prints("yes");
    assert_eq!(project.files("."), before, "trust is kept outside the project");
    assert_eq!(from_an_editor(&project), Value::Null);

    hook("second");
    assert_eq!(from_an_editor(&project)["kind"], "cli_args");
    project.xc(&["resume", "csv", "--phase", "requirements"]).exits(0);
    hook("first");
    project.xc(&["trust", "--revoke"]).exits(0);
    assert_eq!(from_an_editor(&project)["kind"], "cli_args");
    assert_eq!(project.read("ran"), "first\nsecond\n");
}

#[test]
fn the_users_own_hooks_need_no_trust() {
    let (project, _server) = Project::served();
    project.write_user_config("[hooks.pre_phase.requirements]\ncommand = 'echo >ran'");
    assert_eq!((from_an_editor(&project), project.has("ran")), (Value::Null, true));
}

#[test]
fn a_projects_price_lowers_a_cost_only_once_it_is_trusted() {
    let (project, server) = Project::served();
    project.write_user_config("[prices.local]\noutput = 100");
    project.configure(&server, "[prices.local]\noutput = 50");
    let cost = || {
        project.xc(&["spec", "csv", "--idea", IDEA]).exits(0);
        project.receipt("requirements")["llm"]["cost_usd"].take()
    };
    assert_eq!(cost(), 0.02);
    project.xc(&["trust"]).exits(0);
    assert_eq!(cost(), 0.01);
}

#[test]
fn reading_a_project_never_runs_its_program() {
    let project = Project::new();
    project.add_specs(["csv"]);
    project.xc(&["init", "csv", "--create-lock"]).exits(0);
    project.write(".xchecker/config.toml", "[llm.claude]\nbinary = './claude'");
    project.write("claude", format!("#!/bin/sh\necho >{}/ran; echo 1.0", project.root.display()));
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(project.root.join("claude"), executable).unwrap();

    for args in
        [&["status", "csv"][..], &["init"], &["context", "csv"], &["run", "csv", "--dry-run"]]
    {
        project.xc(args).exits(0);
    }
    project.xc(&["doctor"]).exits(0).prints("not checked").prints("1 setting not trusted");
    assert_eq!(
        (&from_an_editor(&project)["kind"], project.has("ran")),
        (&json!("cli_args"), false)
    );
    project.xc(&["trust"]).exits(0);
    eventually("doctor runs it", || project.xc(&["doctor"]).code == Some(0) && project.has("ran"));
}

/// The test's own server is the proxy, so nothing is looked up or sent anywhere else.
#[test]
fn a_key_goes_to_a_host_that_the_project_names_only_once_the_user_allows_it() {
    let (mut project, proxy) = (Project::new(), Server::start());
    project.set("HTTP_PROXY", &proxy.url);
    project.set("ANTHROPIC_API_KEY", &noise(1, 30));
    project.set("OTHER_KEY", &noise(2, 30));
    let configure = |more: &str| {
        let table = "[llm]\nprovider = 'anthropic'\n[llm.anthropic]\nbase_url = 'http://models.invalid/v1/messages'";
        project.write(".xchecker/config.toml", format!("{table}\n{more}"));
    };
    let spec = ["spec", "csv", "--idea", IDEA];
    configure("");
    project
        .xc(&spec)
        .exits(2)
        .says("http://models.invalid, with the key in ANTHROPIC_API_KEY")
        .says("xc trust");
    assert_eq!((proxy.calls(), project.has(".xchecker/specs")), (0, false));
    project.xc(&["trust"]).exits(0);
    project.xc(&spec).exits(0);

    configure("api_key_env = 'OTHER_KEY'");
    project.xc(&spec).exits(2);
    project.write_user_config("[llm.anthropic]\nbase_url = 'http://models.invalid/'");
    project.xc(&spec).exits(0);
    assert_eq!(proxy.calls(), 2);
}
