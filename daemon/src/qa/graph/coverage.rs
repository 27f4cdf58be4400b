//! Ranks the areas by risk, and the specs by the criteria that they leave unverified.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::Offset;
use xchecker_protocol::Failure;
use xchecker_protocol::coverage::{
    AreaCoverage, AreaStatus, CoverageReport, CoverageRequest, CriterionCoverage, Snapshot,
    SpecCoverage, Standing, Standings, Totals,
};
use xchecker_protocol::verdict::Class;

use super::subject::Criterion;
use super::{Change, Event, Graph, Spec};

/// The specs that are listed unless all are asked for.
const WIDEST: usize = 10;
const THIS_WEEK: usize = 7;

impl Graph<'_> {
    pub fn coverage(&self, request: &CoverageRequest) -> Result<CoverageReport, Failure> {
        request.spec_ids.iter().try_for_each(|id| self.place(id).map(drop))?;
        let specs = self.specs();
        let mut areas = self.areas(&specs);
        let totals = totals(&specs, &areas);
        if let Some(name) =
            request.area.as_ref().filter(|&name| areas.iter().all(|it| it.area != *name))
        {
            let nearest =
                areas.iter().map(|it| &it.area).min_by_key(|it| strsim::levenshtein(it, name));
            return Err(Failure::usage(format!("there is no area named {name}")).hint(
                nearest.map_or("tag a feature with it, as in @area:checkout".into(), |it| {
                    format!("did you mean {it}?")
                }),
            ));
        }
        let touches = |spec: &Spec<'_>, area: &String| {
            spec.areas.contains(area) || spec.scenarios.iter().any(|it| it.areas.contains(area))
        };
        let is_wanted = |spec: &&Spec<'_>| {
            (request.spec_ids.is_empty() || request.spec_ids.contains(spec.id))
                && request.area.as_ref().is_none_or(|area| touches(spec, area))
                && !spec.is_gone()
        };
        let mut listed: Vec<_> =
            specs.iter().filter(is_wanted).map(|spec| (self.gap(spec), spec)).collect();
        listed.sort_by(|(a, _), (b, _)| b.gap.total_cmp(&a.gap).then(a.complete.cmp(&b.complete)));
        match (&request.area, request.spec_ids.is_empty()) {
            (Some(name), _) => areas.retain(|it| it.area == *name),
            (None, false) => {
                areas.retain(|it| listed.iter().any(|(_, spec)| touches(spec, &it.area)))
            }
            (None, true) if !request.all => listed.truncate(WIDEST),
            (None, true) => {}
        }
        let (env, mut warnings) = (self.project.counted_environment(None), self.warnings());
        if request.snapshot.unwrap_or(self.project.config.coverage.auto_snapshot_on_coverage)
            && let Err(failure) = self.take_snapshot(totals)
        {
            warnings.push(failure.meaning("no snapshot was taken").message);
        }
        Ok(CoverageReport {
            env: env.map(str::to_owned),
            window_days: self.window_days(),
            totals,
            earlier: self.trend().rfind(|it| day(it.at) < day(self.now)).cloned(),
            areas,
            specs: listed.into_iter().map(|(gap, spec)| self.with_matrix(gap, spec)).collect(),
            warnings,
        })
    }

    /// In the environment that counts, oldest first.
    pub(super) fn trend(&self) -> impl DoubleEndedIterator<Item = &Snapshot> {
        let env = self.project.counted_environment(None);
        self.past
            .trend
            .iter()
            .filter(move |it| it.env.is_none() || env.is_none() || it.env.as_deref() == env)
    }

    /// Asking twice in a day for the same answer leaves no second file to commit.
    fn take_snapshot(&self, totals: Totals) -> Result<(), Failure> {
        let is_known = self
            .trend()
            .next_back()
            .is_some_and(|last| last.totals == totals && day(last.at) == day(self.now));
        if is_known || totals.specs == 0 {
            return Ok(());
        }
        let env = self.project.counted_environment(None).map(str::to_owned);
        self.append(vec![Event::new(None, self.now, Change::Counted { env, totals })])
    }

    /// The greatest risk first.
    pub(super) fn areas(&self, specs: &[Spec<'_>]) -> Vec<AreaCoverage> {
        let (config, mut areas) = (&self.project.config, BTreeMap::new());
        let blank = |name: &String| AreaCoverage {
            area: name.clone(),
            status: AreaStatus::Uncovered,
            risk: 0,
            critical: config.coverage.critical_areas.contains(name),
            recent_tickets: Vec::new(),
            recent_bugs: 0,
            scenarios: Standings::default(),
        };
        let named = config.coverage.critical_areas.iter().chain(config.graph.areas.values());
        areas.extend(named.map(|name| (name, blank(name))));
        for spec in specs {
            let recent = self.is_recent(spec.subject.ticket.changed_at).then_some(spec.id);
            for name in &spec.areas {
                areas
                    .entry(name)
                    .or_insert_with(|| blank(name))
                    .recent_tickets
                    .extend(recent.cloned());
            }
            for tracked in &spec.scenarios {
                let recent = spec
                    .past
                    .outcomes(tracked.id, spec.env)
                    .filter(|it| self.is_recent(Some(it.at)));
                let bugs = recent
                    .filter(|it| matches!(it.class, Class::RealBug | Class::TestOutdated))
                    .count();
                let standing = spec.standing(tracked);
                for name in &tracked.areas {
                    let area = areas.entry(name).or_insert_with(|| blank(name));
                    area.recent_bugs += bugs;
                    area.scenarios.add(standing);
                }
            }
        }
        let mut areas: Vec<AreaCoverage> = areas.into_values().collect();
        for area in &mut areas {
            area.risk =
                area.recent_tickets.len() * (1 + usize::from(area.critical)) + area.recent_bugs;
            area.status = match area.scenarios {
                Standings { verified: 1.., .. } => AreaStatus::Covered,
                Standings { broken: 1.., .. } => AreaStatus::Failing,
                Standings { stale: 1.., .. } => AreaStatus::Stale,
                _ => AreaStatus::Uncovered,
            };
        }
        areas.sort_by_key(|area| (Reverse(area.risk), area.status));
        areas
    }

    /// Without its title and criteria.
    pub(super) fn gap(&self, spec: &Spec<'_>) -> SpecCoverage {
        let unsatisfied = spec.standings().filter(|&it| it != Standing::Verified).count();
        let recency = match spec.subject.ticket.changed_at {
            at if self.is_within(at, THIS_WEEK) => 2.0,
            at if self.is_recent(at) => 1.0,
            _ => 0.5,
        };
        SpecCoverage {
            spec_id: spec.id.clone(),
            title: String::new(),
            complete: unsatisfied == 0 && !spec.subject.criteria.is_empty(),
            gap: unsatisfied as f64 * recency,
            unsatisfied,
            recency,
            criteria: Vec::new(),
        }
    }

    fn with_matrix(&self, gap: SpecCoverage, spec: &Spec<'_>) -> SpecCoverage {
        let redacted = |text| self.project.scanner.redact(text).into_owned();
        let rows = spec.subject.criteria.iter().zip(spec.proofs());
        let rows = rows.map(|(Criterion { id, text, .. }, proof)| CriterionCoverage {
            id: id.clone(),
            text: redacted(text),
            proof,
        });
        SpecCoverage {
            title: redacted(&spec.subject.ticket.title),
            criteria: rows.collect(),
            ..gap
        }
    }
}

pub fn day(at: Timestamp) -> jiff::civil::Date {
    Offset::UTC.to_datetime(at).date()
}

pub fn totals<'a>(
    specs: impl IntoIterator<Item = &'a Spec<'a>>,
    areas: impl IntoIterator<Item = &'a AreaCoverage>,
) -> Totals {
    let mut totals = Totals::default();
    for spec in specs.into_iter().filter(|spec| !spec.is_gone()) {
        let before = totals.criteria.verified;
        spec.standings().for_each(|standing| totals.criteria.add(standing));
        totals.specs += 1;
        totals.complete +=
            usize::from(totals.criteria.verified - before == spec.subject.criteria.len().max(1));
    }
    for area in areas {
        *match area.status {
            AreaStatus::Covered => &mut totals.areas.covered,
            AreaStatus::Failing => &mut totals.areas.failing,
            AreaStatus::Stale => &mut totals.areas.stale,
            AreaStatus::Uncovered => &mut totals.areas.uncovered,
        } += 1;
    }
    totals
}
