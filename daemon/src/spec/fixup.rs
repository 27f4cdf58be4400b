//! The fixup phase: previews the review's diffs, or applies them. It calls no model.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use xchecker_protocol::job::{FileFixup, Fixups, Goal, RunRequest};
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, Phase};

use super::handover;
use super::prompt::fenced;
use super::run::Run;
use super::snapshot::Snapshot;
use crate::patch::{self, Changes, FilePatch, Workspace};
use crate::store::receipt::{FixupRecord, Lineage, Receipt};
use crate::store::{Hash, document_path};

const PLAN_LINE: &str = "FIXUP PLAN:";
/// The documents that a diff may change.
const PATCHABLE: [Phase; 3] = [Phase::Requirements, Phase::Design, Phase::Tasks];

/// The diffs on offer.
#[derive(Debug)]
pub struct Proposal {
    patches: Vec<FilePatch>,
    applied: bool,
}

impl Proposal {
    /// Those of the preview, so that what is applied is what was seen, with any that the user has
    /// struck out gone. Those of the review, if it is newer.
    pub fn current(snapshot: &Snapshot) -> Self {
        let source = if previews_current_review(snapshot) { Phase::Fixup } else { Phase::Review };
        Self::parse(snapshot.document(source).unwrap_or_default(), snapshot)
    }

    fn parse(text: &str, snapshot: &Snapshot) -> Self {
        let mut proposal = Self { patches: patch::parse(split_at_plan(text).1), applied: false };
        proposal.applied =
            snapshot.fixup_record().is_some_and(|record| record.applied == Some(proposal.hash()));
        proposal
    }

    fn hash(&self) -> Hash {
        Hash::of_markdown(&self.patches.iter().map(|patch| patch.text.as_str()).collect::<String>())
    }

    pub fn files(&self) -> usize {
        self.patches.iter().map(|patch| &patch.path).collect::<BTreeSet<_>>().len()
    }

    pub fn pending_files(&self) -> usize {
        if self.applied { 0 } else { self.files() }
    }
}

pub fn has_diffs_to_apply(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    phase == Phase::Fixup && request.apply_fixups && Proposal::current(snapshot).pending_files() > 0
}

fn previews_current_review(snapshot: &Snapshot) -> bool {
    let previewed = snapshot
        .lineage(Phase::Fixup)
        .and_then(|(_, lineage)| lineage.inputs.get(Phase::Review.name()).copied());
    snapshot.document(Phase::Fixup).is_some() && previewed == snapshot.meaning(Phase::Review)
}

/// The text before the `FIXUP PLAN:` line, and the text from it on.
fn split_at_plan(text: &str) -> (&str, &str) {
    let opens_plan = |line: &str| {
        let words = line.trim_start_matches(['#', '*', '_', '`', ' ']).get(.."fixup plan".len());
        words.is_some_and(|words| words.eq_ignore_ascii_case("fixup plan"))
    };
    text.split_at(
        text.split_inclusive('\n').take_while(|line| !opens_plan(line)).map(str::len).sum(),
    )
}

/// A fixup document without its diffs, which the review already holds.
pub fn summary(document: &str) -> &str {
    split_at_plan(document).0
}

pub fn run(run: &Run<'_>, snapshot: &Snapshot, receipt: &mut Receipt) -> Result<Fixups, Failure> {
    let mut proposal = match &run.request.goal {
        Goal::Reply { text, .. } => Proposal::parse(&run.project.scanner.redact(text), snapshot),
        _ => Proposal::current(snapshot),
    };
    let (changes, files) = prepare(run, &proposal);
    let refused: Vec<String> = files
        .iter()
        .filter_map(|file| {
            Some(format!(
                "the diff for {} cannot be applied: {}",
                file.path,
                file.refused.as_ref()?
            ))
        })
        .collect();
    let mut record = FixupRecord {
        touched: BTreeMap::new(),
        ..snapshot.fixup_record().cloned().unwrap_or_default()
    };

    if run.request.apply_fixups && proposal.pending_files() > 0 {
        refuse_if_unseen(run, snapshot)?;
        if let Some(reason) = refused.first() {
            let source =
                if previews_current_review(snapshot) { Phase::Fixup } else { Phase::Review };
            return Err(Failure::failed(format!("no file was changed, because {reason}"))
                .at(run.spec.public_path(&document_path(source)))
                .hint("correct or delete that diff there, then apply again"));
        }
        record.touched = commit(run, &changes)?;
        record.applied = Some(proposal.hash());
        proposal.applied = true;
    }
    receipt.warnings.extend(refused);

    let fixups = Fixups { applied: proposal.applied, files };
    let document = render(run, &fixups);
    run.spec.replace(&document_path(Phase::Fixup), &document)?;
    let mut after = run.snapshot()?;
    if !record.touched.is_empty() {
        if let Some(handover) = after.document(Phase::Final) {
            run.spec.replace(
                &document_path(Phase::Final),
                &handover::with_computed(handover, &after, &proposal),
            )?;
            after = run.snapshot()?;
        }
        record.rebased = rebase(snapshot, &after);
    }
    receipt.wrote(&document, after.inputs(Phase::Fixup));
    receipt.fixups = Some(record);
    Ok(fixups)
}

