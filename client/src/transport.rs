//! jsonrpsee's client over a byte stream, one message a line.

use std::fmt::Debug;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

use jsonrpsee::core::client::async_client::RpcService;
use jsonrpsee::core::client::{
    self, BatchResponse, ClientBuilder, ClientT, Error, ReceivedMessage, Subscription,
    SubscriptionClientT, TransportReceiverT, TransportSenderT,
};
use jsonrpsee::core::middleware::{RpcServiceBuilder, RpcServiceT};
use jsonrpsee::core::params::BatchRequestBuilder;
use jsonrpsee::core::traits::ToRpcParams;
use jsonrpsee::types::{Id, Request, ResponseSuccess};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use xchecker_protocol::framing::{self, Frame};

/// jsonrpsee drops a subscription whose buffer fills. It allocates only what is used.
const EVENT_BUFFER: usize = 1 << 24;
/// An answer may be about a whole project, so it can be far longer than a request.
const MAX_ANSWER_BYTES: usize = 1 << 30;
/// Long enough for a first look at the largest repository.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

/// jsonrpsee times a call on a thread of its own, and to start that takes a tenth of a short
/// command. So calls go straight to the service under its client, and tokio times them.
pub struct Client {
    inner: client::Client<RpcService>,
    service: RpcService,
    calls: AtomicU64,
}

impl Client {
    pub fn over(
        input: impl AsyncRead + Unpin + Send + 'static,
        output: impl AsyncWrite + Unpin + Send + 'static,
    ) -> Self {
        let (share, shared) = mpsc::channel();
        let sharing = RpcServiceBuilder::new().layer_fn(move |service: RpcService| {
            let _ = share.send(service.clone());
            service
        });
        let inner = ClientBuilder::new()
            .max_buffer_capacity_per_subscription(EVENT_BUFFER)
            .request_timeout(REQUEST_TIMEOUT)
            .set_rpc_middleware(sharing)
            .build_with_tokio(Sender(output), Receiver(BufReader::with_capacity(1 << 16, input)));
        let service = shared.try_recv().expect("building a client applies its layers");
        Self { inner, service, calls: AtomicU64::default() }
    }

    pub fn is_connected(&self) -> bool {
        self.inner.is_connected()
    }

    pub async fn on_disconnect(&self) -> Error {
        self.inner.on_disconnect().await
    }

    async fn call(
        &self,
        method: &str,
        params: Option<Box<RawValue>>,
    ) -> Result<Box<RawValue>, Error> {
        // Those of `inner` are numbers.
        let id = Id::Str(self.calls.fetch_add(1, Relaxed).to_string().into());
        let answer = self.service.call(Request::borrowed(method, params.as_deref(), id));
        match tokio::time::timeout(REQUEST_TIMEOUT, answer).await {
            Err(_) => Err(Error::RequestTimeout),
            Ok(Err(Error::ServiceDisconnect)) => Err(self.on_disconnect().await),
            Ok(answer) => {
                let success = ResponseSuccess::try_from(answer?.into_response().into_inner())?;
                Ok(success.result)
            }
        }
    }
}

impl ClientT for Client {
    async fn request<R: DeserializeOwned, P: ToRpcParams + Send>(
        &self,
        method: &str,
        params: P,
    ) -> Result<R, Error> {
        let result = self.call(method, params.to_rpc_params()?).await?;
        Ok(serde_json::from_str(result.get())?)
    }

    async fn notification<P: ToRpcParams + Send>(
        &self,
        method: &str,
        params: P,
    ) -> Result<(), Error> {
        self.inner.notification(method, params).await
    }

    fn batch_request<'a, R: DeserializeOwned + Debug + 'a>(
        &self,
        batch: BatchRequestBuilder<'a>,
    ) -> impl Future<Output = Result<BatchResponse<'a, R>, Error>> + Send {
        self.inner.batch_request(batch)
    }
}

impl SubscriptionClientT for Client {
    fn subscribe<'a, Item: DeserializeOwned, P: ToRpcParams + Send>(
        &self,
        method: &'a str,
        params: P,
        unsubscribe: &'a str,
    ) -> impl Future<Output = Result<Subscription<Item>, Error>> + Send {
        self.inner.subscribe(method, params, unsubscribe)
    }

    async fn subscribe_to_method<Item: DeserializeOwned>(
        &self,
        method: &str,
    ) -> Result<Subscription<Item>, Error> {
        self.inner.subscribe_to_method(method).await
    }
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
