//! Areas by risk, and criteria with their verdicts.

use console::{StyledObject, style};
use xchecker_protocol::coverage::{
    AreaCoverage, AreaStatus, CoverageReport, Proof, SpecCoverage, Standing, Standings,
};
use xchecker_protocol::text::count;
use xchecker_protocol::verdict::Class;

use super::table::table;
use super::{fitted, inert, listed};

pub fn coloured<T>(standing: Standing, text: T) -> StyledObject<T> {
    match standing {
        Standing::Verified => style(text).green(),
        Standing::Broken => style(text).red().bold(),
        Standing::Stale => style(text).yellow(),
        Standing::Gap => style(text).dim(),
    }
}

pub fn verdict(proof: &Proof) -> String {
    coloured(proof.status, inert(&proof.in_a_word())).to_string()
}

/// "3 verified, 1 broken", without those of which there are none.
fn counted(counts: Standings, words: [&str; 4]) -> String {
    let all = [counts.verified, counts.broken, counts.stale, counts.gap].into_iter().zip(words);
    all.filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn areas(areas: &[AreaCoverage]) -> String {
    let row = |area: &AreaCoverage| {
        let standing = match area.status {
            AreaStatus::Covered => Standing::Verified,
            AreaStatus::Failing | AreaStatus::Uncovered => Standing::Broken,
            AreaStatus::Stale => Standing::Stale,
        };
        [
            format!("{}{}", inert(&area.area), if area.critical { " (critical)" } else { "" }),
            coloured(standing, area.status).to_string(),
            area.sum(),
            counted(area.scenarios, ["passing", "failing", "stale", ""]),
        ]
    };
    match areas {
        [] => String::new(),
        _ => {
            table(
                ["area", "status", "tickets × boost + bugs = risk", "scenarios"],
                areas.iter().map(row),
            ) + "\n"
        }
    }
}

/// With `in_full`, each criterion's scenarios are under it.
pub fn spec(spec: &SpecCoverage, in_full: bool) -> String {
    let state = match (spec.complete, spec.criteria.len()) {
        (true, _) => style("COMPLETE".into()).green(),
        (_, 0) => style("INCOMPLETE, with no criteria".into()).yellow(),
        _ => {
            style(format!("INCOMPLETE, gap {} × {} = {}", spec.unsatisfied, spec.recency, spec.gap))
                .yellow()
        }
    };
    let title = fitted(&spec.title, spec.spec_id.as_str().len() + 36);
    let mut text = format!("{}  {state}  {title}\n", style(&spec.spec_id).bold());
    let width = |length: fn(&_) -> usize| spec.criteria.iter().map(length).max().unwrap_or(0);
    let (ids, words) = (width(|it| it.id.len()), width(|it| it.proof.in_a_word().len()));
    for criterion in spec.criteria.iter().filter(|_| in_full || !spec.complete) {
        let (proof, status) = (&criterion.proof, criterion.proof.status);
        text += &format!(
            "  {:ids$}  {:8}  {:words$}  {}\n",
            criterion.id,
            coloured(status, status.to_string()),
            inert(&proof.in_a_word()),
            fitted(&criterion.text, ids + words + 16)
        );
        for scenario in proof.scenarios.iter().filter(|_| in_full) {
            let day = scenario.at.map(|at| at.strftime(", %F").to_string()).unwrap_or_default();
            let line = format!("{}: {}{day}", scenario.title, scenario.in_a_word());
            text += &format!("{:ids$}    {}\n", "", style(inert(&line)).dim());
        }
    }
    text
}

/// `is_chosen` if the report is of some specs or an area.
pub fn report(report: &CoverageReport, is_chosen: bool) -> String {
    let CoverageReport { totals, specs, .. } = report;
    if totals.specs == 0 && report.areas.is_empty() {
        return "There are no specs yet. To start one: xc run my-feature --idea \"…\"\n".into();
    }
    let mut text = areas(&report.areas);
    for area in report.areas.iter().filter(|area| is_chosen && !area.recent_tickets.is_empty()) {
        text +=
            &format!("Changed {} lately: {}\n\n", inert(&area.area), listed(&area.recent_tickets));
    }
    text.extend(specs.iter().map(|it| spec(it, is_chosen)));
    if !is_chosen && specs.len() < totals.specs {
        text += &format!("… and {} more, which --all lists\n", totals.specs - specs.len());
    }
    let rest = counted(
        Standings { verified: 0, ..totals.criteria },
        ["", "broken", "stale", "with no scenario"],
    );
    text += &format!(
        "\n{} of {} criteria are verified{} within {}{}. {} of {} complete.\n",
        style(totals.criteria.verified).bold(),
        totals.criteria.all(),
        report.env.as_ref().map(|env| format!(" in {}", inert(env))).unwrap_or_default(),
        count(report.window_days, "day"),
        if rest.is_empty() { rest } else { format!(" ({rest})") },
        totals.complete,
        count(totals.specs, "spec"),
    );
    text.extend(report.earlier.as_ref().map(|it| {
        let criteria = it.totals.criteria;
        format!("On {} it was {} of {}.\n", it.at.strftime("%F"), criteria.verified, criteria.all())
    }));
    let open = specs.iter().find_map(|spec| {
        Some((&spec.spec_id, spec.criteria.iter().map(|it| &it.proof).min_by_key(|it| it.status)?))
    });
    let next =
        open.filter(|_| report.warnings.is_empty()).and_then(|(id, proof)| match proof.status {
            Standing::Verified => None,
            Standing::Gap => Some(format!("xc qa fill-gap {id}")),
            _ if proof.verdict() == Some(Class::TestOutdated) => {
                Some(format!("revise the outdated criterion, then: xc qa run {id}"))
            }
            _ => Some(format!("xc qa run {id}")),
        });
    text.extend(next.map(|next| format!("{} {next}\n", style("Next:").bold())));
    text
}
