//! The chat completions API, as OpenRouter, OpenAI, Ollama, llama.cpp and vLLM speak it.

use serde_json::{Value, json};
use xchecker_protocol::Failure;

use super::Request;
use super::call::{Call, CallError, Stop, Tokens};
use super::http::Service;
use crate::config::{Project, Temperature, TokenLimitField, Url};
use crate::net::Clients;
use crate::secrets::Scanned;

#[derive(Debug)]
pub struct ChatCompletions {
    pub service: Service,
    max_tokens: (TokenLimitField, usize),
    temperature: Option<Temperature>,
}

pub struct Settings<'a> {
    pub base_url: &'a Url,
    pub key: Option<String>,
    pub max_tokens: usize,
    pub max_tokens_field: Option<TokenLimitField>,
    pub temperature: Option<Temperature>,
}

impl ChatCompletions {
    pub fn new(
        project: &Project,
        clients: &Clients,
        settings: Settings<'_>,
    ) -> Result<Self, Failure> {
        // OpenAI's reasoning models refuse the old name, and Ollama knows no other.
        let field = settings.max_tokens_field.unwrap_or(match settings.base_url.host() {
            "api.openai.com" | "openrouter.ai" => TokenLimitField::MaxCompletionTokens,
            _ => TokenLimitField::MaxTokens,
        });
        let authorization = settings.key.map(|key| ("authorization", format!("Bearer {key}")));
        Ok(Self {
            service: Service::new(
                clients,
                &project.env,
                endpoint(settings.base_url),
                authorization.as_slice(),
            )?,
            max_tokens: (field, settings.max_tokens),
            temperature: settings.temperature,
        })
    }

    pub async fn call(
        &self,
        model: &str,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        // OpenRouter's names for Claude. Other models cache a prefix unasked.
        let mut messages = request.json_messages(model.starts_with("anthropic/"));
        messages.insert(0, json!({"role": "system", "content": request.system}));
        let mut body = json!({
            "model": model,
            "messages": messages,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        body[self.max_tokens.0.to_string()] = self.max_tokens.1.into();
        if let Some(temperature) = self.temperature {
            body["temperature"] = json!(temperature);
        }

        let mut finish_reason = None;
        let room = call.room;
        let on_chunk = |chunk: &Value| {
            if let Some(reason) = read_chunk(chunk, call)? {
                finish_reason = Some(reason.to_owned());
            }
            Ok(())
        };
        self.service.post(&body, room, on_chunk).await?;
        match finish_reason.as_deref() {
            Some("stop") => Ok(Stop::Complete),
            Some("length") => Ok(Stop::Truncated),
            Some("content_filter") => Err(CallError::refusal()),
            Some("error") => {
                Err(CallError::transient("the provider failed in the middle of the reply"))
            }
            Some(other) => Err(CallError::unexpected_stop(other)),
            None => Err(CallError::transient("the stream ended before the reply did")),
        }
    }
}

/// Accepts the whole endpoint, the `…/v1` that SDKs take, or the server's bare address.
fn endpoint(base: &Url) -> Url {
    let mut url = base.clone();
    match base.0.path().trim_end_matches('/') {
        "" => url.0.set_path("/v1/chat/completions"),
        path if path.ends_with("/completions") => url.0.set_path(path),
        path => url.0.set_path(&format!("{path}/chat/completions")),
    }
    url
}

/// Takes in a chunk, and returns its finish reason if it has one.
fn read_chunk<'a>(chunk: &'a Value, call: &mut Call<'_>) -> Result<Option<&'a str>, CallError> {
    let choice = &chunk["choices"][0];
    if let Some(error) =
        [&chunk["error"], &choice["error"]].into_iter().find(|error| !error.is_null())
    {
        let status = error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500);
        let message =
            error["message"].as_str().or(error.as_str()).unwrap_or("an error in the stream");
        return Err(CallError::from_status(status, message, None));
    }
    if let Some(model) = chunk["model"].as_str() {
        call.yielded.model.get_or_insert_with(|| model.to_owned());
    }
    let usage = &chunk["usage"];
    if let Some(prompt) = usage["prompt_tokens"].as_u64() {
        let cache_read = usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        let output = usage["completion_tokens"].as_u64().unwrap_or(0);
        call.yielded.tokens = Some(Tokens {
            input: prompt.saturating_sub(cache_read),
            cache_write: 0,
            cache_read,
            output,
        });
        call.yielded.cost = usage["cost"].as_f64();
    }
    let message = choice.get("delta").unwrap_or(&choice["message"]);
    if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) {
        return Err(CallError::refusal());
    }
    call.push(message["content"].as_str().unwrap_or_default())?;
    Ok(choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_of_a_base_url_reaches_the_endpoint() {
        for base in ["", "/", "/v1", "/v1/", "/v1/chat/completions"] {
            let url = endpoint(&Url::trusted(&format!("http://localhost:11434{base}")));
            assert_eq!(url.0.as_str(), "http://localhost:11434/v1/chat/completions");
        }
    }
}
