//! What a phase sends: its packet, and the request made from it.

use serde::{Deserialize, Serialize};
use xchecker_protocol::check::{Diagnostic, Severity};
use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::{Failure, Phase};

use super::drift::{self, Repository, Sent};
use super::input::Input;
use super::prompt::{self, Asked, Extras, Overrides, Revision};
use super::snapshot::Snapshot;
use super::{Engine, fixup, handover, why};
use crate::config::Project;
use crate::context::{Document, Packet};
use crate::llm::Request;
use crate::secrets::Scanned;
use crate::store::receipt::{Inputs, Sources};
use crate::store::{SchemaVersion, SpecWriter};

/// A receipt names this many left-out files, and counts the rest.
const NAMED_IN_RECEIPT: usize = 50;
/// The diffs that show a model what has changed may take one part in this many of a packet.
const SHARE_FOR_DIFFS: usize = 8;
const FINDINGS_FOR_REVIEW: usize = 40;

/// What the model is to do.
#[derive(Debug, Clone, Copy)]
pub enum Task<'a> {
    Write,
    Revise { instruction: Option<&'a str> },
    Clarify,
}

impl<'a> Task<'a> {
    pub fn of(request: &'a RunRequest, snapshot: &Snapshot, phase: Phase) -> Self {
        match &request.goal {
            Goal::Clarify => Self::Clarify,
            _ if request.fresh || phase == Phase::Fixup || snapshot.document(phase).is_none() => {
                Self::Write
            }
            Goal::Revise { phase: Some(_), instruction } => {
                Self::Revise { instruction: Some(instruction) }
            }
            _ => Self::Revise { instruction: None },
        }
    }
}

pub struct Brief<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    phase: Phase,
    task: Task<'a>,
    pub packet: Packet,
}

impl<'a> Brief<'a> {
    pub fn new(
        engine: &Engine,
        project: &'a Project,
        snapshot: &'a Snapshot,
        phase: Phase,
        task: Task<'a>,
    ) -> Result<Self, Failure> {
        let packet = Packet::build(project, &engine.index, documents(snapshot, phase, task))?;
        Ok(Self { project, snapshot, phase, task, packet })
    }

    pub fn manifest(&self) -> PacketManifest {
        self.packet.manifest.abridged(NAMED_IN_RECEIPT)
    }

    /// Fails if the packet holds a secret or does not fit.
    pub fn request(&self) -> Result<Scanned<Request>, Failure> {
        if let Some(blocker) = &self.packet.blocker {
            return Err(blocker.clone());
        }
        let asked = match self.task {
            Task::Write => Asked::Document,
            Task::Revise { instruction } => Asked::Revision(self.revision(instruction.is_some())?),
            Task::Clarify => Asked::Questions,
        };
        let layout = self.project.config.llm.prompt_template;
        let (dir, phase) = (&self.snapshot.dir, self.phase);
        let extras = Extras {
            asked,
            findings: self.findings(),
            overrides: Overrides::read(self.project, phase)?,
        };
        prompt::request(dir, phase, layout, &self.packet, &extras)?.scanned(&self.project.scanner)
    }

    /// What `xc check` would say, errors first. Only a review is told.
    fn findings(&self) -> Vec<Diagnostic> {
        let mut findings = if self.phase == Phase::Review {
            self.snapshot.diagnostics(self.project)
        } else {
            Vec::new()
        };
        findings.sort_by_key(|finding| finding.severity != Severity::Error);
        findings.truncate(FINDINGS_FOR_REVIEW);
        findings
    }

    fn revision(&self, is_instructed: bool) -> Result<Revision, Failure> {
        let Self { project, snapshot, phase, .. } = *self;
        let mut changes = why::own_changes(snapshot, &[phase])?;
        let mut room = self.packet.manifest.max_bytes / SHARE_FOR_DIFFS;
        for change in &mut changes {
            let diff = change.diff.take().filter(|diff| diff.len() <= room);
            room -= diff.as_ref().map_or(0, String::len);
            change.diff = diff.map(|diff| project.scanner.redact(&diff).into_owned());
        }
        let repository = Repository::at(&project.root);
        let drifted = snapshot.drifted_files(phase, &repository).map(|(path, _)| path.clone());
        Ok(Revision {
            changes,
            drifted: drifted.collect(),
            is_instructed,
            fixups_are_applied: phase == Phase::Review
                && fixup::Proposal::current(snapshot).applied,
        })
    }

