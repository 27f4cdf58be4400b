//! Carries out a run: decides which phases need work, and gives every attempt its receipt.

use std::time::Instant;

use tokio_util::sync::CancellationToken;
use xchecker_protocol::job::{EventKind, Goal, Outcome, PhaseReport, RunReport, RunRequest, Usage};
use xchecker_protocol::status::Freshness;
use xchecker_protocol::{Failure, FailureKind, Phase};

use super::attempt::Attempt;
use super::lockfile::Programs;
use super::snapshot::Snapshot;
use super::{Engine, admit, fixup, idea};
use crate::config::Project;
use crate::hooks::{Hook, When};
use crate::llm::{Allowance, Limits};
use crate::patch::{Journal, Tree};
use crate::store::receipt::{LlmRecord, Receipt};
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
            self.run_phases(&mut report).await.err().map(|failure| self.project.redacted(failure));
        if let Ok(snapshot) = self.snapshot() {
            let progress = snapshot.progress();
            (report.pending_fixups, report.next_phase) =
                (progress.pending_fixups, progress.next_phase());
        }
        report
    }

    async fn run_phases(&self, report: &mut RunReport) -> Result<(), Failure> {
        Journal::recover(&Tree::of(self.project))?;
        // The job may have waited in the queue since it was admitted.
        let mut snapshot = admit::spec(self.project, self.request)?;
        let phases = self.request.goal.phases();
        let (new_idea, mut warnings) = match self.preflight().await {
            Ok(checked) => checked,
            Err(failure) => {
                let first = phases.iter().find(|&&phase| {
                    self.request.idea.is_some() || is_needed(self.request, &snapshot, phase)
                });
                let receipt = self.receipt(*first.unwrap_or(&phases[0]));
                return self.conclude(receipt, None, Err(failure), Instant::now(), report);
            }
        };
        // Documents that are there before any idea is count as written from the first.
        if snapshot.idea.is_none() {
            snapshot.idea = new_idea.clone().map(Into::into);
        }
        let adopted = self.adopt(&snapshot)?;
        if let Some(idea) = &new_idea {
            self.spec.replace(IDEA_FILE, idea)?;
        }
        if adopted || new_idea.is_some() {
            snapshot = self.snapshot()?;
        }
        for phase in phases {
            if is_needed(self.request, &snapshot, phase) {
                let receipt =
                    Receipt { warnings: std::mem::take(&mut warnings), ..self.receipt(phase) };
                self.attempt(receipt, &snapshot, report).await?;
                snapshot = self.snapshot()?;
            } else {
                if phase == Phase::Fixup && self.request.apply_fixups {
                    report.fixups = Some(fixup::plan(self.project, self.request, &snapshot)?);
                }
                self.finish_phase(self.phase_report(phase, Outcome::UpToDate), report);
            }
        }
        Ok(())
    }

    /// The checks that come before anything is changed. Returns the new idea as it is to be stored,
    /// and the warnings about the whole run.
    async fn preflight(&self) -> Result<(Option<String>, Vec<String>), Failure> {
        let Self { engine, project, spec, request, .. } = self;
        let idea = request.idea.as_deref().map(|text| idea::checked(project, text)).transpose()?;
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
            let mut receipt = Receipt::new(self.spec.id.clone(), phase);
            receipt.wrote(snapshot.document(phase).unwrap_or_default(), snapshot.inputs(phase));
            receipt
                .warnings
                .push("the document was found without a receipt, and taken as it is".into());
            receipt.post_hook_due = Hook::of(self.project, When::PostPhase, phase)
                .is_some_and(|hook| hook.is_binding());
            self.spec.record(&receipt)?;
        }
        Ok(!unrecorded.is_empty())
    }

    async fn attempt(
        &self,
        mut receipt: Receipt,
        snapshot: &Snapshot,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        let started = Instant::now();
        self.emit(EventKind::PhaseStarted { phase: receipt.phase });
        let mut receipt_id = None;
        let attempt = Attempt {
            run: self,
            receipt: &mut receipt,
            fixups: &mut report.fixups,
            receipt_id: &mut receipt_id,
        };
        let outcome = attempt.make(snapshot).await;
        self.conclude(receipt, receipt_id, outcome, started, report)
    }

    fn receipt(&self, phase: Phase) -> Receipt {
        let mut receipt = Receipt::new(self.spec.id.clone(), phase);
        receipt.flags.extend(self.project.portable_flags());
        if self.request.apply_fixups {
            receipt.flags.insert("apply_fixups".into(), "true".into());
        }
        receipt
    }

    /// Writes the receipt, which is what commits the attempt, unless it is `written` already, and
    /// reports the phase.
    fn conclude(
        &self,
        mut receipt: Receipt,
        written: Option<String>,
        outcome: Result<Outcome, Failure>,
        started: Instant,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        let phase = receipt.phase;
        let warnings = receipt.warnings.iter().map(|warning| self.redact(warning)).collect();
        if let Err(failure) = &outcome {
            receipt.fail(failure);
        }
        receipt.seal(|text| self.project.fit_to_commit(text));
        let recorded = written.map_or_else(|| self.spec.record(&receipt), Ok);

        let receipt_id = recorded.as_ref().ok().cloned();
        let outcome = outcome.and_then(|outcome| Ok(recorded.map(|_| outcome)?));
        let phase_report = PhaseReport {
            receipt_id,
            usage: receipt.llm.as_ref().map_or_else(Usage::default, LlmRecord::usage),
            elapsed_ms: started.elapsed().as_millis() as u64,
            warnings,
            ..self.phase_report(phase, *outcome.as_ref().unwrap_or(&Outcome::Failed))
        };
        self.finish_phase(phase_report, report);
        outcome.map(drop).map_err(|failure| of_phase(phase, failure))
    }

    fn phase_report(&self, phase: Phase, outcome: Outcome) -> PhaseReport {
        let document = self.spec.document_file(phase);
        PhaseReport {
            phase,
            outcome,
            document,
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
            self.emit(EventKind::Log { phase, message: self.redact(&message()) });
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.project.scanner.redact(text).into_owned()
    }
}

pub(super) fn is_needed(request: &RunRequest, snapshot: &Snapshot, phase: Phase) -> bool {
    !matches!(request.goal, Goal::Through(_))
        || snapshot.freshness(phase) != Some(Freshness::Fresh)
        || snapshot.is_post_hook_due(phase)
        || fixup::has_diffs_to_apply(request, snapshot, phase)
}

/// Says which phase a failure stopped, and whether before its call.
pub(super) fn of_phase(phase: Phase, failure: Failure) -> Failure {
    match failure.kind {
        FailureKind::PacketOverflow | FailureKind::SecretDetected => {
            failure.meaning(format!("{phase} was not run"))
        }
        FailureKind::Cancelled => failure.meaning(format!("{phase} was stopped")),
        _ => failure.meaning(format!("{phase} failed")),
    }
}
