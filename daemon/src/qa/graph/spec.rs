//! A spec joined with its past: how each of its scenarios and criteria stands.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use xchecker_protocol::SpecId;
use xchecker_protocol::coverage::{Proof, ScenarioVerdict, Standing};
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{Class, Digest};

use super::area::{Areas, is_a_test};
use super::past::{Outcome, SpecPast};
use super::subject::{Scenario, Subject};
use super::usage::Use;
use super::{Graph, identity};
use crate::qa::scenario::MAX_AREAS;

static NO_PAST: LazyLock<SpecPast> = LazyLock::new(SpecPast::default);

pub struct Spec<'a> {
    graph: &'a Graph<'a>,
    pub id: &'a SpecId,
    pub subject: &'a Subject,
    pub(super) past: &'a SpecPast,
    /// The environment whose verdicts count.
    pub(super) env: Option<&'a str>,
    /// The areas that it modifies.
    pub areas: Vec<String>,
    pub scenarios: Vec<Tracked<'a>>,
}

pub struct Tracked<'a> {
    pub id: Digest,
    pub scenario: &'a Scenario,
    /// Those that it is tagged with or visits, or else its spec's.
    pub areas: BTreeSet<String>,
    /// The places of those that it is tagged with, or else that a model has mapped it to.
    pub criteria: Vec<usize>,
    pub(super) latest: Option<Outcome<'a>>,
}

/// Why no verdict counts.
#[derive(Clone, Copy)]
enum Lapse {
    Skipped,
    NotRun,
    StepsChanged,
    TextChanged,
    Old,
    Unreachable,
    Quarantined,
}

impl<'a> Spec<'a> {
    pub(super) fn new(graph: &'a Graph<'a>, id: &'a SpecId, subject: &'a Subject) -> Self {
        let (past, areas) = (graph.past.specs.get(id).unwrap_or(&NO_PAST), graph.areas_by_path());
        let (env, modified) =
            (graph.project.counted_environment(subject.adapter), modified(subject, areas));
        let words: Vec<_> = subject.scenarios.iter().map(|it| it.words).collect();
        let ids =
            identity::assign(&words, past.scenarios.iter().map(|(&id, &(words, _))| (id, words)));
        let tracked = |(scenario, id): (&'a Scenario, Digest)| {
            let routes = scenario.uses.iter().flat_map(|used| subject.routes(used));
            let mut own: BTreeSet<String> =
                routes.filter_map(|route| areas.of_route(route)).collect();
            own.extend(
                if scenario.areas.is_empty() { &modified } else { &scenario.areas }.iter().cloned(),
            );
            let mapped =
                past.mapped.get(&scenario.words.steps).filter(|_| scenario.criteria.is_empty());
            let places = |mapped: &Vec<Digest>| {
                (0..subject.criteria.len())
                    .filter(|&it| mapped.contains(&subject.criteria[it].digest))
                    .collect()
            };
            let criteria = mapped.map_or_else(|| scenario.criteria.clone(), places);
            Tracked { id, scenario, areas: own, criteria, latest: past.outcomes(id, env).next() }
        };
        let scenarios = subject.scenarios.iter().zip(ids).map(tracked).collect();
        Self { graph, id, subject, past, env, areas: modified, scenarios }
    }

    /// Of all that its graph was read from.
    pub fn warnings(&self) -> Vec<String> {
        self.graph.warnings()
    }

    pub fn is_gone(&self) -> bool {
        self.graph.gone.contains(self.id)
    }

    /// Whether it has passed or failed, as to the criterion at this place if one is given.
    fn judge(&self, tracked: &Tracked<'_>, criterion: Option<usize>) -> Result<Standing, Lapse> {
        if tracked.scenario.is_skipped {
            return Err(Lapse::Skipped);
        }
        let Outcome { at, class, verdict, .. } = tracked.latest.ok_or(Lapse::NotRun)?;
        let tagged = criterion.filter(|place| tracked.scenario.criteria.contains(place));
        match class {
            _ if verdict.steps != tracked.scenario.words.steps => Err(Lapse::StepsChanged),
            _ if tagged.is_some_and(|it| {
                !verdict.criteria.contains(&self.subject.criteria[it].digest)
            }) =>
            {
                Err(Lapse::TextChanged)
            }
            Class::Pass if self.graph.is_recent(Some(at)) => Ok(Standing::Verified),
            Class::Pass => Err(Lapse::Old),
            Class::Environment => Err(Lapse::Unreachable),
            Class::Flaky if verdict.quarantined => Err(Lapse::Quarantined),
            _ => Ok(Standing::Broken),
        }
    }