    /// Keeps what the model is given, so that `xc why` can show how it changes.
    pub fn keep_given(&self, spec: &SpecWriter) -> Result<Basis, Failure> {
        self.snapshot.keep(spec, Input::of(self.phase))?;
        Ok(Basis {
            schema_version: SchemaVersion::One,
            inputs: self.snapshot.inputs(self.phase),
            sources: drift::sources_of(&self.packet),
            packet: self.manifest(),
        })
    }

    pub fn keep_excerpts(&self) {
        Sent::save(self.project, &self.snapshot.dir.id, self.phase, &self.packet);
    }
}

/// The part of a document that a model sees, and so may revise. It has LF line endings.
pub fn shown(snapshot: &Snapshot, phase: Phase) -> Option<String> {
    let text = snapshot.document(phase)?.replace("\r\n", "\n");
    Some(match phase {
        Phase::Fixup => fixup::summary(&text).to_owned(),
        Phase::Final => handover::without_computed(&text),
        _ => text,
    })
}

/// What every packet for the task must hold.
fn documents(snapshot: &Snapshot, phase: Phase, task: Task<'_>) -> Vec<Document> {
    let own = (!matches!(task, Task::Write)).then_some(Input::Document(phase));
    let document = |input: Input| {
        let (title, text) = match input {
            Input::Idea => ("The idea".into(), snapshot.text(input)?.into()),
            Input::Principles => ("The project's principles".into(), snapshot.text(input)?.into()),
            Input::Document(of) if of == phase => {
                (format!("The current {of} document"), shown(snapshot, of)?)
            }
            Input::Document(of) => (format!("The {of} document"), shown(snapshot, of)?),
        };
        Some(Document { title, path: input.public_path(&snapshot.dir), text })
    };
    let mut documents: Vec<Document> = Input::of(phase).chain(own).filter_map(document).collect();
    if let Task::Revise { instruction: Some(text) } = task {
        let title = "The change that is asked for".into();
        documents.push(Document { title, path: "instruction".into(), text: text.into() });
    }
    documents
}

/// What a model was shown. That of `xc prompt` is saved, so that if a document changes before the
/// reply is handed in, the result is stale rather than wrongly fresh.
#[derive(Serialize, Deserialize)]
pub struct Basis {
    schema_version: SchemaVersion,
    pub inputs: Inputs,
    pub sources: Sources,
    pub packet: PacketManifest,
}

impl Basis {
    fn file_name(phase: Phase) -> String {
        format!("prompt-{phase}.json")
    }

    pub fn save(&self, spec: &SpecWriter, phase: Phase) -> Result<(), Failure> {
        Ok(spec.save_private(&Self::file_name(phase), &serde_json::json!(self).to_string())?)
    }

    /// That of the last prompt, or with none, the spec as it stands.
    pub fn of_reply(spec: &SpecWriter, snapshot: &Snapshot, phase: Phase) -> Result<Self, Failure> {
        if let Ok(Some(saved)) = spec.json(&format!("context/{}", Self::file_name(phase))) {
            return Ok(saved);
        }
        snapshot.keep(spec, Input::of(phase))?;
        let (inputs, sources, packet) =
            (snapshot.inputs(phase), Sources::new(), Default::default());
        Ok(Self { schema_version: SchemaVersion::One, inputs, sources, packet })
    }

    /// To be called once a reply has been accepted.
    pub fn forget(spec: &SpecWriter, phase: Phase) -> Result<(), Failure> {
        Ok(spec.remove_private(&Self::file_name(phase))?)
    }
}
