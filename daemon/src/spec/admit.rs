//! Refuses a request that cannot work, before it changes anything.

use xchecker_protocol::job::{Goal, RunRequest};
use xchecker_protocol::{Failure, Phase};

use super::input::Input;
use super::outline::Positions;
use super::snapshot::Snapshot;
use super::{Engine, goal, outline, tasks};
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
    let will_run = |&phase: &Phase| {
        goal::changes_the_idea(request) || goal::is_needed(request, snapshot, phase)
    };
    let phases = goal::phases(&request.goal, snapshot).into_iter();
    let asking = matches!(request.goal, Goal::Clarify).then_some(Phase::Requirements);
    let mut kind = None;
    for phase in phases.skip_while(|phase| !will_run(phase)).chain(asking) {
        if goal::calls_a_model(&request.goal, phase) {
            kind = Provider::if_available(project, &engine.clients, phase.into())?
                .map(|found| found.kind);
        }
    }
    Ok(kind)
}

/// Checks that the spec has, or is being given, what the goal needs.
pub fn spec(project: &Project, request: &RunRequest) -> Result<Snapshot, Failure> {
    let id = &request.spec_id;
    if let Goal::Qa(_) = request.goal {
        return Err(Failure::usage("a qa goal has no plan")
            .hint("submit it; steps that are up to date cost nothing"));
    }
    let dir = match &request.idea {
        Some(idea) if idea.trim().is_empty() => {
            return Err(Failure::usage("the idea is empty")
                .hint("describe the feature in a sentence or more"));
        }
        Some(_) => SpecDir::open(&project.state_dir, id)?,
        None => SpecDir::existing(&project.state_dir, id)?,
    };
    let snapshot = Snapshot::read(&project.state_dir, &dir)?;
    if let Goal::Task { id, state, out_of_turn } = &request.goal {
        return tasks::check_request(&snapshot, id, *state, *out_of_turn).map(|_| snapshot);
    }
    if snapshot.idea().is_none() && request.idea.is_none() {
        let hint = snapshot.awaits_import();
        let hint = hint.unwrap_or_else(|| format!("give it one: xc run {id} --idea \"…\""));
        return Err(Failure::usage(format!("{id} has no idea yet")).hint(hint));
    }
    if let Goal::Revise { phase, instruction } = &request.goal {
        revision(request, &snapshot, *phase, instruction)?;
    }
    match request.goal.only_phase() {
        Some(phase) => ready_for(project, &snapshot, phase)?,
        None if request.fresh => {
            return Err(Failure::usage("only one document at a time can be started over")
                .hint(format!("xc resume {id} --phase requirements --fresh")));
        }
        None => {}
    }
    no_conflict(request, &snapshot)?;
    if request.apply_fixups && !goal::phases(&request.goal, &snapshot).contains(&Phase::Fixup) {
        return Err(Failure::usage(
            "--apply-fixups was given, but this run does not include the fixup phase",
        )
        .hint(format!("xc resume {id} --phase fixup --apply-fixups")));
    }
    if request.fresh && request.goal.only_phase() == Some(Phase::Fixup) {
        return Err(Failure::usage("code writes the fixup document, so it cannot be started over")
            .hint(format!("for new diffs: xc resume {id} --phase review --fresh")));
    }
    Ok(snapshot)
}

fn no_conflict(request: &RunRequest, snapshot: &Snapshot) -> Result<(), Failure> {
    let last = goal::phases(&request.goal, snapshot).pop().unwrap_or(Phase::Requirements);
    let own = (!request.fresh).then_some(Input::Document(last));
    let is_kept = |input: &Input| *input != Input::Idea || request.idea.is_none();
    let conflict = |input| Some((input, outline::conflict_in(snapshot.text(input)?)?));
    let Some((input, span)) = Input::of(last).chain(own).filter(is_kept).find_map(conflict) else {
        return Ok(());
    };
    let line = Positions::of(snapshot.text(input).unwrap_or_default()).line(span.start);
    Err(Failure::usage(format!("{} has a merge conflict", request.spec_id))
        .at(format!("{}:{line}", input.public_path(&snapshot.dir)))
        .hint("resolve it, or abort the merge"))
}

fn ready_for(project: &Project, snapshot: &Snapshot, phase: Phase) -> Result<(), Failure> {
    let id = &snapshot.dir.id;
    if let Some(missing) = snapshot.missing_prerequisite(phase) {
        return Err(Failure::usage(format!(
            "{phase} needs the {missing} document, which {id} does not have"
        ))
        .hint(format!("run what is missing too: xc run {id} --through {phase}")));
    }
    if let Some(held) = phase.earlier().find(|&earlier| snapshot.is_post_hook_due(earlier)) {
        return Err(Failure::usage(format!(
            "{phase} builds on {held}, which has not got past its post_phase hook"
        ))
        .hint(format!("try the hook again, and go on: xc run {id} --through {phase}")));
    }
    if let Some(unapproved) = snapshot.approval_awaited(project, phase) {
        return Err(Failure::usage(format!("{phase} waits until {unapproved} is approved"))
            .at(snapshot.dir.public_path(&unapproved.document_path()))
            .hint(format!("read it, then: xc approve {id} --phase {unapproved}")));
    }
    Ok(())
}

fn revision(
    request: &RunRequest,
    snapshot: &Snapshot,
    phase: Option<Phase>,
    instruction: &str,
) -> Result<(), Failure> {
    let id = &request.spec_id;
    let (problem, hint): (String, String) = match phase {
        _ if instruction.trim().is_empty() => (
            "the change is empty".into(),
            format!("say what to change: xc revise {id} \"also support TSV\""),
        ),
        _ if request.fresh => {
            ("a revision cannot start a document over".into(), "ask for one or the other".into())
        }
        Some(Phase::Fixup) => (
            "code writes the fixup document, so it cannot be revised".into(),
            "revise the review, or delete from 40-fixup.md the diffs that you do not want".into(),
        ),
        Some(phase) if snapshot.document(phase).is_none() => (
            format!("{id} has no {phase} document to revise"),
            format!("write it first: xc run {id} --through {phase}"),
        ),
        _ => return Ok(()),
    };
    Err(Failure::usage(problem).hint(hint))
}
