//! What outlives the daemon of its jobs: a line for each one queued or ended, and the events of
//! the latest. Nothing here could start a job again, so no key is in it.
//!
//! A job matters more than its record, so a write that fails is only logged.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xchecker_protocol::job::Event;
use xchecker_protocol::location::Location;
use xchecker_protocol::queue::{JobInfo, JobState};
use xchecker_protocol::{Failure, JobId};

use crate::store::{SchemaVersion, StoreError, files, lines};

/// The journal is rewritten once it has this many lines that say nothing current.
const MAX_OUTDATED_LINES: usize = 500;

#[derive(Serialize, Deserialize)]
struct Line<T> {
    schema_version: SchemaVersion,
    #[serde(flatten)]
    record: T,
}

fn line<T>(record: T) -> Line<T> {
    Line { schema_version: SchemaVersion::One, record }
}

pub struct Journal {
    run_dir: PathBuf,
    daemon_lock: PathBuf,
    lines: usize,
}

fn file(run_dir: &Path) -> PathBuf {
    run_dir.join("journal.jsonl")
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Vec<Result<T, usize>> {
    let bytes = files::read(path).ok().flatten().unwrap_or_default();
    lines::decode::<Line<T>>(&bytes).map(|line| line.map(|line| line.record)).collect()
}

/// The lines that cannot be read, as `path:line`.
pub fn torn_lines(run_dir: &Path) -> Vec<String> {
    let path = file(run_dir);
    let torn = read::<JobInfo>(&path).into_iter().filter_map(Result::err);
    torn.map(|number| format!("{}:{number}", path.display())).collect()
}

fn logged(outcome: Result<(), StoreError>) -> bool {
    outcome.inspect_err(|error| tracing::warn!(%error, "the journal is incomplete")).is_ok()
}

impl Journal {
    /// Also returns the jobs of earlier daemons. Those that never ended were interrupted.
    pub fn open(location: &Location) -> (Self, BTreeMap<JobId, JobInfo>) {
        let (run_dir, daemon_lock) = (location.run_dir(), location.daemon_lock());
        let _ = fs::create_dir(run_dir.join("jobs"));
        let lines = read::<JobInfo>(&file(&run_dir));
        let journal = Self { run_dir, daemon_lock, lines: lines.len() };
        let mut jobs = BTreeMap::new();
        jobs.extend(lines.into_iter().flatten().map(|job| (job.job_id, job)));
        for job in jobs.values_mut().filter(|job| !job.state.has_ended()) {
            job.state = JobState::Interrupted;
            let (id, idea) = (&job.spec_id, journal.idea_file(job.job_id));
            let hint = match idea.exists() {
                true => format!("its idea is kept: xc run {id} --file '{}'", idea.display()),
                false => format!("`xc run {id}` goes on from the last finished phase"),
            };
            job.failure =
                Some(Failure::failed("the daemon died before the job had ended").hint(hint));
        }
        (journal, jobs)
    }

    /// A new file would then make the deletion fail.
    pub fn is_being_deleted(&self) -> bool {
        !self.daemon_lock.exists()
    }

    pub fn record(&mut self, job: &JobInfo) {
        let path = file(&self.run_dir);
        self.lines += 1;
        logged(files::open_to_append(&path).and_then(|file| {
            lines::append(&file, &line(job)).map_err(StoreError::io("write", &path))
        }));
    }

    /// Drops all lines but those of the `current` jobs, if there are enough to be worth it.
    pub fn compact<'a>(&mut self, current: impl ExactSizeIterator<Item = &'a JobInfo>) {
        if self.lines > 2 * current.len() + MAX_OUTDATED_LINES {
            self.lines = current.len();
            write(&file(&self.run_dir), current);
        }
    }

    fn events_file(&self, id: JobId) -> PathBuf {
        self.run_dir.join(format!("jobs/{id}.jsonl"))
    }

    pub fn save_events(&self, id: JobId, events: &[Event]) -> bool {
        write(&self.events_file(id), events)
    }

    pub fn events(&self, id: JobId) -> Option<Vec<Event>> {
        read(&self.events_file(id)).into_iter().collect::<Result<_, _>>().ok()
    }

    fn idea_file(&self, id: JobId) -> PathBuf {
        self.run_dir.join(format!("jobs/{id}-idea.txt"))
    }

    pub fn save_idea(&self, id: JobId, idea: &str) {
        logged(files::write_unsynced(&self.idea_file(id), idea.as_bytes()));
    }

    pub fn forget_idea(&self, id: JobId) {
        logged(files::remove(&self.idea_file(id)));
    }

    pub fn forget(&self, id: JobId) {
        self.forget_idea(id);
        logged(files::remove(&self.events_file(id)));
    }
}

fn write(path: &Path, records: impl IntoIterator<Item = impl Serialize>) -> bool {
    let bytes =
        lines::encode(records.into_iter().map(line)).map_err(StoreError::io("encode", path));
    logged(bytes.and_then(|bytes| files::write_unsynced(path, &bytes)))
}
