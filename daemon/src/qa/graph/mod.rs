//! The project graph. What there is comes from the specs' files, and what has happened to it from
//! the event log.

mod area;
mod coverage;
mod dispute;
mod event;
mod identity;
mod impact;
mod log;
mod past;
mod record;
mod similar;
mod spec;
mod subject;
mod usage;
mod view;

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use xchecker_protocol::{Failure, SpecId, text};

pub use self::area::slug;
pub use self::event::{Change, Event};
pub use self::identity::Words;
use self::log::Log;
use self::past::Past;
pub use self::similar::{MAX_SIMILAR, SIMILAR};
pub use self::spec::Spec;
use self::subject::Subject;
use crate::config::Project;
use crate::memo::Memo;
use crate::parallel;
use crate::store::{self, SpecDir};

/// What stays warm between requests. It is checked against the files before each.
#[derive(Debug, Default)]
pub struct Atlas {
    log: Log,
    subjects: Memo<SpecId, Subject>,
}

/// The graph, or some specs' part of it, at one moment.
pub struct Graph<'a> {
    project: &'a Project,
    log: &'a Log,
    past: Arc<Past>,
    /// Sorted by id.
    subjects: Vec<(SpecId, Arc<Subject>)>,
    /// The specs whose folders have gone, and that have changed within the window.
    gone: BTreeSet<SpecId>,
    now: Timestamp,
}

impl Atlas {
    pub fn whole<'a>(&'a self, project: &'a Project) -> Result<Graph<'a>, Failure> {
        let mut graph = self.part(project, &store::spec_ids(&project.state_dir)?)?;
        graph.past = self.log.read(&project.state_dir)?;
        for (id, past) in &graph.past.specs {
            let is_recent = past.ticket.as_ref().is_some_and(|it| graph.is_recent(it.changed_at));
            if is_recent && let Err(place) = graph.subjects.binary_search_by_key(&id, |(id, _)| id)
            {
                let ticket = past.ticket.clone().unwrap_or_default();
                graph
                    .subjects
                    .insert(place, (id.clone(), Subject { ticket, ..Subject::default() }.into()));
                graph.gone.insert(id.clone());
            }
        }
        Ok(graph)
    }

    /// Enough to say how these specs stand. The ids are sorted.
    pub fn of<'a>(&'a self, project: &'a Project, ids: &[SpecId]) -> Result<Graph<'a>, Failure> {
        let mut graph = self.part(project, ids)?;
        if ids.iter().any(|id| SpecDir::at(&project.state_dir, id).is_tested()) {
            graph.past = self.log.read(&project.state_dir)?;
        }
        Ok(graph)
    }

    /// What is wrong in the event log and in the specs that have tests.
    pub fn warnings(&self, project: &Project) -> Result<Vec<String>, Failure> {
        let mut ids = store::spec_ids(&project.state_dir)?;
        ids.retain(|id| SpecDir::at(&project.state_dir, id).is_tested());
        let past = self.log.read(&project.state_dir)?;
        Ok(Graph { past, ..self.part(project, &ids)? }.warnings())
    }

    /// A spec that cannot be read costs only itself.
    fn part<'a>(&'a self, project: &'a Project, ids: &[SpecId]) -> Result<Graph<'a>, Failure> {
        project.check_environment()?;
        let subjects = parallel::map(ids, |id| {
            let subject = self.subjects.get(id, |reads| {
                Subject::read(project, &SpecDir::open(&project.state_dir, id)?, reads)
            });
            let unreadable = |failure: Failure| Subject {
                problems: vec![failure.to_string()],
                ..Subject::default()
            };
            (id.clone(), subject.unwrap_or_else(|failure| unreadable(failure).into()))
        });
        let (past, gone) = Default::default();
        Ok(Graph { project, log: &self.log, past, subjects, gone, now: Timestamp::now() })
    }
}

impl Graph<'_> {
    /// Sorted by id.
    pub fn specs(&self) -> Vec<Spec<'_>> {
        parallel::map(&self.subjects, |(id, subject)| Spec::new(self, id, subject))
    }

    pub fn spec(&self, id: &SpecId) -> Result<Spec<'_>, Failure> {
        let (id, subject) = &self.subjects[self.place(id)?];
        Ok(Spec::new(self, id, subject))
    }

    fn place(&self, id: &SpecId) -> Result<usize, Failure> {
        self.subjects.binary_search_by_key(&id, |(id, _)| id).map_err(|_| {
            let unknown = SpecDir::existing(&self.project.state_dir, id).err();
            let unknown =
                unknown.unwrap_or_else(|| Failure::usage(format!("there is no spec named {id}")));
            match crate::tracker::key_of(&self.project.config, id.as_str()) {
                Some(_) => unknown.hint(format!("xc qa fetch {id}")),
                None => unknown,
            }
        })
    }

    pub fn append(&self, events: Vec<Event>) -> Result<(), Failure> {
        Ok(self.log.append(&self.project.state_dir, events)?)
    }

    pub fn warnings(&self) -> Vec<String> {
        let problems =
            self.subjects.iter().flat_map(|(_, it)| it.problems.iter().chain(&it.stray_tags));
        let problems = problems.map(|problem| self.project.fit_to_commit(problem));
        self.past.warning().into_iter().chain(problems).collect()
    }

    fn window_days(&self) -> usize {
        self.project.config.coverage.stale_after_days.0
    }

    fn is_within(&self, at: Option<Timestamp>, days: usize) -> bool {
        at.is_some_and(|at| {
            self.now.duration_since(at) <= SignedDuration::from_hours(24 * days as i64)
        })
    }

    fn is_recent(&self, at: Option<Timestamp>) -> bool {
        self.is_within(at, self.window_days())
    }

    /// The start of a time such as `7d`, or of all time.
    fn start_of(&self, since: Option<&str>) -> Result<Timestamp, Failure> {
        let length = since.map(text::period).transpose().map_err(Failure::usage)?;
        Ok(length.and_then(|length| self.now.checked_sub(length).ok()).unwrap_or(Timestamp::MIN))
    }
}
