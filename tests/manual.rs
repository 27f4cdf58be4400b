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

#[test]
fn the_published_schema_is_the_daemons() {
    let (file, schema) = (page("schemas/openrpc.json"), format!("{:#}\n", api()));
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&file, &schema).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == schema, "run UPDATE_SCHEMAS=1 cargo test manual");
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

#[test]
fn every_command_is_described() {
    let (help, text) =
        (Project::new().xc(&["help"]).stdout, fs::read_to_string(page("commands.md")).unwrap());
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for command in commands.filter(|command| !["", "help"].contains(command)) {
        assert_has(&text, &format!("| `xc {command}"));
    }
}
