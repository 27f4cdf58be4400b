//! What a packet takes from the repository for the idea alone. Every phase of a spec needs the
//! same, so the tree keeps the latest until a file or the history changes.

use std::convert::Infallible;
use std::sync::Arc;

use super::candidates::{self, Candidates};
use super::index::Tree;
use super::layout::Layouts;
use super::map;
use super::query::Query;
use super::rank::files::Ranking;
use super::room::Size;
use crate::config::Project;
use crate::memo::Memo;
use crate::secrets::Digest;

#[derive(Debug)]
pub struct ForIdea {
    idea: String,
    room: Size,
    /// The candidates remember what this scanner has found in them.
    scanner: Digest,
    query: Query,
    pub ranking: Ranking,
    /// Empty if the repository is small enough to be shown whole.
    pub map: String,
    /// The tree does not follow every file that can be one, such as a large one that is named.
    candidates: Memo<(), Candidates>,
}

impl ForIdea {
    pub fn of(tree: &mut Tree, project: &Project, idea: &str, room: Size) -> Arc<Self> {
        let scanner = project.scanner.digest();
        let known = tree
            .for_idea
            .take()
            .filter(|it| (&*it.idea, it.room, it.scanner) == (idea, room, scanner));
        let for_idea = known.unwrap_or_else(|| {
            let query = Query::new(idea, &[]);
            let ranking = candidates::shortlist(tree, &query, room);
            let lines: usize = tree.indexed().map(|file| file.lines as usize).sum();
            let map_room = Size { bytes: room.bytes / 10, lines: room.lines / 50 };
            let map = match lines <= room.lines {
                true => String::new(),
                false => map::draw(tree.indexed(), &ranking.shortlist, map_room),
            };
            let (idea, candidates) = (idea.to_owned(), Memo::default());
            Arc::new(Self { idea, room, scanner, query, ranking, map, candidates })
        });
        tree.for_idea.insert(for_idea).clone()
    }

    pub fn candidates(&self, project: &Project, layouts: &Layouts) -> Arc<Candidates> {
        let Ok(candidates) = self.candidates.get::<Infallible>(&(), |reads| {
            let wanted = candidates::worth_reading(&self.ranking, &self.query, self.room);
            reads.note(wanted.iter().map(|(ranked, _)| project.root.join(&*ranked.file.path)));
            Ok(Candidates::read(&project.root, layouts, &[], &self.ranking, &self.query, self.room))
        });
        candidates
    }
}
