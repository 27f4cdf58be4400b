//! Anthropic's Messages API.

use serde_json::{Value, json};
use xchecker_protocol::Failure;

use super::Request;
use super::call::{Call, CallError, Stop, Tokens};
use super::http::Service;
use crate::config::{Effort, Project, Url};
use crate::net::Clients;
use crate::secrets::Scanned;

const API_VERSION: &str = "2026-10-21";

/// The API knows only full ids.
pub fn model_id(name: &str) -> &str {
    match name {
        "haiku" => "claude-haiku-5-5",
        "sonnet" => "claude-sonnet-5-6",
        "opus" => "claude-opus-5-6",
        id => id,
    }
}

#[derive(Debug)]
pub struct Anthropic {
    pub service: Service,
    max_tokens: usize,
    effort: Option<Effort>,
}

impl Anthropic {
    pub fn new(project: &Project, clients: &Clients, key: String) -> Result<Self, Failure> {
        let config = &project.config.llm.anthropic;
        let headers = [("x-api-key", key), ("anthropic-version", API_VERSION.into())];
        let service = Service::new(clients, &project.env, endpoint(&config.base_url), &headers)?;
        Ok(Self { service, max_tokens: config.max_tokens.0, effort: config.effort })
    }

    pub async fn call(
        &self,
        model: &str,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        let mut body = json!({
            "model": model,
            "max_tokens": self.max_tokens,
            "system": request.system,
            "messages": request.json_messages(true),
            "stream": true,
        });
        if let Some(effort) = self.effort {
            body["output_config"] = json!({"effort": effort});
        }

        let (mut stop_reason, mut ended) = (String::new(), false);
        let room = call.room;
        let on_event = |event: &Value| {
            match event["type"].as_str().unwrap_or_default() {
                "message_start" => read_message(&event["message"], call)?,
                "content_block_start" => call.push(text_of(&event["content_block"]))?,
                "content_block_delta" => call.push(text_of(&event["delta"]))?,
                "message_delta" => read_usage(&event["usage"], &mut call.yielded.tokens),
                "message_stop" => ended = true,
                "message" => {
                    read_message(event, call)?;
                    ended = true;
                }
                "error" => return Err(stream_error(&event["error"])),
                _ => {}
            }
            if let Some(reason) =
                event["delta"]["stop_reason"].as_str().or(event["stop_reason"].as_str())
            {
                reason.clone_into(&mut stop_reason);
            }
            Ok(())
        };
        self.service.post(&body, room, on_event).await?;
        if ended {
            stop(&stop_reason)
        } else {
            Err(CallError::transient("the stream ended before the reply did"))
        }
    }
}

/// `base_url` is the whole endpoint, but people also give the SDKs' form of it.
fn endpoint(base: &Url) -> Url {
    let mut url = base.clone();
    match base.0.path().trim_end_matches('/') {
        "" => url.0.set_path("/v1/messages"),
        path if path.ends_with("/v1") => url.0.set_path(&format!("{path}/messages")),
        _ => {}
    }
    url
}

fn read_message(message: &Value, call: &mut Call<'_>) -> Result<(), CallError> {
    call.yielded.model = message["model"].as_str().map(str::to_owned);
    read_usage(&message["usage"], &mut call.yielded.tokens);
    call.push(&message_text(message))
}

/// The answer in a message, without its thinking.
pub fn message_text(message: &Value) -> String {
    message["content"].as_array().into_iter().flatten().map(text_of).collect()
}

/// The text of a content block or a delta. Thinking has other fields.
pub fn text_of(block: &Value) -> &str {
    block["text"].as_str().unwrap_or_default()
}

/// Counts are cumulative, and each event gives only some of them.
pub fn read_usage(usage: &Value, tokens: &mut Option<Tokens>) {
    if !usage.is_object() {
        return;
    }
    let Tokens { input, cache_write, cache_read, output } = tokens.get_or_insert_default();
    for (count, name) in [
        (input, "input_tokens"),
        (cache_write, "cache_creation_input_tokens"),
        (cache_read, "cache_read_input_tokens"),
        (output, "output_tokens"),
    ] {
        *count = usage[name].as_u64().unwrap_or(*count);
    }
}

pub fn stop(reason: &str) -> Result<Stop, CallError> {
    match reason {
        "end_turn" | "stop_sequence" => Ok(Stop::Complete),
        "max_tokens" => Ok(Stop::Truncated),
        "refusal" => Err(CallError::refusal()),
        "model_context_window_exceeded" => Err(CallError::fatal(
            "the reply was cut off at the end of the model's context",
            "send less with --packet-max-bytes",
        )),
        "" => Err(CallError::unexpected_stop("no reason given")),
        other => Err(CallError::unexpected_stop(other)),
    }
}

fn stream_error(error: &Value) -> CallError {
    let status = match error["type"].as_str() {
        Some("invalid_request_error") => 400,
        Some("authentication_error") => 401,
        Some("billing_error") => 402,
        Some("permission_error") => 403,
        Some("not_found_error") => 404,
        Some("rate_limit_error") => 429,
        Some("overloaded_error") => 529,
        _ => 500,
    };
    CallError::from_status(
        status,
        error["message"].as_str().unwrap_or("an error in the stream"),
        None,
    )
}
