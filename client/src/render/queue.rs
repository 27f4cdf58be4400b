//! Jobs and locks.

use console::style;
use jiff::Timestamp;
use xchecker_protocol::lock::LockInfo;
use xchecker_protocol::queue::{JobInfo, JobState};
use xchecker_protocol::text::roughly;

use super::inert;
use super::table::table;

/// Without `--verbose`, how many ended jobs are listed.
const RECENT: usize = 10;

fn ago(time: Timestamp) -> String {
    format!("{} ago", roughly(Timestamp::now().duration_since(time)))
}

pub fn jobs(jobs: &[JobInfo], verbose: bool) -> String {
    if jobs.is_empty() {
        return "There are no jobs.\n".into();
    }
    let (ended, live): (Vec<_>, Vec<_>) = jobs.iter().partition(|job| job.state.has_ended());
    let hidden = if verbose { 0 } else { ended.len().saturating_sub(RECENT) };
    let header = ["job", "spec", "state", "phase", "submitted", "calls", "cost", ""];
    let listed = table(header, ended[hidden..].iter().chain(&live).map(|job| job_row(job)));
    match hidden {
        0 => listed,
        _ => format!("{listed}and {hidden} earlier, which --verbose lists\n"),
    }
}

fn job_row(job: &JobInfo) -> [String; 8] {
    let state = match job.state {
        JobState::Queued => style("queued").dim(),
        JobState::Running => style("running").cyan(),
        JobState::Succeeded => style("succeeded").green(),
        JobState::Failed => style("failed").red(),
        JobState::Cancelled => style("cancelled").yellow(),
        JobState::Interrupted => style("interrupted").red(),
    };
    let note = job.failure.as_ref().and_then(|failure| match job.state {
        JobState::Failed => failure.message.lines().next(),
        JobState::Interrupted => failure.hint.as_deref(),
        _ => None,
    });
    let if_called = |text: String| if job.usage.calls > 0 { text } else { String::new() };
    [
        job.job_id.to_string(),
        job.spec_id.to_string(),
        state.to_string(),
        job.phase.map(|phase| phase.to_string()).unwrap_or_default(),
        ago(job.submitted_at),
        if_called(job.usage.calls.to_string()),
        if_called(job.usage.cost()),
        inert(note.unwrap_or_default()),
    ]
}

pub fn locks(locks: &[LockInfo]) -> String {
    if locks.is_empty() {
        return "No spec is held.\n".into();
    }
    let row = |lock: &LockInfo| {
        let left = lock.expires_at.duration_since(Timestamp::now());
        [
            lock.spec_id.to_string(),
            inert(&lock.holder),
            lock.pid.to_string(),
            ago(lock.since),
            if left.is_positive() { format!("in {}", roughly(left)) } else { ago(lock.expires_at) },
            if lock.stale { style("stale").yellow().to_string() } else { String::new() },
        ]
    };
    table(["spec", "holder", "process", "taken", "expires", ""], locks.iter().map(row))
}
