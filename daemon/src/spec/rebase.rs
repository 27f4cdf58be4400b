//! Counts changes as the spec's own work, as those of its fixups and its formatters are. What was
//! fresh stays fresh, and what was stale, drifted or edited stays so.

use xchecker_protocol::Phase;

use super::drift::Repository;
use super::input::Input;
use super::snapshot::Snapshot;
use crate::store::Hash;
use crate::store::receipt::Lineage;

pub struct Rebase<'a> {
    /// Each input that has moved on, from one meaning to another.
    pub moves: Vec<(Input, Hash, Hash)>,
    pub before: &'a Repository,
    pub after: &'a Repository,
}

/// The inputs that differ between two snapshots.
pub fn moves(before: &Snapshot, after: &Snapshot) -> impl Iterator<Item = (Input, Hash, Hash)> {
    let both = |input| Some((input, before.meaning_of(input)?, after.meaning_of(input)?));
    Input::all().filter_map(both).filter(|(_, from, to)| from != to)
}

impl Rebase<'_> {
    pub fn of(&self, phase: Phase, lineage: &Lineage) -> Lineage {
        let mut rebased = lineage.clone();
        for &(input, from, to) in &self.moves {
            if input == Input::Document(phase) && lineage.document == from {
                rebased.document = to;
            } else if lineage.inputs.get(input.name()) == Some(&from) {
                rebased.inputs.insert(input.name().into(), to);
            }
        }
        for (path, source) in &lineage.sources {
            if self.before.has(path, source) && !self.after.has(path, source) {
                match self.after.whole(path) {
                    Some(whole) => rebased.sources.insert(path.clone(), whole),
                    None => rebased.sources.remove(path),
                };
            }
        }
        rebased
    }
}
