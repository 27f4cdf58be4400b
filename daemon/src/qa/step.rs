//! One step of a job: its progress, its calls to a model, its writes and its receipt.

use std::time::Instant;

use jiff::Timestamp;
use minijinja::Value;
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{EventKind, Outcome, PhaseReport, Usage};
use xchecker_protocol::qa::QaReceipt;
use xchecker_protocol::{Failure, FailureKind, Stage, VERSION, text};

use super::{Job, folder, prompt};
use crate::llm::{Conversation, FollowUp, Limits, Provider, Request};
use crate::store::{Hash, History};

pub struct Step<'a> {
    pub job: &'a Job<'a>,
    /// Its outcome is `UpToDate` until the step asks or writes, and such a step leaves none.
    pub receipt: QaReceipt,
    /// It fences untrusted text, and is never stored.
    mark: String,
}

impl Job<'_> {
    pub(super) async fn step<T>(
        &self,
        stage: Stage,
        work: impl AsyncFnOnce(&mut Step<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let started = Instant::now();
        (self.on_event)(EventKind::PhaseStarted { phase: stage });
        let receipt = QaReceipt {
            schema_version: "qa-1".into(),
            emitted_at: Timestamp::now(),
            xchecker_version: VERSION.into(),
            spec_id: self.spec.id.clone(),
            step: stage,
            outcome: Outcome::UpToDate,
            exit_code: 0,
            failure: None,
            provider: None,
            model: None,
            usage: Usage::default(),
            elapsed_ms: 0,
            outputs: Default::default(),
            warnings: Vec::new(),
        };
        let mut step =
            Step { job: self, receipt, mark: Hash::of_bytes(super::vault::new_key()?).prefix(12) };
        let result = match self.cancel.is_cancelled() {
            true => Err(Failure::cancelled()),
            false => work(&mut step).await,
        };
        let mut receipt = step.receipt;
        if let Err(failure) = &result {
            (receipt.outcome, receipt.failure) = (Outcome::Failed, Some(failure.clone()));
        }
        let fit = |text: &str| self.project.fit_to_commit(&self.scrubber.without_credentials(text));
        receipt.failure = receipt.failure.map(|failure| failure.map_text(fit));
        receipt.warnings.iter_mut().for_each(|warning| *warning = fit(warning));
        receipt.exit_code = receipt.failure.as_ref().map_or(0, |failure| failure.kind.exit_code());
        receipt.elapsed_ms = started.elapsed().as_millis() as u64;
        // A request that was refused changes nothing, and a mistyped ticket leaves no spec behind.
        let is_refused = receipt.exit_code == FailureKind::Usage.exit_code()
            && receipt.model.is_none()
            && receipt.outputs.is_empty();
        let is_due = receipt.outcome != Outcome::UpToDate && !is_refused && self.spec.exists();
        let recorded = is_due.then(|| folder::record(self.spec, &receipt)).transpose();
        let report = PhaseReport {
            phase: stage,
            outcome: receipt.outcome,
            document: self
                .spec
                .path
                .join(receipt.outputs.keys().next_back().map_or(folder::QA, String::as_str)),
            freshness: None,
            revision: None,
            receipt_id: recorded.clone().ok().flatten(),
            usage: receipt.usage,
            elapsed_ms: receipt.elapsed_ms,
            warnings: receipt.warnings,
        };
        (self.on_event)(EventKind::PhaseFinished(report.clone()));
        self.report.borrow_mut().phases.push(report);
        result
            .and_then(|value| recorded.map(|_| value))
            .map_err(|failure| failure.meaning(format!("{stage} failed")))
    }
}

impl Step<'_> {
    pub fn doing(&self, activity: impl Into<String>) {
        (self.job.on_event)(EventKind::Working {
            phase: self.receipt.step,
            activity: activity.into(),
        });
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.receipt.warnings.contains(&warning) {
            self.receipt.warnings.push(warning);
        }
    }

    /// Dropping the work ends its processes and connections.
    pub async fn unless_cancelled<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        self.job.cancel.run_until_cancelled(work).await.ok_or_else(Failure::cancelled)?
    }

    pub fn prompt(&self, template: &str, values: Value) -> Result<String, Failure> {
        Ok(self.job.scrubber.without_credentials(&prompt::render(template, &self.mark, values)?))
    }

    /// Tells followers to discard the reply so far.
    pub fn announce_retry(&self, reason: &str) {
        let (phase, reason) = (self.receipt.step, self.job.scrubber.without_credentials(reason));
        (self.job.on_event)(EventKind::Retry { phase, reason, delay_ms: 0 });
    }

    /// A model that will not do the work fails the step.
    pub async fn ask(&mut self, prompt: &str, follow_ups: &[FollowUp]) -> Result<String, Failure> {
        let Job { engine, project, spec, cancel, on_event, ref allowance, .. } = *self.job;
        let phase = self.receipt.step;
        let provider = Provider::for_phase(project, &engine.clients, phase)?;
        provider.stands_in.iter().for_each(|why| self.warn(why));
        let request = Request {
            spec_id: spec.id.clone(),
            phase,
            system: prompt::SYSTEM.trim_end().into(),
            prompt: prompt.into(),
            shared_ends: Vec::new(),
            follow_ups: follow_ups.into(),
        };
        if project.config.defaults.debug_packet {
            spec.save_packet(&request.to_text().replace(&self.mark, "MARK"))?;
        }
        self.doing(format!("asking the model {}", provider.model));
        let limits = Limits { allowance, throttle: &engine.throttle, cancel };
        let mut conversation = Conversation::new(project, &provider, phase, limits, on_event);
        let reply = conversation.ask(&request).await;
        let transcript = conversation.transcript;
        self.job.report.borrow_mut().budget_exhausted |= transcript.budget_exhausted;
        self.receipt.usage += transcript.usage;
        self.receipt.provider = Some(provider.kind.to_string());
        self.receipt.model = transcript.model.or(Some(provider.model));
        if self.receipt.outcome == Outcome::UpToDate {
            self.receipt.outcome = Outcome::Unchanged;
        }
        let reply =
            text::after_thinking(&reply?).trim().replace("\r\n", "\n").replace(&self.mark, "");
        match reply.trim_start_matches(['*', '`']).strip_prefix("REFUSED") {
            Some(reason) => Err(Failure::provider(format!(
                "the model refused{}",
                reason.lines().next().unwrap_or_default()
            ))
            .hint("read the story for text that is addressed to a model, and remove that")),
            None => Ok(reply),
        }
    }

    /// A file in `qa/` as a step last wrote it, before any edit.
    pub fn last_written(&self, name: &str) -> Result<Option<String>, Failure> {
        let history = History::of(self.job.spec)?;
        let written = history.accepted(name).find(|version| version.origin == Origin::Written);
        Ok(written.map(|version| history.text(version)))
    }

    /// Replaces a file in `qa/` that was made from `seen`, unless someone has saved it since.
    pub fn write(
        &mut self,
        name: &str,
        seen: Option<&str>,
        text: &str,
        origin: Origin,
    ) -> Result<(), Failure> {
        if seen != Some(text) {
            let within = folder::path(name);
            self.job.spec.replace_seen(&within, seen, text, origin).inspect_err(|_| {
                let _ = self.job.spec.keep(&within, Origin::Superseded, text.as_bytes());
            })?;
            self.wrote(within, text);
        }
        Ok(())
    }

    /// Enters a file in the receipt.
    pub fn wrote(&mut self, within: String, text: &str) {
        self.receipt.outcome = Outcome::Written;
        self.receipt.outputs.insert(within, Hash::of_markdown(text).to_string());
    }
}
