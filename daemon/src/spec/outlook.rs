//! What a watch needs to know of a spec: what it would run, and whose changes call for that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use xchecker_protocol::job::Goal;
use xchecker_protocol::status::{Freshness, SpecProgress};
use xchecker_protocol::{Phase, SpecId};

use super::drift::Repository;
use super::input::Input;
use super::snapshot::Snapshot;
use super::{Engine, approval, goal, progress};
use crate::config::Project;
use crate::store::{Hash, SpecDir};

#[derive(Debug, Clone)]
pub struct Outlook {
    pub progress: SpecProgress,
    /// `None` unless a phase that has run before is stale, and may run again.
    pub stale: Option<Author>,
    /// The drifted phases that a watch runs again.
    pub drifted: Vec<Phase>,
    pub drifted_by: Option<Author>,
    /// The files that can make it stale, or let a phase run.
    pub own_files: Vec<PathBuf>,
    /// The repository's files that any phase was given.
    pub sources: BTreeSet<PathBuf>,
    /// The meanings of what people have written. A run changes none of them.
    pub by_hand: Vec<Hash>,
    /// Whether a model is writing from files that have changed since.
    pub is_draft_outdated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// A hook, or fixups.
    Us,
    Someone,
}

impl Engine {
    /// Looks at several specs, reading each file of the repository once.
    pub fn outlooks(&self, project: &Project, ids: &[SpecId]) -> Vec<Outlook> {
        let repository = Repository::at(&project.root);
        let outlook = |id: &SpecId| match Snapshot::of(project, id) {
            Ok(snapshot) => self.outlook(project, &snapshot, &repository),
            Err(error) => Outlook {
                progress: progress::unreadable(id.clone(), &error),
                stale: None,
                drifted: Vec::new(),
                drifted_by: None,
                own_files: own_files(project, id),
                sources: BTreeSet::new(),
                by_hand: Vec::new(),
                is_draft_outdated: false,
            },
        };
        ids.iter().map(outlook).collect()
    }

    fn author_of(&self, file: &Path) -> Author {
        if self.doings.wrote(file) { Author::Us } else { Author::Someone }
    }

    /// Who has made these phases stale, if they are.
    pub(super) fn author_of_changes(
        &self,
        project: &Project,
        snapshot: &Snapshot,
        phases: &[Phase],
    ) -> Option<Author> {
        let changed = phases.iter().flat_map(|&phase| snapshot.changed_inputs(phase));
        changed
            .map(|(input, _)| self.author_of(&input.file(&project.state_dir, &snapshot.dir)))
            .max()
    }

    fn outlook(&self, project: &Project, snapshot: &Snapshot, repository: &Repository) -> Outlook {
        let mut runnable = goal::phases(&Goal::Refresh { drifted: Vec::new() }, snapshot);
        let waits = |&phase: &Phase| {
            snapshot.idea().is_none() || snapshot.approval_awaited(project, phase).is_some()
        };
        // A run ends at the first phase that has work and has to wait.
        let held_up =
            runnable.iter().position(|phase| waits(phase) && !snapshot.is_current(*phase));
        runnable.truncate(held_up.unwrap_or(runnable.len()));
        runnable.retain(|phase| !waits(phase));

        let stale = runnable.iter().any(|&phase| !snapshot.is_current(phase)).then(|| {
            self.author_of_changes(project, snapshot, &runnable).unwrap_or(Author::Someone)
        });

        // Once there are tasks someone is writing the code, and the spec must not follow that.
        let follows_the_code =
            |phase| snapshot.document(Phase::Tasks).is_none() || phase == Phase::Review;
        let mut drifted = runnable;
        drifted.retain(|&phase| {
            follows_the_code(phase)
                && !snapshot.is_approved(phase)
                && snapshot.freshness(phase, repository) == Some(Freshness::Drifted)
        });
        let files = drifted.iter().flat_map(|&phase| snapshot.drifted_files(phase, repository));

        let sources = Phase::ALL.into_iter().flat_map(|phase| snapshot.sources(phase));
        let is_by_hand = |input: &Input| match *input {
            Input::Document(phase) => snapshot.is_edited(phase),
            _ => true,
        };
        Outlook {
            progress: snapshot.progress_in(project, repository),
            stale,
            drifted_by: files.map(|(path, _)| self.author_of(&project.root.join(path))).max(),
            drifted,
            own_files: own_files(project, &snapshot.dir.id),
            sources: sources.filter_map(|(path, _)| repository.file_at(path)).collect(),
            by_hand: Input::all()
                .filter(is_by_hand)
                .filter_map(|input| snapshot.meaning_of(input))
                .collect(),
            is_draft_outdated: self.doings.is_outdated(snapshot),
        }
    }
}

/// All that a snapshot of the spec follows from. Receipts are never changed, so their folder stands for them.
pub fn own_files(project: &Project, id: &SpecId) -> Vec<PathBuf> {
    let spec = SpecDir::at(&project.state_dir, id);
    let others = [approval::FILE, "receipts"].map(|within| spec.path.join(within));
    Input::all().map(|input| input.file(&project.state_dir, &spec)).chain(others).collect()
}
