//! The manual says what the code does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn page(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

fn api() -> Value {
    Rpc::connect(&Project::new()).call("rpc.discover", json!({}))
}

#[track_caller]
fn assert_generated(name: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page(name), text).unwrap();
    }
    assert!(fs::read_to_string(page(name)).unwrap() == text, "run UPDATE_DOCS=1 cargo test manual");
}

#[test]
fn the_published_schema_is_the_daemons() {
    assert_generated("schemas/openrpc.json", &format!("{:#}\n", api()));
}

#[test]
fn every_method_and_event_is_described() {
    let (api, text) = (api(), fs::read_to_string(page("protocol.md")).unwrap());
    let methods = api["methods"].as_array().unwrap().iter().map(|method| &method["name"]);
    let events = api["components"]["schemas"]["Event"]["oneOf"].as_array().unwrap();
    for name in methods.chain(events.iter().map(|event| &event["properties"]["type"]["const"])) {
        assert_has(&text, &format!("| `{}` |", name.as_str().unwrap()));
    }
}

fn commands_in(help: &str) -> impl Iterator<Item = &str> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    commands.filter(|command| !["", "help"].contains(command))
}

#[test]
fn every_command_is_described() {
    let text = fs::read_to_string(page("commands.md")).unwrap();
    for command in commands_in(&Project::new().xc(&["help"]).stdout) {
        assert_has(&text, &format!("| `xc {command}"));
    }
}

/// One line for each flag, with no headings.
fn compact(help: &str) -> String {
    let lines = help.lines().filter(|line| line.starts_with("  ") && !line.trim().is_empty());
    let joined = |line: &str| match line.starts_with("       ") {
        true => format!(" {}", line.trim()),
        false => format!("\n{}", &line[2..]),
    };
    lines.map(joined).collect()
}

/// A section for each command under `path`, without the flags that all of them have.
fn reference(project: &Project, path: &[&str]) -> String {
    let help = project.xc(&[path, &["-h"]].concat()).exits(0).stdout;
    let inner = commands_in(&help).map(|name| reference(project, &[path, &[name]].concat()));
    let inner: String = inner.collect();
    if !inner.is_empty() {
        return inner;
    }
    let own = help.split("\n      --json ").next().unwrap();
    let (about, usage) = own.split_once("\n\nUsage: ").unwrap();
    let (about, usage) = (about.replace('\n', " "), usage.lines().next().unwrap());
    format!("\n## xc {}\n\n{about}.\n\n```text\n{usage}{}\n```\n", path.join(" "), compact(own))
}

#[test]
fn the_reference_is_the_programs_own_help() {
    let project = Project::new();
    let help = project.xc(&["--help"]).stdout;
    let shared = &help[help.find("Options:").unwrap()..help.find("\n\nStart with:").unwrap()];
    let commands = reference(&project, &[]);
    let text = format!(
        "# Every flag\n\nThis page is generated from `xc help`. [Commands](commands.md) is the overview.\n\
         {commands}\n## For every command\n\n```text{}\n```\n",
        compact(shared)
    );
    assert_generated("flags.md", &text);
}