    pub(super) fn standing(&self, tracked: &Tracked<'_>) -> Standing {
        self.judge(tracked, None).unwrap_or(Standing::Stale)
    }

    pub(super) fn verdict(
        &self,
        tracked: &Tracked<'_>,
        criterion: Option<usize>,
    ) -> ScenarioVerdict {
        let judged = self.judge(tracked, criterion);
        let elsewhere = || self.past.outcomes(tracked.id, None).next().map(|it| &it.verdict.env);
        let reason = judged.err().map(|lapse| match lapse {
            Lapse::Skipped => "skipped".into(),
            Lapse::NotRun => {
                elsewhere().map_or("not run".into(), |env| format!("run only in {env}"))
            }
            Lapse::StepsChanged => "its steps have changed".into(),
            Lapse::TextChanged => "not run on this text".into(),
            Lapse::Old => format!("passed over {} ago", count(self.graph.window_days(), "day")),
            Lapse::Unreachable => Class::Environment.to_string(),
            Lapse::Quarantined => "flaky, in quarantine".into(),
        });
        let is_on_these_words =
            !matches!(judged, Err(Lapse::Skipped | Lapse::StepsChanged | Lapse::TextChanged));
        let latest = tracked.latest.filter(|_| is_on_these_words);
        ScenarioVerdict {
            id: tracked.id.to_string(),
            title: self.graph.project.scanner.redact(&tracked.scenario.title).into_owned(),
            status: judged.unwrap_or(Standing::Stale),
            verdict: latest.map(|it| it.class),
            at: latest.map(|it| it.at),
            reason,
        }
    }

    pub fn scenarios_of(&self, criterion: usize) -> impl Iterator<Item = &Tracked<'a>> {
        self.scenarios.iter().filter(move |it| it.criteria.contains(&criterion))
    }

    /// Of each criterion. One failing scenario breaks it, however many pass.
    pub(super) fn standings(&self) -> impl Iterator<Item = Standing> {
        (0..self.subject.criteria.len()).map(|place| {
            let all = self
                .scenarios_of(place)
                .map(|it| self.judge(it, Some(place)).unwrap_or(Standing::Stale));
            all.min_by_key(|&standing| precedence(standing)).unwrap_or(Standing::Gap)
        })
    }

    /// Of each criterion.
    pub fn proofs(&self) -> impl Iterator<Item = Proof> {
        self.standings().enumerate().map(|(place, status)| {
            let mut scenarios: Vec<_> =
                self.scenarios_of(place).map(|it| self.verdict(it, Some(place))).collect();
            scenarios.sort_by_key(|it| (precedence(it.status), it.verdict.is_none(), it.verdict));
            Proof { status, scenarios }
        })
    }
}

fn precedence(standing: Standing) -> (bool, Standing) {
    (standing == Standing::Stale, standing)
}

/// The areas that it names or, before it has scenarios to do so, the first that its tasks touch.
fn modified(subject: &Subject, areas: Areas<'_>) -> Vec<String> {
    let tagged = subject.scenarios.iter().flat_map(|it| &it.areas);
    let named: BTreeSet<&String> = subject.ticket.areas.iter().chain(tagged).collect();
    let mut modified: Vec<String> = named.into_iter().cloned().collect();
    if modified.is_empty() {
        let files =
            subject.tasks.iter().flat_map(|task| &task.files).filter(|path| !is_a_test(path));
        let mut seen = BTreeSet::new();
        let touched =
            files.filter_map(|path| areas.of_file(path)).filter(|area| seen.insert(area.clone()));
        modified.extend(touched.take(MAX_AREAS));
    }
    modified
}

impl Subject {
    pub(super) fn routes<'a>(&'a self, used: &'a Use) -> impl Iterator<Item = &'a str> {
        let of_a_page = if let Use::Page(name) = used { self.pages.get(name) } else { None };
        of_a_page.into_iter().flatten().map(String::as_str).chain(used.route())
    }
}

impl<'a> Graph<'a> {
    pub(super) fn areas_by_path(&self) -> Areas<'a> {
        Areas(&self.project.config.graph.areas)
    }

    /// Those that any spec modifies or the config names, sorted.
    pub fn area_names(&self) -> Vec<String> {
        let config = &self.project.config;
        let named =
            config.coverage.critical_areas.iter().chain(config.graph.areas.values()).cloned();
        let modified =
            self.subjects.iter().flat_map(|(_, subject)| modified(subject, self.areas_by_path()));
        modified.chain(named).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
