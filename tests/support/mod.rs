//! What the tests share.

pub mod documents;
mod playwright;
mod program;
mod project;
mod rpc;
mod server;
mod tested;
mod tracker;
mod watch;

use std::time::{Duration, Instant};

pub use playwright::{mismatch, report_of, test_case};
pub use program::FakeProgram;
pub use project::{IDEA, IDEA_PATH, Project, Ran, Started};
pub use rpc::Rpc;
pub use serde_json::{Value, json};
pub use server::{Call, Reply, Server};
pub use tracker::Tracker;
pub use watch::Watching;

pub const PHASES: [&str; 6] = ["requirements", "design", "tasks", "review", "fixup", "final"];

/// Waits for something that another process does, and gives no event for.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !has_happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// The value of `field` in each of `rows`, joined by spaces.
#[track_caller]
pub fn column(rows: &Value, field: &str) -> String {
    let values = rows.as_array().unwrap().iter().map(|row| row[field].to_string().replace('"', ""));
    values.collect::<Vec<_>>().join(" ")
}

/// Random letters and digits, the same for the same seed.
pub fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}

pub fn github_token() -> String {
    format!("{}_{}", "ghp", noise(1, 36))
}

/// A zombie has ended; it only waits for a parent that a container may not have.
pub fn is_alive(pid: i32) -> bool {
    let exists =
        rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_ok();
    exists
        && !std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| stat.contains(") Z "))
}

pub fn signal(pid: i32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), signal).unwrap();
}
