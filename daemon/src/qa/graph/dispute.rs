//! People's corrections of verdicts.

use std::cmp::Reverse;

use xchecker_protocol::coverage::Standing;
use xchecker_protocol::dispute::{Dispute, DisputeList, DisputeRequest};
use xchecker_protocol::verdict::{Confidence, Decider, Judgement};
use xchecker_protocol::{Failure, SpecId};

use super::event::Correction;
use super::past::Disputed;
use super::record::Redactor;
use super::spec::Tracked;
use super::{Change, Event, Graph, Spec};
use crate::context::git;
use crate::qa::scrub::Scrubber;
use crate::tracker::without_logins;

const MAX_REASON_CHARS: usize = 2000;

impl Graph<'_> {
    pub fn dispute(&self, request: &DisputeRequest) -> Result<Dispute, Failure> {
        let (DisputeRequest { spec_id: id, run_id, class: to, reason, .. }, project) =
            (request, self.project);
        if !to.is_a_failure() {
            return Err(Failure::usage(format!("a dispute cannot make a verdict {to}")).hint(
                format!(
                    "name the failure that it really is; only `xc qa exec {id}` can pass a scenario"
                ),
            ));
        } else if !(1..=MAX_REASON_CHARS).contains(&reason.trim().chars().count()) {
            return Err(Failure::usage(format!("a reason has 1 to {MAX_REASON_CHARS} characters")));
        }
        let spec = self.spec(id)?;
        let tracked = spec.chosen(request.scenario.as_deref())?;
        let mut outcomes = spec.past.outcomes(tracked.id, spec.env.filter(|_| run_id.is_none()));
        let outcome = outcomes.find(|it| run_id.as_ref().is_none_or(|id| it.verdict.run_id == *id));
        let outcome = outcome.ok_or_else(|| {
            let title = &tracked.scenario.title;
            match run_id {
                Some(run) => Failure::usage(format!(
                    "{title:?} neither failed nor last passed in the run {run}"
                ))
                .hint("the runs are named in the spec's qa/verdicts/"),
                None => Failure::usage(format!(
                    "{title:?} has no verdict: {}",
                    spec.verdict(tracked, None).in_a_word()
                ))
                .hint(format!("`xc qa exec {id}` runs it, and --env chooses the environment")),
            }
        })?;
        if outcome.class == *to {
            return Err(Failure::usage(format!("its verdict is {to} already")));
        }
        let named = ["USER", "USERNAME"]
            .into_iter()
            .find_map(|name| project.env.get(name))
            .map(str::to_owned);
        let by = request.by.clone().or_else(|| git::user_name(project)).or(named);
        let by = by.filter(|by| !by.trim().is_empty()).ok_or_else(|| {
            Failure::usage("there is no name to record the dispute under")
                .hint("pass --by, or set git's user.name")
        })?;
        let correction = Correction {
            run_id: outcome.verdict.run_id.clone(),
            title: Redactor::of(project).text_or(&tracked.scenario.title, tracked.id),
            steps: outcome.verdict.steps,
            symptom: outcome.verdict.symptom,
            from: outcome.class,
            to: *to,
            reason: Scrubber::new(project).scrub(&without_logins(reason.trim())),
        };
        let disputed =
            Disputed { at: self.now, by: project.scanner.redact(&by).into_owned(), correction };
        let event =
            Event::new(Some(id), self.now, Change::Disputed(disputed.correction.clone().into()));
        self.append(vec![Event { actor: disputed.by.clone(), ..event }])?;
        Ok(listed(id, &disputed))
    }

    pub fn disputes(&self, since: Option<&str>) -> Result<DisputeList, Failure> {
        let start = self.start_of(since)?;
        let all = self
            .past
            .specs
            .iter()
            .flat_map(|(id, past)| past.disputes.iter().map(|it| listed(id, it)));
        let mut disputes: Vec<Dispute> = all.filter(|it| it.at >= start).collect();
        disputes.sort_by_key(|it| (Reverse(it.at), it.spec_id.clone()));
        Ok(DisputeList { disputes, warnings: self.past.warning().into_iter().collect() })
    }
}

fn listed(id: &SpecId, Disputed { at, by, correction }: &Disputed) -> Dispute {
    let Correction { run_id, title: scenario, from, to, reason, .. } = correction.clone();
    Dispute { at: *at, spec_id: id.clone(), run_id, scenario, from, to, by: by.clone(), reason }
}

impl<'a> Spec<'a> {
    /// Gives a test the class that a person has given it, or a failure like it.
    pub fn correct(&self, run_id: &str, test: &mut Judgement) {
        let dispute =
            test.basis.as_ref().and_then(|it| self.past.dispute_of(run_id, it.steps, it.symptom));
        let Some(Disputed { by, correction, .. }) = dispute else { return };
        if (test.class, test.decided_by) != (correction.to, Decider::Person) {
            test.evidence =
                format!("{by}: {}\n{}", correction.reason, test.evidence).trim_end().into();
            (test.class, test.confidence, test.decided_by) =
                (correction.to, Confidence::High, Decider::Person);
            (test.outdated_by, test.quarantined) = (None, false);
        }
    }

    fn chosen(&self, typed: Option<&str>) -> Result<&Tracked<'a>, Failure> {
        let lower = typed.map(|typed| typed.trim().to_lowercase());
        let fits = |it: &&Tracked<'_>| match &lower {
            Some(part) => {
                it.scenario.title.to_lowercase().contains(part) || it.id.to_string() == *part
            }
            None => self.standing(it) == Standing::Broken,
        };
        let exact = self.scenarios.iter().find(|it| Some(&*it.scenario.title) == typed);
        let fitting: Vec<_> =
            exact.map_or_else(|| self.scenarios.iter().filter(fits).collect(), |it| vec![it]);
        let problem = match (&fitting[..], typed) {
            ([only], _) => return Ok(only),
            (all, Some(typed)) => format!("{} scenarios of {} match {typed:?}", all.len(), self.id),
            (all, None) => format!("{} scenarios of {} are failing", all.len(), self.id),
        };
        let offered = if fitting.is_empty() { self.scenarios.iter().collect() } else { fitting };
        let titles: String =
            offered.iter().map(|it| format!("\n  {}", it.scenario.title)).collect();
        Err(Failure::usage(problem).hint(match titles.is_empty() {
            true => format!("xc qa run {}", self.id),
            false => format!("name one by a part of its title:{titles}"),
        }))
    }
}
