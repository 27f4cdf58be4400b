//! Watches keep specs up to date as their files change. Each has a thread, which owns its state.
//!
//! A file event only says when to look. What to run follows from the files alone, so a missed,
//! repeated or self-made event can do no harm.

mod checkout;
mod files;
mod pause;
mod tracker;
mod watcher;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use tokio::sync::watch;
use xchecker_protocol::watch::{WatchRequest, WatchStatus};
use xchecker_protocol::{Caller, Failure, SpecId};

use self::watcher::{Message, Watcher};
use crate::config::Host;
use crate::jobs::Jobs;
use crate::spec::Engine;

/// What a watch works with.
#[derive(Clone)]
pub struct Services {
    pub host: Host,
    pub engine: Arc<Engine>,
    pub jobs: Jobs,
}

#[derive(Clone, Default)]
pub struct Watches {
    running: Arc<Mutex<Vec<Running>>>,
    count: watch::Sender<usize>,
}

struct Running {
    request: WatchRequest,
    inbox: mpsc::Sender<Message>,
    status: watch::Receiver<WatchStatus>,
    subscribers: usize,
    is_detached: bool,
}

impl Running {
    /// No ids stand for all.
    fn covers_any_of(&self, ids: &[SpecId]) -> bool {
        let own = &self.request.spec_ids;
        own.is_empty() || ids.is_empty() || ids.iter().any(|id| own.contains(id))
    }

    fn status(&self) -> WatchStatus {
        WatchStatus { detached: self.is_detached, ..self.status.borrow().clone() }
    }
}

/// Keeps a watch going for as long as it lives.
pub struct Subscription {
    pub status: watch::Receiver<WatchStatus>,
    watches: Watches,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut running = self.watches.running();
        let own = running.iter_mut().find(|watch| watch.status.same_channel(&self.status));
        own.into_iter().for_each(|watch| watch.subscribers -= 1);
        self.watches.end(running, |watch| watch.subscribers == 0 && !watch.is_detached);
    }
}

impl Watches {
    fn running(&self) -> MutexGuard<'_, Vec<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self) -> watch::Receiver<usize> {
        self.count.subscribe()
    }

    pub fn list(&self) -> Vec<WatchStatus> {
        self.running().iter().map(Running::status).collect()
    }

    pub fn detach(
        &self,
        services: &Services,
        request: WatchRequest,
        caller: Caller,
    ) -> Result<WatchStatus, Failure> {
        self.join(services, request, caller, |watch| {
            watch.is_detached = true;
            watch.status()
        })
    }

    pub fn subscribe(
        &self,
        services: &Services,
        request: WatchRequest,
        caller: Caller,
    ) -> Result<Subscription, Failure> {
        self.join(services, request, caller, |watch| {
            watch.subscribers += 1;
            Subscription { status: watch.status.clone(), watches: self.clone() }
        })
    }

    /// Starts the watch unless the same one is running.
    fn join<T>(
        &self,
        services: &Services,
        mut request: WatchRequest,
        caller: Caller,
        take_part: impl FnOnce(&mut Running) -> T,
    ) -> Result<T, Failure> {
        request.spec_ids.sort();
        request.spec_ids.dedup();
        let mut running = self.running();
        let known = running.iter().position(|watch| watch.request == request);
        if known.is_none() {
            refuse_a_rival(&running, &request)?;
            let (inbox, status) =
                Watcher::start(services.clone(), request.clone(), caller.clone())?;
            running.push(Running { request, inbox, status, subscribers: 0, is_detached: false });
            self.count.send_replace(running.len());
        }
        let place = known.unwrap_or(running.len() - 1);
        let watch = &mut running[place];
        let part = take_part(watch);
        let _ = watch
            .inbox
            .send(Message::Joined { caller: Box::new(caller), is_detached: watch.is_detached });
        Ok(part)
    }

    /// Ends those that cover any of the specs, or all. Returns each one's last state.
    pub async fn stop(&self, ids: &[SpecId]) -> Vec<WatchStatus> {
        let mut last = Vec::new();
        for mut watch in self.end(self.running(), |watch| watch.covers_any_of(ids)) {
            let _ = watch.status.wait_for(|status| status.ended).await;
            last.push(watch.status());
        }
        last
    }

    fn end(
        &self,
        mut running: MutexGuard<'_, Vec<Running>>,
        is_over: impl Fn(&Running) -> bool,
    ) -> Vec<Running> {
        let ended: Vec<Running> = running.extract_if(.., |watch| is_over(watch)).collect();
        ended.iter().for_each(|watch| drop(watch.inbox.send(Message::Stop)));
        self.count.send_replace(running.len());
        ended
    }
}

/// Two watches that ran one spec would each take the other's run for someone else's lock.
fn refuse_a_rival(running: &[Running], request: &WatchRequest) -> Result<(), Failure> {
    let mut spending =
        running.iter().filter(|watch| !watch.request.mark_only && !request.mark_only);
    let Some(rival) = spending.find(|watch| watch.covers_any_of(&request.spec_ids)) else {
        return Ok(());
    };
    let ids: String = rival.request.spec_ids.iter().map(|id| format!(" {id}")).collect();
    let covered = if ids.is_empty() { " every spec" } else { &ids };
    Err(Failure::usage(format!("another watch covers{covered}"))
        .hint(format!("`xc watch{ids}` shows it, and `xc watch --stop{ids}` ends it")))
}
