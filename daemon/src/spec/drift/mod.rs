//! Whether the repository still has the text that a model was given. Lines that have only moved,
//! or whose endings have changed, are still there.

mod lines;
mod sent;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use xchecker_protocol::Phase;

use self::lines::Lines;
pub use self::sent::Sent;
use super::snapshot::Snapshot;
use crate::context::{self, Packet};
use crate::store::Hash;
use crate::store::receipt::{Part, Source, Sources};

pub fn sources_of(packet: &Packet) -> Sources {
    let mut sources = Sources::new();
    for excerpt in packet.all_excerpts() {
        let new = || Source { file: excerpt.file, parts: Vec::new() };
        let part = Part { lines: excerpt.lines, digest: digest(&excerpt.text, excerpt.lines) };
        sources.entry(excerpt.path.clone()).or_insert_with(new).parts.push(part);
    }
    sources
}

fn digest(text: &str, lines: Option<[usize; 2]>) -> String {
    Lines::of(if lines.is_some() { text } else { text.trim_end() }).digest()
}

/// The repository's files, each as it was when it was first looked at.
#[derive(Debug)]
pub struct Repository {
    root: PathBuf,
    files: RefCell<HashMap<String, Rc<Option<File>>>>,
}

#[derive(Debug)]
struct File {
    hash: Hash,
    /// Needed only once the hash has changed, which for most files it has not.
    lines: OnceCell<(Lines, String)>,
}

impl Repository {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), files: RefCell::default() }
    }

    /// The path is from a receipt, which may be anyone's, and so is kept inside the project.
    pub fn file_at(&self, path: &str) -> Option<PathBuf> {
        let is_inside =
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        is_inside.then(|| self.root.join(path))
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.file_at(path)?.is_file().then(|| context::read(&self.root, path).ok())?
    }

    /// Takes the file to have this text, whatever it has.
    pub fn suppose(&mut self, path: &str, text: Option<&str>) {
        let file = text.map(|text| File { hash: Hash::of_bytes(text), lines: survey(text).into() });
        self.files.get_mut().insert(path.to_owned(), Rc::new(file));
    }

    fn file(&self, path: &str) -> Rc<Option<File>> {
        if let Some(known) = self.files.borrow().get(path) {
            return known.clone();
        }
        let file =
            self.text(path).map(|text| File { hash: Hash::of_bytes(text), lines: OnceCell::new() });
        self.files.borrow_mut().entry(path.to_owned()).or_insert(Rc::new(file)).clone()
    }

    fn lines<'a>(&self, path: &str, file: &'a File) -> &'a (Lines, String) {
        file.lines.get_or_init(|| survey(&self.text(path).unwrap_or_default()))
    }

    /// The parts that are no longer in the file.
    pub fn lost_parts<'a>(&self, path: &str, source: &'a Source) -> Vec<&'a Part> {
        let file = self.file(path);
        let is_there = |part: &Part| match (&*file, part.lines) {
            (None, _) => false,
            (Some(file), _) if file.hash == source.file => true,
            (Some(file), None) => self.lines(path, file).1 == part.digest,
            (Some(file), Some([first, last])) => {
                self.lines(path, file).0.has(last.saturating_sub(first) + 1, &part.digest)
            }
        };
        source.parts.iter().filter(|part| !is_there(part)).collect()
    }

    pub fn has(&self, path: &str, source: &Source) -> bool {
        self.lost_parts(path, source).is_empty()
    }

    /// The record of a file, were it given whole as it is now.
    pub fn whole(&self, path: &str) -> Option<Source> {
        let file = self.file(path);
        let file = file.as_ref().as_ref()?;
        let part = Part { lines: None, digest: self.lines(path, file).1.clone() };
        Some(Source { file: file.hash, parts: vec![part] })
    }
}

/// A text's lines, and its digest as a whole file.
fn survey(text: &str) -> (Lines, String) {
    (Lines::of(text), digest(text, None))
}

impl Snapshot {
    /// The repository files that the phase was given.
    pub fn sources(&self, phase: Phase) -> impl Iterator<Item = (&String, &Source)> {
        let lineage = self.document(phase).and(self.lineage(phase));
        lineage.into_iter().flat_map(|(_, lineage)| &lineage.sources)
    }

    /// Those of them that no longer have that text.
    pub fn drifted_files<'a>(
        &'a self,
        phase: Phase,
        repository: &Repository,
    ) -> impl Iterator<Item = (&'a String, &'a Source)> {
        self.sources(phase).filter(|(path, source)| !repository.has(path, source))
    }
}
