//! Carries out a run: decides which phases need work, and gives every attempt its receipt.

use std::time::Instant;

use tokio_util::sync::CancellationToken;
use xchecker_protocol::history::Origin;
use xchecker_protocol::job::{
    EventKind, Goal, LinesChanged, Outcome, PhaseReport, RunReport, RunRequest, Usage,
};
use xchecker_protocol::patch::FileDiff;
use xchecker_protocol::{Failure, FailureKind, Phase};

use super::attempt::Attempt;
use super::drift::Repository;
use super::input::Input;
use super::lockfile::Programs;
use super::snapshot::Snapshot;
use super::{Author, Engine, admit, clarify, fixup, goal, idea, tasks};
use crate::config::Project;
use crate::hooks::{Hook, When};
use crate::llm::{Allowance, Limits};
use crate::patch::{self, Journal, Tree};
use crate::store::receipt::{CLARIFY, LlmRecord, Receipt, Sources};
use crate::store::{IDEA_FILE, SpecWriter};

/// All that a run works with. It blocks on files, so it gets a thread of its own.
pub struct Run<'a> {
    pub(super) engine: &'a Engine,
    pub(super) project: &'a Project,
    pub(super) spec: &'a SpecWriter,
    pub(super) request: &'a RunRequest,
    pub(super) cancel: &'a CancellationToken,
    on_event: &'a dyn Fn(EventKind),
    allowance: Allowance<'a>,
}

impl<'a> Run<'a> {
    pub fn new(
        engine: &'a Engine,
        project: &'a Project,
        spec: &'a SpecWriter,
        request: &'a RunRequest,
        cancel: &'a CancellationToken,
        on_event: &'a dyn Fn(EventKind),
    ) -> Self {
        let allowance = Allowance::new(project, &engine.purse, &request.spec_id);
        Self { engine, project, spec, request, cancel, on_event, allowance }
    }

    pub async fn execute(&self) -> RunReport {
        let mut report = RunReport::empty(self.spec.id.clone());
        report.failure =
            self.pursue(&mut report).await.err().map(|failure| self.project.redacted(failure));
        // Nothing is written after the last attempt, which has looked already.
        report.progress =
            report.progress.or_else(|| Some(self.snapshot().ok()?.progress(self.project)));
        report
    }

    async fn pursue(&self, report: &mut RunReport) -> Result<(), Failure> {
        let Self { project, request, .. } = *self;
        Journal::recover(&Tree::of(project))?;
        if let Goal::Task { id, state, out_of_turn } = &request.goal {
            return tasks::mark(self, (id, *state, *out_of_turn), report).await;
        }
        // The job may have waited in the queue since it was admitted.
        let mut snapshot = admit::spec(project, request)?;
        let phases = goal::phases(&request.goal, &snapshot);
        let (new_idea, warnings) = match self.preflight(&snapshot).await {
            Ok(checked) => checked,
            Err(failure) => {
                let will_run = |&&phase: &&Phase| {
                    goal::changes_the_idea(request) || goal::is_needed(request, &snapshot, phase)
                };
                let first = phases.iter().find(will_run).or(phases.first());
                let receipt = self.receipt(*first.unwrap_or(&Phase::Requirements));
                return self
                    .conclude(receipt, None, Err(failure), (Instant::now(), &snapshot), report)
                    .map(drop);
            }
        };
        if let Some(idea) = &new_idea {
            // Documents that are there before any idea is count as written from the first.
            if snapshot.idea().is_some() {
                self.adopt(&snapshot)?;
            }
            self.spec.replace_seen(IDEA_FILE, snapshot.idea(), idea, Origin::Written)?;
            snapshot = self.snapshot()?;
        }
        if self.adopt(&snapshot)? {
            snapshot = self.snapshot()?;
        }
        match request.goal {
            Goal::Clarify => self.clarify(&snapshot, warnings, report).await,
            _ => self.run_phases(&phases, snapshot, warnings, report).await,
        }
    }

