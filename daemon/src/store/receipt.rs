//! The record of one attempt at a phase. It follows version 1 of the xchecker CLI's receipt
//! schema, and adds what freshness needs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xchecker_protocol::job::Usage;
use xchecker_protocol::packet::PacketManifest;
use xchecker_protocol::{Failure, FailureKind, Phase, SpecId, VERSION};

use super::SchemaVersion;
use super::hash::{CANONICALIZATION_VERSION, Hash};

pub const CLARIFY: &str = "clarify";
const MAX_STDERR_BYTES: usize = 2048;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub schema_version: SchemaVersion,
    pub emitted_at: Timestamp,
    pub spec_id: SpecId,
    pub phase: Phase,
    pub xchecker_version: String,
    pub claude_cli_version: String,
    pub model_full_name: String,
    pub model_alias: Option<String>,
    pub canonicalization_version: String,
    pub canonicalization_backend: String,
    pub flags: BTreeMap<String, String>,
    pub runner: String,
    pub runner_distro: Option<String>,
    pub packet: PacketManifest,
    pub outputs: Vec<Output>,
    pub exit_code: u8,
    pub error_kind: Option<FailureKind>,
    pub error_reason: Option<String>,
    pub stderr_redacted: Option<String>,
    pub warnings: Vec<String>,
    pub llm: Option<LlmRecord>,
    pub pipeline: Option<Pipeline>,
    /// What an attempt that wrote its document worked from, and what it made.
    pub lineage: Option<Lineage>,
    pub fixups: Option<FixupRecord>,
    /// The change that `xc revise` asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    /// What the attempt put in `history/`, accepted or not, relative to the spec's folder.
    #[serde(default)]
    pub kept: Vec<String>,
    /// Whether the document has yet to get past the phase's `post_phase` hook.
    #[serde(default)]
    pub post_hook_due: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    /// Relative to the spec's folder.
    pub path: String,
    pub blake3_canonicalized: Hash,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LlmRecord {
    pub provider: String,
    pub model_used: Option<String>,
    /// The configured provider, if this one stood in for it.
    pub fallback_from: Option<String>,
    pub calls: u32,
    pub tokens_input: u64,
    pub tokens_output: u64,
    pub cost_usd: f64,
    pub estimated: bool,
    pub timed_out: bool,
    pub timeout_seconds: Option<u64>,
    pub budget_exhausted: bool,
}

impl LlmRecord {
    pub fn usage(&self) -> Usage {
        let Self { calls, tokens_input, tokens_output, cost_usd, estimated, .. } = *self;
        Usage { calls, tokens_input, tokens_output, cost_usd, estimated }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pipeline {
    pub execution_strategy: String,
}

/// Hashes by [`Hash::of_meaning`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    pub inputs: Inputs,
    pub document: Hash,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: Sources,
}

/// The repository text that a model was given, by path.
pub type Sources = BTreeMap<String, Source>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Of the whole file's bytes. While that holds, the parts need no look.
    pub file: Hash,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The first line and the last, from 1. `None` is the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<[usize; 2]>,
    /// By which the lines can be found again, wherever they move.
    pub digest: String,
}

/// By `idea`, `principles`, or the name of a phase.
pub type Inputs = BTreeMap<String, Hash>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FixupRecord {
    /// The hash of the diffs in the review that the document was made from.
    pub offered: Option<Hash>,
    /// The hash of the document's diffs, if this attempt or an earlier one has applied them.
    pub applied: Option<Hash>,
    /// The files that this attempt changed, with their new hashes. A deleted one has none.
    pub touched: BTreeMap<String, Option<Hash>>,
    /// By receipt id, the lineage that counts now that fixups have changed the documents.
    pub rebased: BTreeMap<String, Lineage>,
}

impl Receipt {
    /// The receipt of an attempt that has done nothing yet.
    pub fn new(spec_id: SpecId, phase: Phase) -> Self {
        Self {
            schema_version: SchemaVersion::One,
            emitted_at: Timestamp::now(),
            spec_id,
            phase,
            xchecker_version: VERSION.into(),
            claude_cli_version: String::new(),
            model_full_name: String::new(),
            model_alias: None,
            canonicalization_version: CANONICALIZATION_VERSION.into(),
            canonicalization_backend: "jcs-rfc8785".into(),
            flags: BTreeMap::from([("phase".into(), phase.to_string())]),
            runner: "native".into(),
            runner_distro: None,
            packet: PacketManifest::default(),
            outputs: Vec::new(),
            exit_code: 0,
            error_kind: None,
            error_reason: None,
            stderr_redacted: None,
            warnings: Vec::new(),
            llm: None,
            pipeline: Some(Pipeline { execution_strategy: "controlled".into() }),
            lineage: None,
            fixups: None,
            instruction: None,
            kept: Vec::new(),
            post_hook_due: false,
        }
    }

    /// A receipt's path within its spec's folder.
    pub fn path(id: &str) -> String {
        format!("receipts/{id}.json")
    }

    /// What its id starts with. The schema has no phase for asking questions, so a flag says that.
    pub fn step(&self) -> &'static str {
        if self.flags.contains_key(CLARIFY) { CLARIFY } else { self.phase.name() }
    }

    pub fn wrote(&mut self, document: &str, inputs: Inputs, sources: Sources) {
        self.vouch(document, Lineage { inputs, document: Hash::of_meaning(document), sources });
    }

    pub fn vouch(&mut self, document: &str, lineage: Lineage) {
        self.outputs = vec![Output {
            path: self.phase.document_path(),
            blake3_canonicalized: Hash::of_markdown(document),
        }];
        self.lineage = Some(lineage);
    }

    /// Whether the attempt left a document, even if the hook after it then failed.
    pub fn stands(&self) -> bool {
        self.exit_code == 0 || self.post_hook_due
    }

    /// Stamps the receipt, and passes its free text through `clean`.
    pub fn seal(&mut self, clean: impl Fn(&str) -> String) {
        self.emitted_at = Timestamp::now();
        for text in self
            .warnings
            .iter_mut()
            .chain(&mut self.error_reason)
            .chain(&mut self.stderr_redacted)
            .chain(&mut self.instruction)
        {
            *text = clean(text);
        }
        if let Some(stderr) = &mut self.stderr_redacted {
            let excess = stderr.len().saturating_sub(MAX_STDERR_BYTES);
            stderr.drain(..stderr.ceil_char_boundary(excess));
        }
    }

    pub fn fail(&mut self, failure: &Failure) {
        if let Some(llm) = self.llm.as_mut().filter(|_| failure.kind == FailureKind::PhaseTimeout) {
            llm.timed_out = true;
            self.warnings
                .extend(llm.timeout_seconds.map(|seconds| format!("phase_timeout:{seconds}")));
        }
        self.exit_code = failure.kind.exit_code();
        self.error_reason = Some(failure.to_string());
        // The schema has no kind for a cancelled attempt; its exit code tells.
        self.error_kind = Some(match failure.kind {
            FailureKind::Cancelled => FailureKind::Failed,
            kind => kind,
        });
    }
}
