//! What the engine is doing to files, by which a watch tells the user's changes from its own.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use xchecker_protocol::{Phase, SpecId};

use super::snapshot::Snapshot;
use crate::memo::Stamp;
use crate::store::Hash;
use crate::store::receipt::Inputs;

/// A file system's clock lags the real one by up to a tick.
const CLOCK_TICK: Duration = Duration::from_millis(10);
const REMEMBERED_SPELLS: usize = 1024;

#[derive(Debug, Default)]
pub struct Doings(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// What each spec's document is being written from, and what it replaces.
    drafts: HashMap<SpecId, (Phase, Inputs, Option<Hash>)>,
    /// When a hook ran or fixups were applied. One that goes on has no end.
    spells: VecDeque<(SystemTime, Option<SystemTime>)>,
}

/// Does its work when it is dropped.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Doings {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For as long as the result lives, a model is writing the phase from this snapshot.
    pub(super) fn drafting(&self, snapshot: &Snapshot, phase: Phase) -> impl Drop {
        let id = snapshot.dir.id.clone();
        self.state()
            .drafts
            .insert(id.clone(), (phase, snapshot.inputs(phase), snapshot.meaning(phase)));
        Finally(move || drop(self.state().drafts.remove(&id)))
    }

    /// Whether a model is writing from files that have changed since.
    pub(super) fn is_outdated(&self, now: &Snapshot) -> bool {
        self.state().drafts.get(&now.dir.id).is_some_and(|&(phase, ref inputs, own)| {
            *inputs != now.inputs(phase) || own != now.meaning(phase)
        })
    }

    /// For as long as the result lives, any file that changes is taken to be changed by us.
    pub(super) fn writing(&self) -> impl Drop {
        let (start, mut state) = (SystemTime::now() - CLOCK_TICK, self.state());
        if state.spells.len() == REMEMBERED_SPELLS {
            state.spells.pop_front();
        }
        state.spells.push_back((start, None));
        Finally(move || {
            if let Some(spell) =
                self.state().spells.iter_mut().rfind(|spell| **spell == (start, None))
            {
                spell.1 = Some(SystemTime::now());
            }
        })
    }

    pub(super) fn wrote(&self, file: &Path) -> bool {
        let Some(Stamp { changed, .. }) = Stamp::of_file(file) else { return false };
        let state = self.state();
        state
            .spells
            .iter()
            .any(|&(start, end)| start <= changed && end.is_none_or(|end| changed <= end))
    }
}
