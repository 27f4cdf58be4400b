//! One attempt at a phase: the hook before it, the work, and the hook after it.

use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{Fixups, Outcome, RunRequest};
use xchecker_protocol::{Failure, Phase};

use super::drift::Repository;
use super::input::Input;
use super::rebase::{self, Rebase};
use super::run::Run;
use super::snapshot::Snapshot;
use super::{draft, fixup, goal};
use crate::hooks::{Hook, When};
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
    snapshot.is_post_hook_due(phase) && !goal::has_work(request, snapshot, phase)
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
            let hint = "correct that, then run the command again";
            self.run_hook(&hook, snapshot, hint).await??;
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
        if phase != Phase::Fixup {
            return draft::write(run, snapshot, self.receipt).await;
        }
        let fixup::Done { fixups, receipt_id } = fixup::run(run, snapshot, self.receipt)?;
        let is_unchanged = fixups.applied_earlier && snapshot.document(phase).is_some();
        (*self.fixups, *self.receipt_id) = (Some(fixups), receipt_id);
        Ok(match self.receipt.lineage.as_ref().map(|lineage| lineage.document) {
            _ if is_unchanged => Outcome::UpToDate,
            now if now == snapshot.meaning(phase) => Outcome::Unchanged,
            _ => Outcome::Written,
        })
    }

    async fn get_past(&mut self, hook: &Hook<'_>) -> Result<(), Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        self.receipt.post_hook_due = true;
        let before = run.snapshot()?;
        let hint = format!(
            "the document is kept; correct it or the hook, and `xc run {}` tries the hook again with no model call",
            run.spec.id
        );
        let outcome = self.run_hook(hook, &before, &hint).await?;
        let within = phase.document_path();
        if let Some(written) = before.document(phase)
            && run.spec.text(&within)?.is_none()
        {
            run.spec.replace_seen(&within, None, written, Origin::Restored)?;
            return Err(
                Failure::failed("the post_phase hook emptied or removed the document").hint(hint)
            );
        }
        self.receipt.post_hook_due = outcome.is_err();
        outcome
    }

    /// The inner result is the hook's own.
    async fn run_hook(
        &mut self,
        hook: &Hook<'_>,
        before: &Snapshot,
        hint: &str,
    ) -> Result<Result<(), Failure>, Failure> {
        let (run, phase) = (self.run, self.receipt.phase);
        // Looking at each file now is what keeps it as it was.
        let files = Repository::at(&run.project.root);
        let recorded = Phase::ALL.into_iter().flat_map(|phase| before.sources(phase));
        let own = self.receipt.lineage.iter().flat_map(|lineage| &lineage.sources);
        recorded.chain(own).for_each(|(path, source)| _ = files.has(path, source));

        let spell = run.engine.doings.writing();
        let ran = run.cancel.run_until_cancelled(hook.run(run.spec)).await;
        drop(spell);
        self.own_changes(before, &files)?;
        match ran {
            None => return Ok(Err(Failure::cancelled())),
            Some(Ok(output)) => {
                output.lines().for_each(|line| run.log(phase, || format!("hook: {line}")))
            }
            Some(Err(failure)) if hook.is_binding() => return Ok(Err(failure.hint(hint))),
            Some(Err(failure)) => self.receipt.warnings.push(failure.message),
        }
        Ok(Ok(()))
    }

    /// Counts as the run's own work what a hook has done to the repository, and to the document just
    /// written. New words in any other document may as well be the user's.
    fn own_changes(&mut self, before: &Snapshot, files: &Repository) -> Result<(), Failure> {
        let (run, own) = (self.run, self.receipt.phase);
        let after = run.snapshot()?;
        let has_written = self.receipt.lineage.is_some();
        let is_ours = |input| has_written && input == Input::Document(own);
        let moves: Vec<_> =
            rebase::moves(before, &after).filter(|moved| is_ours(moved.0)).collect();
        for &(input, ..) in &moves {
            run.spec.keep(
                &input.within(),
                Origin::Hooked,
                after.text(input).unwrap_or_default().as_bytes(),
            )?;
        }
        let rebase = Rebase { moves, before: files, after: &Repository::at(&run.project.root) };
        let enter = |receipt: &mut Receipt, was: &Lineage| {
            let now = rebase.of(receipt.phase, was);
            match after.document(receipt.phase).filter(|_| now.document != was.document) {
                Some(document) => receipt.vouch(document, now),
                None => receipt.lineage = Some(now),
            }
        };

        if let Some(lineage) = self.receipt.lineage.take() {
            enter(self.receipt, &lineage);
        }
        for phase in Phase::ALL.into_iter().filter(|&phase| phase != own) {
            let Some((_, lineage)) = before.lineage(phase) else { continue };
            let mut receipt = Receipt::new(run.spec.id.clone(), phase);
            before.carry_over(&mut receipt);
            enter(&mut receipt, lineage);
            if receipt.lineage.as_ref() != Some(lineage) {
                receipt.post_hook_due = before.is_post_hook_due(phase);
                receipt
                    .warnings
                    .push(format!("a hook of {own} changed this document or its inputs"));
                run.spec.record(&receipt)?;
            }
        }
        Ok(())
    }
}
