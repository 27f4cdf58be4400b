//! Carries out a run: decides which phases need work, and gives every attempt its receipt.

use std::time::Instant;

use tokio_util::sync::CancellationToken;
use xchecker_protocol::job::{EventKind, Goal, Outcome, PhaseReport, RunReport, RunRequest, Usage};
use xchecker_protocol::status::Freshness;
use xchecker_protocol::{Failure, FailureKind, Phase};

use super::draft::Draft;
use super::fixup::{self, Proposal};
use super::snapshot::Snapshot;
use super::{Engine, admit, idea};
use crate::config::Project;
use crate::store::receipt::{LlmRecord, Receipt};
use crate::store::{IDEA_FILE, SpecWriter};

/// All that a run works with. It blocks on files, so it gets a thread of its own.
pub struct Run<'a> {
    pub engine: &'a Engine,
    pub project: &'a Project,
    pub spec: &'a SpecWriter,
    pub request: &'a RunRequest,
    pub cancel: &'a CancellationToken,
    pub on_event: &'a dyn Fn(EventKind),
}

impl Run<'_> {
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
        // The job may have waited in the queue since it was admitted.
        let mut snapshot = admit::spec(self.project, self.request)?;
        let phases = self.request.goal.phases();
        let new_idea = match self
            .request
            .idea
            .as_deref()
            .map(|text| idea::checked(self.project, text))
            .transpose()
        {
            Ok(idea) => idea,
            Err(failure) => {
                return self.conclude(
                    self.receipt(phases[0]),
                    Err(failure),
                    Instant::now(),
                    report,
                );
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
                self.attempt(phase, &snapshot, report).await?;
                snapshot = self.snapshot()?;
            } else {
                self.finish_phase(self.phase_report(phase, Outcome::UpToDate), report);
            }
        }
        Ok(())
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
            self.spec.record(&receipt)?;
        }
        Ok(!unrecorded.is_empty())
    }

    async fn attempt(
        &self,
        phase: Phase,
        snapshot: &Snapshot,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        let started = Instant::now();
        self.emit(EventKind::PhaseStarted { phase });
        let mut receipt = self.receipt(phase);
        if report.phases.iter().all(|earlier| earlier.outcome == Outcome::UpToDate) {
            receipt.warnings = self.project.warnings();
        }
        let outcome = match phase {
            _ if self.cancel.is_cancelled() => Err(Failure::cancelled()),
            Phase::Fixup => fixup::run(self, snapshot, &mut receipt).map(|mut fixups| {
                fixups.files.iter_mut().for_each(|file| file.diff = self.redact(&file.diff));
                report.fixups = Some(fixups);
            }),
            _ => Draft { run: self, snapshot, phase, receipt: &mut receipt }.write().await,
        };
        self.conclude(receipt, outcome, started, report)
    }

    fn receipt(&self, phase: Phase) -> Receipt {
        let mut receipt = Receipt::new(self.spec.id.clone(), phase);
        receipt.flags.extend(self.project.portable_flags());
        if self.request.apply_fixups {
            receipt.flags.insert("apply_fixups".into(), "true".into());
        }
        receipt
    }

    /// Writes the receipt, which is what commits the attempt, and reports the phase.
    fn conclude(
        &self,
        mut receipt: Receipt,
        outcome: Result<(), Failure>,
        started: Instant,
        report: &mut RunReport,
    ) -> Result<(), Failure> {
        let phase = receipt.phase;
        let warnings = receipt.warnings.iter().map(|warning| self.redact(warning)).collect();
        if let Err(failure) = &outcome {
            receipt.fail(failure);
        }
        receipt.seal(|text| self.project.fit_to_commit(text));
        let recorded = self.spec.record(&receipt);

        let receipt_id = recorded.as_ref().ok().cloned();
        let outcome = outcome.and(recorded.map(drop).map_err(Failure::from));
        let phase_report = PhaseReport {
            receipt_id,
            usage: receipt.llm.as_ref().map_or_else(Usage::default, LlmRecord::usage),
            elapsed_ms: started.elapsed().as_millis() as u64,
            warnings,
            ..self.phase_report(
                phase,
                if outcome.is_ok() { Outcome::Written } else { Outcome::Failed },
            )
        };
        self.finish_phase(phase_report, report);
        outcome.map_err(|failure| of_phase(phase, failure))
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
    let has_fixups_to_apply = || {
        phase == Phase::Fixup
            && request.apply_fixups
            && Proposal::current(snapshot).pending_files() > 0
    };
    !matches!(request.goal, Goal::Through(_))
        || snapshot.freshness(phase) != Some(Freshness::Fresh)
        || has_fixups_to_apply()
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
