//! JSON-RPC 2.0 over jsonrpsee's method table: calls, notifications, batches and their errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jsonrpsee::core::server::{
    BoundedSubscriptions, ConnectionId, MethodCallback, MethodResponse, MethodSink, Methods,
    SubscriptionState,
};
use jsonrpsee::core::traits::IdProvider;
use jsonrpsee::types::error::{reject_too_big_request, reject_too_many_subscriptions};
use jsonrpsee::types::{ErrorCode, ErrorObjectOwned, Id, Params, SubscriptionId};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::jobs::Presence;

pub const MAX_REQUEST_BYTES: usize = 16 << 20;
const MAX_SUBSCRIPTIONS: u32 = 10_000;
const SUBSCRIPTION_BUFFER: usize = 16;

#[derive(Debug, Clone)]
pub struct Dispatcher {
    methods: Methods,
    ids: Arc<Counter>,
}

/// Numbers connections and subscriptions.
#[derive(Debug, Default)]
struct Counter(AtomicUsize);

impl Counter {
    fn next(&self) -> usize {
        self.0.fetch_add(1, Ordering::Relaxed) + 1
    }
}

impl IdProvider for Counter {
    fn next_id(&self) -> SubscriptionId<'static> {
        SubscriptionId::Num(self.next() as u64)
    }
}

impl Dispatcher {
    pub fn new(methods: Methods) -> Self {
        Self { methods, ids: Arc::default() }
    }

    pub fn session(&self) -> Session {
        Session {
            dispatcher: self.clone(),
            id: ConnectionId(self.ids.next()),
            subscriptions: BoundedSubscriptions::new(MAX_SUBSCRIPTIONS),
            alive: Arc::new(CancellationToken::new().drop_guard()),
        }
    }
}

/// The dispatcher as one connection sees it.
#[derive(Debug, Clone)]
pub struct Session {
    dispatcher: Dispatcher,
    id: ConnectionId,
    subscriptions: BoundedSubscriptions,
    /// Handlers see it as a [`Presence`].
    alive: Arc<DropGuard>,
}

#[derive(Debug, Default)]
pub struct Answer {
    /// Notifications get none.
    pub response: Option<String>,
    /// To be forwarded once the response has been sent.
    pub subscriptions: Vec<mpsc::Receiver<Box<RawValue>>>,
}

impl Session {
    pub async fn answer(&self, message: Vec<u8>) -> Answer {
        let mut answer = Answer::default();
        answer.response = match serde_json::from_slice(&message) {
            Err(_) => Some(error(&Value::Null, ErrorCode::ParseError)),
            Ok(Value::Array(batch)) if !batch.is_empty() => {
                let mut responses = Vec::new();
                for request in batch {
                    responses.extend(self.answer_one(request, &mut answer).await);
                }
                (!responses.is_empty()).then(|| format!("[{}]", responses.join(",")))
            }
            Ok(request) => self.answer_one(request, &mut answer).await,
        };
        answer
    }

    async fn answer_one(&self, request: Value, answer: &mut Answer) -> Option<String> {
        let id = request.get("id").filter(|id| id.is_null() || id.is_number() || id.is_string());
        let params = request.get("params").filter(|params| !params.is_null());
        let is_valid = request["jsonrpc"] == "2.0"
            && id == request.get("id")
            && params.is_none_or(|params| params.is_object() || params.is_array());
        let Some(method) = request["method"].as_str().filter(|_| is_valid) else {
            return Some(error(id.unwrap_or(&Value::Null), ErrorCode::InvalidRequest));
        };
        let params = params.map_or_else(|| "{}".into(), Value::to_string);
        let response = self.call(method, Params::new(Some(&params)).into_owned(), answer).await;
        Some(with_id(response, id?))
    }

    /// jsonrpsee's ids cannot be negative or fractional as JSON-RPC's can, so every call is made
    /// with a null id, and [`with_id`] puts the real one in.
    async fn call(
        &self,
        method: &str,
        params: Params<'static>,
        answer: &mut Answer,
    ) -> MethodResponse {
        let (id, any_size, mut extensions) = (Id::Null, usize::MAX, jsonrpsee::Extensions::new());
        extensions.insert(Presence(self.alive.token().clone()));
        match self.dispatcher.methods.method(method) {
            None => MethodResponse::error(id, ErrorCode::MethodNotFound),
            Some(MethodCallback::Sync(callback)) => callback(id, params, any_size, extensions),
            Some(MethodCallback::Async(callback)) => {
                callback(id, params, self.id, any_size, extensions).await
            }
            Some(MethodCallback::Unsubscription(callback)) => {
                callback(id, params, self.id, any_size, extensions)
            }
            Some(MethodCallback::Subscription(callback)) => {
                let Some(subscription_permit) = self.subscriptions.acquire() else {
                    return MethodResponse::error(
                        id,
                        reject_too_many_subscriptions(MAX_SUBSCRIPTIONS),
                    );
                };
                let (sink, mut events) = mpsc::channel(SUBSCRIPTION_BUFFER);
                let state = SubscriptionState {
                    conn_id: self.id,
                    id_provider: &*self.dispatcher.ids,
                    subscription_permit,
                };
                let response = callback(id, params, MethodSink::new(sink), state, extensions).await;
                // jsonrpsee sends the response down the sink as well.
                events.recv().await;
                answer.subscriptions.push(events);
                response
            }
        }
    }
}

fn with_id(response: MethodResponse, id: &Value) -> String {
    const NO_ID: &str = r#""id":null"#;
    // It may be megabytes, and so is not copied.
    let mut text = String::from(Box::<str>::from(response.into_json()));
    if let Some(at) = text.find(NO_ID) {
        text.replace_range(at..at + NO_ID.len(), &format!(r#""id":{id}"#));
    }
    text
}

fn error(id: &Value, error: impl Into<ErrorObjectOwned>) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": error.into()}).to_string()
}

pub fn too_long() -> String {
    error(&Value::Null, reject_too_big_request(MAX_REQUEST_BYTES as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_own_request_and_no_other() {
        let mut module = jsonrpsee::RpcModule::new(());
        module.register_blocking_method("bug", |_, _, _| -> u8 { panic!("a bug") }).unwrap();
        module.register_blocking_method("fine", |_, _, _| 7).unwrap();
        let call = |method| json!({"jsonrpc": "2.0", "id": method, "method": method});
        let batch = json!([call("bug"), call("fine")]).to_string();

        let answer = Dispatcher::new(module.into()).session().answer(batch.into()).await;
        let answers: Value = serde_json::from_str(&answer.response.unwrap()).unwrap();
        assert_eq!(
            (&answers[0]["id"], &answers[0]["error"]["code"]),
            (&json!("bug"), &json!(-32603))
        );
        assert_eq!(answers[1]["result"], 7);
    }
}
