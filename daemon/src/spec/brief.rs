//! What a phase sends: its packet, and the request made from it.

use serde::{Deserialize, Serialize};
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::{Failure, Phase};

use super::snapshot::Snapshot;
use super::{Engine, prompt};
use crate::config::Project;
use crate::context::Packet;
use crate::llm::Request;
use crate::secrets::Scanned;
use crate::store::receipt::Inputs;
use crate::store::{SchemaVersion, SpecWriter};

/// A receipt names this many left-out files, and counts the rest.
const NAMED_IN_RECEIPT: usize = 50;

pub struct Brief<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    phase: Phase,
    pub packet: Packet,
}

impl<'a> Brief<'a> {
    pub fn new(
        engine: &Engine,
        project: &'a Project,
        snapshot: &'a Snapshot,
        phase: Phase,
    ) -> Result<Self, Failure> {
        let packet = Packet::build(project, &engine.index, snapshot.packet_documents(phase))?;
        Ok(Self { project, snapshot, phase, packet })
    }

    pub fn manifest(&self) -> PacketManifest {
        self.packet.manifest.abridged(NAMED_IN_RECEIPT)
    }

    /// Fails if the packet holds a secret or does not fit.
    pub fn request(&self) -> Result<Scanned<Request>, Failure> {
        if let Some(blocker) = &self.packet.blocker {
            return Err(blocker.clone());
        }
        let layout = self.project.config.llm.prompt_template;
        prompt::request(&self.snapshot.dir, self.phase, layout, &self.packet)?
            .scanned(&self.project.scanner)
    }

    /// Notes what a prompt that goes to a chat window was made from.
    pub fn leave_basis(&self, spec: &SpecWriter) -> Result<(), Failure> {
        let basis = Basis {
            schema_version: SchemaVersion::One,
            inputs: self.snapshot.inputs(self.phase),
            packet: self.manifest(),
        };
        Ok(spec
            .save_private(&Basis::file_name(self.phase), &serde_json::json!(basis).to_string())?)
    }
}

/// What `xc prompt` showed the model. If a document changes before the reply is handed in, this
/// makes the result stale rather than wrongly fresh.
#[derive(Serialize, Deserialize)]
pub struct Basis {
    schema_version: SchemaVersion,
    pub inputs: Inputs,
    pub packet: PacketManifest,
}

impl Basis {
    fn file_name(phase: Phase) -> String {
        format!("prompt-{phase}.json")
    }

    pub fn take(spec: &SpecWriter, phase: Phase) -> Result<Option<Self>, Failure> {
        let name = Self::file_name(phase);
        let basis = spec
            .text(&format!("context/{name}"))?
            .and_then(|json| serde_json::from_str(&json).ok());
        spec.remove_private(&name)?;
        Ok(basis)
    }
}
