//! Fills the room with the best pieces. No I/O.

use std::collections::HashMap;
use std::ops::Range;

use super::candidates::{Candidate, Candidates, Claim};
use super::room::Size;

/// Named files are sure of half the room between them, and one of them of this part of it.
const NAMED_SHARES: usize = 4;
/// The README and the manifest are each sure of this part of the room, for their first lines.
const INTRODUCTION_SHARES: usize = 40;

/// What is sent of one file.
pub struct Choice<'a> {
    pub file: &'a Candidate,
    /// In order, with none touching the next.
    pub ranges: Vec<Range<usize>>,
}

impl Choice<'_> {
    pub fn size(&self) -> Size {
        self.ranges.iter().map(|lines| self.file.size(lines.clone())).sum()
    }
}

struct Filling<'a, Allowed> {
    candidates: &'a Candidates,
    already: HashMap<&'a str, &'a Choice<'a>>,
    is_allowed: Allowed,
    room: Size,
    is_taken: Vec<bool>,
}

/// Best file first. Nothing of `already` is chosen again. `is_allowed` is asked of a file only when
/// there is room for a piece of it.
pub fn choose<'a>(
    candidates: &'a Candidates,
    room: Size,
    already: &[Choice<'_>],
    is_allowed: impl FnMut(&Candidate) -> bool,
) -> Vec<Choice<'a>> {
    let Candidates { files, pieces, .. } = candidates;
    let mut filling = Filling {
        candidates,
        already: already.iter().map(|choice| (&**choice.file.path(), choice)).collect(),
        is_allowed,
        room,
        is_taken: vec![false; pieces.len()],
    };
    let claiming = |claim| (0..files.len()).filter(move |&file| files[file].claim == Some(claim));
    let pieces_of = |file| (0..pieces.len()).filter(move |&piece| pieces[piece].file == file);
    let named_shares = NAMED_SHARES.max(2 * claiming(Claim::Named).count());
    for file in claiming(Claim::Named) {
        filling.grant(file, pieces_of(file), room.divided(named_shares));
    }
    for file in claiming(Claim::Introduction) {
        let mut in_order: Vec<usize> = pieces_of(file).collect();
        in_order.sort_by_key(|&piece| pieces[piece].lines.start);
        filling.grant(file, in_order.into_iter(), room.divided(INTRODUCTION_SHARES));
    }
    (0..pieces.len()).for_each(|piece| _ = filling.take(piece));

    let mut choices: Vec<Choice<'a>> = Vec::new();
    let mut places = HashMap::new();
    for (piece, _) in pieces.iter().zip(filling.is_taken).filter(|(_, is_taken)| *is_taken) {
        let place = *places.entry(piece.file).or_insert_with(|| {
            choices.push(Choice { file: &files[piece.file], ranges: Vec::new() });
            choices.len() - 1
        });
        choices[place].ranges.push(piece.lines.clone());
    }
    for Choice { ranges, .. } in &mut choices {
        ranges.sort_by_key(|lines| lines.start);
        let runs = ranges.chunk_by(|last, next| last.end == next.start);
        *ranges = runs.map(|run| run[0].start..run[run.len() - 1].end).collect();
    }
    choices
}

impl<Allowed: FnMut(&Candidate) -> bool> Filling<'_, Allowed> {
    fn size(&self, piece: usize) -> Size {
        let piece = &self.candidates.pieces[piece];
        self.candidates.files[piece.file].size(piece.lines.clone())
    }

    fn take(&mut self, place: usize) -> bool {
        let piece = &self.candidates.pieces[place];
        let (file, size) = (&self.candidates.files[piece.file], self.size(place));
        let was_sent = || {
            let sent = self.already.get(&**file.path());
            sent.is_some_and(|sent| {
                sent.ranges.iter().any(|lines| lines.contains(&piece.lines.start))
            })
        };
        let is_taken =
            !self.is_taken[place] && size.fits(self.room) && !was_sent() && (self.is_allowed)(file);
        if is_taken {
            (self.is_taken[place], self.room) = (true, self.room.less(size));
        }
        is_taken
    }

    /// Takes `pieces` of a file until its `quota` is used. The first may go well past that, and
    /// a named file's as far as it must.
    fn grant(&mut self, file: usize, pieces: impl Iterator<Item = usize>, quota: Size) {
        let file = &self.candidates.files[file];
        let mut used = self.already.get(&**file.path()).map(|sent| sent.size()).unwrap_or_default();
        for piece in pieces {
            let is_owed = used.lines == 0
                && (file.claim == Some(Claim::Named) || self.size(piece).fits(quota.tenths(30)));
            if !is_owed && !(used + self.size(piece)).fits(quota) {
                return;
            }
            if self.take(piece) {
                used = used + self.size(piece);
            }
        }
    }
}
