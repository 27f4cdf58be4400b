//! The parts of the final document that code writes, because code can get them right.

use std::fmt::Write;
use std::ops::Range;

use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, Phase};

use super::fixup::{self, Proposal};
use super::outline::{Outline, spliced};
use super::snapshot::Snapshot;
use crate::store::canonical::VERDICTS;
use crate::store::{SpecWriter, additions};

const BEGIN: &str = "<!-- xchecker writes from here to its end mark, and replaces any edits -->";
const END: &str = "<!-- xchecker: end -->";

/// The text before and after the computed part.
fn around_computed(document: &str) -> (&str, &str) {
    let parts = document
        .split_once(BEGIN)
        .and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    parts.unwrap_or((document, "\n"))
}

pub fn without_computed(document: &str) -> String {
    let (before, after) = around_computed(document);
    format!("{}{after}", before.trim_end())
}

/// `document` with its traceability table and fixup status brought up to date.
pub fn with_computed(document: &str, snapshot: &Snapshot, fixups: &Proposal) -> String {
    let (before, after) = around_computed(document);
    let outline = |phase| Outline::of(snapshot.document(phase).unwrap_or_default());
    let table = traceability(&outline(Phase::Requirements), &outline(Phase::Tasks));
    let status = match snapshot.document(Phase::Review) {
        Some(_) => fixup_status(snapshot, fixups),
        None => "This spec has not been reviewed.".into(),
    };
    let current = snapshot.document(Phase::Final).unwrap_or_default();
    let verdicts = verdicts_in(current).map_or("", |span| &current[span]).replace("\r\n", "\n");
    format!(
        "{}\n\n{BEGIN}\n\n## Traceability\n\n{table}\n## Fixups\n\n{status}\n\n{verdicts}{END}{after}",
        before.trim_end()
    )
}

/// Where the verdicts stand, or would. `None` if the document has no computed part.
fn verdicts_in(document: &str) -> Option<Range<usize>> {
    let end = document.find(END)?;
    Some(document[..end].find(VERDICTS).unwrap_or(end)..end)
}

/// Puts `section` in the hand-over, if there is one. Like a tick, that makes nothing stale.
pub fn show_verdicts(spec: &SpecWriter, section: Option<&str>) -> Result<(), Failure> {
    let section = section.map(|text| format!("{VERDICTS}\n\n{text}\n")).unwrap_or_default();
    let changed = |document: &str| {
        let edit = verdicts_in(document).map(|span| (span, additions::like(document, &section)));
        spliced(document, edit.into_iter().collect())
    };
    let within = Phase::Final.document_path();
    match spec.text(&within)? {
        Some(old) if changed(&old) != old => spec.amend(&within, |document| Ok(changed(document))),
        _ => Ok(()),
    }
}

fn traceability(requirements: &Outline, tasks: &Outline) -> String {
    let mut criteria = requirements.criteria().filter(|item| !item.is_withdrawn()).peekable();
    if criteria.peek().is_none() {
        return "The requirements have no numbered criteria.\n".into();
    }
    let mut table = String::from("| Id | Criterion | Tasks |\n|---|---|---|\n");
    for criterion in criteria {
        let serving =
            tasks.tasks().filter(|task| !task.is_withdrawn() && task.serves(&criterion.id));
        let ids: Vec<&str> = serving.map(|task| task.id.as_str()).collect();
        let ids = if ids.is_empty() { "**none**".into() } else { ids.join(", ") };
        let _ = writeln!(
            table,
            "| {} | {} | {ids} |",
            criterion.id,
            criterion.text.replace('|', "\\|")
        );
    }
    table
}

fn fixup_status(snapshot: &Snapshot, fixups: &Proposal) -> String {
    let (id, files) = (&snapshot.dir.id, count(fixups.files(), "file"));
    match (fixups.files(), fixups.pending_files()) {
        (0, _) => fixup::why_none(snapshot).into(),
        (_, 0) => format!("The review's changes to {files} have been applied."),
        _ => format!(
            "The review's changes to {files} are pending. To apply them: `xc resume {id} --phase fixup --apply-fixups`"
        ),
    }
}
