//! A spec's verdicts. Each run has a file that never changes, so that any two branches merge.

use serde::{Deserialize, Serialize};
use xchecker_protocol::Failure;
use xchecker_protocol::verdict::TestRun;

use super::folder;
use crate::store::{SchemaVersion, SpecDir, SpecWriter, files, stamp};

/// The runs that a new one is compared with, and whose evidence is kept.
pub const REMEMBERED: usize = 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    schema_version: SchemaVersion,
    #[serde(flatten)]
    run: TestRun,
}

/// Within `qa/`.
pub fn file_name(id: &str) -> String {
    format!("verdicts/{id}.json")
}

/// Newest first.
pub fn ids(spec: &SpecDir) -> Result<Vec<String>, Failure> {
    let names = files::names_in(&spec.path.join(folder::path("verdicts")))?;
    let mut ids: Vec<String> =
        names.iter().filter_map(|name| name.strip_suffix(".json")).map(Into::into).collect();
    ids.retain(|id| stamp::parse(id).is_some());
    ids.sort_by(|a, b| b.cmp(a));
    Ok(ids)
}

/// A run, or why it cannot be read.
pub fn read(spec: &SpecDir, id: &str) -> Result<TestRun, String> {
    let within = folder::path(&file_name(id));
    let stored = spec.json::<Stored>(&within)?;
    stored.map(|it| it.run).ok_or_else(|| format!("{} is gone", spec.public_path(&within)))
}

/// Newest first. One that cannot be read is passed over.
pub fn recent(spec: &SpecDir) -> Result<Vec<TestRun>, Failure> {
    Ok(ids(spec)?.iter().take(REMEMBERED).filter_map(|id| read(spec, id).ok()).collect())
}

pub fn latest(spec: &SpecDir) -> Result<Option<TestRun>, Failure> {
    let latest = ids(spec)?.first().map(|id| read(spec, id)).transpose();
    latest.map_err(|problem| Failure::failed(problem).hint("restore it from git, or delete it"))
}

/// Returns the file's text. The evidence of older runs goes.
pub fn save(spec: &SpecWriter, run: &TestRun) -> Result<String, Failure> {
    let text = folder::pretty(&Stored { schema_version: SchemaVersion::One, run: run.clone() });
    spec.write(&folder::path(&file_name(&run.run_id)), text.as_bytes())?;
    let (evidence, ids) = (spec.path.join(folder::path("runs")), ids(spec)?);
    let kept = &ids[..ids.len().min(REMEMBERED)];
    for name in files::names_in(&evidence)? {
        if stamp::parse(&name).is_some() && !kept.contains(&name) {
            let _ = std::fs::remove_dir_all(evidence.join(name));
        }
    }
    Ok(text)
}