    async fn run_phases(
        &self,
        phases: &[Phase],
        mut snapshot: Snapshot,
        mut warnings: Vec<String>,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        let Self { project, request, .. } = *self;
        let files = Repository::at(&project.root);
        for (done, &phase) in phases.iter().enumerate() {
            // A watch starts again from an edit that has come meanwhile.
            let is_overtaken = matches!(request.goal, Goal::Refresh { .. })
                && self.engine.author_of_changes(project, &snapshot, &phases[..done])
                    == Some(Author::Someone);
            if !goal::is_needed(request, &snapshot, phase) {
                if phase == Phase::Fixup && request.apply_fixups {
                    report.fixups = Some(fixup::plan(project, request, &snapshot)?);
                }
                let freshness = snapshot.freshness(phase, &files);
                self.finish_phase(
                    PhaseReport { freshness, ..self.phase_report(phase, Outcome::UpToDate) },
                    report,
                );
            } else if is_overtaken
                || (project.is_at_watch_cap() && phase != Phase::Fixup)
                || snapshot.approval_awaited(project, phase).is_some()
            {
                break;
            } else {
                let receipt =
                    Receipt { warnings: std::mem::take(&mut warnings), ..self.receipt(phase) };
                snapshot = self.attempt(receipt, &snapshot, report).await?;
            }
        }
        Ok(())
    }

    async fn clarify(
        &self,
        snapshot: &Snapshot,
        warnings: Vec<String>,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        if let Some(questions) = clarify::standing(snapshot) {
            report.questions = questions;
            return Ok(());
        }
        let (mut receipt, started) =
            (Receipt { warnings, ..self.receipt(Phase::Requirements) }, Instant::now());
        self.emit(EventKind::PhaseStarted { phase: receipt.phase.into() });
        let asked = clarify::ask(self, snapshot, &mut receipt).await;
        let outcome =
            asked.map(|questions| report.questions = questions).map(|()| Outcome::Unchanged);
        self.conclude(receipt, None, outcome, (started, snapshot), report).map(drop)
    }

    /// The checks that come before anything is changed. Returns the new idea as it is to be stored,
    /// and the warnings about the whole run.
    async fn preflight(
        &self,
        snapshot: &Snapshot,
    ) -> Result<(Option<String>, Vec<String>), Failure> {
        let Self { engine, project, spec, request, .. } = self;
        let idea = idea::after(project, request, snapshot)?;
        let mut warnings = project.warnings();
        warnings.extend(
            engine.check_lockfile(project, spec, Programs::Any, request.strict_lock).await?,
        );
        Ok((idea, warnings))
    }

    /// Gives each document that has no receipt one, so that it can go stale like any other.
    fn adopt(&self, snapshot: &Snapshot) -> Result<bool, Failure> {
        let unrecorded: Vec<Phase> =
            Phase::ALL.into_iter().filter(|&phase| snapshot.is_unrecorded(phase)).collect();
        for &phase in &unrecorded {
            let document = snapshot.document(phase).unwrap_or_default();
            snapshot.keep(self.spec, Input::of(phase))?;
            self.spec.keep(&phase.document_path(), Origin::Edited, document.as_bytes())?;
            let mut receipt = Receipt::new(self.spec.id.clone(), phase);
            receipt.wrote(document, snapshot.inputs(phase), Sources::new());
            receipt
                .warnings
                .push("the document was found without a receipt, and taken as it is".into());
            receipt.post_hook_due = Hook::of(self.project, When::PostPhase, phase)
                .is_some_and(|hook| hook.is_binding());
            self.spec.record(&receipt)?;
        }
        Ok(!unrecorded.is_empty())
    }

    /// Returns the spec as the attempt has left it.
    async fn attempt(
        &self,
        mut receipt: Receipt,
        snapshot: &Snapshot,
        report: &mut RunReport,
    ) -> Result<Snapshot, Failure> {
        let started = Instant::now();
        self.emit(EventKind::PhaseStarted { phase: receipt.phase.into() });
        let mut receipt_id = None;
        let attempt = Attempt {
            run: self,
            receipt: &mut receipt,
            fixups: &mut report.fixups,
            receipt_id: &mut receipt_id,
        };
        let outcome = attempt.make(snapshot).await;
        self.conclude(receipt, receipt_id, outcome, (started, snapshot), report)
    }

