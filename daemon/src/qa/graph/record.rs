//! The events that the files call for and the log lacks. Jobs and backfills both add just those.

use std::collections::BTreeMap;

use xchecker_protocol::Failure;
use xchecker_protocol::graph::Backfill;
use xchecker_protocol::verdict::{Class, Judgement, TestRun};

use super::event::{Ticket, Verdict};
use super::{Change, Event, Graph, Spec, Words, identity};
use crate::config::Project;
use crate::config::qa::Redaction;
use crate::qa::runs;
use crate::qa::scrub::Scrubber;
use crate::store::SpecDir;

/// Of a failure's evidence. The run's own file has all of it.
const QUOTED_LINES: usize = 5;

/// Fits a ticket's text for the log and the viewer, which more people see than the ticket.
pub struct Redactor(Redaction, Scrubber);

impl Redactor {
    pub fn of(project: &Project) -> Self {
        Self(project.config.graph.redaction_rules, Scrubber::new(project))
    }

    pub fn text(&self, text: &str) -> String {
        match self.0 {
            Redaction::Strict => String::new(),
            Redaction::Default => self.1.scrub(text),
            Redaction::Off => self.1.without_credentials(text),
        }
    }

    /// For what cannot go without a name.
    pub fn text_or(&self, text: &str, id: impl ToString) -> String {
        Some(self.text(text)).filter(|text| !text.is_empty()).unwrap_or_else(|| id.to_string())
    }
}

impl Graph<'_> {
    pub fn backfill(&self) -> Result<Backfill, Failure> {
        let (specs, redactor, mut warnings) =
            (self.specs(), Redactor::of(self.project), self.warnings());
        let mut events = Vec::new();
        for spec in specs.iter().filter(|spec| !spec.is_gone()) {
            events.extend(self.unlogged(spec, &redactor, &mut warnings)?);
        }
        let unenriched =
            specs.iter().filter(|spec| !spec.is_enriched()).map(|spec| spec.id.clone());
        let backfill =
            Backfill { events: events.len(), unenriched: unenriched.collect(), warnings };
        self.append(events)?;
        Ok(backfill)
    }

    /// For each spec of this graph.
    pub fn catch_up(&self, mut more: Vec<Event>) -> Result<(), Failure> {
        let (redactor, mut events) = (Redactor::of(self.project), Vec::new());
        for spec in self.specs() {
            events.extend(self.unlogged(&spec, &redactor, &mut Vec::new())?);
        }
        events.append(&mut more);
        self.append(events)
    }

    fn unlogged(
        &self,
        spec: &Spec<'_>,
        redactor: &Redactor,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Event>, Failure> {
        let (Spec { subject, past, .. }, mut changes) = (spec, Vec::new());
        // What cannot be read has not been deleted.
        if !subject.problems.is_empty() {
            return Ok(Vec::new());
        }
        let Ticket { title, summary, changed_at, .. } = &subject.ticket;
        let (title, summary, areas) =
            (redactor.text(title), redactor.text(summary), spec.areas.clone());
        let ticket = Ticket { title, summary, areas, ..subject.ticket.clone() };
        if past.ticket.as_ref() != Some(&ticket) {
            changes.push((changed_at.unwrap_or(self.now), Change::Fetched(ticket.into())));
        }
        for tracked in &spec.scenarios {
            let (scenario, words @ Words { name, steps }) = (tracked.id, tracked.scenario.words);
            if past.scenarios.get(&scenario).is_none_or(|&(known, _)| known != words) {
                let is_a_backfill = past.scenarios.is_empty();
                let at = subject.scripted_at.filter(|_| is_a_backfill).unwrap_or(self.now);
                changes.push((at, Change::Generated { scenario, name, steps }));
            }
        }
        let retired =
            past.scenarios.keys().filter(|&&id| spec.scenarios.iter().all(|it| it.id != id));
        changes.extend(retired.map(|&scenario| (self.now, Change::Retired { scenario })));

        let dir = SpecDir::at(&self.project.state_dir, spec.id);
        let unlogged = runs::ids(&dir)?.into_iter().rev().filter(|id| !past.runs.contains(id));
        let stored =
            unlogged.filter_map(|id| runs::read(&dir, &id).map_err(|it| warnings.push(it)).ok());
        for run in stored {
            changes
                .extend(verdicts(spec, &run, redactor).map(|it| (run.at, Change::Classified(it))));
            changes.push((run.at, Change::Completed { run_id: run.run_id }));
        }
        Ok(changes.into_iter().map(|(at, change)| Event::new(Some(spec.id), at, change)).collect())
    }
}

fn verdicts(spec: &Spec<'_>, run: &TestRun, redactor: &Redactor) -> impl Iterator<Item = Verdict> {
    let mut tests: BTreeMap<usize, Vec<&Judgement>> = BTreeMap::new();
    for test in run.verdicts.scenarios.iter().filter(|it| it.class != Class::Skipped) {
        let words = test.basis.as_ref().map(|it| Words { name: it.name, steps: it.steps });
        let all = spec.scenarios.iter().map(|it| it.scenario.words);
        if let Some(place) = words.and_then(|words| identity::find(all, words)) {
            tests.entry(place).or_default().push(test);
        }
    }
    tests.into_iter().filter_map(|(place, tests)| {
        let (tracked, worst) = (&spec.scenarios[place], tests.iter().min_by_key(|it| it.class)?);
        // Some of an outline's examples prove nothing of the others.
        let is_whole = worst.class.is_a_failure() || tests.len() >= tracked.scenario.examples;
        let basis = worst.basis.clone().filter(|_| is_whole)?;
        let evidence =
            worst.evidence.lines().filter(|line| !line.is_empty() && worst.class.is_a_failure());
        Some(Verdict {
            run_id: run.run_id.clone(),
            env: run.env.clone(),
            scenario: tracked.id,
            class: worst.class,
            steps: basis.steps,
            criteria: basis.criteria,
            symptom: basis.symptom,
            evidence: redactor.text(&evidence.take(QUOTED_LINES).collect::<Vec<_>>().join("\n")),
            quarantined: worst.quarantined,
        })
    })
}
