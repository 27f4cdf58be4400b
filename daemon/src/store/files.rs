//! Reading and writing single files: whole or not at all, and never through a link.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use xchecker_protocol::{Failure, text};

use super::swap::swap_in;

/// The largest document, idea or receipt that is read.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot {verb} {}: {source}", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is a symbolic link, and links in the state directory are not followed", .0.display())]
    Link(PathBuf),
    #[error("{} is not UTF-8 text", .0.display())]
    NotText(PathBuf),
    #[error("{} is over the limit of 16 MiB", .0.display())]
    TooLarge(PathBuf),
    #[error("{} was saved by someone else meanwhile, and that version stays", .0.display())]
    Saved(PathBuf),
    #[error("the spec or the state directory was deleted or moved meanwhile")]
    Gone,
}

impl StoreError {
    /// For `map_err`.
    pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { verb, path: path.to_owned(), source }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let hint = match &error {
            StoreError::Io { source, .. } if source.kind() == io::ErrorKind::StorageFull => {
                "free some space, then run the command again"
            }
            StoreError::Io { .. } => {
                "check the path and its permissions, then run the command again"
            }
            StoreError::Link(_) => "replace the link with a copy of what it points to",
            StoreError::NotText(_) => "save it as UTF-8",
            StoreError::TooLarge(_) => "shorten it",
            StoreError::Gone | StoreError::Saved(_) => "run the command again",
        };
        Self::failed(error.to_string()).hint(hint)
    }
}

/// Treats a missing file as `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The metadata of a path that is not a link, if it exists.
pub fn unlinked(path: &Path) -> Result<Option<fs::Metadata>, StoreError> {
    match if_present(path.symlink_metadata()).map_err(StoreError::io("read", path))? {
        Some(metadata) if metadata.is_symlink() => Err(StoreError::Link(path.to_owned())),
        other => Ok(other),
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match unlinked(path)? {
        None => Ok(None),
        Some(metadata) if metadata.len() > MAX_FILE_BYTES => {
            Err(StoreError::TooLarge(path.to_owned()))
        }
        Some(_) => if_present(fs::read(path)).map_err(StoreError::io("read", path)),
    }
}

pub fn read_text(path: &Path) -> Result<Option<String>, StoreError> {
    let decode =
        |bytes: Vec<u8>| text::decode(&bytes).ok_or_else(|| StoreError::NotText(path.to_owned()));
    read(path)?.map(decode).transpose()
}

/// The names in a folder that are UTF-8, in no order. A missing folder has none.
pub fn names_in(dir: &Path) -> Result<Vec<String>, StoreError> {
    let entries = if_present(fs::read_dir(dir)).map_err(StoreError::io("list", dir))?;
    let names =
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name().into_string());
    Ok(names.flatten().collect())
}

/// Opens a file to read and to add to, making it if need be.
pub fn open_to_append(path: &Path) -> Result<File, StoreError> {
    unlinked(path)?;
    let opened = File::options().create(true).read(true).append(true).open(path);
    opened.map_err(StoreError::io("open", path))
}

pub fn remove(path: &Path) -> Result<(), StoreError> {
    if_present(fs::remove_file(path)).map(drop).map_err(StoreError::io("remove", path))
}

/// Replaces `path` by way of a file beside it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    write_via(&staging_beside(path), path, bytes)
}

/// As [`write`], for a file that means nothing after a power cut.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let staging = staging_beside(path);
    let written = step(|| create_afresh(&staging)?.write_all(bytes));
    written.and_then(|()| fs::rename(&staging, path)).map_err(StoreError::io("write", path))
}

fn staging_beside(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.xc-staging"))
}

/// Opening what is there would write through a link.
fn create_afresh(path: &Path) -> io::Result<File> {
    if_present(fs::remove_file(path))?;
    File::create_new(path)
}

/// Replaces `path` by writing and syncing `staging`, then renaming it. A crash leaves the old
/// content or the new. The file keeps its permissions.
pub fn write_via(staging: &Path, path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    staged(staging, path, bytes, || rename_synced(staging, path))
}

