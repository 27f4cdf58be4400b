//! One attempt's dealings with a model: the calls, what they cost, and the replies that are not used.

use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::EventKind;

use super::brief::Brief;
use super::run::Run;
use super::validate;
use crate::llm::{Conversation, Provider, Request, Transcript};
use crate::store::receipt::{LlmRecord, Receipt};

pub struct Desk<'a> {
    pub run: &'a Run<'a>,
    pub receipt: &'a mut Receipt,
    /// The file that the replies are for, within the spec's folder.
    pub within: String,
}

impl Desk<'_> {
    /// Has `talk` put the brief to the phase's provider, and accounts for that however it ends.
    pub async fn consult<T>(
        &mut self,
        brief: &Brief<'_>,
        talk: impl AsyncFnOnce(&mut Self, &mut Conversation<'_>, Request) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        let request = self.request_for(brief)?;
        let provider = Provider::for_phase(run.project, &run.engine.clients, phase.into())?;
        self.announce_packet();
        self.receipt.warnings.extend(provider.stands_in.clone());
        run.log(phase, || format!("calling {} with the model {}", provider.kind, provider.model));

        let on_event = |event| run.emit(event);
        let mut conversation =
            Conversation::new(run.project, &provider, phase.into(), run.limits(), &on_event);
        let outcome = talk(self, &mut conversation, request).await;
        self.account(&provider, &conversation.transcript);
        outcome.map_err(|failure| match conversation.transcript.unfinished.trim() {
            "" => failure,
            unfinished => self.set_aside(&run.redact(unfinished), Origin::Unfinished, failure),
        })
    }

    fn request_for(&mut self, brief: &Brief<'_>) -> Result<Request, Failure> {
        self.receipt.packet = brief.manifest();
        let request = brief.request()?;
        self.receipt.warnings.extend(brief.packet.withheld());
        if self.run.project.config.defaults.debug_packet {
            self.run.spec.save_packet(&request.to_text())?;
        }
        Ok(Request::clone(&request))
    }

    fn announce_packet(&self) {
        let (run, phase) = (self.run, self.receipt.phase);
        let manifest = &self.receipt.packet;
        run.emit(EventKind::PacketBuilt {
            phase: phase.into(),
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

    /// Tells followers to discard the reply so far.
    pub fn announce_retry(&self, reason: &str) {
        let (phase, reason) = (self.receipt.phase, self.run.redact(reason));
        self.run.emit(EventKind::Retry { phase: phase.into(), reason, delay_ms: 0 });
    }

    /// Fails for a reply that is no attempt at the task at all.
    pub fn require_an_attempt(&mut self, reply: &str) -> Result<(), Failure> {
        let reply = validate::document_in(reply);
        if reply.trim().is_empty() {
            return Err(Failure::provider("the reply is empty").hint("run the command again"));
        }
        if validate::is_refusal(&reply) {
            let failure = Failure::provider("the model refused to answer")
                .hint("reword what you asked for, or choose another model with --model");
            return Err(self.set_aside(&reply, Origin::Rejected, failure));
        }
        Ok(())
    }

    pub fn keep(&mut self, reply: &str, origin: Origin) -> Result<String, Failure> {
        let kept = self.run.spec.keep(&self.within, origin, reply.as_bytes())?;
        self.receipt.kept.push(kept.clone());
        Ok(self.run.spec.public_path(&kept))
    }

    /// Keeps a reply that was paid for and is not used, and has the failure point to it.
    pub fn set_aside(&mut self, reply: &str, origin: Origin, failure: Failure) -> Failure {
        match self.keep(reply, origin) {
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
        if let Some(wsl) = provider.program().and_then(|program| program.wsl.as_ref()) {
            (self.receipt.runner, self.receipt.runner_distro) = ("wsl".into(), wsl.distro.clone());
        }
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
            timeout_seconds: Some(config.phase_timeout(self.receipt.phase.into()).as_secs()),
            ..LlmRecord::default()
        });
        self.receipt.model_full_name = model;
    }
}
