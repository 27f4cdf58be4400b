//! When a provider asks one job to slow down, every job does.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::Provider;
use crate::config::{ProviderKind, Url};

/// After this the others try for themselves, since their keys may have limits of their own.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// By provider and host, the time until which no call starts.
#[derive(Debug, Default)]
pub struct Throttle(Mutex<HashMap<(ProviderKind, Option<String>), Instant>>);

fn lane(provider: &Provider) -> (ProviderKind, Option<String>) {
    (provider.kind, provider.url().map(Url::origin))
}

impl Throttle {
    pub fn pause(&self, provider: &Provider, length: Duration) {
        let until = Instant::now() + length.min(LONGEST_PAUSE);
        let mut pauses = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let end = pauses.entry(lane(provider)).or_insert(until);
        *end = until.max(*end);
    }

    /// How long a call has yet to wait, if at all.
    pub fn remaining(&self, provider: &Provider) -> Option<Duration> {
        let pauses = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let left = *pauses.get(&lane(provider))? - Instant::now();
        (!left.is_zero()).then_some(left)
    }
}
