//! A person's approval of a document as it reads at one moment, and the phases that wait for it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xchecker_protocol::status::SpecProgress;
use xchecker_protocol::{Failure, Phase, SpecId};

use super::input::Input;
use super::snapshot::Snapshot;
use crate::config::Project;
use crate::store::{Hash, SchemaVersion, SpecDir, SpecWriter};

pub const FILE: &str = "approvals.json";
/// What is built from. The later documents only comment on these.
const GATED: [Phase; 3] = [Phase::Requirements, Phase::Design, Phase::Tasks];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Approvals {
    schema_version: SchemaVersion,
    approved: BTreeMap<Phase, Approval>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Approval {
    /// By [`Hash::of_meaning`], so that ticking a task does not undo it.
    document: Hash,
    at: Timestamp,
}

impl Approvals {
    pub fn read(spec: &SpecDir) -> Result<Self, String> {
        Ok(spec.json(FILE)?.unwrap_or_default())
    }
}

impl Snapshot {
    pub fn is_approved(&self, phase: Phase) -> bool {
        let approval = self.approvals.approved.get(&phase);
        approval.is_some_and(|approval| Some(approval.document) == self.meaning(phase))
    }

    /// The document that must be approved before a model may write `phase`.
    pub fn approval_awaited(&self, project: &Project, phase: Phase) -> Option<Phase> {
        let waits = project.config.defaults.require_approval && phase != Phase::Fixup;
        GATED.into_iter().find(|&earlier| waits && earlier < phase && !self.is_approved(earlier))
    }
}

pub fn approve(
    project: &Project,
    id: &SpecId,
    phase: Phase,
    revoke: bool,
) -> Result<SpecProgress, Failure> {
    SpecDir::existing(&project.state_dir, id)?;
    let spec = SpecWriter::briefly(&project.state_dir, id, "xc approve")?;
    let mut snapshot = Snapshot::read(&project.state_dir, &spec)?;
    match snapshot.meaning(phase) {
        _ if revoke => drop(snapshot.approvals.approved.remove(&phase)),
        None => {
            return Err(Failure::usage(format!("{id} has no {phase} document to approve"))
                .hint(format!("write it first: xc run {id} --through {phase}")));
        }
        Some(_) if snapshot.is_approved(phase) => {}
        Some(document) => {
            snapshot.keep(&spec, [Input::Document(phase)])?;
            snapshot.approvals.approved.insert(phase, Approval { document, at: Timestamp::now() });
        }
    }
    spec.write(FILE, format!("{:#}\n", serde_json::json!(snapshot.approvals)).as_bytes())?;
    Ok(Snapshot::read(&project.state_dir, &spec)?.progress(project))
}
