//! Sends a subscription its notifications, until the last or until the subscriber has gone.

use jsonrpsee::core::SubscriptionResult;
use jsonrpsee::{PendingSubscriptionSink, SubscriptionSink};
use serde_json::value::to_raw_value;
use xchecker_protocol::Failure;
use xchecker_protocol::queue::JobList;

use crate::jobs::{EventReader, Jobs, Presence};
use crate::watch::Subscription;

pub async fn job(
    pending: PendingSubscriptionSink,
    events: Result<EventReader, Failure>,
) -> SubscriptionResult {
    let mut events = match events {
        Ok(events) => events,
        Err(failure) => return reject(pending, failure).await,
    };
    let sink = pending.accept().await?;
    loop {
        let event = tokio::select! { event = events.next() => event, () = sink.closed() => None };
        let Some(event) = event else { return Ok(()) };
        sink.send(to_raw_value(&event)?).await?;
    }
}

/// A slow reader skips to the latest state.
pub async fn watch(
    pending: PendingSubscriptionSink,
    subscription: Result<Subscription, Failure>,
    client: Presence,
) -> SubscriptionResult {
    let mut subscription = match subscription {
        Ok(subscription) => subscription,
        Err(failure) => return reject(pending, failure).await,
    };
    let sink = pending.accept().await?;
    let stream = async {
        loop {
            let status = subscription.status.borrow_and_update().clone();
            sink.send(to_raw_value(&status)?).await?;
            if status.ended || subscription.status.changed().await.is_err() {
                return Ok(());
            }
        }
    };
    while_heard(&sink, client, stream).await
}

/// A slow reader skips to the latest list.
pub async fn queue(
    pending: PendingSubscriptionSink,
    jobs: &Jobs,
    client: Presence,
) -> SubscriptionResult {
    let (sink, mut load) = (pending.accept().await?, jobs.load.clone());
    let stream = async {
        loop {
            load.mark_unchanged();
            sink.send(to_raw_value(&JobList { jobs: jobs.list().await? })?).await?;
            load.changed().await?;
        }
    };
    while_heard(&sink, client, stream).await
}

async fn while_heard(
    sink: &SubscriptionSink,
    client: Presence,
    stream: impl Future<Output = SubscriptionResult>,
) -> SubscriptionResult {
    tokio::select! {
        streamed = stream => streamed,
        () = sink.closed() => Ok(()),
        () = client.0.cancelled() => Ok(()),
    }
}

async fn reject(pending: PendingSubscriptionSink, failure: Failure) -> SubscriptionResult {
    pending.reject(failure).await;
    Ok(())
}
