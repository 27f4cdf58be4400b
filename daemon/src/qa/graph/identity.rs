//! Which scenario is which, when their titles and steps change.

use std::collections::HashSet;

use xchecker_protocol::verdict::Digest;

use crate::store::Hash;

/// What a scenario is recognised by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Words {
    pub name: Digest,
    pub steps: Digest,
}

/// From the surest to the least sure.
const LIKENESSES: [fn(Words, Words) -> bool; 3] =
    [|a, b| a == b, |a, b| a.steps == b.steps, |a, b| a.name == b.name];

/// The place among `all` of the one that `words` are most like.
pub fn find(all: impl Iterator<Item = Words> + Clone, words: Words) -> Option<usize> {
    LIKENESSES.into_iter().find_map(|is_like| all.clone().position(|own| is_like(own, words)))
}

/// The ids of `current`. A new one's follows from its title, so that two branches agree on it.
pub fn assign(current: &[Words], known: impl Iterator<Item = (Digest, Words)>) -> Vec<Digest> {
    let mut unclaimed: Vec<_> = known.collect();
    let mut ids = vec![None; current.len()];
    for is_like in LIKENESSES {
        for (id, &words) in ids.iter_mut().zip(current).filter(|(id, _)| id.is_none()) {
            let place = unclaimed.iter().position(|&(_, old)| is_like(old, words));
            *id = place.map(|place| unclaimed.remove(place).0);
        }
    }
    let mut taken: HashSet<Digest> = ids.iter().flatten().copied().collect();
    let mut fresh = |mut id: Digest| {
        while !taken.insert(id) {
            id = Hash::of_bytes(id.0.to_be_bytes()).digest();
        }
        id
    };
    ids.into_iter()
        .zip(current)
        .map(|(id, words)| id.unwrap_or_else(|| fresh(words.name)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_follows_the_steps_before_the_title_and_is_never_shared() {
        let words = |name, steps| Words { name: Digest(name), steps: Digest(steps) };
        let known = [(Digest(1), words(1, 10)), (Digest(2), words(2, 20))];
        let ids = assign(&[words(1, 30), words(2, 21), words(3, 10)], known.into_iter());
        assert_eq!(ids[1..], [Digest(2), Digest(1)]);
        assert!(!ids[1..].contains(&ids[0]));
    }
}
