//! A tracker's REST API: authorisation, rate limits and errors.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, LINK};
use reqwest::{Client, Method};
use serde_json::Value;
use xchecker_protocol::Failure;

use crate::config::Url;
use crate::net;

const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MAX_MESSAGE_WORDS: usize = 60;

pub struct Api {
    pub client: Client,
    pub base: Url,
    pub authorization: String,
}

pub struct Reply {
    pub status: u16,
    pub body: Value,
    pub has_next_page: bool,
}

impl Api {
    pub async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Failure> {
        let mut attempt = 0;
        loop {
            let mut request = self.client.request(method.clone(), self.base.and(path));
            request = request
                .header(AUTHORIZATION, &self.authorization)
                .header(ACCEPT, "application/json");
            if let Some(body) = body {
                request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
            }
            let response = net::send(request).await?;
            let (status, headers) = (response.status().as_u16(), response.headers());
            let backoff = Duration::from_millis(500 << attempt);
            let wait = match (status, wait_for_the_limit(headers)) {
                (429, asked) => asked.or(Some(backoff)),
                (403, asked) => asked,
                // A comment may have been made even so.
                (500.., _) if method != Method::POST => Some(backoff),
                _ => None,
            };
            if let Some(wait) = wait.filter(|&wait| attempt < RETRIES && wait <= LONGEST_WAIT) {
                attempt += 1;
                tokio::time::sleep(wait).await;
                continue;
            }
            let links = headers.get(LINK).and_then(|links| links.to_str().ok());
            let has_next_page = links.is_some_and(|links| links.contains("rel=\"next\""));
            let status = if status == 403 && wait.is_some() { 429 } else { status };
            let body = serde_json::from_str(&net::read_body(response).await).unwrap_or_default();
            return Ok(Reply { status, body, has_next_page });
        }
    }
}

fn wait_for_the_limit(headers: &HeaderMap) -> Option<Duration> {
    let now = Timestamp::now();
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    net::requested_wait(headers, now).or_else(|| {
        let reset = number("x-ratelimit-remaining")
            .filter(|&left| left == 0)
            .and(number("x-ratelimit-reset"))?;
        Some(Duration::from_secs((reset - now.as_second()).max(1).unsigned_abs()))
    })
}

impl Reply {
    /// Whether a comment is someone else's to edit, or has been deleted.
    pub fn is_not_ours_to_edit(&self) -> bool {
        matches!(self.status, 400 | 403 | 404)
    }

    /// `credentials` names them to the user.
    pub fn or_failure(self, credentials: &str) -> Result<Value, Failure> {
        let hint = match self.status {
            200..=299 => return Ok(self.body),
            300..=399 => "it has moved; correct the key, or the address in the config".into(),
            401 | 403 => format!("check {credentials}, which may have expired"),
            404 => format!("check the key, and that {credentials} may see it"),
            410 => "it has been deleted".into(),
            429 => "wait for the rate limit to pass, then run the command again".into(),
            500.. => "run the command again later".into(),
            _ => "check the tracker's table in the config".into(),
        };
        let listed = self.body["errorMessages"].as_array().into_iter().flatten();
        let by_field =
            self.body["errors"].as_object().into_iter().flat_map(|errors| errors.values());
        let texts = listed.chain(by_field).chain([&self.body["message"]]).filter_map(Value::as_str);
        let words = texts.flat_map(str::split_whitespace).take(MAX_MESSAGE_WORDS);
        let said: String = words.map(|word| format!(" {word}")).collect();
        Err(Failure::unavailable(format!("HTTP {}{said}", self.status)).hint(hint))
    }
}

/// Empty for what is not a string.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// None for what is not an array.
pub fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map(|items| items.iter()).unwrap_or_default()
}

pub fn not_a_ticket() -> Failure {
    Failure::unavailable("the answer is not a ticket")
        .hint("check the tracker's address in the config")
}
