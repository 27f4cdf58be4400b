//! The phases that a model writes: from packet to accepted document.

use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{Goal, Outcome};
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, FailureKind, Phase};

use super::brief::{self, Basis, Brief, Task};
use super::desk::Desk;
use super::fixup::{Misplaced, Proposal};
use super::input::Input;
use super::revision::{self, Revised, Unusable};
use super::run::Run;
use super::snapshot::Snapshot;
use super::{handover, prompt, validate};
use crate::llm::{Conversation, FollowUp, Request};
use crate::store::receipt::{LlmRecord, Receipt};
use crate::store::{Hash, History, StoreError};

const MAX_REPAIRS: usize = 2;

pub async fn write(
    run: &Run<'_>,
    snapshot: &Snapshot,
    receipt: &mut Receipt,
) -> Result<Outcome, Failure> {
    let phase = receipt.phase;
    let _drafting = run.engine.doings.drafting(snapshot, phase);
    let draft = Draft {
        run,
        snapshot,
        phase,
        task: Task::of(run.request, snapshot, phase),
        current: brief::shown(snapshot, phase).unwrap_or_default(),
    };
    let desk = &mut Desk { run, receipt, within: phase.document_path() };
    if let Goal::Reply { text, .. } = &run.request.goal {
        return draft.take_reply(desk, text);
    }
    let brief = Brief::new(run.engine, run.project, snapshot, phase, draft.task)?;
    let talk = async |desk: &mut Desk<'_>, conversation: &mut Conversation<'_>, request| {
        let basis = brief.keep_given(run.spec)?;
        Ok((draft.converse(desk, conversation, request).await?, basis))
    };
    let (document, basis) = desk.consult(&brief, talk).await?;
    let outcome = draft.commit(desk, document, basis)?;
    brief.keep_excerpts();
    Ok(outcome)
}

struct Draft<'a> {
    run: &'a Run<'a>,
    snapshot: &'a Snapshot,
    phase: Phase,
    task: Task<'a>,
    /// Empty if there is no document yet.
    current: String,
}

/// What stands between a reply and the document.
enum Objection {
    Unusable(Unusable),
    /// What strict validation has found.
    Findings(Vec<String>),
}

