//! One attempt at a phase: the hook before it, the work, and the hook after it.

use xchecker_protocol::job::{Fixups, Goal, Outcome, RunRequest};
use xchecker_protocol::status::Freshness;
use xchecker_protocol::{Failure, Phase};

use super::draft::Draft;
use super::fixup;
use super::run::Run;
use super::snapshot::Snapshot;
use crate::hooks::{Hook, When};
use crate::store::document_path;
use crate::store::receipt::{Lineage, Receipt};

pub struct Attempt<'a> {
    pub run: &'a Run<'a>,
    pub receipt: &'a mut Receipt,
    pub fixups: &'a mut Option<Fixups>,
    /// Set if the work has written the receipt itself, as part of a transaction.
    pub receipt_id: &'a mut Option<String>,
}

/// Whether the document is fresh and has only its `post_phase` hook to get past. What has been
/// paid for is not asked for again because a hook failed.
pub fn only_hook_is_due(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    matches!(request.goal, Goal::Through(_))
        && snapshot.is_post_hook_due(phase)
        && snapshot.freshness(phase) == Some(Freshness::Fresh)
        && !fixup::has_diffs_to_apply(request, snapshot, phase)
}

impl Attempt<'_> {
    pub async fn make(mut self, snapshot: &Snapshot) -> Result<Outcome, Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        if run.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let outcome = if only_hook_is_due(run.request, snapshot, phase) {
            snapshot.carry_over(self.receipt);
            Outcome::UpToDate
        } else if let Some(hook) = Hook::of(run.project, When::PrePhase, phase) {
            self.run_hook(&hook, "correct that, then run the command again").await?;
            self.write(&run.snapshot()?).await?
        } else {
            self.write(snapshot).await?
        };
        if let Some(hook) = Hook::of(run.project, When::PostPhase, phase) {
            self.get_past(&hook).await?;
        }
        Ok(outcome)
    }

    async fn write(&mut self, snapshot: &Snapshot) -> Result<Outcome, Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        if phase == Phase::Fixup {
            let fixup::Done { fixups, receipt_id } = fixup::run(run, snapshot, self.receipt)?;
            let is_unchanged = fixups.applied_earlier && snapshot.document(phase).is_some();
            (*self.fixups, *self.receipt_id) = (Some(fixups), receipt_id);
            if is_unchanged {
                return Ok(Outcome::UpToDate);
            }
        } else {
            Draft { run, snapshot, phase, receipt: self.receipt }.write().await?;
        }
        Ok(Outcome::Written)
    }

    async fn get_past(&mut self, hook: &Hook<'_>) -> Result<(), Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        self.receipt.post_hook_due = true;
        let before = run.snapshot()?;
        let hint = format!(
            "the document is kept; correct it or the hook, and `xc run {}` tries the hook again with no model call",
            run.spec.id
        );
        let outcome = self.run_hook(hook, &hint).await;
        let after = run.snapshot()?;
        let (within, written) = (document_path(phase), before.document(phase).unwrap_or_default());
        if after.document(phase).is_none() {
            run.spec.replace(&within, written)?;
            return Err(
                Failure::failed("the post_phase hook emptied or removed the document").hint(hint)
            );
        } else if after.document(phase) != Some(written) {
            run.spec.keep(&within, "replaced", written.as_bytes())?;
        }
        self.own_changes(&before, &after)?;
        self.receipt.post_hook_due = outcome.is_err();
        outcome
    }

    /// What a hook does to the documents, as a formatter would, counts as the run's own work. It is
    /// no hand edit, and what was fresh stays so.
    fn own_changes(&mut self, before: &Snapshot, after: &Snapshot) -> Result<(), Failure> {
        let moved_on = |phase, mut lineage: Lineage| {
            if lineage.inputs == before.inputs(phase) {
                lineage.inputs = after.inputs(phase);
            }
            if Some(lineage.document) == before.meaning(phase) {
                lineage.document = after.meaning(phase).unwrap_or(lineage.document);
            }
            lineage
        };
        let own = self.receipt.phase;
        if let Some(lineage) = self.receipt.lineage.take() {
            self.receipt.vouch(after.document(own).unwrap_or_default(), moved_on(own, lineage));
        }
        for phase in own.earlier() {
            let Some(((_, lineage), document)) = before.lineage(phase).zip(after.document(phase))
            else {
                continue;
            };
            let now = moved_on(phase, lineage.clone());
            if now != *lineage {
                let mut receipt = Receipt::new(self.run.spec.id.clone(), phase);
                before.carry_over(&mut receipt);
                receipt.vouch(document, now);
                receipt.post_hook_due = before.is_post_hook_due(phase);
                receipt
                    .warnings
                    .push(format!("the hook after {own} changed this document or its inputs"));
                self.run.spec.record(&receipt)?;
            }
        }
        Ok(())
    }

    async fn run_hook(&mut self, hook: &Hook<'_>, hint: &str) -> Result<(), Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        match run.cancel.run_until_cancelled(hook.run(run.spec)).await {
            None => return Err(Failure::cancelled()),
            Some(Ok(output)) => {
                output.lines().for_each(|line| run.log(phase, || format!("hook: {line}")))
            }
            Some(Err(failure)) if hook.is_binding() => return Err(failure.hint(hint)),
            Some(Err(failure)) => self.receipt.warnings.push(failure.message),
        }
        Ok(())
    }
}
