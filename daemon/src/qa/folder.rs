//! A spec's `qa/` folder: what is remembered between steps, and the receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xchecker_protocol::qa::{Adapter, QaLog, QaReceipt};
use xchecker_protocol::ticket::{Link, Person};
use xchecker_protocol::verdict::Digest;
use xchecker_protocol::{Failure, SpecId, Stage};

use crate::config::Project;
use crate::store::{Hash, SchemaVersion, SpecDir, SpecWriter, files, stamp};

pub const QA: &str = "qa";
pub const STORY: &str = "story.md";
pub const FEATURE: &str = "test.feature";
pub const EXPLORED: &str = "explore.feature";
pub const TESTS: &str = "tests.spec.ts";
pub const META: &str = "meta.json";

/// Within the spec's folder.
pub fn path(name: &str) -> String {
    format!("{QA}/{name}")
}

pub fn pretty(value: &impl Serialize) -> String {
    format!("{:#}\n", serde_json::json!(value))
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meta {
    schema_version: SchemaVersion,
    pub ticket: Option<Fetched>,
    pub adapter: Option<Adapter>,
    /// The areas of the product that the story changes.
    pub areas: Vec<String>,
    pub feature: Option<Made>,
    pub script: Option<Made>,
    #[serde(default)]
    pub agreed: Agreed,
}

/// The criteria and the scenarios' steps as they were when they were last known to agree.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Agreed {
    pub criteria: BTreeMap<String, Digest>,
    pub steps: BTreeSet<Digest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fetched {
    pub key: String,
    pub url: String,
    pub assignee: Option<Person>,
    pub links: Vec<Link>,
    /// Of its title and body.
    pub text: Hash,
    /// When its text was first seen as it is.
    pub changed_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Made {
    pub inputs: Hash,
    /// The files as they last passed their gates.
    pub checked: Hash,
    /// When it was last brought in line with its inputs.
    pub at: Timestamp,
}

impl Made {
    pub fn after(last: Option<Self>, inputs: Hash, checked: Hash) -> Option<Self> {
        let at =
            last.filter(|last| last.inputs == inputs).map_or_else(Timestamp::now, |last| last.at);
        Some(Self { inputs, checked, at })
    }
}

impl Meta {
    pub fn read(spec: &SpecDir) -> Result<Self, Failure> {
        let corrupt = |problem| Failure::failed(problem).hint("restore it from git, or delete it");
        Ok(spec.json(&path(META)).map_err(corrupt)?.unwrap_or_default())
    }

    pub fn save(&self, spec: &SpecWriter) -> Result<(), Failure> {
        let text = pretty(self);
        if spec.text(&path(META))?.as_ref() != Some(&text) {
            spec.write(&path(META), text.as_bytes())?;
        }
        Ok(())
    }

    pub fn adapter(&self, project: &Project, asked: Option<Adapter>) -> Result<Adapter, Failure> {
        let adapter = asked.or(self.adapter).or(project.config.adapters().first().copied());
        adapter.ok_or_else(|| {
            Failure::usage("the project is not set up for acceptance tests").hint("xc qa init")
        })
    }
}

/// Writes a file in `runs/`, which git ignores. Returns its path.
pub fn save_private(spec: &SpecWriter, name: &str, bytes: &[u8]) -> Result<PathBuf, Failure> {
    files::create_ignored_dir(&spec.path.join(path("runs")))?;
    let within = path(&format!("runs/{name}"));
    spec.write(&within, bytes)?;
    Ok(spec.path.join(within))
}

/// Returns the receipt's id.
pub fn record(spec: &SpecWriter, receipt: &QaReceipt) -> Result<String, Failure> {
    let id = format!("{}-{}", receipt.step, stamp::after(None));
    let text = serde_json_canonicalizer::to_string(receipt)
        .map_err(|error| Failure::failed(error.to_string()))?;
    spec.write(&path(&format!("receipts/{id}.json")), text.as_bytes())?;
    Ok(id)
}

/// When the step last ended, if it succeeded then.
pub fn last_success(spec: &SpecDir, step: Stage) -> Option<Timestamp> {
    let names = files::names_in(&spec.path.join(path("receipts"))).ok()?;
    let latest = names.into_iter().filter(|name| name.starts_with(&format!("{step}-"))).max()?;
    let receipt: QaReceipt = spec.json(&path(&format!("receipts/{latest}"))).ok()??;
    (receipt.exit_code == 0).then_some(receipt.emitted_at)
}

/// A receipt that cannot be read is passed over.
pub fn log(project: &Project, id: &SpecId) -> Result<QaLog, Failure> {
    let spec = SpecDir::existing(&project.state_dir, id)?;
    let names = files::names_in(&spec.path.join(path("receipts")))?;
    let mut receipts: Vec<QaReceipt> = names
        .iter()
        .filter_map(|name| spec.json(&path(&format!("receipts/{name}"))).ok()?)
        .collect();
    receipts.sort_by_key(|receipt| receipt.emitted_at);
    Ok(QaLog { receipts })
}
