//! One call to a provider: what it has yielded so far, and how it can end.

use std::time::Duration;

use xchecker_protocol::Failure;

/// Filled in as the reply streams, so that a call that is cut off still leaves what was paid for.
#[derive(Debug, Default)]
pub struct Yield {
    pub text: String,
    pub tokens: Option<Tokens>,
    /// The price that the provider itself names, in dollars.
    pub cost: Option<f64>,
    pub model: Option<String>,
    pub program_version: Option<String>,
    pub stderr: String,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tokens {
    /// Neither written to a cache nor read from one.
    pub input: u64,
    pub cache_write: u64,
    pub cache_read: u64,
    pub output: u64,
}

impl Tokens {
    pub fn all_input(self) -> u64 {
        self.input.saturating_add(self.cache_write).saturating_add(self.cache_read)
    }
}

/// What a provider writes to during a call.
pub struct Call<'a> {
    pub yielded: &'a mut Yield,
    /// `stdout_cap_bytes`, less what earlier calls for this reply have used.
    pub room: usize,
    pub on_text: &'a mut dyn FnMut(&str),
}

impl Call<'_> {
    pub fn push(&mut self, delta: &str) -> Result<(), CallError> {
        self.show(delta)?;
        self.yielded.text.push_str(delta);
        Ok(())
    }

    /// Streams text whose final form the provider will give later.
    pub fn show(&mut self, delta: &str) -> Result<(), CallError> {
        self.spend(delta.len())?;
        (self.on_text)(delta);
        Ok(())
    }

    /// Counts bytes against the cap.
    pub fn spend(&mut self, bytes: usize) -> Result<(), CallError> {
        self.room = self.room.checked_sub(bytes).ok_or_else(CallError::overflow)?;
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Complete,
    /// The output limit was reached. The model can be asked to go on.
    Truncated,
}

#[derive(Debug)]
pub struct CallError {
    pub failure: Failure,
    pub retry: Retry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// After a backoff, or after the time that the provider asks for.
    Later(Option<Duration>),
    /// As `Later`, and the provider wants fewer calls from everyone.
    RateLimited(Option<Duration>),
}

impl CallError {
    pub fn fatal(message: impl Into<String>, hint: &str) -> Self {
        Self { failure: Failure::provider(message).hint(hint), retry: Retry::Never }
    }

    pub fn transient(message: impl Into<String>) -> Self {
        Self { retry: Retry::Later(None), ..Self::fatal(message, TRY_AGAIN) }
    }

    pub fn refusal() -> Self {
        Self::fatal(
            "the model refused to answer",
            "reword the idea, or choose another model with --model",
        )
    }

    pub fn overflow() -> Self {
        Self::fatal(
            "the output is longer than stdout_cap_bytes",
            "if that much is expected, raise --stdout-cap-bytes",
        )
    }

    pub fn unexpected_stop(reason: &str) -> Self {
        Self::fatal(format!("the model stopped without finishing ({reason})"), TRY_AGAIN)
    }

    /// What an HTTP status means, whether it reached us or a provider's program.
    pub fn from_status(status: u16, message: &str, wait: Option<Duration>) -> Self {
        let (retry, hint) = match status {
            429 => (
                Retry::RateLimited(wait),
                "wait for the rate limit to pass, then run the command again",
            ),
            408 | 409 | 500.. => (Retry::Later(wait), TRY_AGAIN),
            402 if wait.is_some() => (Retry::Later(wait), TRY_AGAIN),
            402 => (Retry::Never, "add credit to the account"),
            401 | 403 => {
                (Retry::Never, "check the key or the login; `xc doctor` shows which is used")
            }
            404 => (Retry::Never, "check the model's name, and base_url if you set one"),
            300..=399 => (
                Retry::Never,
                "redirects are not followed, since the key would go along; set base_url to the new address",
            ),
            _ if status == 413
                || ["context", "too long"].iter().any(|sign| message.contains(sign)) =>
            {
                (
                    Retry::Never,
                    "send less with --packet-max-bytes, or use a model with a larger context",
                )
            }
            _ => (Retry::Never, "check the provider's settings with `xc doctor`"),
        };
        Self { retry, ..Self::fatal(format!("HTTP {status}: {message}"), hint) }
    }
}

pub const TRY_AGAIN: &str = "run the command again; finished phases are not redone";
