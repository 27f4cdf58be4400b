//! Finds other tools' specs at or under a path, and tells whose each is.

use std::path::{Path, PathBuf};

use xchecker_protocol::exchange::Format;

use crate::store::{IDEA_FILE, files};

/// Where the tools keep theirs within a project, or within a folder of their own.
const HOMES: [&str; 9] = [
    "",
    "specs",
    ".kiro/specs",
    ".xchecker/specs",
    "openspec/specs",
    "openspec/changes",
    "openspec/changes/archive",
    "changes",
    "changes/archive",
];

pub fn specs_at(path: &Path) -> Vec<(Format, PathBuf)> {
    if let Some(format) = format_of(path) {
        return vec![(format, path.to_owned())];
    }
    let mut found = Vec::new();
    for home in HOMES.into_iter().chain(["archive"]).map(|home| path.join(home)) {
        let folders =
            files::names_in(&home).unwrap_or_default().into_iter().map(|name| home.join(name));
        let folders = folders.filter(|folder| folder.is_dir() && !folder.is_symlink());
        found.extend(folders.filter_map(|folder| Some((format_of(&folder)?, folder))));
    }
    // Among a project's own folders, a `docs/design.md` is no spec.
    if found.iter().any(|(_, folder)| folder.parent() != Some(path)) {
        found.retain(|(_, folder)| folder.parent() != Some(path) || path.ends_with("changes"));
    }
    found.sort();
    found
}

/// Whether the folder has an idea where the xchecker CLI keeps one.
pub fn has_an_old_idea(folder: &Path) -> bool {
    ["source/00-problem-statement.md", "context/problem-statement.md"]
        .iter()
        .any(|name| folder.join(name).exists())
}

fn format_of(folder: &Path) -> Option<Format> {
    let has = |name: &str| folder.join(name).exists();
    let is_under =
        |name: &str| folder.ancestors().skip(1).take(3).any(|above| above.ends_with(name));
    if has("artifacts/00-requirements.md") || has_an_old_idea(folder) {
        // With an idea in our place for it and none in theirs, it is one of ours.
        let is_ours =
            has(IDEA_FILE) && !has("source") && !has("artifacts/00-requirements.core.yaml");
        return (!is_ours).then_some(Format::Xchecker);
    } else if has(".git") || has(".kiro") || has("openspec") {
        return None;
    } else if has("proposal.md")
        || (is_under("changes") && is_under("openspec") && (has("tasks.md") || has("specs")))
    {
        return Some(Format::OpenspecChange);
    }
    match files::read_text(&folder.join("spec.md")) {
        Ok(Some(text)) if is_under("openspec") || text.contains("### Requirement:") => {
            Some(Format::Openspec)
        }
        Ok(None) if has("plan.md") && !has("requirements.md") => Some(Format::SpecKit),
        Ok(None) => ["requirements.md", "bugfix.md", "design.md", "tasks.md"]
            .into_iter()
            .any(has)
            .then_some(Format::Kiro),
        _ => Some(Format::SpecKit),
    }
}
