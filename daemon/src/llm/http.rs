//! What the HTTP providers share: clients, status handling, and a reply as a series of JSON values.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, NoProxy, Proxy, Response};
use serde_json::Value;
use xchecker_protocol::caller::Env;
use xchecker_protocol::{Failure, VERSION};

use super::call::{CallError, Retry, TRY_AGAIN};
use crate::config::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_CLIENTS: usize = 16;
/// How much of a body that is not a stream is read.
const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_MESSAGE_CHARS: usize = 500;

/// HTTP clients, kept so that one phase's connection serves the next.
#[derive(Debug, Default)]
pub struct Clients(Mutex<HashMap<Route, Client>>);

/// The part of a caller's environment that decides how a server is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    tls: bool,
    proxy: Option<String>,
    no_proxy: Option<String>,
    extra_roots: Option<String>,
}

/// A proxy's address can hold a password.
impl std::fmt::Debug for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Route").finish_non_exhaustive()
    }
}

impl Route {
    fn to(url: &Url, env: &Env) -> Self {
        let variable =
            |name: &str| env.get(name).or(env.get(&name.to_ascii_uppercase())).map(str::to_owned);
        let proxy =
            variable(&format!("{}_proxy", url.0.scheme())).or_else(|| variable("all_proxy"));
        let proxy = proxy.filter(|_| !url.is_loopback());
        Self {
            tls: url.0.scheme() == "https" || proxy.is_some(),
            proxy,
            no_proxy: variable("no_proxy"),
            extra_roots: env.get("SSL_CERT_FILE").map(str::to_owned),
        }
    }

    fn client(&self) -> Result<Client, Box<dyn Error>> {
        let mut builder = Client::builder()
            .user_agent(format!("xchecker/{VERSION}"))
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy();
        if let Some(proxy) = &self.proxy {
            builder = builder.proxy(
                Proxy::all(proxy)?
                    .no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string)),
            );
        }
        if !self.tls {
            // Loading the system's certificates takes longer than a local model's whole call.
            builder = builder.tls_certs_only([]);
        } else if let Some(file) = &self.extra_roots {
            let pem = std::fs::read(file).map_err(|error| format!("SSL_CERT_FILE: {error}"))?;
            builder = builder.tls_certs_merge(Certificate::from_pem_bundle(&pem)?);
        }
        Ok(builder.build()?)
    }
}

impl Clients {
    fn get(&self, url: &Url, env: &Env) -> Result<Client, Failure> {
        let route = Route::to(url, env);
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = route.client().map_err(|error| {
            Failure::provider(format!("cannot set up HTTP: {}", root_cause(&*error)))
                .hint("check HTTPS_PROXY and SSL_CERT_FILE")
        })?;
        if clients.len() == MAX_CLIENTS {
            clients.clear();
        }
        clients.insert(route, client.clone());
        Ok(client)
    }
}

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

async fn read_body(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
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

fn requested_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(header("retry-after")?)
            .ok()?;
        Some(date.duration_since(now).as_secs_f64().max(0.0))
    };
    let seconds = number("retry-after-ms")
        .map(|ms| ms / 1000.0)
        .or_else(|| number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// The innermost cause, which is the one that says what happened.
fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_seconds_in_milliseconds_and_as_a_date() {
        let now = "2027-01-02T10:00:00Z".parse().unwrap();
        for (name, value, millis) in [
            ("retry-after", "2", Some(2000)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Sat, 02 Jan 2027 10:00:30 GMT", Some(30_000)),
            ("retry-after", "-1", None),
            ("retry-after", "soon", None),
        ] {
            let headers = HeaderMap::from_iter([(
                HeaderName::from_static(name),
                HeaderValue::from_static(value),
            )]);
            assert_eq!(requested_wait(&headers, now), millis.map(Duration::from_millis), "{value}");
        }
    }

    #[test]
    fn a_loopback_server_is_never_reached_through_a_proxy() {
        let env = Env([("HTTP_PROXY".into(), "http://127.0.0.1:3128".into())].into());
        assert_eq!(Route::to(&Url::trusted("http://localhost:8080"), &env).proxy, None);
        assert!(Route::to(&Url::trusted("http://models.example"), &env).proxy.is_some());
    }
}
