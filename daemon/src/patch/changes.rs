//! Works out what patches do to the project's files, and writes nothing.

use std::{fs, io};

use serde::{Deserialize, Serialize};
use xchecker_protocol::patch::FileDiff;

use super::diff::{Edit, FilePatch, Hunk, Kind, Line, Unreadable};
use super::place::{self, Unplaced};
use super::show;
use super::target::{Forbidden, Tree, Workspace};
use crate::store::files;

const MAX_FILE_BYTES: u64 = 16 << 20;
pub const MAX_FILES: usize = 1000;
/// Of the files that one patch reads.
const MAX_TOTAL_BYTES: usize = 64 << 20;
/// Of the diffs, which must fit in one message to a client.
const MAX_DIFF_BYTES: usize = 4 << 20;

/// Why a diff cannot be applied.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    Target(#[from] Forbidden),
    #[error(transparent)]
    Unplaced(#[from] Unplaced),
    #[error("there is no such file; paths count from the project's root")]
    Missing,
    #[error("the diff creates it, but it exists")]
    Exists,
    #[error("the diff deletes it, but does not quote all of it")]
    NotEmptied,
    #[error("the file already reads as the diff would leave it")]
    NoEffect,
    #[error("it is not a file of UTF-8 text")]
    NotText,
    #[error("it is over the limit of 16 MiB")]
    FileTooLarge,
    #[error(
        "the patch is over the limit of 1,000 files, 64 MiB of them or 4 MiB of diffs; split it"
    )]
    PatchTooLarge,
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
}

impl Refusal {
    /// Whether the fault lies in where the diff's text stops, which a copy of it would not show.
    pub fn is_incomplete(&self) -> bool {
        use Unreadable::{CutOff, MarkedIncomplete, NoEnd, NoFile, NoHeader};
        matches!(
            self,
            Self::Unreadable(CutOff | MarkedIncomplete | NoEnd | NoFile | NoHeader)
                | Self::Unplaced(Unplaced::CutOff)
        )
    }

    /// The reason, for a reader who may not see the file.
    pub fn without_quoting_the_file(&self) -> String {
        match self {
            Self::Unplaced(Unplaced::NoMatch { expected, .. }) => {
                format!("the file does not have `{expected}` there")
            }
            other => other.to_string(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Content {
    /// With its byte order mark, if it has one.
    pub text: String,
    /// Unix permissions. A new file has none, and gets the usual ones.
    pub mode: Option<u32>,
}

impl Content {
    pub(super) fn read(tree: &Tree, name: &str) -> Result<Option<Self>, Refusal> {
        let file = tree.file(name)?;
        let Some(metadata) = files::if_present(file.metadata())? else { return Ok(None) };
        if !metadata.is_file() {
            return Err(Refusal::NotText);
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Refusal::FileTooLarge);
        }
        let text = String::from_utf8(fs::read(&file)?).map_err(|_| Refusal::NotText)?;
        Ok(Some(Self { text, mode: files::mode(&metadata) }))
    }

    pub(super) fn is_executable(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }

    fn set_executable(&mut self, executable: bool) {
        if cfg!(unix) && executable != self.is_executable() {
            let mode = self.mode.unwrap_or(0o644);
            self.mode = Some(if executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 });
        }
    }
}

/// As git sees it: of the mode, only whether the file can be run counts.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.is_executable() == other.is_executable()
    }
}

/// A file before and after. `None` is no file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    /// Its name in the [`Tree`].
    pub name: String,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

impl Change {
    /// Gives a file this text, whatever it has now.
    pub fn to_text(tree: &Tree, name: String, text: String) -> Result<Self, Refusal> {
        let before = Content::read(tree, &name)?;
        let mode = before.as_ref().and_then(|before| before.mode);
        Ok(Self { name, before, after: Some(Content { text, mode }) })
    }

    pub fn diff(&self) -> FileDiff {
        show::diff(side(&self.name, &self.before), side(&self.name, &self.after))
    }
}

fn side<'a>(name: &'a str, content: &'a Option<Content>) -> show::Side<'a> {
    content.as_ref().map(|content| (name, content))
}

/// Changes that have been worked out and not yet written, one for each file.
#[derive(Debug, Default)]
pub struct Changes {
    changes: Vec<Change>,
    patches: usize,
    bytes_read: usize,
    diff_bytes: usize,
}