    fn receipt(&self, phase: Phase) -> Receipt {
        let mut receipt = Receipt::new(self.spec.id.clone(), phase);
        receipt.flags.extend(self.project.portable_flags());
        let RunRequest { apply_fixups, fresh, ref goal, .. } = *self.request;
        let switches = [
            ("apply_fixups", apply_fixups),
            ("fresh", fresh),
            (CLARIFY, matches!(goal, Goal::Clarify)),
        ];
        let given = switches.into_iter().filter(|(_, is_given)| *is_given);
        receipt.flags.extend(given.map(|(name, _)| (name.into(), "true".into())));
        if let Goal::Revise { instruction, .. } = goal {
            receipt.instruction = Some(instruction.trim().to_owned());
        }
        receipt
    }

    /// Writes the receipt, which is what commits the attempt, unless it is `written` already, and
    /// reports the phase. Returns the spec as it is then.
    fn conclude(
        &self,
        mut receipt: Receipt,
        written: Option<String>,
        outcome: Result<Outcome, Failure>,
        (started, before): (Instant, &Snapshot),
        report: &mut RunReport,
    ) -> Result<Snapshot, Failure> {
        let (phase, step) = (receipt.phase, receipt.step());
        let warnings = receipt.warnings.iter().map(|warning| self.redact(warning)).collect();
        if let Err(failure) = &outcome {
            receipt.fail(failure);
            report.budget_exhausted = receipt.llm.as_ref().is_some_and(|llm| llm.budget_exhausted);
        }
        receipt.seal(|text| self.project.fit_to_commit(text));
        let recorded = written.map_or_else(|| self.spec.record(&receipt), Ok);

        let receipt_id = recorded.as_ref().ok().cloned();
        let outcome = outcome.and_then(|outcome| Ok(recorded.map(|_| outcome)?));
        let after = self.snapshot();
        let now = after.as_ref().unwrap_or(before);
        let versions = before.document(phase).zip(now.document(phase));
        let revision = versions.filter(|_| outcome == Ok(Outcome::Written)).map(|(old, new)| {
            let FileDiff { added, removed, .. } = patch::between("", Some(old), Some(new));
            LinesChanged { added, removed }
        });
        let files = Repository::at(&self.project.root);
        report.progress = after.as_ref().ok().map(|after| after.progress_in(self.project, &files));
        let phase_report = PhaseReport {
            receipt_id,
            freshness: now.freshness(phase, &files),
            revision,
            usage: receipt.llm.as_ref().map_or_else(Usage::default, LlmRecord::usage),
            elapsed_ms: started.elapsed().as_millis() as u64,
            warnings,
            ..self.phase_report(phase, *outcome.as_ref().unwrap_or(&Outcome::Failed))
        };
        self.finish_phase(phase_report, report);
        outcome.map_err(|failure| of_step(step, failure)).and(after)
    }

    fn phase_report(&self, phase: Phase, outcome: Outcome) -> PhaseReport {
        let document = self.spec.document_file(phase);
        PhaseReport {
            phase: phase.into(),
            outcome,
            document,
            freshness: None,
            revision: None,
            receipt_id: None,
            usage: Usage::default(),
            elapsed_ms: 0,
            warnings: Vec::new(),
        }
    }

    fn finish_phase(&self, phase: PhaseReport, report: &mut RunReport) {
        self.emit(EventKind::PhaseFinished(phase.clone()));
        report.phases.push(phase);
    }

    pub(super) fn snapshot(&self) -> Result<Snapshot, Failure> {
        Ok(Snapshot::read(&self.project.state_dir, self.spec)?)
    }

    pub(super) fn limits(&self) -> Limits<'_> {
        Limits { allowance: &self.allowance, throttle: &self.engine.throttle, cancel: self.cancel }
    }

    pub(super) fn emit(&self, event: EventKind) {
        (self.on_event)(event);
    }

    pub(super) fn log(&self, phase: Phase, message: impl FnOnce() -> String) {
        if self.project.config.defaults.verbose {
            self.emit(EventKind::Log { phase: phase.into(), message: self.redact(&message()) });
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.project.scanner.redact(text).into_owned()
    }
}

/// Says which step a failure stopped, and whether before its call.
pub(super) fn of_step(step: &str, failure: Failure) -> Failure {
    match failure.kind {
        FailureKind::PacketOverflow | FailureKind::SecretDetected => {
            failure.meaning(format!("{step} was not run"))
        }
        FailureKind::Cancelled => failure.meaning(format!("{step} was stopped")),
        _ => failure.meaning(format!("{step} failed")),
    }
}
