//! Writes the diff of what a change really does, in git's notation.

use std::fmt::Write;
use std::time::{Duration, Instant};

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp};
use xchecker_protocol::patch::{Effect, FileDiff};

use super::changes::Content;
use super::diff::{FilePatch, Kind, Op};
use crate::secrets::Scanner;

const CONTEXT: usize = 3;
/// After this long, a diff that is longer than it need be will do.
const PATIENCE: Duration = Duration::from_millis(250);

/// A file's name and content, if it exists.
pub type Side<'a> = Option<(&'a str, &'a Content)>;

pub fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        old,
        new,
        Some(Instant::now() + PATIENCE),
    )
}

pub fn diff(old: Side<'_>, new: Side<'_>) -> FileDiff {
    let (old_lines, new_lines) = (lines(old), lines(new));
    let (mut hunks, mut added, mut removed) = (String::new(), 0, 0);
    for group in similar::group_diff_ops(compare(&old_lines, &new_lines), CONTEXT) {
        let _ = writeln!(hunks, "{}", UnifiedHunkHeader::new(&group));
        for change in group.iter().flat_map(|op| op.iter_changes(&old_lines, &new_lines)) {
            added += usize::from(change.tag() == ChangeTag::Insert);
            removed += usize::from(change.tag() == ChangeTag::Delete);
            let _ = write!(hunks, "{}{}", change.tag(), change.value());
            if !hunks.ends_with('\n') {
                hunks.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    let effect = match (old, new) {
        (None, _) => Effect::Create,
        (_, None) => Effect::Delete,
        (Some((from, _)), Some((to, _))) if from != to => Effect::Rename { from: from.into() },
        _ => Effect::Modify,
    };
    let path = new.or(old).map_or("", |(name, _)| name).to_owned();
    let diff = header(old, new, !hunks.is_empty()) + &hunks;
    FileDiff { path, effect, added, removed, diff, refused: None }
}

/// The diff of two versions of a text. `None` is no file.
pub fn between(name: &str, old: Option<&str>, new: Option<&str>) -> FileDiff {
    let [old, new] = [old, new].map(|text| Some(Content { text: text?.to_owned(), mode: None }));
    diff(old.as_ref().map(|old| (name, old)), new.as_ref().map(|new| (name, new)))
}

/// The diff as it may be shown to a client.
pub fn redacted(scanner: &Scanner, file: FileDiff) -> FileDiff {
    let redact = |text: &str| scanner.redact(text).into_owned();
    FileDiff { diff: redact(&file.diff), refused: file.refused.as_deref().map(redact), ..file }
}

/// A patch in its own words, for one that is not placed.
pub fn as_given(patch: &FilePatch) -> FileDiff {
    let effect = match patch.edit.as_ref().map(|edit| &edit.kind) {
        Ok(Kind::Create) => Effect::Create,
        Ok(Kind::Delete) => Effect::Delete,
        Ok(Kind::Rename { from }) => Effect::Rename { from: from.clone() },
        Ok(Kind::Modify) | Err(_) => Effect::Modify,
    };
    FileDiff {
        path: patch.path.clone(),
        effect,
        added: patch.count(Op::Add),
        removed: patch.count(Op::Remove),
        diff: patch.text.clone(),
        refused: None,
    }
}

fn lines(side: Side<'_>) -> Vec<&str> {
    let text = side.map_or("", |(_, content)| &content.text);
    text.trim_start_matches('\u{feff}').split_inclusive('\n').collect()
}

/// Git's own lines are there only for what the others cannot say.
fn header(old: Side<'_>, new: Side<'_>, has_hunks: bool) -> String {
    let mode = |content: &Content| if content.is_executable() { "100755" } else { "100644" };
    let mut text = String::new();
    let _ = match (old, new) {
        (None, Some((_, new))) if !has_hunks => {
            writeln!(text, "new file mode {}\nindex 0000000..e69de29", mode(new))
        }
        (None, Some((_, new))) if new.is_executable() => writeln!(text, "new file mode 100755"),
        (Some((_, old)), None) if !has_hunks => writeln!(text, "deleted file mode {}", mode(old)),
        (Some((_, old)), Some((_, new))) if mode(old) != mode(new) => {
            writeln!(text, "old mode {}\nnew mode {}", mode(old), mode(new))
        }
        _ => Ok(()),
    };
    let [from, to] = [old.or(new), new.or(old)].map(|side| side.map_or("", |(name, _)| name));
    if from != to {
        let _ = writeln!(text, "rename from {from}\nrename to {to}");
    }
    if !text.is_empty() {
        text.insert_str(0, &format!("diff --git a/{from} b/{to}\n"));
    }
    if has_hunks {
        let name = |side: Side<'_>, prefix| {
            side.map_or_else(|| "/dev/null".into(), |(name, _)| format!("{prefix}/{name}"))
        };
        let _ = writeln!(text, "--- {}\n+++ {}", name(old, 'a'), name(new, 'b'));
    }
    text
}
