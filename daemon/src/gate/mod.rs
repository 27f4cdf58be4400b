//! Judges specs against a policy, by their files as they are now. It calls no model and runs nothing.

mod conditions;
mod policy;

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use xchecker_protocol::check::Diagnostic;
use xchecker_protocol::gate::{Condition, GateReport, GateRequest, LintLevel, Verdict};
use xchecker_protocol::{Failure, Phase, SpecId};

use self::conditions::Judged;
use self::policy::Policy;
use crate::config::Project;
use crate::memo::Memo;
use crate::parallel;
use crate::qa::graph::{Atlas, Spec};
use crate::spec::{Engine, Snapshot, own_files};
use crate::store::{self, SpecDir, StoreError};

/// By spec, least phase, and whether tasks are asked about.
#[derive(Debug, Default)]
pub struct Gate(Memo<(SpecId, Phase, bool), Settled>);

/// What follows from a spec's documents and receipts alone.
#[derive(Debug)]
struct Settled {
    phases: Judged,
    fixups: Judged,
    approval: Judged,
    tasks: Option<Judged>,
    succeeded_at: Option<Timestamp>,
}

impl Gate {
    pub fn judge(
        &self,
        engine: &Engine,
        atlas: &Atlas,
        project: &Project,
        request: &GateRequest,
    ) -> Result<GateReport, Failure> {
        let policy = Policy::of(project, request)?;
        let is_a_ticket = |id: &SpecId| SpecDir::at(&project.state_dir, id).is_only_tested();
        let mut ids = store::named_or_all(&project.state_dir, request.spec_ids.clone())?;
        ids.retain(|id| {
            policy.require_verified || !request.spec_ids.is_empty() || !is_a_ticket(id)
        });
        let needs_the_graph = policy.require_verified || policy.min_coverage.is_some();
        let graph = atlas.of(project, if needs_the_graph { &ids } else { &[] })?;
        let mut findings: HashMap<SpecId, Vec<Diagnostic>> = HashMap::new();
        if policy.fail_on_lint != LintLevel::Never {
            for finding in engine.check(project, request.spec_ids.clone(), &[])?.diagnostics {
                findings.entry(finding.spec_id.clone()).or_default().push(finding);
            }
        }
        let specs = parallel::map(&ids, |id| {
            let spec = needs_the_graph.then(|| graph.spec(id).ok()).flatten();
            let judged = match (self.settled(project, id, &policy), &spec) {
                (_, Some(spec)) if policy.require_verified && is_a_ticket(id) => {
                    vec![conditions::verified(spec)]
                }
                (Ok(settled), spec) => all(
                    &policy,
                    &settled,
                    spec.as_ref(),
                    findings.get(id).map_or(&[], Vec::as_slice),
                ),
                (Err(error), _) => {
                    vec![conditions::condition(
                        "Readable",
                        "The spec's files can be read",
                        "no",
                        "yes",
                        vec![error.to_string()],
                    )]
                }
            };
            let (conditions, reasons): (Vec<Condition>, Vec<Vec<String>>) =
                judged.into_iter().unzip();
            let passed = conditions.iter().all(|condition| condition.passed);
            let summary = format!("{id} {} the gate", if passed { "passes" } else { "fails" });
            Verdict {
                spec_id: id.clone(),
                passed,
                summary,
                conditions,
                failure_reasons: reasons.concat(),
            }
        });
        Ok(GateReport { passed: !specs.is_empty() && specs.iter().all(|spec| spec.passed), specs })
    }

    fn settled(
        &self,
        project: &Project,
        id: &SpecId,
        policy: &Policy,
    ) -> Result<Arc<Settled>, StoreError> {
        self.0.get(&(id.clone(), policy.min_phase, policy.require_tasks_done), |reads| {
            reads.note(own_files(project, id));
            let snapshot = Snapshot::of(project, id)?;
            let succeeded =
                snapshot.attempts().map(|(_, receipt)| receipt).filter(|it| it.exit_code == 0);
            Ok(Settled {
                phases: conditions::phases(&snapshot, policy.min_phase),
                fixups: conditions::fixups(&snapshot),
                approval: conditions::approval(&snapshot, policy.min_phase),
                tasks: policy.require_tasks_done.then(|| conditions::tasks(&snapshot)),
                succeeded_at: succeeded.map(|receipt| receipt.emitted_at).max(),
            })
        })
    }
}

fn all(
    policy: &Policy,
    settled: &Settled,
    spec: Option<&Spec<'_>>,
    findings: &[Diagnostic],
) -> Vec<Judged> {
    let conditions = [
        Some(settled.phases.clone()),
        policy.fail_on_pending_fixups.then(|| settled.fixups.clone()),
        policy.max_phase_age.as_ref().map(|most| conditions::age(settled.succeeded_at, most)),
        (policy.fail_on_lint != LintLevel::Never)
            .then(|| conditions::lint(findings, policy.fail_on_lint)),
        spec.zip(policy.min_coverage).map(|(spec, least)| conditions::coverage(spec, least)),
        policy.require_approval.then(|| settled.approval.clone()),
        settled.tasks.clone(),
        spec.filter(|_| policy.require_verified).map(conditions::verified),
    ];
    conditions.into_iter().flatten().collect()
}
