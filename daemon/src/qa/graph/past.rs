//! What the events add up to. It is a pure function of them, in the order of their ids.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use ulid::Ulid;
use xchecker_protocol::SpecId;
use xchecker_protocol::coverage::Snapshot;
use xchecker_protocol::graph::Similar;
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::{Class, Digest};

use super::event::{Change, Correction, Event, Ticket, Verdict};
use super::identity::Words;

#[derive(Debug, Clone, Default)]
pub struct Past {
    pub last: Ulid,
    pub specs: HashMap<SpecId, SpecPast>,
    pub trend: Vec<Snapshot>,
    /// The lines and files that were passed over.
    unread: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct SpecPast {
    pub ticket: Option<Ticket>,
    /// What it was enriched from.
    pub enriched: Option<Digest>,
    pub similar: Vec<Similar>,
    /// Those that are not retired, by id, each with when it was first seen.
    pub scenarios: BTreeMap<Digest, (Words, Timestamp)>,
    /// The criteria that a model takes some steps to verify.
    pub mapped: HashMap<Digest, Vec<Digest>>,
    pub runs: HashSet<String>,
    /// By scenario, oldest first. Of its passes in one environment, only the latest is kept.
    verdicts: HashMap<Digest, Vec<(Timestamp, Verdict)>>,
    /// Oldest first.
    pub disputes: Vec<Disputed>,
}

#[derive(Debug, Clone)]
pub struct Disputed {
    pub at: Timestamp,
    pub by: String,
    pub correction: Correction,
}

/// A verdict, with the class that it has after any dispute.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    pub at: Timestamp,
    pub class: Class,
    pub verdict: &'a Verdict,
    pub dispute: Option<&'a Disputed>,
}

impl Past {
    pub fn add(&mut self, events: Vec<Event>, unread: Vec<String>) {
        self.unread.extend(unread);
        self.unread.sort();
        for Event { id, at, actor, spec_id, change, .. } in events {
            self.last = id;
            match (spec_id, change) {
                (_, Change::Counted { env, totals }) => {
                    self.trend.push(Snapshot { at, env, totals })
                }
                (Some(id), change) => self.specs.entry(id).or_default().add(at, actor, change),
                (None, _) => {}
            }
        }
    }

    pub fn warning(&self) -> Option<String> {
        let others = self.unread.len().checked_sub(1)?;
        let more = (others > 0).then(|| format!(", with {}", count(others, "other")));
        Some(format!(
            "{} is torn or of an unknown kind, and is passed over{}",
            self.unread[0],
            more.unwrap_or_default()
        ))
    }
}

impl SpecPast {
    fn add(&mut self, at: Timestamp, by: String, change: Change) {
        match change {
            Change::Fetched(ticket) => self.ticket = Some(*ticket),
            Change::Enriched { basis, similar } => {
                (self.enriched, self.similar) = (Some(basis), similar)
            }
            Change::Generated { scenario, name, steps } => {
                let words = Words { name, steps };
                self.scenarios.entry(scenario).or_insert((words, at)).0 = words;
            }
            Change::Retired { scenario } => drop(self.scenarios.remove(&scenario)),
            Change::Mapped { steps, criteria } => drop(self.mapped.insert(steps, criteria)),
            Change::Classified(verdict) => self.add_verdict(at, verdict),
            Change::Completed { run_id } => drop(self.runs.insert(run_id)),
            Change::Disputed(correction) => {
                self.disputes.push(Disputed { at, by, correction: *correction })
            }
            Change::Counted { .. } => {}
        }
    }

    /// A run may be backfilled late, or on two branches.
    fn add_verdict(&mut self, at: Timestamp, new: Verdict) {
        let all = self.verdicts.entry(new.scenario).or_default();
        let Err(mut place) = all.binary_search_by(|(_, old)| old.run_id.cmp(&new.run_id)) else {
            return;
        };
        let is_a_like_pass =
            |(_, old): &(_, Verdict)| old.class == Class::Pass && old.env == new.env;
        match (new.class == Class::Pass).then(|| all.iter().rposition(is_a_like_pass)).flatten() {
            Some(later) if later >= place => return,
            Some(earlier) => {
                all.remove(earlier);
                place -= 1;
            }
            None => {}
        }
        all.insert(place, (at, new));
    }

    pub fn dispute_of(
        &self,
        run_id: &str,
        steps: Digest,
        symptom: Option<Digest>,
    ) -> Option<&Disputed> {
        self.disputes.iter().rfind(|it| it.correction.holds_for(run_id, steps, symptom))
    }

    /// Newest first. With no environment, of all.
    pub fn outcomes<'a>(
        &'a self,
        scenario: Digest,
        env: Option<&'a str>,
    ) -> impl Iterator<Item = Outcome<'a>> {
        let all = self.verdicts.get(&scenario).into_iter().flatten().rev();
        all.filter(move |(_, verdict)| env.is_none_or(|env| verdict.env == env)).map(
            |(at, verdict)| {
                let dispute = self.dispute_of(&verdict.run_id, verdict.steps, verdict.symptom);
                Outcome {
                    at: *at,
                    class: dispute.map_or(verdict.class, |it| it.correction.to),
                    verdict,
                    dispute,
                }
            },
        )
    }
}
