//! The daemon's life: it accepts connections until it is told to stop, has been idle for long
//! enough, or has lost its state directory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use interprocess::local_socket::tokio::prelude::*;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};
use xchecker_protocol::api::ApiServer;
use xchecker_protocol::daemon::{Hello, StopMode};
use xchecker_protocol::endpoint::peer_is_this_user;
use xchecker_protocol::{Caller, Failure};

use super::connection;
use super::dispatch::Dispatcher;
use super::handlers::Handlers;
use super::listener::{Claim, KNOCK_FILE};
use crate::config::{Config, Host, Project};
use crate::jobs::{Jobs, Role};
use crate::memory;
use crate::patch::{Journal, Tree};
use crate::platform::terminated;
use crate::qa::graph::Atlas;
use crate::spec::Engine;
use crate::watch::Watches;

/// How long clients get to read their last events.
const FAREWELL: Duration = Duration::from_millis(500);
/// How often the daemon checks on itself when it cannot be told of file events.
const POLL: Duration = Duration::from_secs(2);
/// How long after its last work the daemon gives memory back.
const SETTLED: Duration = Duration::from_secs(1);
/// The shortest `idle_timeout`. The config is not read until the daemon has been idle this long.
const SHORTEST_IDLE: Duration = Duration::from_secs(1);

fn start(host: Host, hello: Hello, role: Role, watches: Watches) -> (Dispatcher, Jobs) {
    // Whatever needs the files to be whole tries again, and reports the failure to its caller.
    let location = &host.location;
    if let Err(failure) = Journal::recover(&Tree::new(&location.project_root, &location.state_dir))
    {
        tracing::warn!(%failure, "cannot recover from an unfinished patch");
    }
    let (engine, atlas) = (Arc::new(Engine::default()), Arc::new(Atlas::default()));
    let jobs = Jobs::start(engine.clone(), atlas.clone(), host.location.clone(), role);
    let handlers = Handlers {
        host,
        hello,
        role,
        started_at: jiff::Timestamp::now(),
        engine,
        atlas,
        jobs: jobs.clone(),
        watches,
        workspaces: Default::default(),
        gate: Default::default(),
    };
    (Dispatcher::new(handlers.into_rpc().into()), jobs)
}

/// Serves a single client. Its jobs end with it.
pub async fn serve_one(
    host: Host,
    hello: Hello,
    input: impl AsyncRead + Unpin,
    output: impl AsyncWrite + Unpin + Send + 'static,
) -> Result<(), Failure> {
    let (dispatcher, mut jobs) = start(host, hello, Role::Private, Watches::default());
    let answering = tokio::select! {
        answering = connection::read_calls(&dispatcher, input, output) => Some(answering),
        () = terminated() => None,
    };
    jobs.stop(StopMode::CancelJobs).await?;
    let _ = jobs.load.wait_for(|load| load.stopping && load.jobs() == 0).await;
    if let Some(answering) = answering {
        let _ = answering.await;
    }
    Ok(())
}

pub async fn serve_all(
    host: Host,
    hello: Hello,
    mut claim: Claim,
    is_resident: bool,
    on_ready: impl FnOnce(),
) -> Result<(), Failure> {
    let watches = Watches::default();
    let mut watching = watches.count();
    let (dispatcher, mut jobs) = start(host.clone(), hello, Role::Shared, watches.clone());
    let mut termination = std::pin::pin!(terminated());
    let disturbed = Arc::new(Disturbance::default());
    let mut listener = claim.listen()?;
    on_ready();
    let watcher = watch_for_removals(&host, disturbed.clone());
    disturbed.event.notify_one();
    tracing::info!(version = xchecker_protocol::VERSION, pid = std::process::id(), "listening");

    let mut connections = JoinSet::new();
    let (mut last_active, mut trimmed_after) = (Instant::now(), None);
    let reason = loop {
        let load = *jobs.load.borrow_and_update();
        if load.stopping && load.jobs() == 0 {
            break "asked to";
        }
        let is_idle = connections.is_empty()
            && load.jobs() + load.leases + *watching.borrow_and_update() == 0;
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) if peer_is_this_user(&stream) => {
                    let dispatcher = dispatcher.clone();
                    let (input, output) = tokio::io::split(stream);
                    connections.spawn(async move { connection::read_calls(&dispatcher, input, output).await.await });
                }
                Ok(_) => tracing::warn!("refused a connection from another user"),
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => last_active = Instant::now(),
            () = sleep_until(last_active + SETTLED), if load.jobs() == 0 && trimmed_after != Some(last_active) => {
                memory::give_back();
                trimmed_after = Some(last_active);
            }
            _ = watching.changed() => last_active = Instant::now(),
            changed = jobs.load.changed() => match changed {
                Ok(()) => last_active = Instant::now(),
                Err(_) => break "the scheduler has stopped",
            },
            () = idle_timeout(&host, last_active), if is_idle && !is_resident => break "idle",
            () = &mut termination => break "signalled",
            () = async { if watcher.is_some() { disturbed.event.notified().await } else { sleep(POLL).await } } => {
                // Unasked, it would put files back into a folder that is half deleted.
                let is_wanted = disturbed.knocked.swap(false, Relaxed) || watcher.is_none();
                if !claim.stands() {
                    break "the state directory is gone";
                } else if is_wanted && !claim.is_reachable() {
                    match claim.listen() {
                        Ok(new) => listener = new,
                        Err(_) => break "cannot listen any more",
                    }
                }
            }
        }
    };

    tracing::info!(reason, "stopping");
    drop(listener);
    watches.stop(&[]).await;
    jobs.stop(StopMode::CancelJobs).await?;
    let _ = jobs.load.wait_for(|load| load.stopping && load.jobs() == 0).await;
    drop(claim);
    let _ = tokio::time::timeout(FAREWELL, connections.join_all()).await;
    Ok(())
}

async fn idle_timeout(host: &Host, since: Instant) {
    sleep_until(since + SHORTEST_IDLE).await;
    let config = Project::load(host, Caller::default())
        .map_or_else(|_| Config::default(), |project| project.config);
    sleep_until(since + config.daemon.idle_timeout.seconds()).await;
}

#[derive(Default)]
struct Disturbance {
    event: Notify,
    /// Whether a client has failed to reach the daemon.
    knocked: AtomicBool,
}

/// `None` if the system has no watches to spare.
fn watch_for_removals(host: &Host, disturbed: Arc<Disturbance>) -> Option<RecommendedWatcher> {
    let config = notify::Config::default()
        .with_event_kinds(EventKindMask::REMOVE | EventKindMask::MODIFY_NAME);
    let on_event = move |event: notify::Result<notify::Event>| {
        let is_knock =
            event.is_ok_and(|event| event.paths.iter().any(|path| path.ends_with(KNOCK_FILE)));
        disturbed.knocked.fetch_or(is_knock, Relaxed);
        disturbed.event.notify_one();
    };
    let mut watcher = RecommendedWatcher::new(on_event, config).ok()?;
    for dir in [&host.location.run_dir(), &host.location.state_dir] {
        watcher.watch(dir, RecursiveMode::NonRecursive).ok()?;
    }
    Some(watcher)
}
