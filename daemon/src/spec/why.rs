//! What has changed under a spec's documents: for `xc why`, and for the model that revises one.

use std::collections::BTreeMap;

use xchecker_protocol::audit::{ChangeKind, Explanation, InputChange};
use xchecker_protocol::{Failure, Phase, SpecId};

use super::drift::{Repository, Sent};
use super::snapshot::Snapshot;
use crate::config::Project;
use crate::patch;
use crate::store::{History, StoreError, canonical};

pub fn why(project: &Project, id: &SpecId, only: Option<Phase>) -> Result<Explanation, Failure> {
    let snapshot = Snapshot::of_existing(project, id)?;
    let phases = only.map_or(Phase::ALL.into(), |phase| vec![phase]);
    let repository = Repository::at(&project.root);
    let mut changes = own_changes(&snapshot, &phases)?;
    changes.extend(drift(project, &snapshot, &phases, &repository));
    for diff in changes.iter_mut().flat_map(|change| &mut change.diff) {
        *diff = project.scanner.redact(diff).into_owned();
    }
    Ok(Explanation { progress: snapshot.progress_in(project, &repository), changes })
}

/// What makes these phases stale. Phases that were given the same version share a change.
pub fn own_changes(snapshot: &Snapshot, phases: &[Phase]) -> Result<Vec<InputChange>, StoreError> {
    let mut grouped: Vec<(_, Vec<Phase>)> = Vec::new();
    for &phase in phases {
        for changed in snapshot.changed_inputs(phase) {
            match grouped.iter_mut().find(|(known, _)| *known == changed) {
                Some((_, phases)) => phases.push(phase),
                None => grouped.push((changed, vec![phase])),
            }
        }
    }
    grouped.sort_by_key(|((input, _), _)| *input);
    let history = History::of(&snapshot.dir)?;
    let changes = grouped.into_iter().map(|((input, was), phases)| {
        let path = input.public_path(&snapshot.dir);
        let now = snapshot.text(input).map(canonical::untracked);
        let then = was.and_then(|was| history.find(&input.within(), was));
        let then = then.map(|(_, text)| canonical::untracked(&text));
        let diff = (then.is_some() == was.is_some())
            .then(|| patch::between(&path, then.as_deref(), now.as_deref()).diff);
        let change = match (was, now) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        InputChange { input: input.name().into(), path, change, phases, diff }
    });
    Ok(changes.collect())
}

fn drift(
    project: &Project,
    snapshot: &Snapshot,
    phases: &[Phase],
    repository: &Repository,
) -> impl Iterator<Item = InputChange> + use<> {
    let mut grouped: BTreeMap<(String, Option<String>), (ChangeKind, Vec<Phase>)> = BTreeMap::new();
    for &phase in phases {
        let sent = std::cell::LazyCell::new(|| Sent::read(project, &snapshot.dir.id, phase));
        for (path, source) in snapshot.drifted_files(phase, repository) {
            let (text, lost) = (repository.text(path), repository.lost_parts(path, source));
            let diff = text.as_ref().and_then(|text| sent.as_ref()?.diff(path, &lost, text));
            let change = if text.is_some() { ChangeKind::Changed } else { ChangeKind::Removed };
            grouped.entry((path.clone(), diff)).or_insert((change, Vec::new())).1.push(phase);
        }
    }
    grouped.into_iter().map(|((path, diff), (change, phases))| InputChange {
        input: "repository".into(),
        path,
        change,
        phases,
        diff,
    })
}
