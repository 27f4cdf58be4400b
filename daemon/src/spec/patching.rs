//! `xc patch` and `xc undo`: the patch engine on any reply, with the care that specs are due.

use xchecker_protocol::patch::{FileDiff, PatchReport};
use xchecker_protocol::{Failure, FailureKind, Phase, SpecId};

use super::fixup;
use crate::config::Project;
use crate::patch::{self, Change, Changes, FilePatch, Journal, Tree, Undo, Workspace};
use crate::store::{self, SpecDir, SpecWriter};

const MAX_REPLY_BYTES: usize = 2 << 20;

/// Places the diffs of `reply`, and with `apply` writes them.
pub fn patch(project: &Project, reply: &str, apply: bool) -> Result<PatchReport, Failure> {
    let patches = read(reply)?;
    let journal = journal(project, apply)?;
    let specs = specs(project)?;
    let documents = specs.iter().flat_map(|spec| {
        Phase::ALL
            .map(|phase| spec.public_path(&phase.document_path()))
            .map(|name| (name.clone(), name))
    });
    let (workspace, mut changes) =
        (Workspace::new(project, documents.collect()), Changes::default());
    let place = |patch: &FilePatch| {
        changes.add(&workspace, patch).unwrap_or_else(|refusal| FileDiff {
            refused: Some(refusal.to_string()),
            ..patch::as_given(patch)
        })
    };
    let files: Vec<FileDiff> =
        patches.iter().map(place).map(|file| patch::redacted(&project.scanner, file)).collect();
    if let Some(reason) = files.iter().find_map(FileDiff::refusal) {
        let failure = Failure::failed(format!("no file was changed, because {reason}"))
            .hint("correct or delete that diff, or give the model this reason and ask again");
        return Ok(PatchReport { applied: false, files, failure: Some(failure) });
    }
    if let Some(journal) = journal {
        let changes = changes.into_vec();
        let _held = hold(project, &specs, &changes, None, "xc patch")?;
        journal.commit(changes, None)?;
    }
    Ok(PatchReport { applied: apply, files, failure: None })
}

/// Reverts the latest patch or fixup that has not been reverted.
pub fn undo(project: &Project, dry_run: bool) -> Result<PatchReport, Failure> {
    let journal = journal(project, !dry_run)?;
    let undo = Undo::latest(&Tree::of(project))?;
    let files = undo
        .outstanding()
        .iter()
        .map(|change| patch::redacted(&project.scanner, change.diff()))
        .collect();
    if let Some(journal) = journal {
        let owner = undo.spec_id.as_ref();
        let held = hold(project, &specs(project)?, undo.outstanding(), owner, "xc undo")?;
        let own = match held.iter().find(|spec| Some(&spec.id) == owner) {
            Some(spec) => fixup::reopen(project, spec, &undo.changes)?,
            None => None,
        };
        journal.revert(undo, own)?;
    }
    Ok(PatchReport { applied: !dry_run, files, failure: None })
}

fn read(reply: &str) -> Result<Vec<FilePatch>, Failure> {
    if reply.len() > MAX_REPLY_BYTES {
        return Err(Failure::usage("the reply is over the limit of 2 MiB").hint("split the patch"));
    }
    let patches = patch::parse(reply);
    match patches.len() {
        0 => Err(Failure::failed("there is no diff in the input").hint(
            "give it unified diffs, with `---`, `+++` and `@@` lines, or SEARCH/REPLACE blocks",
        )),
        1..=patch::MAX_FILES => Ok(patches),
        _ => Err(Failure::failed("the patch is over the limit of 1,000 files").hint("split it")),
    }
}

/// A preview takes no lock, so that it works in a checkout that cannot be written to.
fn journal(project: &Project, will_write: bool) -> Result<Option<Journal>, Failure> {
    let tree = Tree::of(project);
    if will_write { Journal::open(&tree).map(Some) } else { Journal::recover(&tree).map(|()| None) }
}

/// One that cannot be opened is left out, which keeps its documents from being patched.
fn specs(project: &Project) -> Result<Vec<SpecDir>, Failure> {
    let ids = store::spec_ids(&project.state_dir)?;
    Ok(ids.iter().flat_map(|id| SpecDir::open(&project.state_dir, id)).collect())
}

/// Locks `owner` and the specs whose documents change, and files those documents in their history.
fn hold(
    project: &Project,
    specs: &[SpecDir],
    changes: &[Change],
    owner: Option<&SpecId>,
    holder: &str,
) -> Result<Vec<SpecWriter>, Failure> {
    let is_involved = |spec: &&SpecDir| {
        let folder = spec.public_path("");
        Some(&spec.id) == owner || changes.iter().any(|change| change.name.starts_with(&folder))
    };
    let lock = |spec: &SpecDir| {
        SpecWriter::briefly(&project.state_dir, &spec.id, holder).map_err(|failure| {
            match failure.kind {
                FailureKind::LockHeld => failure.meaning("no file was changed"),
                _ => failure,
            }
        })
    };
    let held: Vec<SpecWriter> =
        specs.iter().filter(is_involved).map(lock).collect::<Result<_, _>>()?;
    held.iter().try_for_each(|spec| fixup::keep_versions(spec, changes))?;
    Ok(held)
}
