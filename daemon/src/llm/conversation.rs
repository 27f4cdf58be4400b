//! Gets whole replies from a provider within a phase's time: retries what is transient, continues
//! what is cut off, and counts every call.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use xchecker_protocol::job::{EventKind, Usage, WaitCause};
use xchecker_protocol::{Failure, FailureKind, Stage};

use super::budget::{Charge, Refused};
use super::call::{Call, CallError, Retry, Stop, TRY_AGAIN, Yield};
use super::{Allowance, FollowUp, Provider, Request, Throttle, price};
use crate::config::Project;
use crate::secrets::{Outgoing, Scanned, StreamRedactor};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const CONTINUE: &str = include_str!("continue.md");

/// What a conversation's calls have come to, however it ended.
#[derive(Debug, Default)]
pub struct Transcript {
    pub usage: Usage,
    pub model: Option<String>,
    pub program_version: Option<String>,
    pub stderr: String,
    /// The text of a reply that never became whole. Not redacted.
    pub unfinished: String,
    pub budget_exhausted: bool,
}

/// What may hold a call back, or end it.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub allowance: &'a Allowance<'a>,
    pub throttle: &'a Throttle,
    pub cancel: &'a CancellationToken,
}

pub struct Conversation<'a> {
    project: &'a Project,
    provider: &'a Provider,
    phase: Stage,
    deadline: Instant,
    limits: Limits<'a>,
    on_event: &'a dyn Fn(EventKind),
    pub transcript: Transcript,
}

impl<'a> Conversation<'a> {
    /// The phase's timeout runs from here.
    pub fn new(
        project: &'a Project,
        provider: &'a Provider,
        phase: Stage,
        limits: Limits<'a>,
        on_event: &'a dyn Fn(EventKind),
    ) -> Self {
        let deadline = Instant::now() + project.config.phase_timeout(phase);
        Self {
            project,
            provider,
            phase,
            deadline,
            limits,
            on_event,
            transcript: Transcript::default(),
        }
    }

    /// A whole reply, redacted.
    pub async fn ask(&mut self, request: &Request) -> Result<String, Failure> {
        let scanner = &self.project.scanner;
        let max_turns = self.project.config.max_turns(self.phase);
        // One redactor spans the continuations, since a cut can fall inside a secret.
        let mut redactor = scanner.stream();
        let mut reply = String::new();
        for _ in 0..max_turns {
            let mut request = request.clone();
            if !reply.is_empty() {
                request.follow_ups.push(FollowUp {
                    reply: scanner.redact(&reply).into_owned(),
                    response: CONTINUE.into(),
                });
            }
            let request = request.scanned(scanner)?;
            let (piece, ending) = self.call_with_retries(&request, &reply, &mut redactor).await;
            let wrote_nothing = piece.trim().is_empty();
            join(&mut reply, &piece);
            self.transcript.unfinished.clone_from(&reply);
            match ending? {
                Stop::Complete if reply.trim().is_empty() => {
                    return Err(self.failure("the reply is empty", TRY_AGAIN));
                }
                Stop::Complete => {
                    self.transcript.unfinished.clear();
                    self.show(redactor.finish());
                    return Ok(scanner.redact(&reply).into_owned());
                }
                Stop::Truncated if wrote_nothing => break,
                Stop::Truncated => {}
            }
        }
        Err(self.failure(
            "the reply was cut off at the output limit",
            "raise max_tokens in the provider's table, or --max-turns",
        ))
    }

    fn show(&self, delta: String) {
        if !delta.is_empty() {
            (self.on_event)(EventKind::Text { phase: self.phase, delta });
        }
    }

    fn failure(&self, message: &str, hint: &str) -> Failure {
        Failure::provider(format!("{}: {message}", self.provider.kind)).hint(hint)
    }

    /// The text of the last attempt, and how that ended. `earlier` is what it continues.
    async fn call_with_retries(
        &mut self,
        request: &Scanned<Request>,
        earlier: &str,
        redactor: &mut StreamRedactor,
    ) -> (String, Result<Stop, Failure>) {
        let mut retries = 0;
        loop {
            let (text, ending) = self.call(request, earlier.len(), redactor).await;
            let CallError { failure, retry } = match ending {
                Ok(stop) => return (text, Ok(stop)),
                Err(error) => error,
            };
            let delay = match retry {
                Retry::Never => return (text, Err(failure)),
                Retry::Later(asked) | Retry::RateLimited(asked) => {
                    asked.unwrap_or_else(|| backoff(retries))
                }
            };
            if delay >= self.deadline - Instant::now() {
                let hint = format!(
                    "the next try would be in {} s, past the phase's timeout; run the command again then",
                    delay.as_secs()
                );
                return (text, Err(failure.hint(hint)));
            }
            if let Retry::RateLimited(_) = retry {
                self.limits.throttle.pause(self.provider, delay);
            }
            if retries == self.project.config.llm.max_retries.0 {
                return (text, Err(failure));
            }
            retries += 1;
            let reason = self.project.scanner.redact(&failure.message).into_owned();
            (self.on_event)(EventKind::Retry {
                phase: self.phase,
                reason,
                delay_ms: delay.as_millis() as u64,
            });
            *redactor = self.project.scanner.stream();
            self.show(redactor.push(earlier));
            if let Err(failure) = self.unless_interrupted(sleep(delay)).await {
                return (text, Err(failure));
            }
        }
    }

