//! How a request fails: what the user is told, and the exit code that goes with it.

use std::fmt;

use jsonrpsee::types::ErrorObjectOwned;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The class of a failure. Each has its own exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Exit 1: a check failed, or the work could not be done for a reason not listed here.
    #[serde(rename = "unknown")]
    Failed,
    /// Exit 2: a bad flag, id, config or order of phases. Nothing was changed.
    #[serde(rename = "cli_args")]
    Usage,
    /// Exit 7: what must be sent does not fit the packet limits.
    PacketOverflow,
    /// Exit 8: what would be sent holds a secret.
    SecretDetected,
    /// Exit 9: someone else is working on the spec. Nothing was changed.
    LockHeld,
    /// Exit 10: the phase ran out of time.
    PhaseTimeout,
    /// Exit 69: a tracker, Playwright or the application under test is missing or out of order.
    Unavailable,
    /// Exit 70: the provider gave no usable reply.
    #[serde(rename = "claude_failure")]
    Provider,
    /// Exit 130: the job was cancelled.
    Cancelled,
}

impl FailureKind {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Failed => 1,
            Self::Usage => 2,
            Self::PacketOverflow => 7,
            Self::SecretDetected => 8,
            Self::LockHeld => 9,
            Self::PhaseTimeout => 10,
            Self::Unavailable => 69,
            Self::Provider => 70,
            Self::Cancelled => 130,
        }
    }
}

/// What went wrong, where, and what to do next.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// `path` or `path:line`.
    pub location: Option<String>,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), location: None, hint: None }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Failed, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Usage, message)
    }

    pub fn provider(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Provider, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Unavailable, message)
    }

    pub fn cancelled() -> Self {
        Self::new(FailureKind::Cancelled, "the job was cancelled")
    }

    /// For a client whose stream of a job's events has ended before the job.
    pub fn daemon_gone() -> Self {
        Self::failed("the daemon went away during the job")
            .hint("run it again; finished phases are not redone")
    }

    /// Passes all of its text through `change`.
    #[must_use]
    pub fn map_text(mut self, change: impl Fn(&str) -> String) -> Self {
        for text in [&mut self.message].into_iter().chain(&mut self.location).chain(&mut self.hint)
        {
            *text = change(text);
        }
        self
    }

    #[must_use]
    pub fn at(mut self, location: impl Into<String>) -> Self {
        self.location = Some(location.into());
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// All of it as plain text.
    pub fn with_hint(&self) -> String {
        let hint = self.hint.as_ref().map(|hint| format!("\nhint: {hint}"));
        format!("{self}{}", hint.unwrap_or_default())
    }

    /// Puts the consequence before the cause: "design was not run: …".
    #[must_use]
    pub fn meaning(mut self, consequence: impl fmt::Display) -> Self {
        self.message = format!("{consequence}: {}", self.message);
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{} ({location})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Failure {}

/// On the wire, the error's `code` is the exit code and its `data` is the whole failure.
impl From<Failure> for ErrorObjectOwned {
    fn from(failure: Failure) -> Self {
        let code = failure.kind.exit_code().into();
        Self::owned(code, failure.message.clone(), Some(failure))
    }
}

impl From<jsonrpsee::core::ClientError> for Failure {
    fn from(error: jsonrpsee::core::ClientError) -> Self {
        let jsonrpsee::core::ClientError::Call(object) = error else {
            return Self::failed(format!("lost the connection to the daemon: {error}"))
                .hint("run the command again; `xc daemon logs` may show why it went");
        };
        let data = object.data().map_or("", |data| data.get());
        serde_json::from_str(data).unwrap_or_else(|_| {
            Self::failed(format!("the daemon answered: {} {data}", object.message()))
                .hint("see `xc daemon logs`")
        })
    }
}
