//! The demo's project and replies, for tests.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;
use xchecker_protocol::Caller;
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::location::Location;

use crate::config::{Host, Project};

pub fn project() -> (TempDir, Project) {
    let dir = TempDir::new().unwrap();
    let demo = dir.path().join(".xchecker/demo");
    fs::create_dir_all(demo.join("replies")).unwrap();
    let recorded = Path::new(env!("CARGO_MANIFEST_DIR")).join("../packaging/demo/replies");
    for reply in fs::read_dir(recorded).unwrap().flatten() {
        // The review's diffs name the spec.
        let text = fs::read_to_string(reply.path()).unwrap().replace("/csv-export/", "/replies/");
        fs::write(demo.join("replies").join(reply.file_name()), text).unwrap();
    }
    let host = Host {
        location: Location::in_project(dir.path().to_owned(), None),
        user_dirs: None,
        temp_dir: dir.path().to_owned(),
    };
    let settings =
        [("llm.provider".into(), json!("replay")), ("llm.replay.dir".into(), json!(demo))];
    let project = Project::load(&host, Caller { settings: settings.into(), ..Caller::default() });
    (dir, project.unwrap())
}

/// The spec is named for the folder that has the replies.
pub fn request() -> RunRequest {
    let idea = Some("Export the report as CSV".into());
    RunRequest { idea, ..RunRequest::new("replies".parse().unwrap(), Goal::default()) }
}
