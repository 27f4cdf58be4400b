//! Which files of a repository may be shown to a model.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobSet, GlobSetBuilder};
use xchecker_protocol::Failure;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::packet::Omission;

use crate::config::{Glob, Project};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Never sent, whatever the selectors say. Matched against the lower-case path.
static CREDENTIALS: LazyLock<GlobSet> = LazyLock::new(|| {
    at_any_depth(
        ".env .env.* *.env .envrc *.pem *.pfx *.p12 *.p8 *.key *.kdbx *.jks *.keystore *.ppk \
         id_rsa id_dsa id_ecdsa id_ed25519 .ssh/** .aws/** .kube/** .gnupg/** secrets.yaml \
         secrets.yml secrets.toml secrets.json credentials.json credentials.toml .netrc .npmrc \
         .pypirc .pgpass .git-credentials .htpasswd *.tfstate *.tfstate.backup *.tfvars",
    )
});

/// Not worth their tokens, unless `include` asks for them.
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

pub struct Found {
    /// Relative to the project root, with `/`.
    pub path: String,
    pub metadata: Result<Metadata, Omission>,
}

/// The files that git does not ignore and the selectors choose, sorted by path.
pub fn files(project: &Project) -> Result<Vec<Found>, Failure> {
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

    let (root, state_dir) = (project.root.clone(), project.state_dir.clone());
    let walk = ignore::WalkBuilder::new(&project.root)
        .hidden(false)
        .ignore(false)
        .require_git(project.root.ancestors().any(|dir| dir.join(".git").exists()))
        .filter_entry(move |entry| {
            let is_private = [".git", ".hg", ".svn", ".jj", STATE_DIR]
                .iter()
                .any(|&name| entry.file_name() == name);
            let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_pruned = is_dir
                && (entry.path() == state_dir || pruned.is_match(relative(&root, entry.path())));
            !is_private && !is_pruned
        })
        .build();

    let mut found = Vec::new();
    for entry in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
    {
        let path = relative(&project.root, entry.path());
        if exclude.is_match(&path) || !(include.is_empty() || include.is_match(&path)) {
            continue;
        }
        let metadata = match entry.metadata() {
            _ if CREDENTIALS.is_match(path.to_ascii_lowercase()) => Err(Omission::Credentials),
            _ if include.is_empty() && GENERATED.is_match(&path) => Err(Omission::Generated),
            Err(_) => Err(Omission::Unreadable),
            Ok(metadata) if metadata.is_symlink() => Err(Omission::Symlink),
            Ok(metadata) if !metadata.is_file() => Err(Omission::NotText),
            Ok(metadata) if metadata.len() > MAX_FILE_BYTES => Err(Omission::TooLarge),
            Ok(metadata) => Ok(metadata),
        };
        found.push(Found { path, metadata });
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

fn relative(root: &Path, path: &Path) -> String {
    let path = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn read(file: PathBuf) -> Result<String, Omission> {
    let bytes = fs::read(file).map_err(|_| Omission::Unreadable)?;
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(Omission::NotText)
}