impl Changes {
    /// Adds a patch on top of those already here, and returns its diff as placed.
    pub fn add(&mut self, workspace: &Workspace, patch: &FilePatch) -> Result<FileDiff, Refusal> {
        let edit = patch.edit.as_ref().map_err(|&unreadable| unreadable)?;
        self.patches += 1;
        self.check_limits()?;
        let (from, to) = match &edit.kind {
            Kind::Rename { from } => {
                (workspace.resolve_to_remove(from)?, workspace.resolve(&patch.path)?)
            }
            Kind::Delete => {
                workspace.resolve_to_remove(&patch.path).map(|name| (name.clone(), name))?
            }
            _ => workspace.resolve(&patch.path).map(|name| (name.clone(), name))?,
        };
        let before = self.current(workspace, &from)?;
        if from != to && self.current(workspace, &to)?.is_some() {
            return Err(Refusal::Exists);
        }
        let after = edited(before.as_ref(), edit)?;
        if from == to && after == before {
            return Err(Refusal::NoEffect);
        }
        let diff = show::diff(side(&from, &before), side(&to, &after));
        self.diff_bytes += diff.diff.len();
        self.check_limits()?;
        if from == to {
            self.set(to, before, after);
        } else {
            self.set(to, None, after);
            self.set(from, before, None);
        }
        Ok(diff)
    }

    pub fn into_vec(mut self) -> Vec<Change> {
        self.changes.retain(|change| change.before != change.after);
        self.changes
    }

    fn check_limits(&self) -> Result<(), Refusal> {
        let fits = self.patches <= MAX_FILES
            && self.bytes_read <= MAX_TOTAL_BYTES
            && self.diff_bytes <= MAX_DIFF_BYTES;
        fits.then_some(()).ok_or(Refusal::PatchTooLarge)
    }

    fn current(&mut self, workspace: &Workspace, name: &str) -> Result<Option<Content>, Refusal> {
        let content = match self.changes.iter().find(|change| change.name == name) {
            Some(earlier) => earlier.after.clone(),
            None => Content::read(&workspace.tree, name)?,
        };
        self.bytes_read += content.as_ref().map_or(0, |content| content.text.len());
        Ok(content)
    }

    fn set(&mut self, name: String, before: Option<Content>, after: Option<Content>) {
        match self.changes.iter_mut().find(|change| change.name == name) {
            Some(earlier) => earlier.after = after,
            None => self.changes.push(Change { name, before, after }),
        }
    }
}

/// `text` with the patches applied, whichever file they name.
pub fn patched(text: &str, patches: &[FilePatch]) -> Result<String, Refusal> {
    let mut content = Some(Content { text: text.to_owned(), mode: None });
    for patch in patches {
        let edit = patch.edit.as_ref().map_err(|&unreadable| unreadable)?;
        content = edited(content.as_ref(), edit).or_else(|refusal| {
            let text =
                content.and_then(|content| edit.parts.iter().try_fold(content.text, within_lines));
            text.map(|text| Some(Content { text, mode: None })).ok_or(refusal)
        })?;
    }
    Ok(content.map(|content| content.text).unwrap_or_default())
}

/// A line of prose is a whole paragraph, so a block often quotes only part of one.
fn within_lines(text: String, part: &Vec<Hunk>) -> Option<String> {
    let [block @ Hunk { is_block: true, .. }] = &part[..] else { return None };
    let joined =
        |lines: Vec<&Line>| lines.iter().map(|line| &*line.text).collect::<Vec<_>>().join("\n");
    let (search, replace) = (joined(block.before().collect()), joined(block.after().collect()));
    let is_unique = !search.trim().is_empty() && text.matches(&search).take(2).count() == 1;
    match place::apply(&text, std::slice::from_ref(part)) {
        Err(Unplaced::NoMatch { .. }) if is_unique => Some(text.replacen(&search, &replace, 1)),
        placed => placed.ok(),
    }
}

fn edited(before: Option<&Content>, edit: &Edit) -> Result<Option<Content>, Refusal> {
    // Models often write `@@ -0,0` for a new file, and forget `/dev/null`.
    let starts_from_nothing = |hunk: &Hunk| {
        hunk.before().next().is_none() && hunk.stated.is_some_and(|stated| stated.old == 0)
    };
    let is_new = matches!(&edit.parts[0][..], [only] if starts_from_nothing(only));
    let (text, mode) = match (before, &edit.kind) {
        (Some(content), Kind::Create) if !content.text.is_empty() => return Err(Refusal::Exists),
        (Some(content), _) => (content.text.as_str(), content.mode),
        (None, Kind::Create) => ("", None),
        (None, Kind::Modify) if is_new => ("", None),
        (None, _) => return Err(Refusal::Missing),
    };
    let mut after = Content { text: place::apply(text, &edit.parts)?, mode };
    if let Some(executable) = edit.executable {
        after.set_executable(executable);
    }
    match edit.kind {
        Kind::Delete if after.text.trim_start_matches('\u{feff}').trim().is_empty() => Ok(None),
        Kind::Delete => Err(Refusal::NotEmptied),
        _ => Ok(Some(after)),
    }
}