impl Draft<'_> {
    /// A reply that the user brings from a chat window.
    fn take_reply(&self, desk: &mut Desk<'_>, reply: &str) -> Result<Outcome, Failure> {
        let Self { run, snapshot, phase, .. } = *self;
        let basis = Basis::of_reply(run.spec, snapshot, phase)?;
        desk.receipt.llm = Some(LlmRecord { provider: "manual".into(), ..LlmRecord::default() });
        desk.receipt.model_full_name = "unknown".into();
        desk.receipt.packet = basis.packet.clone();
        let reply = run.redact(reply);
        let document = match self.judge(desk, &reply)? {
            Ok(document) => document,
            Err(objection) => return Err(self.give_up(desk, &reply, objection)),
        };
        let outcome = self.commit(desk, document, basis)?;
        Basis::forget(run.spec, phase)?;
        Ok(outcome)
    }

    /// A revision that cannot be used is asked for once more, whole. In strict mode, a reply with
    /// findings goes back with them.
    async fn converse(
        &self,
        desk: &mut Desk<'_>,
        conversation: &mut Conversation<'_>,
        mut request: Request,
    ) -> Result<String, Failure> {
        let (mut may_fall_back, mut repairs) = (matches!(self.task, Task::Revise { .. }), 0);
        loop {
            let reply = conversation.ask(&request).await?;
            let (origin, reason, response) = match self.judge(desk, &reply)? {
                Ok(review) if self.phase == Phase::Review => {
                    return self.with_diffs_placed(desk, conversation, request, review).await;
                }
                Ok(document) => return Ok(document),
                Err(Objection::Unusable(Unusable { reason, origin })) if may_fall_back => {
                    may_fall_back = false;
                    (origin, format!("the reply {reason}"), prompt::whole(&reason)?)
                }
                Err(Objection::Findings(findings)) if repairs < MAX_REPAIRS => {
                    repairs += 1;
                    let reason = format!("the reply failed validation: {}", findings.join("; "));
                    (Origin::Rejected, reason, prompt::repair(&findings)?)
                }
                Err(objection) => return Err(self.give_up(desk, &reply, objection)),
            };
            let reply = validate::document_in(&reply);
            desk.keep(&reply, origin)?;
            desk.announce_retry(&reason);
            request.follow_ups = vec![FollowUp { reply, response }];
        }
    }

    /// The document that the reply makes. Once there is one, its warnings are in the receipt.
    fn judge(
        &self,
        desk: &mut Desk<'_>,
        reply: &str,
    ) -> Result<Result<String, Objection>, Failure> {
        let Self { phase, ref current, .. } = *self;
        desk.require_an_attempt(reply)?;
        let read = if let Task::Revise { .. } = self.task {
            revision::revise
        } else {
            revision::start_over
        };
        let Revised { text, is_whole, overruled } = match read(phase, current, reply) {
            Ok(revised) => revised,
            Err(unusable) => return Ok(Err(Objection::Unusable(unusable))),
        };
        // A patch is not to blame for what a person's own document has always lacked.
        let findings = match is_whole {
            true => validate::findings_with(phase, &text, &validate::document_in(reply)),
            false if validate::findings(phase, current).is_empty() => {
                validate::findings(phase, &text)
            }
            false => Vec::new(),
        };
        if self.run.project.config.defaults.strict_validation && !findings.is_empty() {
            return Ok(Err(Objection::Findings(findings)));
        }
        if !overruled.is_empty() && phase == Phase::Tasks {
            desk.keep(
                &validate::document_in(reply),
                if is_whole { Origin::Rejected } else { Origin::Unplaced },
            )?;
        }
        let warnings = &mut desk.receipt.warnings;
        warnings.extend(overruled.into_iter().chain(self.lost_edits(&text)?));
        warnings.extend(findings.into_iter().map(|finding| format!("validation: {finding}")));
        if text.contains("[REDACTED:") && !current.contains("[REDACTED:") {
            warnings.push("the reply held a secret, which was redacted".into());
        }
        Ok(Ok(text))
    }

    fn lost_edits(&self, new: &str) -> Result<Option<String>, Failure> {
        let (history, id) = (History::of(self.run.spec)?, &self.run.spec.id);
        let mut versions = history.accepted(&self.phase.document_path());
        let written = versions
            .find(|version| version.origin != Origin::Edited)
            .map(|version| history.text(version));
        let lost = revision::lost_edits(&written.unwrap_or_default(), &self.current, new);
        Ok((lost > 0 && matches!(self.task, Task::Revise { .. })).then(|| {
            format!(
                "the reply changes {} written by hand; see `xc diff {id} --phase {}`",
                count(lost, "line"),
                self.phase
            )
        }))
    }

    fn give_up(&self, desk: &mut Desk<'_>, reply: &str, objection: Objection) -> Failure {
        let (id, phase) = (&self.run.spec.id, self.phase);
        let (origin, failure) = match objection {
            Objection::Findings(findings) => (
                Origin::Rejected,
                Failure::failed(format!("the reply failed strict validation: {}", findings.join("; ")))
                    .hint("choose a stronger model with --model, or pass --no-strict-validation"),
            ),
            Objection::Unusable(Unusable { reason, origin }) => (
                origin,
                Failure::failed(match self.current.is_empty() { true => format!("the reply {reason}"), false => format!("the current document stays, because the reply {reason}") }).hint(
                    match (self.task, &self.run.request.goal) {
                        (Task::Write, _) => "run the phase again".into(),
                        (_, Goal::Reply { .. }) => {
                            "tell the model that, and ask for the whole document; with --fresh, a reply need not keep the ids".into()
                        }
                        (_, Goal::Revise { .. }) => "run the command again, in other words or with a stronger --model".into(),
                        _ => format!("run it again, or start the document over: xc resume {id} --phase {phase} --fresh"),
                    },
                ),
            ),
        };
        desk.set_aside(&validate::document_in(reply), origin, failure)
    }

    /// Diffs that cannot be placed go back to the model once. The review is paid for, and so
    /// stands whatever comes of that.
    async fn with_diffs_placed(
        &self,
        desk: &mut Desk<'_>,
        conversation: &mut Conversation<'_>,
        mut request: Request,
        review: String,
    ) -> Result<String, Failure> {
        let is_pending = !Proposal::offered_in(&review, self.snapshot).applied;
        let Some(misplaced) = is_pending.then(|| Misplaced::in_review(self.run, &review)).flatten()
        else {
            return Ok(review);
        };
        let reasons = misplaced.reasons(&desk.receipt.packet);
        desk.announce_retry(&reasons.join("; "));
        request.follow_ups =
            vec![FollowUp { reply: review.clone(), response: prompt::misplaced(&reasons)? }];
        let answer = match conversation.ask(&request).await {
            Ok(answer) => validate::document_in(&answer),
            Err(failure) if failure.kind == FailureKind::Cancelled => {
                return Err(desk.set_aside(&review, Origin::Unfinished, failure));
            }
            Err(failure) => {
                desk.receipt.warnings.push(failure.meaning("its diffs were not corrected").message);
                return Ok(review);
            }
        };
        let (kept, rejected) = match misplaced.corrected_by(&answer) {
            Some(corrected) => (corrected, review),
            None => (review, answer),
        };
        desk.keep(&rejected, Origin::Rejected)?;
        Ok(kept)
    }

    /// Adds the parts that code writes, and replaces the document unless the user has saved it.
    fn commit(
        &self,
        desk: &mut Desk<'_>,
        document: String,
        basis: Basis,
    ) -> Result<Outcome, Failure> {
        let Self { run, snapshot, phase, .. } = *self;
        let mut document = match phase {
            Phase::Final => {
                handover::with_computed(&document, snapshot, &Proposal::current(snapshot))
            }
            Phase::Tasks => self.with_flags(document, &mut desk.receipt.warnings)?,
            _ => document,
        };
        let seen = snapshot.document(phase);
        let same = seen.filter(|seen| Hash::of_markdown(seen) == Hash::of_markdown(&document));
        if let Some(same) = same {
            same.clone_into(&mut document);
            run.spec.keep(&desk.within, Origin::Edited, document.as_bytes())?;
        } else {
            if seen.is_some_and(|seen| seen.contains("\r\n")) {
                document = document.replace('\n', "\r\n");
            }
            match run.spec.replace_seen(&desk.within, seen, &document, Origin::Written) {
                Err(StoreError::Saved(_)) => {
                    let failure = Failure::failed(
                        "the document was edited while the model was writing, so that version stays",
                    );
                    return Err(desk.set_aside(&document, Origin::Superseded, failure));
                }
                kept => desk.receipt.kept.push(kept?),
            }
        }
        desk.receipt.wrote(&document, basis.inputs, basis.sources);
        Ok(if same.is_some() { Outcome::Unchanged } else { Outcome::Written })
    }

    fn with_flags(&self, tasks: String, warnings: &mut Vec<String>) -> Result<String, Failure> {
        let input = Input::Document(Phase::Requirements);
        let mut changed = self.snapshot.changed_inputs(Phase::Tasks);
        let Some((_, Some(was))) = changed.find(|(changed, _)| *changed == input) else {
            return Ok(tasks);
        };
        let history = History::of(self.run.spec)?;
        // With the old version gone, any criterion may be one that has changed.
        let old = history.find(&input.within(), was).map(|(_, text)| text).unwrap_or_default();
        let (tasks, notes) =
            revision::with_flags(&tasks, &old, self.snapshot.text(input).unwrap_or_default());
        warnings.extend(notes);
        Ok(tasks)
    }
}
