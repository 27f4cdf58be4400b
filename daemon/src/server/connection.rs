//! One client's connection. Its calls run side by side, and one writer sends what they produce.

use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinHandle;
use xchecker_protocol::framing::{self, Frame};

use super::dispatch::{self, Dispatcher};

/// Beyond this, the client's further messages wait in its socket.
const MAX_CALLS_AT_ONCE: usize = 32;
const OUTBOX_SIZE: usize = 64;

/// Reads calls until the client stops sending. The task that this returns goes on until the calls
/// and subscriptions under way have been answered, since the client may still be listening.
pub async fn read_calls(
    dispatcher: &Dispatcher,
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin + Send + 'static,
) -> JoinHandle<()> {
    let (outbox, mut outgoing) = mpsc::channel::<String>(OUTBOX_SIZE);
    let writer = tokio::spawn(async move {
        let mut batch = Vec::new();
        while outgoing.recv_many(&mut batch, OUTBOX_SIZE).await > 0 {
            // An answer may be megabytes, and is not copied when it is alone.
            let lines = batch.drain(..).reduce(|all: String, next| all + "\n" + &next);
            if framing::write(&mut output, lines.unwrap_or_default()).await.is_err() {
                break;
            }
        }
    });

    let session = dispatcher.session();
    let slots = Arc::new(Semaphore::new(MAX_CALLS_AT_ONCE));
    let mut input = BufReader::new(input);
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let message = match framing::read(&mut input, dispatch::MAX_REQUEST_BYTES).await {
            Ok(Frame::Message(message)) => message,
            Ok(Frame::TooLong) => {
                let _ = outbox.send(dispatch::too_long()).await;
                break;
            }
            Ok(Frame::Closed) | Err(_) => break,
        };
        let (session, outbox) = (session.clone(), outbox.clone());
        tokio::spawn(async move {
            let answer = session.answer(message).await;
            if let Some(response) = answer.response {
                let _ = outbox.send(response).await;
            }
            drop(slot);
            for mut subscription in answer.subscriptions {
                let outbox = outbox.clone();
                tokio::spawn(async move {
                    while let Some(event) = subscription.recv().await
                        && outbox.send(event.get().to_owned()).await.is_ok()
                    {}
                });
            }
        });
    }
    writer
}
