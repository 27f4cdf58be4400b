//! What the HTTP providers share: status handling, and a reply as a series of JSON values.

use futures_util::StreamExt;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response};
use serde_json::Value;
use xchecker_protocol::Failure;
use xchecker_protocol::caller::Env;

use super::call::{CallError, Retry, TRY_AGAIN};
use crate::config::Url;
use crate::net::{Clients, MAX_BODY_BYTES, read_body, requested_wait, root_cause};

const MAX_MESSAGE_CHARS: usize = 500;

/// An endpoint, with the headers that every call to it carries.
#[derive(Debug)]
pub struct Service {
    pub url: Url,
    client: Client,
    headers: HeaderMap,
}

impl Service {
    pub fn new(
        clients: &Clients,
        env: &Env,
        url: Url,
        headers: &[(&'static str, String)],
    ) -> Result<Self, Failure> {
        let mut map =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        for (name, value) in headers {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                Failure::provider("the key holds a character that no key has")
                    .hint("set its variable again")
            })?;
            value.set_sensitive(true);
            map.insert(HeaderName::from_static(name), value);
        }
        Ok(Self { client: clients.get(&url, env)?, url, headers: map })
    }

    /// Posts `body` and hands each JSON value of the reply to `on_value`: the events of a stream,
    /// or the whole body from a server that does not stream. `room` bounds any one of them.
    pub async fn post(
        &self,
        body: &Value,
        room: usize,
        mut on_value: impl FnMut(&Value) -> Result<(), CallError>,
    ) -> Result<(), CallError> {
        let request = self
            .client
            .post(self.url.0.clone())
            .headers(self.headers.clone())
            .body(body.to_string());
        let response = request.send().await.map_err(|error| self.unreachable(error))?;
        if !response.status().is_success() {
            return Err(rejection(response).await);
        }
        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        if content_type.is_some_and(|kind| kind.contains("json")) {
            return on_value(&parse(&read_body(response).await)?);
        }

        let pending = std::cell::Cell::new(0);
        let bytes = response.bytes_stream().map(|chunk| {
            let chunk =
                chunk.map_err(|error| std::io::Error::other(root_cause(&error.without_url())))?;
            pending.set(pending.get() + chunk.len());
            if pending.get() > room.max(MAX_BODY_BYTES) {
                return Err(std::io::Error::other("an event is too long"));
            }
            Ok(chunk)
        });
        let mut events = std::pin::pin!(sse_stream::SseByteStream::new(bytes));
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                Err(_) if pending.get() > room.max(MAX_BODY_BYTES) => {
                    return Err(CallError::overflow());
                }
                Err(error) => {
                    return Err(CallError::transient(format!("the stream broke off: {error}")));
                }
            };
            pending.set(0);
            match event.data.as_deref().map(str::trim) {
                Some("[DONE]") => break,
                None | Some("") => {}
                Some(data) => on_value(&parse(data)?)?,
            }
        }
        Ok(())
    }

    fn unreachable(&self, error: reqwest::Error) -> CallError {
        let nobody_listens = error.is_connect() && self.url.is_loopback();
        let message = format!(
            "cannot reach {}: {}",
            self.url.0.authority(),
            root_cause(&error.without_url())
        );
        if nobody_listens {
            CallError::fatal(message, "start the server, or correct base_url")
        } else {
            CallError::transient(message)
        }
    }
}

fn parse(data: &str) -> Result<Value, CallError> {
    serde_json::from_str(data).map_err(|error| {
        CallError::fatal(format!("the server's reply is not JSON: {error}"), TRY_AGAIN)
    })
}

async fn rejection(response: Response) -> CallError {
    let (status, headers) = (response.status(), response.headers().clone());
    let body = read_body(response).await;
    let json: Value = serde_json::from_str(&body).unwrap_or_default();
    let error = &json["error"];
    let message = error["message"].as_str().or(error.as_str()).unwrap_or(body.trim());
    let message =
        if message.is_empty() { status.canonical_reason().unwrap_or_default() } else { message };

    let wait = requested_wait(&headers, Timestamp::now());
    let mut rejection = CallError::from_status(status.as_u16(), first_words(message), wait);
    if error["details"]["error_code"]
        .as_str()
        .is_some_and(|code| code.ends_with("spend_limit_reached"))
    {
        return CallError::fatal(rejection.failure.message, "raise the account's spending limit");
    }
    match headers.get("x-should-retry").map(HeaderValue::as_bytes) {
        Some(b"false") => rejection.retry = Retry::Never,
        Some(b"true") if rejection.retry == Retry::Never => rejection.retry = Retry::Later(wait),
        _ => {}
    }
    rejection
}

/// Cuts between words, because the half of a key that a cut leaves would escape redaction.
fn first_words(message: &str) -> &str {
    match message.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => {
            message[..end].rsplit_once(char::is_whitespace).map_or("", |(words, _)| words)
        }
        None => message,
    }
}
