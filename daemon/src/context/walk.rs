//! Which files of a repository may be shown to a model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use globset::{GlobSet, GlobSetBuilder};
use xchecker_protocol::Failure;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::packet::Omission;

use crate::config::{Glob, Project};
use crate::memo::{Reads, Stamp};
use crate::store::{StoreError, files};

/// A larger file is sent only if it is named.
const MAX_FILE_BYTES: u64 = 1 << 20;

const IGNORE_FILES: [&str; 2] = [".gitignore", ".git/info/exclude"];

/// Never sent, whatever the selectors say. Matched against the lower-case path.
static CREDENTIALS: LazyLock<GlobSet> = LazyLock::new(|| {
    at_any_depth(
        ".env .env.* *.env .envrc *.pem *.pfx *.p12 *.p8 *.key *.kdbx *.jks *.keystore *.ppk \
         id_rsa id_dsa id_ecdsa id_ed25519 .ssh/** .aws/** .kube/** .gnupg/** secrets.yaml \
         secrets.yml secrets.toml secrets.json credentials.json credentials.toml .netrc .npmrc \
         .pypirc .pgpass .git-credentials .htpasswd *.tfstate *.tfstate.backup *.tfvars",
    )
});

/// Not worth their tokens, unless they are named or `include` asks for them.
static GENERATED: LazyLock<GlobSet> = LazyLock::new(|| {
    at_any_depth("*.lock package-lock.json pnpm-lock.yaml go.sum *.min.js *.min.css *.map *.svg")
});

fn at_any_depth(patterns: &str) -> GlobSet {
    let globs = patterns.split(' ').map(|pattern| Glob::trusted(&format!("**/{pattern}")));
    glob_set(globs).expect("the built-in patterns are valid")
}

fn glob_set(globs: impl IntoIterator<Item = Glob>) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for Glob(glob) in globs {
        set.add(glob);
    }
    set.build()
}

/// All that decides which files a walk finds, other than what is in the project's own folders.
#[derive(Debug, PartialEq, Eq)]
pub struct Rules {
    pub root: PathBuf,
    include: Vec<String>,
    exclude: Vec<String>,
    outside_ignore_files: Vec<Option<Stamp>>,
}

impl Rules {
    pub fn of(project: &Project) -> Self {
        let patterns = |globs: &[Glob]| globs.iter().cloned().map(String::from).collect();
        let in_ancestors =
            project.root.ancestors().flat_map(|dir| IGNORE_FILES.map(|name| dir.join(name)));
        let of_worktrees = project.root.ancestors().filter_map(shared_excludes);
        let ignore_files =
            in_ancestors.chain(of_worktrees).chain(ignore::gitignore::gitconfig_excludes_path());
        Self {
            root: project.root.clone(),
            include: patterns(&project.config.selectors.include),
            exclude: patterns(&project.config.selectors.exclude),
            outside_ignore_files: ignore_files.map(|file| Stamp::of_file(&file)).collect(),
        }
    }
}

/// A linked worktree's `.git` is a file that leads to `worktrees/<name>` in its repository.
fn shared_excludes(folder: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(folder.join(".git")).ok()?;
    Some(folder.join(link.strip_prefix("gitdir:")?.trim()).join("../../info/exclude"))
}

/// Paths from the project root, each standing for all that is under it. The empty one is the root.
#[derive(Debug, Clone)]
pub struct Scope(BTreeSet<String>);

impl Scope {
    pub fn everything() -> Self {
        Self::of([String::new()])
    }

