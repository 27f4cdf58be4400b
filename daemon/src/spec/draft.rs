//! The phases that a model writes: from packet to accepted document.

use xchecker_protocol::job::{EventKind, Goal, WaitCause};
use xchecker_protocol::{Failure, FailureKind, Phase};

use super::brief::{Basis, Brief};
use super::fixup::{Misplaced, Proposal};
use super::run::Run;
use super::snapshot::Snapshot;
use super::{handover, outline, prompt, validate};
use crate::llm::{Conversation, FollowUp, Progress, Provider, Request, Transcript};
use crate::store::receipt::{Inputs, LlmRecord, Receipt};
use crate::store::{Hash, document_path};

const MAX_REPAIRS: usize = 2;

pub struct Draft<'a> {
    pub run: &'a Run<'a>,
    pub snapshot: &'a Snapshot,
    pub phase: Phase,
    pub receipt: &'a mut Receipt,
}

impl Draft<'_> {
    pub async fn write(mut self) -> Result<(), Failure> {
        let (document, inputs) = match &self.run.request.goal {
            Goal::Reply { text, .. } => self.take_reply(text)?,
            _ => (self.ask_provider().await?, self.snapshot.inputs(self.phase)),
        };
        let document = match self.phase {
            Phase::Final => {
                handover::with_computed(&document, self.snapshot, &Proposal::current(self.snapshot))
            }
            Phase::Tasks => outline::with_ticks_of(
                self.snapshot.document(Phase::Tasks).unwrap_or_default(),
                &document,
            ),
            _ => document,
        };
        let within = document_path(self.phase);
        if self.run.spec.text(&within)?.as_deref().map(Hash::of_markdown)
            != self.snapshot.document(self.phase).map(Hash::of_markdown)
        {
            let failure = Failure::failed(
                "the document was edited while the model was writing, so that version stays",
            );
            return Err(self.set_aside(&document, "superseded", failure));
        }
        self.run.spec.replace(&within, &document)?;
        self.receipt.wrote(&document, inputs);
        Ok(())
    }

    /// A reply that the user brings from a chat window.
    fn take_reply(&mut self, reply: &str) -> Result<(String, Inputs), Failure> {
        let run = self.run;
        let basis = Basis::take(run.spec, self.phase)?;
        self.receipt.llm = Some(LlmRecord { provider: "manual".into(), ..LlmRecord::default() });
        self.receipt.model_full_name = "unknown".into();
        let inputs = match basis {
            Some(Basis { inputs, packet, .. }) => {
                self.receipt.packet = packet;
                inputs
            }
            None => self.snapshot.inputs(self.phase),
        };
        let document = validate::document_in(&run.project.scanner.redact(reply));
        let findings = self.judge(&document)?;
        self.settle(document, findings).map(|document| (document, inputs))
    }

    async fn ask_provider(&mut self) -> Result<String, Failure> {
        let (run, phase) = (self.run, self.phase);
        let request = self.brief()?;
        let provider = Provider::for_phase(run.project, &run.engine.clients, phase)?;
        self.announce_packet();
        self.receipt.warnings.extend(provider.stands_in.clone());
        run.log(phase, || format!("calling {} with the model {}", provider.kind, provider.model));

        let on_progress = |progress| match progress {
            Progress::Text(delta) if delta.is_empty() => {}
            Progress::Text(delta) => run.emit(EventKind::Text { phase, delta }),
            Progress::Usage(usage) => run.emit(EventKind::Usage { phase, usage }),
            Progress::Paused(pause) => run.emit(EventKind::Waiting {
                cause: WaitCause::RateLimit,
                reason: format!(
                    "{} is limiting the rate, for another {:.1} s",
                    provider.kind,
                    pause.as_secs_f64()
                ),
            }),
            Progress::Retry { reason, delay } => {
                run.emit(EventKind::Retry {
                    phase,
                    reason: run.redact(&reason),
                    delay_ms: delay.as_millis() as u64,
                });
            }
        };
        let mut conversation =
            Conversation::new(run.project, &provider, phase, run.limits(), &on_progress);
        let outcome = self.converse(&mut conversation, request).await;
        self.account(&provider, &conversation.transcript);
        outcome.map_err(|failure| match conversation.transcript.unfinished.trim() {
            "" => failure,
            unfinished => self.set_aside(&run.redact(unfinished), "unfinished", failure),
        })
    }

    /// Builds the packet and the request, and records them.
    fn brief(&mut self) -> Result<Request, Failure> {
        let (run, phase) = (self.run, self.phase);
        let brief = Brief::new(run.engine, run.project, self.snapshot, phase)?;
        self.receipt.packet = brief.manifest();
        let request = brief.request()?;
        self.receipt.warnings.extend(brief.packet.withheld());

        if run.project.config.defaults.debug_packet {
            run.spec.save_packet(&request.to_text())?;
        }
        Ok(Request::clone(&request))
    }

    fn announce_packet(&self) {
        let (run, phase) = (self.run, self.phase);
        let manifest = &self.receipt.packet;
        run.emit(EventKind::PacketBuilt {
            phase,
            files: manifest.distinct_files(),
            left_out: manifest.left_out_count,
            bytes: manifest.used_bytes,
            lines: manifest.used_lines,
        });
        for file in &manifest.files {
            run.log(phase, || {
                format!("sending {} {}", file.path, file.range.as_deref().unwrap_or("(whole)"))
            });
        }
    }

    /// In strict mode, a reply with findings goes back to the model with them.
    async fn converse(
        &mut self,
        conversation: &mut Conversation<'_>,
        mut request: Request,
    ) -> Result<String, Failure> {
        let mut repairs = 0;
        loop {
            let document = validate::document_in(&conversation.ask(&request).await?);
            let findings = self.judge(&document)?;
            if self.phase == Phase::Review {
                let review = self.with_diffs_placed(conversation, request, document).await?;
                return self.settle(review, findings);
            }
            if findings.is_empty() || !self.is_strict() || repairs == MAX_REPAIRS {
                return self.settle(document, findings);
            }
            repairs += 1;
            self.keep(&document, "rejected")?;
            let reason = format!("the reply failed validation: {}", findings.join("; "));
            self.run.emit(EventKind::Retry { phase: self.phase, reason, delay_ms: 0 });
            request.follow_ups =
                vec![FollowUp { reply: document, response: prompt::repair(&findings)? }];
        }
    }

    /// Diffs that cannot be placed go back to the model once. The review is paid for, and so
    /// stands whatever comes of that.
    async fn with_diffs_placed(
        &mut self,
        conversation: &mut Conversation<'_>,
        mut request: Request,
        review: String,
    ) -> Result<String, Failure> {
        let run = self.run;
        let Some(misplaced) = Misplaced::in_review(run, &review) else { return Ok(review) };
        let reasons = misplaced.reasons(&self.receipt.packet);
        run.emit(EventKind::Retry { phase: self.phase, reason: reasons.join("; "), delay_ms: 0 });
        request.follow_ups =
            vec![FollowUp { reply: review.clone(), response: prompt::misplaced(&reasons)? }];
        let answer = match conversation.ask(&request).await {
            Ok(answer) => validate::document_in(&answer),
            Err(failure) if failure.kind == FailureKind::Cancelled => {
                return Err(self.set_aside(&review, "unfinished", failure));
            }
            Err(failure) => {
                self.receipt.warnings.push(failure.meaning("its diffs were not corrected").message);
                return Ok(review);
            }
        };
        let (kept, rejected) = match misplaced.corrected_by(&answer) {
            Some(corrected) => (corrected, review),
            None => (review, answer),
        };
        self.keep(&rejected, "rejected")?;
        Ok(kept)
    }

    fn is_strict(&self) -> bool {
        self.run.project.config.defaults.strict_validation
    }

    /// The findings on a reply that is an attempt at the document at all.
    fn judge(&mut self, document: &str) -> Result<Vec<String>, Failure> {
        if document.trim().is_empty() {
            return Err(Failure::provider("the reply is empty").hint("run the command again"));
        }
        if validate::is_refusal(document) {
            let failure = Failure::provider("the model refused to answer")
                .hint("reword the idea, or choose another model with --model");
            return Err(self.set_aside(document, "rejected", failure));
        }
        Ok(validate::findings(self.phase, document))
    }

    /// Accepts the last reply, or sets it aside.
    fn settle(&mut self, document: String, findings: Vec<String>) -> Result<String, Failure> {
        let current = self.snapshot.document(self.phase).unwrap_or_default();
        let failure = if self.is_strict() && !findings.is_empty() {
            Failure::failed(format!("the reply failed strict validation: {}", findings.join("; ")))
                .hint("choose a stronger model with --model, or pass --no-strict-validation")
        } else if let Some(lost) = validate::lost_structure(self.phase, current, &document) {
            Failure::failed(format!("the reply has no {lost}, so the current document stays"))
                .hint("run the phase again")
        } else {
            self.receipt
                .warnings
                .extend(findings.into_iter().map(|finding| format!("validation: {finding}")));
            if document.contains("[REDACTED:") && !current.contains("[REDACTED:") {
                self.receipt.warnings.push("the reply held a secret, which was redacted".into());
            }
            return Ok(document);
        };
        Err(self.set_aside(&document, "rejected", failure))
    }

    fn keep(&mut self, reply: &str, reason: &str) -> Result<String, Failure> {
        let kept = self.run.spec.keep(&document_path(self.phase), reason, reply.as_bytes())?;
        self.receipt.kept.push(kept.clone());
        Ok(self.run.spec.public_path(&kept))
    }

    /// Keeps a reply that was paid for and is not used, and has the failure point to it.
    fn set_aside(&mut self, reply: &str, reason: &str, failure: Failure) -> Failure {
        match self.keep(reply, reason) {
            Ok(path) => failure.at(path),
            Err(unkept) => {
                self.receipt.warnings.push(unkept.message);
                failure
            }
        }
    }

    fn account(&mut self, provider: &Provider, transcript: &Transcript) {
        let (config, usage) = (&self.run.project.config, transcript.usage);
        let model = self.run.redact(transcript.model.as_ref().unwrap_or(&provider.model));
        self.receipt.stderr_redacted =
            Some(transcript.stderr.trim().to_owned()).filter(|stderr| !stderr.is_empty());
        self.receipt.claude_cli_version = transcript.program_version.clone().unwrap_or_default();
        self.receipt.model_alias = Some(provider.requested.clone()).filter(|alias| *alias != model);
        self.receipt.llm = Some(LlmRecord {
            provider: provider.kind.to_string(),
            model_used: Some(model.clone()),
            fallback_from: provider.stands_in.is_some().then(|| config.llm.provider.to_string()),
            calls: usage.calls,
            tokens_input: usage.tokens_input,
            tokens_output: usage.tokens_output,
            cost_usd: usage.cost_usd,
            estimated: usage.estimated,
            budget_exhausted: transcript.budget_exhausted,
            timeout_seconds: Some(config.phase_timeout(self.phase).as_secs()),
            ..LlmRecord::default()
        });
        self.receipt.model_full_name = model;
    }
}
