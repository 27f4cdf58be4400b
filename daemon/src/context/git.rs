//! Asks git about the project, in ways that run none of its programs.

use std::process::{Command, Stdio};
use std::sync::Arc;

use super::history::History;
use crate::config::Project;
use crate::memo::{Memo, Reads, Stamp};
use crate::process;

const COMMITS: &str = "--max-count=500";

/// A repository's config can name programs for git to run. Each way to one is switched off.
fn git(project: &Project, args: &[&str]) -> Option<String> {
    let output = Command::new(process::find_installed("git", &project.env)?)
        .args(["--no-pager", "--no-optional-locks", "-c", "safe.bareRepository=explicit"])
        .args(args)
        .env_clear()
        .envs(project.env.home().map(|home| ("HOME", home)))
        .envs(project.env.get("SystemRoot").map(|root| ("SystemRoot", root)))
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "none")
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn user_name(project: &Project) -> Option<String> {
    Some(git(project, &["config", "user.name"])?.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The files that differ within `A..B`, or else from where the work branched off `revision`,
/// committed or not. `None` if git knows no such revision.
pub fn changed_files(project: &Project, revision: &str) -> Option<Vec<String>> {
    let filters = git(project, &["config", "--name-only", "--get-regexp", r"^filter\."]);
    let off = filters.iter().flat_map(|names| names.lines()).chain(["core.fsmonitor"]);
    let off: Vec<String> = off.flat_map(|name| ["-c".into(), format!("{name}=")]).collect();
    let names = |args: &[&str]| {
        git(
            project,
            &off.iter().map(String::as_str).chain(args.iter().copied()).collect::<Vec<_>>(),
        )
    };
    let plain = [
        "diff",
        "--name-only",
        "-z",
        "--no-renames",
        "--relative",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=dirty",
    ];
    let listed = match revision.contains("..") {
        true => names(&[&plain[..], &["--end-of-options", revision, "--"]].concat())?,
        false => {
            let base = names(&["merge-base", "--end-of-options", revision, "HEAD"])?;
            names(&[&plain[..], &[base.trim(), "--"]].concat())?
                + &names(&["ls-files", "-z", "--others", "--exclude-standard"])?
        }
    };
    Some(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// The history of one commit. Without git or a repository there is none, which costs the ranking
/// a little and is no fault.
#[derive(Debug, Default)]
pub struct Log {
    pub head: Option<Arc<Head>>,
    pub history: History,
    /// To start git takes as long as to walk a few hundred files.
    heads: Memo<(), Head>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Head {
    commit: String,
    /// Of the file that says where a shallow clone's history ends.
    depth: Option<Stamp>,
}

impl Log {
    pub fn refresh(&mut self, project: &Project) {
        let head = self.heads.get(&(), |reads| head(project, reads).ok_or(())).ok();
        if head == self.head {
            return;
        }
        let log = head.as_deref().and_then(|head| {
            let plain = [
                "--no-show-signature",
                "--no-ext-diff",
                "--no-textconv",
                "--no-follow",
                "--no-color",
            ];
            let content = [
                "--no-merges",
                "--no-renames",
                "--relative",
                "--name-only",
                "-z",
                "--format=%x01%s",
            ];
            git(project, &[&["log", COMMITS][..], &plain, &content, &[&head.commit, "--"]].concat())
        });
        (self.head, self.history) = (head, History::parse(&log.unwrap_or_default()));
    }
}

/// The commit that is checked out. `reads` gets each file in which git may keep that.
fn head(project: &Project, reads: &mut Reads) -> Option<Head> {
    let asked = ["--git-dir", "--git-common-dir", "HEAD", "--symbolic-full-name", "HEAD", "--"];
    let said = git(project, &[&["rev-parse"][..], &asked].concat())?;
    let [own, common, commit, branch, "--"] = said.lines().collect::<Vec<_>>()[..] else {
        return None;
    };
    let names = ["HEAD", branch, "packed-refs", "reftable/tables.list", "shallow"];
    for folder in [own, common].map(|folder| project.root.join(folder)) {
        reads.note(names.map(|name| folder.join(name)));
    }
    reads.note([project.root.join(".git")]);
    let depth = Stamp::of_file(&project.root.join(common).join("shallow"));
    Some(Head { commit: commit.to_owned(), depth })
}