    pub fn of(paths: impl IntoIterator<Item = String>) -> Self {
        Self(paths.into_iter().collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn covers(&self, path: &str) -> bool {
        let ancestors = path.match_indices('/').map(|(at, _)| &path[..at]);
        ["", path].into_iter().chain(ancestors).any(|ancestor| self.0.contains(ancestor))
    }

    fn lies_under(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        self.0.range(prefix.clone()..).next().is_some_and(|path| path.starts_with(&prefix))
    }
}

/// By path from the project root, with `/`.
pub type Found = Vec<(Arc<str>, Result<Stamp, Omission>)>;

/// The files in `scope` that git does not ignore and the selectors choose. `on_folder` hears of
/// each folder in it before that is listed.
pub fn files(
    project: &Project,
    scope: &Scope,
    mut on_folder: impl FnMut(&str),
) -> Result<Found, Failure> {
    let selectors = &project.config.selectors;
    let compile = |globs: Vec<Glob>| {
        glob_set(globs).map_err(|error| Failure::usage(format!("bad [selectors]: {error}")))
    };
    let include = compile(selectors.include.clone())?;
    let exclude = compile(selectors.exclude.clone())?;
    // `target/**` does not match `target` itself, and listing all that is in it can take seconds.
    let whole_folders = selectors.exclude.iter().filter_map(|glob| {
        let pattern = glob.0.glob();
        let folder =
            pattern.strip_suffix("/**").or((!pattern.contains(['*', '?'])).then_some(pattern));
        Glob::try_from(folder?.to_owned()).ok()
    });
    let pruned = compile(whole_folders.collect())?;

    let (root, state_dir, wanted) =
        (project.root.clone(), project.state_dir.clone(), scope.clone());
    let walk = ignore::WalkBuilder::new(&project.root)
        .hidden(false)
        .ignore(false)
        .current_dir(&project.root)
        .require_git(project.root.ancestors().any(|dir| dir.join(".git").exists()))
        .filter_entry(move |entry| {
            let path = relative(&root, entry.path());
            let is_private = [".git", ".hg", ".svn", ".jj", STATE_DIR]
                .iter()
                .any(|&name| entry.file_name() == name);
            let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_pruned = is_dir && (entry.path() == state_dir || pruned.is_match(&path));
            !is_private
                && !is_pruned
                && (wanted.covers(&path) || (is_dir && wanted.lies_under(&path)))
        })
        .build();

    let mut found = Vec::new();
    for entry in walk.flatten() {
        let path = relative(&project.root, entry.path());
        if entry.file_type().is_none_or(|kind| kind.is_dir()) {
            if scope.covers(&path) {
                on_folder(&path);
            }
        } else if !exclude.is_match(&path) && (include.is_empty() || include.is_match(&path)) {
            let stamp = match entry.metadata() {
                _ if CREDENTIALS.is_match(path.to_ascii_lowercase()) => Err(Omission::Credentials),
                Err(_) => Err(Omission::Unreadable),
                Ok(metadata) if metadata.is_symlink() => Err(Omission::Symlink),
                Ok(metadata) if !metadata.is_file() => Err(Omission::NotText),
                _ if include.is_empty() && GENERATED.is_match(&path) => Err(Omission::Generated),
                Ok(metadata) if metadata.len() > MAX_FILE_BYTES => Err(Omission::TooLarge),
                Ok(metadata) => Ok(Stamp::of(&metadata)),
            };
            found.push((path.into(), stamp));
        }
    }
    Ok(found)
}

/// What a walk has followed from, beside its [`Rules`]. A folder's stamp stands for its listing.
pub fn reads(root: &Path, folders: &[PathBuf], found: &Found) -> Reads {
    let mut reads = Reads::default();
    for folder in folders {
        reads.note([folder.clone()]);
        reads.note(IGNORE_FILES.map(|name| folder.join(name)));
    }
    reads.note(found.iter().map(|(path, _)| root.join(&**path)));
    reads
}

pub fn relative(root: &Path, path: &Path) -> String {
    let path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

/// The file may have been swapped since the walk, so what is there now is checked again.
pub fn read(root: &Path, path: &str) -> Result<String, Omission> {
    let bytes = files::read(&root.join(path)).map_err(|error| match error {
        StoreError::Link(_) => Omission::Symlink,
        StoreError::TooLarge(_) => Omission::TooLarge,
        _ => Omission::Unreadable,
    })?;
    let text = String::from_utf8(bytes.ok_or(Omission::Unreadable)?);
    text.ok().filter(|text| !text.contains('\0')).ok_or(Omission::NotText)
}
