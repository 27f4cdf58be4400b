//! Builds packets: a spec's own documents, and as much of the repository as fits beside them.

mod candidates;
mod changes;
mod choose;
mod fill;
mod for_idea;
pub mod git;
mod history;
mod index;
mod layout;
mod map;
mod query;
mod rank;
mod role;
mod room;
mod segment;
mod shape;
mod terms;
mod walk;

use serde::Serialize;
use xchecker_protocol::packet::{Omission, PacketFile, PacketManifest, Priority};
use xchecker_protocol::{Failure, FailureKind};

pub use self::changes::Changes;
pub use self::index::Index;
use self::room::Size;
pub use self::walk::read;
use crate::config::Project;
use crate::secrets::Finding;
use crate::store::Hash;

/// A file of the spec, which is sent whole or not at all.
#[derive(Debug, Clone, Serialize)]
pub struct Document {
    pub title: String,
    pub path: String,
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Excerpt {
    pub path: String,
    pub range: Option<String>,
    pub text: String,
    /// The first line and the last, from 1, unless it is the whole file.
    #[serde(skip)]
    pub lines: Option<[usize; 2]>,
    /// Of the whole file.
    #[serde(skip)]
    pub file: Hash,
}

/// Its parts are in the order in which a prompt has them: each phase's then begins as the last's
/// did, and a provider can cache that.
#[derive(Debug, Default)]
pub struct Packet {
    /// Empty if the repository is small enough to be shown whole.
    pub map: String,
    /// Chosen for the idea alone, and so the same in every phase.
    pub excerpts: Vec<Excerpt>,
    pub documents: Vec<Document>,
    /// Chosen for the documents too.
    pub further_excerpts: Vec<Excerpt>,
    pub manifest: PacketManifest,
    /// Why this packet may not be sent.
    pub blocker: Option<Failure>,
}

impl Packet {
    /// `documents` starts with the idea. The same repository and documents give the same packet.
    pub fn build(
        project: &Project,
        index: &Index,
        documents: Vec<Document>,
    ) -> Result<Self, Failure> {
        let own: Size = documents.iter().map(|document| Size::of(&document.text)).sum();
        let limit = room::limit(&project.config.defaults, own);
        let mut packet = Self::default();
        (packet.manifest.max_bytes, packet.manifest.max_lines) = (limit.bytes, limit.lines);
        for document in &documents {
            packet.manifest.files.push(PacketFile {
                path: document.path.clone(),
                range: None,
                blake3_pre_redaction: Hash::of_bytes(&document.text).to_string(),
                priority: Priority::Upstream,
                reasons: Vec::new(),
            });
            if let Some(finding) = project.scanner.find(&document.text).first() {
                packet.blocker.get_or_insert_with(|| secret_in(&document.path, finding));
            }
        }
        packet.count(own);
        packet.documents = documents;
        if own.fits(limit) {
            packet.fill(project, index, limit.less(own))?;
        } else {
            packet.blocker.get_or_insert_with(|| room::overflow(own, limit));
        }
        Ok(packet)
    }

    pub fn all_excerpts(&self) -> impl Iterator<Item = &Excerpt> {
        self.excerpts.iter().chain(&self.further_excerpts)
    }

    fn count(&mut self, size: Size) {
        self.manifest.used_bytes += size.bytes;
        self.manifest.used_lines += size.lines;
    }

    /// A line for each file that was kept back because it holds a secret.
    pub fn withheld(&self) -> impl Iterator<Item = String> {
        let secrets = self.manifest.left_out.iter().filter(|file| file.reason == Omission::Secret);
        secrets.map(|file| {
            format!(
                "{} was withheld: it holds {}",
                file.path,
                file.detail.as_deref().unwrap_or("a secret")
            )
        })
    }
}

const FALSE_ALARM: &str = "if it is no secret, pass --ignore-secret-pattern";

/// The failure for a secret in a file of the spec.
pub fn secret_in(path: &str, finding: &Finding) -> Failure {
    Failure::new(FailureKind::SecretDetected, format!("the packet holds {}", finding.description))
        .at(format!("{path}:{}", finding.line))
        .hint(format!("remove it; {FALSE_ALARM} \"{}\"", finding.kind))
}
