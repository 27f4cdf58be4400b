//! Refuses a request that cannot work, before it changes anything.

use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::{Failure, Phase};

use super::Engine;
use super::run::is_needed;
use super::snapshot::Snapshot;
use crate::config::{Project, ProviderKind};
use crate::llm::Provider;
use crate::store::SpecDir;

/// Checks the settings of each phase that may run. Returns the provider that they would call.
pub fn provider(
    engine: &Engine,
    project: &Project,
    request: &RunRequest,
    snapshot: &Snapshot,
) -> Result<Option<ProviderKind>, Failure> {
    let will_run = |&phase: &Phase| request.idea.is_some() || is_needed(request, snapshot, phase);
    let from_first_to_run = request.goal.phases().into_iter().skip_while(|phase| !will_run(phase));
    let mut kind = None;
    for phase in from_first_to_run.filter(|&phase| calls_a_model(&request.goal, phase)) {
        kind =
            Provider::if_available(project, &engine.clients, phase)?.map(|provider| provider.kind);
    }
    Ok(kind)
}

pub fn calls_a_model(goal: &Goal, phase: Phase) -> bool {
    phase != Phase::Fixup && !matches!(goal, Goal::Reply { .. })
}

/// Checks that the spec has, or is being given, what the goal needs.
pub fn spec(project: &Project, request: &RunRequest) -> Result<Snapshot, Failure> {
    let id = &request.spec_id;
    let dir = match &request.idea {
        Some(idea) if idea.trim().is_empty() => {
            return Err(Failure::usage("the idea is empty")
                .hint("describe the feature in a sentence or more"));
        }
        Some(_) => SpecDir::open(&project.state_dir, id)?,
        None => SpecDir::existing(&project.state_dir, id)?,
    };
    let snapshot = Snapshot::read(&project.state_dir, &dir)?;
    if snapshot.idea.is_none() && request.idea.is_none() {
        return Err(Failure::usage(format!("{id} has no idea yet"))
            .hint(format!("give it one: xc run {id} --idea \"…\"")));
    }
    if let Goal::Phase(phase) | Goal::Reply { phase, .. } = request.goal
        && let Some(missing) = snapshot.missing_prerequisite(phase)
    {
        return Err(Failure::usage(format!(
            "{phase} needs the {missing} document, which {id} does not have"
        ))
        .hint(format!("run what is missing too: xc run {id} --through {phase}")));
    }
    if let Goal::Phase(phase) | Goal::Reply { phase, .. } = request.goal
        && let Some(held) = phase.earlier().find(|&earlier| snapshot.is_post_hook_due(earlier))
    {
        return Err(Failure::usage(format!(
            "{phase} builds on {held}, which has not got past its post_phase hook"
        ))
        .hint(format!("try the hook again, and go on: xc run {id} --through {phase}")));
    }
    if request.apply_fixups && !request.goal.phases().contains(&Phase::Fixup) {
        return Err(Failure::usage(
            "--apply-fixups was given, but this run does not include the fixup phase",
        )
        .hint(format!("xc resume {id} --phase fixup --apply-fixups")));
    }
    Ok(snapshot)
}
