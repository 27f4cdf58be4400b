//! The files that are read for one query, with their pieces ranked.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use xchecker_protocol::packet::{Omission, Reason};

use super::index::Tree;
use super::layout::{Layout, Layouts};
use super::query::Query;
use super::rank::excerpts::{self, Piece};
use super::rank::files::{self, FileSignals, RankedFile, Ranking};
use super::role::{self, Role};
use super::room::Size;
use super::segment::Indexed;
use super::walk;
use crate::parallel;
use crate::secrets::{Finding, Scanner};
use crate::store::Hash;

/// Files are read, best first, until there are this many, or this many lines.
const ENOUGH_FILES: usize = 30;
const ENOUGH_LINES: usize = 30_000;
/// Either way, there must be this many times the lines that fit, to choose among.
const CHOICE: usize = 3;
/// Of the files that share a name, such as `mod.rs`, only the best count as named by it.
const NAMESAKES: usize = 3;

#[derive(Debug)]
pub struct Candidate {
    pub ranked: RankedFile,
    pub claim: Option<Claim>,
    content: Arc<Content>,
}

/// What is the same for any query.
#[derive(Debug)]
struct Content {
    /// The whole file, with its byte order mark.
    text: String,
    hash: Hash,
    /// Where each line starts, and where the last ends.
    starts: Vec<usize>,
    layout: Arc<Layout>,
    secret: OnceLock<Option<Finding>>,
}

impl Content {
    fn read(root: &Path, layouts: &Layouts, file: &Indexed) -> Result<Self, Omission> {
        let text = walk::read(root, &file.path)?;
        let body = text.trim_start_matches('\u{feff}');
        let mut starts = vec![text.len() - body.len()];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        starts.extend(Some(text.len()).filter(|end| starts.last() != Some(end)));
        let hash = Hash::of_bytes(&text);
        let layout = layouts.get(body, hash, file.role == Role::Prose);
        Ok(Self { text, hash, starts, layout, secret: OnceLock::new() })
    }
}

/// A right to some room, whatever the ranking says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Named,
    Introduction,
}

impl Candidate {
    pub fn path(&self) -> &Arc<str> {
        &self.ranked.file.path
    }

    pub fn hash(&self) -> Hash {
        self.content.hash
    }

    pub fn lines(&self) -> usize {
        self.content.starts.len() - 1
    }

    fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.content.starts[lines.start]..self.content.starts[lines.end]
    }

    pub fn excerpt(&self, lines: Range<usize>) -> &str {
        &self.content.text[self.bytes(lines)]
    }

    pub fn size(&self, lines: Range<usize>) -> Size {
        Size { lines: lines.len(), bytes: self.bytes(lines).len() }
    }

    /// Its first secret. It is scanned once, so every call must bring the same scanner.
    pub fn secret(&self, scanner: &Scanner) -> Option<&Finding> {
        let Content { text, secret, .. } = &*self.content;
        secret.get_or_init(|| scanner.find(text).into_iter().next()).as_ref()
    }

    pub fn reasons(&self) -> Vec<Reason> {
        let signals = &self.ranked.signals;
        let all = [
            (Reason::Named, self.claim == Some(Claim::Named)),
            (Reason::Introduction, self.claim == Some(Claim::Introduction)),
            (Reason::Definitions, signals.defines > 0.0 || signals.defined_words > 0.4),
            (Reason::Path, signals.name > 0.2 || signals.folders > 0.2),
            (Reason::Words, signals.body > 0.0),
            (
                Reason::History,
                signals.changed_for_like_reasons > 0.3 || signals.changed_lately > 0.5,
            ),
        ];
        all.into_iter().filter_map(|(reason, holds)| holds.then_some(reason)).collect()
    }
}

#[derive(Debug)]
pub struct Candidates {
    pub files: Vec<Candidate>,
    /// Best first.
    pub pieces: Vec<Piece>,
    /// Files that were wanted and could not be read.
    pub unread: Vec<(Arc<str>, Omission)>,
}

/// Ranks the tree's files. One that the query names counts even if it is large or generated.
pub fn shortlist(tree: &Tree, query: &Query, room: Size) -> Ranking {
    let depth = room.lines.max(2000) / 5;
    let mut ranking = files::rank(&tree.segments, &tree.log.history, query, depth);
    let is_only_unwanted =
        |omission: &Omission| matches!(omission, Omission::TooLarge | Omission::Generated);
    let unwanted = tree.omitted.iter().filter(|(_, omission)| is_only_unwanted(omission));
    let unwanted = unwanted.map(|(path, _)| Indexed::unread(path.clone(), Role::Noise));
    ranking.shortlist.extend(unwanted.filter(|file| query.naming(file).is_some()).map(|file| {
        RankedFile {
            file,
            signals: FileSignals {
                named: 1.0,
                role: files::handicap(Role::Noise),
                ..FileSignals::default()
            },
        }
    }));
    ranking
}

impl Candidates {
    /// The files in `known` are not read again.
    pub fn read(
        root: &Path,
        layouts: &Layouts,
        known: &[Candidate],
        ranking: &Ranking,
        query: &Query,
        room: Size,
    ) -> Self {
        let wanted = worth_reading(ranking, query, room);
        let known: HashMap<_, _> = known.iter().map(|file| (file.path(), &file.content)).collect();
        let read = parallel::map(&wanted, |&(ranked, claim)| {
            let content = match known.get(&ranked.file.path) {
                Some(&content) => content.clone(),
                None => Content::read(root, layouts, &ranked.file)
                    .map_err(|omission| (ranked.file.path.clone(), omission))?
                    .into(),
            };
            let surveyed = excerpts::survey(ranked, &content.layout, query);
            Ok((Candidate { ranked: ranked.clone(), claim, content }, surveyed))
        });
        let unread = read.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect();
        let (files, surveyed) = read.into_iter().flatten().unzip();
        Self { files, pieces: excerpts::rank(surveyed, query, &ranking.rarities), unread }
    }
}

pub fn worth_reading<'a>(
    ranking: &'a Ranking,
    query: &Query,
    room: Size,
) -> Vec<(&'a RankedFile, Option<Claim>)> {
    let (mut wanted, mut lines) = (Vec::new(), 0);
    let mut claimed: HashMap<&str, usize> = HashMap::new();
    for ranked in &ranking.shortlist {
        let path = &*ranked.file.path;
        let mut is_among_first = |most, kind| {
            let count = claimed.entry(kind).or_default();
            *count += 1;
            *count <= most
        };
        let claim =
            if query.naming(&ranked.file).is_some_and(|mention| is_among_first(NAMESAKES, mention))
            {
                Some(Claim::Named)
            } else if (role::is_readme(path) && is_among_first(1, "/readme"))
                || (role::is_manifest(path) && is_among_first(1, "/manifest"))
            {
                Some(Claim::Introduction)
            } else {
                None
            };
        let has_enough =
            (wanted.len() >= ENOUGH_FILES || lines >= ENOUGH_LINES) && lines >= CHOICE * room.lines;
        if claim.is_some() || !has_enough {
            wanted.push((ranked, claim));
            lines += ranked.file.lines as usize;
        }
    }
    wanted
}