/// As [`write_via`], for a file that people edit. Fails unless it holds `expected` to the last.
pub fn write_over(
    staging: &Path,
    path: &Path,
    expected: Option<&[u8]>,
    bytes: &[u8],
) -> Result<(), StoreError> {
    let is_in = staged(staging, path, bytes, || swap_in(staging, path, expected))?;
    is_in.then_some(()).ok_or_else(|| StoreError::Saved(path.to_owned()))
}

/// As [`write_over`], by way of a file beside it.
pub fn write_seen(path: &Path, expected: Option<&[u8]>, bytes: &[u8]) -> Result<(), StoreError> {
    write_over(&staging_beside(path), path, expected, bytes)
}

fn staged<T>(
    staging: &Path,
    path: &Path,
    bytes: &[u8],
    publish: impl FnOnce() -> io::Result<T>,
) -> Result<T, StoreError> {
    let attempt = || {
        let mode = if_present(path.metadata())?.as_ref().and_then(mode);
        fill(staging, path, bytes, mode)?;
        publish()
    };
    attempt().map_err(|error| {
        let _ = fs::remove_file(staging);
        StoreError::io("write", path)(error)
    })
}

/// The half of [`write`] that takes up space, and leaves `path` as it is.
pub fn stage(path: &Path, bytes: &[u8], mode: Option<u32>) -> Result<(), StoreError> {
    fill(&staging_beside(path), path, bytes, mode).map_err(StoreError::io("write", path))
}

/// Replaces `path` with what was staged for it. Fails unless it holds `expected` to the last.
pub fn publish(path: &Path, expected: Option<&[u8]>) -> Result<(), StoreError> {
    let is_in = swap_in(&staging_beside(path), path, expected);
    let is_in = is_in.map_err(StoreError::io("write", path))?;
    is_in.then_some(()).ok_or_else(|| StoreError::Saved(path.to_owned()))
}

pub fn unstage(path: &Path) {
    let _ = fs::remove_file(staging_beside(path));
}

pub fn rename(from: &Path, to: &Path) -> Result<(), StoreError> {
    rename_synced(from, to).map_err(StoreError::io("write", to))
}

/// As [`remove`], for a file that must not come back after a power cut.
pub fn remove_synced(path: &Path) -> Result<(), StoreError> {
    remove(path)?;
    step(|| sync_dir(folder_of(path))).map_err(StoreError::io("remove", path))
}

/// The mode comes before the content, which may be for its owner alone.
fn fill(staging: &Path, path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    step(|| fs::create_dir_all(folder_of(path)))?;
    let mut file = step(|| create_afresh(staging))?;
    mode.map(|mode| set_mode(&file, mode)).transpose()?;
    step(|| file.write_all(bytes))?;
    step(|| file.sync_all())
}

fn rename_synced(from: &Path, to: &Path) -> io::Result<()> {
    step(|| fs::rename(from, to))?;
    step(|| sync_dir(folder_of(to)))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A file's Unix permissions.
pub fn mode(metadata: &fs::Metadata) -> Option<u32> {
    cfg_select! {
        unix => Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777),
        _ => { let _ = metadata; None }
    }
}

fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    cfg_select! {
        unix => file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode)),
        _ => { let _ = (file, mode); Ok(()) }
    }
}

/// One step of a write. Tests make each in turn fail.
pub(super) fn step<T>(action: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    #[cfg(test)]
    super::faults::strike()?;
    action()
}

/// Makes a rename durable. Windows cannot open a folder, and journals the rename itself.
pub(super) fn sync_dir(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}

/// Makes a folder that git ignores, with all that is in it.
pub fn create_ignored_dir(dir: &Path) -> Result<(), StoreError> {
    unlinked(dir)?;
    let ignore = dir.join(".gitignore");
    if unlinked(&ignore)?.is_some_and(|metadata| metadata.len() > 0) {
        return Ok(());
    }
    fs::create_dir_all(dir)
        .and_then(|()| fs::write(&ignore, "*\n"))
        .map_err(StoreError::io("create", dir))
}

/// Makes a folder that only its owner can enter.
pub fn create_private_dir(dir: &Path) -> Result<(), StoreError> {
    crate::platform::create_private_dir(dir).map_err(StoreError::io("create", dir))
}
