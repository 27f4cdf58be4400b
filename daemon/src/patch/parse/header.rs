//! A unified diff's headers: which file, and what becomes of it.

use super::{Reader, hunk, path};
use crate::patch::diff::{Edit, Hunk, Kind, Unreadable};

/// How git abbreviates the hash of an empty file.
const EMPTY_BLOB: &str = "e69de29";

#[derive(Default)]
struct Header {
    old: Option<String>,
    new: Option<String>,
    executable: Option<bool>,
    /// Whether it says all that there is to say, as that of a plain rename does.
    needs_no_hunks: bool,
    problem: Option<Unreadable>,
}

/// Whether these lines are surely a header, rather than a removed `-- …` and an added `++ …`.
pub fn is_pair(first: &str, second: &str) -> bool {
    let Some((old, new)) = first.strip_prefix("--- ").zip(second.strip_prefix("+++ ")) else {
        return false;
    };
    match (path::in_header(old), path::in_header(new)) {
        (Some(old), Some(new)) => {
            (old.starts_with("a/") && new.starts_with("b/")) || (old == new && old.contains('.'))
        }
        _ => true,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn opens_header(&self, margin: &str) -> bool {
        let [line, next] = [0, 1].map(|n| self.line(self.at + n, margin).unwrap_or_default());
        let is_cut = self.at == self.last && !line.trim_end().ends_with('-');
        line.starts_with("diff --git")
            || (line.starts_with("rename from ") && next.starts_with("rename to "))
            || (line.starts_with("--- ") && (next.starts_with("+++") || is_cut))
            || ["--- a/", "--- /dev/null", "+++ b/"].iter().any(|start| line.starts_with(start))
    }

    pub(super) fn read_diff(&mut self, margin: &str) {
        let start = self.at;
        let mut header = self.read_git_lines(margin);
        self.read_names(margin, &mut header);
        let hunks = self.read_hunks(margin);
        let (path, kind) = match (header.old, header.new) {
            (None, new) => (new.unwrap_or_default(), Kind::Create),
            (Some(old), None) => (old, Kind::Delete),
            (Some(old), Some(new)) if old == new => (new, Kind::Modify),
            (Some(from), Some(new)) => (new, Kind::Rename { from }),
        };
        let edit = match (header.problem, hunks) {
            (Some(problem), _) | (_, Err(problem)) => Err(problem),
            (_, Ok(hunks)) if hunks.is_empty() && !header.needs_no_hunks => Err(Unreadable::CutOff),
            (_, Ok(hunks)) => {
                Ok(Edit { kind: kind.clone(), executable: header.executable, parts: vec![hunks] })
            }
        };
        // The cut may have gone through the second name.
        let path = match kind {
            Kind::Rename { from } if edit.is_err() => from,
            _ => path,
        };
        self.push(path, self.text(start..self.at, margin), edit);
    }

    /// Hunks in a fence of their own, which go on from an earlier header or follow a caption.
    pub(super) fn read_headless_hunks(&mut self, margin: &str) {
        let (start, path) = (self.at, self.file_in_question().unwrap_or_default());
        let edit = |hunks: Vec<Hunk>| match hunks.is_empty() {
            true => Err(Unreadable::CutOff),
            false => Ok(Edit { kind: Kind::Modify, executable: None, parts: vec![hunks] }),
        };
        let edit = self.read_hunks(margin).and_then(edit);
        let text = format!("--- a/{path}\n+++ b/{path}\n{}", self.text(start..self.at, margin));
        self.push(path, text, edit);
    }

    fn read_git_lines(&mut self, margin: &str) -> Header {
        let mut header = Header::default();
        if let Some(names) = self.take(margin, "diff --git") {
            header.old = path::in_git_line(names);
            header.new.clone_from(&header.old);
        }
        let mut is_edited = false;
        loop {
            let created = self.take(margin, "new file mode ");
            if let Some(mode) = created.or_else(|| self.take(margin, "new mode ")) {
                header.executable = Some(mode.trim() == "100755");
                header.needs_no_hunks = created.is_none();
                header.old.take_if(|_| created.is_some());
                if !mode.starts_with("100") {
                    header.problem = Some(Unreadable::Unsupported);
                }
            } else if self.take(margin, "deleted file mode ").is_some() {
                (header.new, header.needs_no_hunks) = (None, true);
            } else if let Some(name) = self.take(margin, "rename from ") {
                header.old = path::in_header(name);
            } else if let Some(name) = self.take(margin, "rename to ") {
                let is_cut = self.ends_mid_line && self.at == self.lines.len();
                (header.new, header.needs_no_hunks) =
                    (path::in_header(name), !is_edited && !is_cut);
            } else if let Some(share) = self.take(margin, "similarity index ") {
                is_edited = share.trim() != "100%";
            } else if let Some(hashes) = self.take(margin, "index ") {
                header.needs_no_hunks = hashes.contains(EMPTY_BLOB);
            } else if ["copy from ", "copy to ", "Binary files ", "GIT binary patch"]
                .iter()
                .any(|start| self.take(margin, start).is_some())
            {
                header.problem = Some(Unreadable::Unsupported);
            } else if self.take(margin, "old mode ").is_none() {
                return header;
            }
        }
    }

    fn read_names(&mut self, margin: &str, header: &mut Header) {
        let (old, new) = (self.take(margin, "--- "), self.take(margin, "+++"));
        let Some(either) = old.or(new) else { return };
        header.needs_no_hunks = false;
        let names = [old, new].map(|name| path::in_header(name.unwrap_or(either)));
        [header.old, header.new] = match names {
            _ if old.is_none() || new.is_none() => {
                header.problem = Some(Unreadable::NoHeader);
                let side = if old.is_some() { "a/" } else { "b/" };
                names.map(|name| Some(path::without(&name?, side)))
            }
            // With no prefixes, `a/` is a real folder.
            [Some(old), Some(new)] if old == new => [Some(old), Some(new)],
            [old, new] => {
                let new = new.map(|name| path::without(&name, "b/"));
                let old = old.map(|name| path::without(&name, "a/"));
                let is_backup = |old: &&String| old.strip_suffix(".orig") == new.as_deref();
                [old.as_ref().filter(is_backup).and(new.clone()).or(old), new]
            }
        };
        let next = self.line(self.skip_blank(self.at), margin);
        if header.problem == Some(Unreadable::NoHeader) && !next.is_some_and(hunk::opens) {
            header.problem = Some(Unreadable::CutOff);
        }
    }

    /// Reads the next line if it starts so, and returns the rest of it.
    fn take(&mut self, margin: &str, start: &str) -> Option<&'a str> {
        let rest = self.line(self.at, margin)?.strip_prefix(start)?;
        self.at += 1;
        Some(rest)
    }
}
