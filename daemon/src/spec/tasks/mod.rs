//! A spec's tasks: listing them, handing one out, and ticking it on evidence.

mod brief;
mod evidence;
mod mark;
mod plan;

use std::collections::HashMap;

use xchecker_protocol::task::{Evidence, TaskInfo, TaskList, TaskState};
use xchecker_protocol::{Failure, Phase, SpecId};

pub use self::mark::{check_request, mark};
pub use self::plan::Plan;
use super::outline::{Mark, Outline, Positions, conflict_in};
use super::snapshot::Snapshot;
use crate::config::Project;
use crate::store::canonical::RECHECK;

pub fn list(project: &Project, id: &SpecId) -> Result<TaskList, Failure> {
    let snapshot = Snapshot::of_existing(project, id)?;
    let text = document(&snapshot)?;
    let outline = Outline::of(text);
    let board = Board::of(&snapshot, text, &outline)?;
    Ok(TaskList {
        spec_id: id.clone(),
        tasks: board.plan.live().map(|task| board.info(task)).collect(),
    })
}

fn document(snapshot: &Snapshot) -> Result<&str, Failure> {
    let id = &snapshot.dir.id;
    snapshot.document(Phase::Tasks).ok_or_else(|| {
        Failure::usage(format!("{id} has no tasks yet"))
            .hint(format!("write them: xc run {id} --through tasks"))
    })
}

impl Plan<'_> {
    pub fn state(&self, task: usize) -> TaskState {
        let has_begun = |task: usize| self.tasks[task].mark() != Some(Mark::Open);
        match self.is_done(task) {
            true => TaskState::Done,
            false if has_begun(task) || self.children(task).iter().any(|&part| has_begun(part)) => {
                TaskState::Started
            }
            false => TaskState::Open,
        }
    }
}

/// A plan, with all else that clients are told of its tasks.
struct Board<'a> {
    spec_id: &'a SpecId,
    text: &'a str,
    plan: Plan<'a>,
    positions: Positions<'a>,
    evidence: HashMap<String, Evidence>,
}

impl<'a> Board<'a> {
    fn of(snapshot: &'a Snapshot, text: &'a str, outline: &'a Outline) -> Result<Self, Failure> {
        let (spec_id, evidence) = (&snapshot.dir.id, evidence::latest(&snapshot.dir)?);
        let positions = Positions::of(text);
        let conflict =
            conflict_in(text).map(|line| (line, "git has left a conflict here; resolve it".into()));
        if let Some((span, advice)) =
            conflict.or_else(|| outline.hidden_tasks(text).into_iter().next())
        {
            let path = snapshot.dir.public_path(&Phase::Tasks.document_path());
            return Err(Failure::usage(format!("the tasks of {spec_id} cannot all be read"))
                .at(format!("{path}:{}", positions.line(span.start)))
                .hint(advice));
        }
        Ok(Self { spec_id, text, plan: Plan::of(outline), positions, evidence })
    }

    fn find(&self, id: &str) -> Result<usize, Failure> {
        let hint = format!("`xc task list {}` lists them", self.spec_id);
        match self.plan.find(id) {
            None => Err(Failure::usage(format!("{} has no task {id}", self.spec_id)).hint(hint)),
            Some(task) if self.plan.tasks[task].is_withdrawn() => {
                Err(Failure::usage(format!("task {id} is withdrawn")).hint(hint))
            }
            Some(task)
                if self
                    .plan
                    .live()
                    .filter(|&other| self.plan.id(other) == self.plan.id(task))
                    .count()
                    > 1 =>
            {
                Err(Failure::usage(format!("two tasks have the id {id}"))
                    .hint(format!("`xc check {}` shows where", self.spec_id)))
            }
            Some(task) => Ok(task),
        }
    }

    fn info(&self, task: usize) -> TaskInfo {
        let (plan, item) = (&self.plan, self.plan.tasks[task]);
        let id = plan.id(task);
        TaskInfo {
            title: item.text.clone(),
            state: plan.state(task),
            parent: plan.parent(task).map(|parent| plan.id(parent)),
            optional: plan.is_optional(task),
            line: self.positions.line(item.span.start),
            requirements: item.serves.iter().map(|cited| cited.id.clone()).collect(),
            blocked_by: plan.blockers(task).into_iter().map(|needed| plan.id(needed)).collect(),
            flagged: self.text[item.own.clone()].contains(RECHECK),
            evidence: self.evidence.get(&id).filter(|found| found.title == item.text).cloned(),
            id,
        }
    }
}