/// Works out every change, and says of each diff whether it can be made.
fn prepare(run: &Run<'_>, proposal: &Proposal) -> (Changes, Vec<FileFixup>) {
    let workspace = Workspace {
        root: run.project.root.clone(),
        state_dir: run.project.state_dir.clone(),
        documents: PATCHABLE
            .map(|phase| {
                (run.spec.public_path(&document_path(phase)), run.spec.document_file(phase))
            })
            .into(),
        allow_links: run.project.config.defaults.allow_links,
    };
    let mut changes = Changes::default();
    let files = proposal.patches.iter().map(|patch| {
        let refusal = if proposal.applied { None } else { changes.add(&workspace, patch).err() };
        let (added, removed) = patch.counts();
        FileFixup {
            path: patch.path.clone(),
            added,
            removed,
            diff: patch.text.clone(),
            refused: refusal.map(|refusal| refusal.to_string()),
        }
    });
    let files = files.collect();
    (changes, files)
}

/// "Apply" means the preview that the user saw, not diffs that a model has written since.
fn refuse_if_unseen(run: &Run<'_>, snapshot: &Snapshot) -> Result<(), Failure> {
    let seen = Proposal::parse(snapshot.document(Phase::Fixup).unwrap_or_default(), snapshot);
    let was_replaced =
        seen.pending_files() > 0 && seen.hash() != Proposal::current(snapshot).hash();
    if was_replaced
        && matches!(run.request.goal, Goal::Phase(_))
        && !snapshot.is_edited(Phase::Review)
    {
        return Err(Failure::failed("the review has been redone since its diffs were previewed")
            .hint(format!("see the new ones first: xc resume {} --phase fixup", run.spec.id)));
    }
    Ok(())
}

fn commit(run: &Run<'_>, changes: &Changes) -> Result<BTreeMap<String, Option<Hash>>, Failure> {
    let mut touched = BTreeMap::new();
    for change in &changes.0 {
        let own = PATCHABLE
            .into_iter()
            .find(|&phase| run.spec.document_file(phase) == change.file)
            .map(document_path);
        if let Some((within, before)) = own.as_ref().zip(change.before.as_ref()) {
            run.spec.keep(within, "replaced", before.as_bytes())?;
        }
        let in_project = change.file.strip_prefix(&run.project.root).unwrap_or(&change.file);
        let path = own.map_or_else(
            || in_project.to_string_lossy().replace('\\', "/"),
            |within| run.spec.public_path(&within),
        );
        let hash = |text: &String| {
            if path.ends_with(".md") { Hash::of_markdown(text) } else { Hash::of_bytes(text) }
        };
        let hash = change.after.as_ref().map(hash);
        touched.insert(path, hash);
    }
    changes.commit()?;
    Ok(touched)
}

/// Each phase's lineage, with the hashes that the fixups replaced moved on. What was fresh stays
/// fresh, and what was stale or edited stays so.
fn rebase(before: &Snapshot, after: &Snapshot) -> BTreeMap<String, Lineage> {
    let move_on = |hash: &mut Hash, phase| {
        if before.meaning(phase) == Some(*hash) {
            *hash = after.meaning(phase).unwrap_or(*hash);
        }
    };
    let rebased =
        Phase::ALL.into_iter().filter(|&phase| phase != Phase::Fixup).filter_map(|phase| {
            let (id, lineage) = before.lineage(phase)?;
            let mut lineage = lineage.clone();
            move_on(&mut lineage.document, phase);
            for earlier in phase.earlier() {
                lineage
                    .inputs
                    .get_mut(earlier.name())
                    .into_iter()
                    .for_each(|hash| move_on(hash, earlier));
            }
            Some((id.to_owned(), lineage))
        });
    rebased.collect()
}

fn render(run: &Run<'_>, fixups: &Fixups) -> String {
    let id = &run.spec.id;
    let mut text = format!("# Fixup: {id}\n\n");
    if fixups.files.is_empty() {
        return text + "The review proposed no changes.\n";
    }
    let diffs = count(fixups.files.len(), "diff");
    let _ = if fixups.applied {
        writeln!(text, "Applied: {diffs} from the review.\n")
    } else {
        writeln!(
            text,
            "Pending: {diffs} from the review. Delete any below that you do not want, then run\n`xc resume {id} --phase fixup --apply-fixups`.\n"
        )
    };
    for file in &fixups.files {
        let refusal = file
            .refused
            .as_ref()
            .map(|reason| format!(". **Cannot be applied:** {reason}"))
            .unwrap_or_default();
        let _ = writeln!(text, "- `{}`: +{} -{}{refusal}", file.path, file.added, file.removed);
    }
    let _ = writeln!(text, "\n{PLAN_LINE}");
    for file in &fixups.files {
        let _ = writeln!(text, "\n{}", fenced("diff", &file.diff));
    }
    text
}
