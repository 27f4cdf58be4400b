//! A proposal's diffs as they would land in the files, and the document that shows them.

use std::fmt::Write;

use xchecker_protocol::Phase;
use xchecker_protocol::job::Fixups;
use xchecker_protocol::patch::FileDiff;
use xchecker_protocol::text::count;

use super::proposal::{PLAN_LINE, Proposal, why_none};
use crate::config::Project;
use crate::patch::{self, Change, Changes, FilePatch, Refusal, Workspace};
use crate::spec::prompt::fenced;
use crate::spec::snapshot::Snapshot;
use crate::store::SpecDir;

/// The documents that a review's diff may change.
const PATCHABLE: [Phase; 3] = [Phase::Requirements, Phase::Design, Phase::Tasks];

pub struct Placed {
    pub changes: Vec<Change>,
    pub entries: Vec<Entry>,
    pub applied: bool,
}

pub struct Entry {
    /// Redacted.
    pub file: FileDiff,
    pub refusal: Option<Refusal>,
}

impl Placed {
    pub fn new(project: &Project, spec: &SpecDir, proposal: &Proposal) -> Self {
        if proposal.applied {
            return Self::as_given(proposal);
        }
        let (workspace, mut changes) = (workspace(project, spec), Changes::default());
        let place = |patch: &FilePatch| match changes.add(&workspace, patch) {
            Ok(mut file) => {
                // The document is committed, so a secret in the lines around a change stays out.
                if project.scanner.redact(&file.diff) != file.diff {
                    file.diff.clone_from(&patch.text);
                }
                Entry { file, refusal: None }
            }
            Err(refusal) => {
                let refused = Some(project.fit_to_commit(&refusal.to_string()));
                Entry {
                    file: FileDiff { refused, ..patch::as_given(patch) },
                    refusal: Some(refusal),
                }
            }
        };
        let entries = proposal.patches.iter().map(place).collect();
        Self { changes: changes.into_vec(), entries, applied: false }
    }

    /// For diffs that were placed before, and so say what they do.
    pub fn as_given(proposal: &Proposal) -> Self {
        let entry = |patch| Entry { file: patch::as_given(patch), refusal: None };
        let entries = proposal.patches.iter().map(entry).collect();
        Self { changes: Vec::new(), entries, applied: proposal.applied }
    }

    pub fn refusals(&self) -> impl Iterator<Item = String> {
        self.entries.iter().filter_map(|entry| entry.file.refusal())
    }

    pub fn report(&self, project: &Project) -> Fixups {
        let redacted = |entry: &Entry| patch::redacted(&project.scanner, entry.file.clone());
        let files = self.entries.iter().map(redacted).collect();
        Fixups { applied: self.applied, applied_earlier: false, files }
    }

    pub fn document(&self, snapshot: &Snapshot) -> String {
        let id = &snapshot.dir.id;
        let mut text = format!("# Fixup: {id}\n\n");
        if self.entries.is_empty() {
            return text + why_none(snapshot) + "\n";
        }
        let diffs = count(self.entries.len(), "diff");
        let _ = if self.applied {
            writeln!(text, "Applied: {diffs} from the review.\n")
        } else {
            writeln!(
                text,
                "Pending: {diffs} from the review. Delete any below that you do not want, then run\n`xc resume {id} --phase fixup --apply-fixups`.\n"
            )
        };
        for Entry { file, refusal } in &self.entries {
            let name =
                if file.path.is_empty() { "No file".into() } else { format!("`{}`", file.path) };
            let _ = match refusal {
                Some(_) => writeln!(text, "- {name}: **cannot be applied**"),
                None => writeln!(text, "- {name}: +{} -{}", file.added, file.removed),
            };
        }
        // A reason quotes its file, so it goes in the part that no model is sent.
        let _ = writeln!(text, "\n{PLAN_LINE}");
        for Entry { file, refusal } in &self.entries {
            if let Some(reason) = &file.refused {
                let _ = writeln!(text, "\n**Cannot be applied:** {reason}.");
            }
            let is_incomplete = refusal.as_ref().is_some_and(Refusal::is_incomplete);
            let language = if is_incomplete { patch::INCOMPLETE } else { "diff" };
            let _ = writeln!(text, "\n{}", fenced(language, &file.diff.replace("\r\n", "\n")));
        }
        text
    }
}

fn workspace(project: &Project, spec: &SpecDir) -> Workspace {
    let mut documents = Vec::new();
    for name in PATCHABLE.map(|phase| spec.public_path(&phase.document_path())) {
        // Models shorten a document's path to its last parts.
        let short = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]);
        let called = short.filter(|path| !project.root.join(path).exists()).chain([&*name]);
        documents.extend(called.map(|path| (path.to_owned(), name.clone())));
    }
    Workspace::new(project, documents)
}
