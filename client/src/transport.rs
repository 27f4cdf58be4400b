//! jsonrpsee's client over a byte stream, one message a line.

use std::io;
use std::time::Duration;

use jsonrpsee::core::client::{
    Client, ClientBuilder, ReceivedMessage, TransportReceiverT, TransportSenderT,
};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use xchecker_protocol::framing::{self, Frame};

/// jsonrpsee drops a subscription whose buffer fills. It allocates only what is used.
const EVENT_BUFFER: usize = 1 << 24;
/// An answer may be about a whole project, so it can be far longer than a request.
const MAX_ANSWER_BYTES: usize = 1 << 30;
/// Long enough for a first look at the largest repository.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

pub fn client(
    input: impl AsyncRead + Unpin + Send + 'static,
    output: impl AsyncWrite + Unpin + Send + 'static,
) -> Client {
    ClientBuilder::new()
        .max_buffer_capacity_per_subscription(EVENT_BUFFER)
        .request_timeout(REQUEST_TIMEOUT)
        .build_with_tokio(Sender(output), Receiver(BufReader::with_capacity(1 << 16, input)))
}

struct Sender<W>(W);

impl<W: AsyncWrite + Unpin + Send + 'static> TransportSenderT for Sender<W> {
    type Error = io::Error;

    async fn send(&mut self, message: String) -> io::Result<()> {
        framing::write(&mut self.0, message).await
    }
}

struct Receiver<R>(BufReader<R>);

impl<R: AsyncRead + Unpin + Send + 'static> TransportReceiverT for Receiver<R> {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        match framing::read(&mut self.0, MAX_ANSWER_BYTES).await? {
            Frame::Message(message) => Ok(ReceivedMessage::Bytes(message)),
            Frame::TooLong => Err(io::Error::other("its answer is too long")),
            Frame::Closed => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
