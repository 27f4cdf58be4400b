//! HTTP clients that follow the caller's proxy settings and no redirect, since a key would go along.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, NoProxy, Proxy, RequestBuilder, Response};
use xchecker_protocol::caller::Env;
use xchecker_protocol::{Failure, VERSION};

use crate::config::Url;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_CLIENTS: usize = 16;
/// How much of a body that is not a stream is read.
pub const MAX_BODY_BYTES: usize = 16 << 20;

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
    pub fn get(&self, url: &Url, env: &Env) -> Result<Client, Failure> {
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

/// For a request whose answer is no stream. Any status is an answer.
pub async fn send(request: RequestBuilder) -> Result<Response, Failure> {
    request.timeout(REQUEST_TIMEOUT).send().await.map_err(|error| {
        let host = error.url().map(|url| url.authority().to_owned()).unwrap_or_default();
        Failure::unavailable(format!("cannot reach {host}: {}", root_cause(&error.without_url())))
            .hint("check the address in the config, and that the server is up")
    })
}

pub async fn read_body(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

pub fn requested_wait(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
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
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use reqwest::header::{HeaderName, HeaderValue};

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
