//! Builds packets: a spec's own documents, and as much of the repository as fits beside them.

mod index;
mod rank;
mod room;
mod terms;
mod walk;

use std::ops::Range;

use serde::Serialize;
use xchecker_protocol::packet::{LeftOut, Omission, PacketFile, PacketManifest, Priority};
use xchecker_protocol::{Failure, FailureKind};

pub use self::index::Index;
use self::rank::Query;
use self::room::Size;
use crate::config::Project;
use crate::secrets::Finding;
use crate::store::Hash;

const WINDOW_LINES: usize = 40;
/// With others waiting, no file takes more than this fraction of the room.
const SHARES: usize = 4;
/// How many files in a row may fail to fit before the packet counts as full.
const PATIENCE: usize = 20;

/// A file of the spec, which is sent whole or not at all.
#[derive(Debug, Clone, Serialize)]
pub struct Document {
    pub title: String,
    pub path: String,
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Excerpt {
    pub path: String,
    pub range: Option<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Packet {
    pub documents: Vec<Document>,
    pub excerpts: Vec<Excerpt>,
    pub manifest: PacketManifest,
    /// Why this packet may not be sent.
    pub blocker: Option<Failure>,
}

impl Packet {
    /// `documents` starts with the idea. The same tree and documents give the same packet.
    pub fn build(
        project: &Project,
        index: &Index,
        documents: Vec<Document>,
    ) -> Result<Self, Failure> {
        let own: Size = documents.iter().map(|document| Size::of(&document.text)).sum();
        let limit = room::limit(&project.config.defaults, own);
        let mut packet = Self::default();
        (packet.manifest.max_bytes, packet.manifest.max_lines) = (limit.bytes, limit.lines);
        for document in &documents {
            packet.list(
                &document.path,
                None,
                Hash::of_bytes(&document.text),
                Priority::Upstream,
                Size::of(&document.text),
            );
            if let Some(finding) = project.scanner.find(&document.text).first() {
                packet.blocker.get_or_insert_with(|| secret_in(&document.path, finding));
            }
        }
        if own.fits(limit) {
            packet.fill(project, index, &documents, limit.less(own))?;
        } else {
            packet.blocker.get_or_insert_with(|| room::overflow(own, limit));
        }
        packet.documents = documents;
        packet.manifest.left_out.sort_by_key(|file| file.reason);
        packet.manifest.left_out_count = packet.manifest.left_out.len();
        Ok(packet)
    }

    fn fill(
        &mut self,
        project: &Project,
        index: &Index,
        documents: &[Document],
        mut room: Size,
    ) -> Result<(), Failure> {
        let found = walk::files(project)?;
        let words = index.refresh(&project.root, &found);
        let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
        let query = Query::new(&texts, words.iter().flatten().map(AsRef::as_ref));
        let mut ranked = Vec::new();
        for (file, words) in found.iter().zip(&words) {
            match words {
                Ok(words) => ranked.push((query.score_file(&file.path, words), &file.path)),
                Err(omission) => self.leave_out(&file.path, *omission, None),
            }
        }
        ranked.sort_by(|((a, a_score), _), ((b, b_score), _)| {
            a.cmp(b).then(b_score.total_cmp(a_score))
        });

        let whole_room = room;
        let mut misses = 0;
        for (position, &((priority, _), path)) in ranked.iter().enumerate() {
            let text = if misses < PATIENCE {
                walk::read(project.root.join(path))
            } else {
                Err(Omission::NoRoom)
            };
            let share = whole_room.divided(SHARES.min(ranked.len() - position));
            let allowance =
                Size { bytes: share.bytes.min(room.bytes), lines: share.lines.min(room.lines) };
            match text
                .and_then(|text| self.offer(project, &query, path, &text, priority, allowance))
            {
                Ok(used) => (room, misses) = (room.less(used), 0),
                Err(omission) => {
                    misses += 1;
                    self.leave_out(path, omission, None);
                }
            }
        }
        Ok(())
    }

    /// Adds what fits of a file, unless it holds a secret. Returns the size added.
    fn offer(
        &mut self,
        project: &Project,
        query: &Query,
        path: &str,
        text: &str,
        priority: Priority,
        allowance: Size,
    ) -> Result<Size, Omission> {
        let lines: Vec<&str> = text.trim_start_matches('\u{feff}').split_inclusive('\n').collect();
        let ranges = best_ranges(query, &lines, allowance).ok_or(Omission::NoRoom)?;
        if let Some(finding) = project.scanner.find(text).first() {
            let mut detail = format!("{} on line {}", finding.description, finding.line);
            if !may_be_withheld(project, path) {
                detail.push_str(", which blocks a run");
                let hint = format!(
                    "remove it, or add \"{path}\" to [selectors] exclude; {FALSE_ALARM} \"{}\"",
                    finding.kind
                );
                self.blocker.get_or_insert_with(|| secret_in(path, finding).hint(hint));
            }
            self.leave_out(path, Omission::Secret, Some(detail));
            return Ok(Size::default());
        }
        let hash = Hash::of_bytes(text);
        let sizes = ranges.into_iter().map(|range| {
            let label =
                (range.len() < lines.len()).then(|| format!("L{}-L{}", range.start + 1, range.end));
            let text = lines[range].concat();
            let size = Size::of(&text);
            self.list(path, label.clone(), hash, priority, size);
            self.excerpts.push(Excerpt { path: path.to_owned(), range: label, text });
            size
        });
        Ok(sizes.sum())
    }

    fn list(
        &mut self,
        path: &str,
        range: Option<String>,
        hash: Hash,
        priority: Priority,
        size: Size,
    ) {
        let file = PacketFile {
            path: path.to_owned(),
            range,
            blake3_pre_redaction: hash.to_string(),
            priority,
        };
        self.manifest.files.push(file);
        self.manifest.used_bytes += size.bytes;
        self.manifest.used_lines += size.lines;
    }

    fn leave_out(&mut self, path: &str, reason: Omission, detail: Option<String>) {
        self.manifest.left_out.push(LeftOut { path: path.to_owned(), reason, detail });
    }

    /// A line for each file that was kept back because it holds a secret.
    pub fn withheld(&self) -> impl Iterator<Item = String> {
        let secrets = self.manifest.left_out.iter().filter(|file| file.reason == Omission::Secret);
        secrets.map(|file| {
            format!(
                "{} was withheld: it holds {}",
                file.path,
                file.detail.as_deref().unwrap_or("a secret")
            )
        })
    }
}

const FALSE_ALARM: &str = "if it is no secret, pass --ignore-secret-pattern";

/// The failure for a secret in a file of the spec.
pub fn secret_in(path: &str, finding: &Finding) -> Failure {
    Failure::new(FailureKind::SecretDetected, format!("the packet holds {}", finding.description))
        .at(format!("{path}:{}", finding.line))
        .hint(format!("remove it; {FALSE_ALARM} \"{}\"", finding.kind))
}

/// A test fixture in a source file that nobody asked for must not stop every run.
fn may_be_withheld(project: &Project, path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    project.config.selectors.include.is_empty()
        && !matches!(&*extension, "md" | "markdown" | "yaml" | "yml")
}

/// The best windows of a file that fit, in file order, with neighbours joined.
fn best_ranges(query: &Query, lines: &[&str], mut allowance: Size) -> Option<Vec<Range<usize>>> {
    let mut windows: Vec<_> = lines
        .chunks(WINDOW_LINES)
        .enumerate()
        .map(|(at, window)| {
            let text = window.concat();
            (query.score_excerpt(&text), at * WINDOW_LINES, Size::of(&text))
        })
        .collect();
    windows.sort_by(|a, b| b.0.total_cmp(&a.0));
    windows.retain(|&(_, _, size)| {
        let fits = size.fits(allowance);
        if fits {
            allowance = allowance.less(size);
        }
        fits
    });
    windows.sort_by_key(|&(_, start, _)| start);

    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (_, start, size) in windows {
        match ranges.last_mut() {
            Some(last) if last.end == start => last.end += size.lines,
            _ => ranges.push(start..start + size.lines),
        }
    }
    (!ranges.is_empty() || lines.is_empty()).then_some(ranges)
}
