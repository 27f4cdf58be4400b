//! The library. Each test runs this program again, so that the library has a cleared environment.

use std::process::{Command, Stdio};

use crate::support::*;

mod example {
    include!("../packaging/examples/embed.rs");

    #[test]
    #[ignore = "the other tests here run it, as a process of its own"]
    fn program() {
        if let Err(failure) = main() {
            eprintln!("{failure}");
            std::process::exit(failure.kind.exit_code().into());
        }
    }
}

fn start_example(project: &Project) -> Started {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", "embed::example::program"]);
    command.env_clear().envs(&project.env).current_dir(&project.root);
    Started::from(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
}

#[test]
fn the_example_writes_the_requirements_with_no_daemon() {
    let (project, server) = Project::served();
    start_example(&project).wait().exits(0).prints("artifacts/00-requirements.md");
    assert_has(&server.take_calls()[0].prompt(), "my feature");
    assert!(!project.has(".xchecker/run/daemon.lock"));
    project.xc(&["gate", "my-feature", "--min-phase", "requirements"]).exits(0);
}

#[test]
fn it_shares_locks_and_budgets_with_the_daemon() {
    let (project, server) = Project::served();
    project.write_user_config("[budget]\ndaily_calls = 2");
    let by_daemon = ["spec", "my-feature", "--idea", IDEA];
    server.hold();
    let embedded = start_example(&project);
    server.await_calls(1);
    project.xc(&by_daemon).exits(9).says("an embedding program");
    server.release();
    embedded.wait().exits(0);

    server.hold();
    let client = project.start(&by_daemon);
    server.await_calls(2);
    start_example(&project).wait().exits(9);
    server.release();
    client.wait().exits(0);
    start_example(&project).wait().exits(70).says("daily budget");
    assert_eq!(server.calls(), 2);
}
