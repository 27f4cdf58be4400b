//! This machine's copy of the excerpts that each phase was last given, from which `xc why` shows
//! drift. Receipts have only digests, so that no code is committed twice. Freshness never needs it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xchecker_protocol::{Phase, SpecId};

use crate::config::Project;
use crate::context::Packet;
use crate::patch;
use crate::store::receipt::Part;
use crate::store::{SchemaVersion, canonical, files};

#[derive(Default, Serialize, Deserialize)]
pub struct Sent {
    schema_version: SchemaVersion,
    /// By digest.
    excerpts: BTreeMap<String, String>,
}

fn file(project: &Project, id: &SpecId, phase: Phase) -> PathBuf {
    project.state_dir.join(format!("run/sent/{id}.{phase}.json"))
}

impl Sent {
    pub fn save(project: &Project, id: &SpecId, phase: Phase, packet: &Packet) {
        let excerpts = packet
            .all_excerpts()
            .map(|sent| (super::digest(&sent.text, sent.lines), sent.text.clone()));
        let json = serde_json::json!(Self { excerpts: excerpts.collect(), ..Self::default() });
        let saved = files::create_ignored_dir(&project.state_dir.join("run/sent")).and_then(|()| {
            files::write_unsynced(&file(project, id, phase), json.to_string().as_bytes())
        });
        if let Err(error) = saved {
            tracing::warn!(%error, "the excerpts that were sent are not kept");
        }
    }

    pub fn read(project: &Project, id: &SpecId, phase: Phase) -> Option<Self> {
        serde_json::from_slice(&files::read(&file(project, id, phase)).ok()??).ok()
    }

    pub fn forget(project: &Project, id: &SpecId) {
        Phase::ALL.into_iter().for_each(|phase| drop(files::remove(&file(project, id, phase))));
    }

    /// What has become of the `lost` parts of a file that now has `text`.
    pub fn diff(&self, path: &str, lost: &[&Part], text: &str) -> Option<String> {
        let now = canonical::markdown(text);
        let mut then = now.clone();
        for part in lost {
            let sent = canonical::markdown(self.excerpts.get(&part.digest)?);
            then = if part.lines.is_some() { put_back(&sent, &then) } else { sent };
        }
        Some(patch::between(path, Some(&then), Some(&now)).diff).filter(|diff| !diff.is_empty())
    }
}

/// `file`, with `excerpt` in the place of the lines that have come of it. Those of its lines that
/// the file has just once say where that is.
fn put_back(excerpt: &str, file: &str) -> String {
    let [old, new] = [excerpt, file].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut places: HashMap<&str, Option<usize>> = HashMap::new();
    for (at, line) in new.iter().enumerate() {
        places.entry(line).and_modify(|place| *place = None).or_insert(Some(at));
    }
    let start_by =
        |(at, line): (usize, &&str)| Some(places.get(line)?.as_ref()?.saturating_sub(at));
    let mut starts: Vec<usize> = old.iter().enumerate().filter_map(start_by).collect();
    // A line that has moved far away is no guide.
    let middle = starts.get(starts.len() / 2).copied().unwrap_or_default();
    starts.retain(|start| start.abs_diff(middle) <= old.len());
    let start = starts.first().copied().unwrap_or_default();
    let end = starts.last().map_or(start, |last| (last + old.len()).clamp(start, new.len()));
    [&new[..start], &old, &new[end..]].concat().concat()
}