    async fn call(
        &mut self,
        request: &Scanned<Request>,
        used: usize,
        redactor: &mut StreamRedactor,
    ) -> (String, Result<Stop, CallError>) {
        let config = &self.project.config;
        let sent_bytes = request.texts().map(str::len).sum();
        let charge = match self.take_turn(sent_bytes).await {
            Ok(charge) => charge,
            Err(failure) => {
                return (String::new(), Err(CallError { failure, retry: Retry::Never }));
            }
        };
        let mut yielded = Yield::default();
        let mut call = Call {
            yielded: &mut yielded,
            room: config.defaults.stdout_cap_bytes.0.saturating_sub(used),
            on_text: &mut |delta| self.show(redactor.push(delta)),
        };
        let ending = match self.unless_interrupted(self.provider.call(request, &mut call)).await {
            Ok(ending) => ending.map_err(|error| CallError {
                failure: error.failure.meaning(self.provider.kind),
                ..error
            }),
            Err(failure) => Err(CallError { failure, retry: Retry::Never }),
        };

        let used = price::usage(self.project, self.provider, sent_bytes, &yielded);
        self.limits.allowance.settle(charge, used);
        let transcript = &mut self.transcript;
        transcript.usage += used;
        transcript.model = yielded.model.or(transcript.model.take());
        transcript.program_version = yielded.program_version.or(transcript.program_version.take());
        transcript.stderr = yielded.stderr;
        (self.on_event)(EventKind::Usage { phase: self.phase, usage: transcript.usage });
        (yielded.text, ending)
    }

    /// Waits out the provider's rate limit, then enters the call in the ledger.
    async fn take_turn(&mut self, sent_bytes: usize) -> Result<Charge<'a>, Failure> {
        while let Some(pause) = self.limits.throttle.remaining(self.provider) {
            let (provider, seconds) = (self.provider.kind, pause.as_secs_f64());
            let reason = format!("{provider} is limiting the rate, for another {seconds:.1} s");
            (self.on_event)(EventKind::Waiting { cause: WaitCause::RateLimit, reason });
            self.unless_interrupted(sleep(pause.mul_f64(1.0 + fastrand::f64() / 10.0))).await?;
        }
        let estimate = price::estimate(self.project, self.provider, sent_bytes);
        let charged =
            self.unless_interrupted(self.limits.allowance.charge(self.provider, estimate)).await?;
        charged.map_err(|refused| match refused {
            Refused::Exhausted(failure) => {
                self.transcript.budget_exhausted = true;
                failure
            }
            Refused::Unrecorded(failure) => failure,
        })
    }

    /// Dropping a call closes its connection or ends its processes.
    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            () = self.limits.cancel.cancelled() => Err(Failure::cancelled()),
            () = sleep_until(self.deadline) => {
                let seconds = self.project.config.phase_timeout(self.phase).as_secs();
                let message = format!("{} did not finish within {seconds} s", self.provider.kind);
                Err(Failure::new(FailureKind::PhaseTimeout, message).hint("raise --phase-timeout, or choose a faster model"))
            }
            result = work => Ok(result),
        }
    }
}

/// Doubles with each retry. The jitter keeps parallel jobs from returning together.
fn backoff(retries: usize) -> Duration {
    (FIRST_BACKOFF * (1 << retries.min(6))).mul_f64(0.75 + fastrand::f64() / 2.0)
}

/// Adds a continuation, allowing for a model that starts over or repeats the line that was cut.
fn join(reply: &mut String, piece: &str) {
    let title = reply.lines().next().filter(|line| line.starts_with("# "));
    let cut_line = reply.rsplit('\n').next().unwrap_or_default();
    if title.is_some() && title == piece.trim_start().lines().next() {
        reply.clear();
    } else if cut_line.trim().len() >= 8 && piece.starts_with(cut_line) {
        reply.truncate(reply.len() - cut_line.len());
    }
    reply.push_str(piece);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continuation_never_repeats_text() {
        for piece in ["re.\n", "It was cut here.\n", "# Title\nIt was cut here.\n"] {
            let mut reply = "# Title\nIt was cut he".to_owned();
            join(&mut reply, piece);
            assert_eq!(reply, "# Title\nIt was cut here.\n");
        }
    }
}
