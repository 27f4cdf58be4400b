//! `xc qa init`, and what is said of a project that lacks something.

use crate::support::*;

#[test]
fn init_writes_a_config_that_loads_and_replaces_nothing() {
    let project = Project::new();
    project.write(".env", "OWN=1");
    let flags = "qa init -y --shape mixed --pk proj,OPS --ju https://team.invalid --ac customfield_1 --su https://web.invalid \
                 --ro admin,guest-user --au https://api.invalid --as oauth-cc --hr bot --op api.yaml --editor cursor";
    let flags: Vec<&str> = flags.split_whitespace().collect();
    project
        .xc(&flags)
        .exits(0)
        .prints("npm install")
        .prints("TEST_GUEST_USER_PWD")
        .says("api.yaml");
    let dotenv = project.read(".env");
    assert_eq!(dotenv.strip_prefix("OWN=1\n\nXCHECKER_AUTH_KEY=").unwrap().trim().len(), 64);
    assert_has(&project.read(".env.example"), "TEST_BOT_CLIENT_SECRET=\n");
    assert_has(&project.read(".gitignore"), ".env");
    assert_has(&project.read(".xchecker/config.toml"), "project_keys = [\"PROJ\", \"OPS\"]");
    assert_has(&project.read(".xchecker/config.toml"), "\n# spec = \"api.yaml\"");
    assert!(
        project.has(".xchecker/shared/auth-setup.ts")
            && project.has(".cursor/mcp.json")
            && !project.has(".mcp.json")
    );
    assert_eq!(
        column(&project.xc(&["trust", "--show", "--json"]).json()["permissions"], "trusted"),
        "true true true"
    );

    project.write(".xchecker/shared/auth-setup.ts", "mine");
    let before = project.files("");
    project.xc(&flags).exits(0).prints("Kept  .xchecker/config.toml");
    assert_eq!(project.files(""), before);
}

#[test]
fn init_trusts_only_what_it_was_told_and_undoes_a_bad_answer() {
    let project = Project::new();
    project.write(".xchecker/config.toml", "tasks.verify = \"make\"\n");
    project.xc(&["qa", "init"]).exits(2).says("--shape, or --yes");
    project
        .xc(&["qa", "init", "-y", "--shape", "web", "--as", "basic"])
        .exits(2)
        .says("--shape api or mixed");
    project.xc(&["qa", "init", "-y", "--su", "staging\"\n[hooks]"]).exits(2).says("http://");
    assert_eq!(project.read(".xchecker/config.toml"), "tasks.verify = \"make\"\n");
    project.xc(&["qa", "init", "-y", "--no-auth-enabled"]).exits(0);
    assert_eq!(
        column(&project.xc(&["trust", "--show", "--json"]).json()["permissions"], "trusted"),
        "false true"
    );
}

#[test]
fn without_node_all_else_works_and_qa_says_what_to_install() {
    let (project, server) = Project::through("requirements");
    project.xc(&["qa", "run", "csv"]).exits(2).says("xc qa init");
    project.xc(&["qa", "init", "-y", "--tracker", "none"]).exits(0);
    project.xc(&["qa", "run", "csv"]).exits(69).says("Node.js 26").says("npm install");
    project.fake_playwright(&[]);
    std::fs::remove_dir_all(project.root.join(".xchecker/node_modules")).unwrap();
    project
        .xc(&["qa", "exec", "csv"])
        .exits(69)
        .says("@playwright/test")
        .says("npx playwright install");
    assert_eq!(server.calls(), 0);
    assert_eq!(project.xc(&["doctor", "--json"]).exits(0).check("qa_playwright")["status"], "warn");
    project.xc(&["run", "csv"]).exits(0);
}

#[test]
fn the_environment_is_chosen_by_flag_then_variable_then_config() {
    let ((mut project, _model), server) = (Project::served(), Tracker::start(Value::Null));
    project.add_config(&format!(
        "[web]\nbase_url = {{ a = \"{0}/a\", b = \"{0}/b\", c = \"{0}/c\" }}\ndefault_env = \"a\"",
        server.url
    ));
    let chosen = |project: &Project, flags: &[&str]| {
        project.xc(&[&["doctor", "--json"], flags].concat()).check("qa_web_target")["details"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(chosen(&project, &[]).starts_with("a is"));
    project.set("XCHECKER_ENV", "b");
    assert!(chosen(&project, &[]).starts_with("b is"));
    assert!(chosen(&project, &["--env", "c"]).starts_with("c is"));
    assert_has(&chosen(&project, &["--env", "d"]), "no environment named d");
    project.xc(&["doctor", "--strict"]).exits(1).prints("fail  qa_playwright");
}

#[test]
fn a_strict_check_fails_before_there_is_anything_to_test() {
    let (project, _server) = Project::served();
    project.xc(&["doctor"]).exits(0);
    project.xc(&["doctor", "--strict"]).exits(1).prints("xc qa init");
    project.xc(&["qa", "init", "-y"]).exits(0).says("base_url");
    project.xc(&["qa", "fetch", "PROJ-1"]).exits(2).says("base_url");
}
