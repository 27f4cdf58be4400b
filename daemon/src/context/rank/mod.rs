//! Which lines of a repository a change is likely to concern. No I/O.
//!
//! [`files`] ranks every file from the index alone. The best are read, and [`excerpts`] ranks the
//! pieces of those. Each score is a weighted sum of signals, and estimates a log-probability;
//! `docs/context.md` says how the weights were fitted.

pub mod excerpts;
pub mod files;

/// Declares a struct of signals, each with its weight beside it.
macro_rules! signals {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $signal:ident: $weight:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, Default)]
        pub struct $name {
            $($(#[$doc])* pub $signal: f32),+
        }

        impl $name {
            pub fn score(&self) -> f32 {
                0.0 $(+ $weight * self.$signal)+
            }
        }
    };
}
use signals;

/// BM25's weight for a term that `holders` of `all` have.
fn rarity(holders: f32, all: f32) -> f32 {
    (1.0 + (all - holders + 0.5) / (holders + 0.5)).ln()
}

/// BM25's worth of a term that comes `count` times in a text of this length, relative to the mean.
fn saturated(count: f32, relative_length: f32) -> f32 {
    count * 2.2 / (count + 1.2 * (0.25 + 0.75 * relative_length))
}

/// Brings a signal of any scale to between 0 and 1. One whose greatest is small stays small.
fn normalise<T>(all: &mut [T], floor: f32, signal: impl Fn(&mut T) -> &mut f32) {
    let greatest = all.iter_mut().map(|each| *signal(each)).fold(0.0, f32::max);
    all.iter_mut().for_each(|each| *signal(each) /= greatest + floor);
}

fn flag(is_so: bool) -> f32 {
    f32::from(u8::from(is_so))
}
