//! The scenarios of a Gherkin feature, and what their tags mean.

use std::collections::HashSet;

use gherkin::{Feature, GherkinEnv};
use jiff::civil::Date;
use xchecker_protocol::impact::Priority;

use super::author::Finding;
use super::graph::Words;
use super::story::Story;
use crate::config::qa::problem_with_area;
use crate::store::Hash;

pub const MAX_AREAS: usize = 3;

#[derive(Debug, Clone)]
pub struct Scenario {
    pub title: String,
    /// Without `@`, and with those of its feature and rule.
    pub tags: Vec<String>,
    /// Its title and steps, with those of its background.
    pub text: String,
    /// Its own lines as they are written, with its tags.
    pub source: String,
    pub file: String,
    pub line: usize,
    /// The rows of an outline.
    pub examples: usize,
}

impl Scenario {
    pub fn is_an_outline(&self) -> bool {
        self.examples > 0
    }

    pub fn has(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// What follows `name:` in its tags.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.tags.iter().filter_map(move |tag| tag.strip_prefix(name)?.strip_prefix(':'))
    }

    pub fn criteria<'a>(
        &'a self,
        story: &'a Story,
    ) -> impl Iterator<Item = &'a super::story::Criterion> {
        story.criteria.iter().filter(|criterion| self.has(&criterion.id))
    }

    pub fn is_quarantined_on(&self, today: Date) -> bool {
        self.values("quarantine")
            .any(|last_day| last_day.parse().is_ok_and(|last_day: Date| today <= last_day))
    }

    pub fn priority(&self) -> Priority {
        let is_vital = pattern!(
            r"(?i)\b(?:(?:log|sign)(?:s|ged|ed|ging|ing)?[ -]?in|pay(?:s|ing|ments?)?|paid|permissions?|đăng nhập|thanh toán)\b"
        );
        let tagged = [("p0", Priority::P0), ("p1", Priority::P1), ("p2", Priority::P2)]
            .into_iter()
            .find(|(tag, _)| self.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)));
        match tagged {
            Some((_, priority)) => priority,
            None if is_vital.is_match(&self.text) => Priority::P0,
            None => Priority::P1,
        }
    }

    /// Who it runs as is part of its steps.
    pub fn words(&self) -> Words {
        let title =
            self.text.lines().position(|line| line.ends_with(&self.title) && line.contains(':'));
        let steps = self
            .text
            .lines()
            .enumerate()
            .filter(|(place, _)| Some(*place) != title)
            .map(|(_, line)| line);
        let steps: Vec<&str> =
            steps.chain(self.values("role")).chain(self.has("signed-out").then_some("@")).collect();
        Words {
            name: Hash::of_bytes(&self.title).digest(),
            steps: Hash::of_meaning(&steps.join("\n")).digest(),
        }
    }

    /// What Playwright's `--grep` finds its tests by.
    pub fn pattern(&self) -> String {
        format!("{}{}", regex::escape(self.stem()), if self.is_an_outline() { "" } else { "$" })
    }

    /// What the titles of its tests are or, for an outline, begin with.
    pub fn stem(&self) -> &str {
        if self.is_an_outline() {
            self.title.split('<').next().unwrap_or_default()
        } else {
            &self.title
        }
    }
}

/// The scenario that a test of this title is for.
pub fn of_test<'a>(scenarios: &'a [Scenario], title: &str) -> Option<&'a Scenario> {
    let outlines = scenarios.iter().filter(|it| it.is_an_outline() && title.starts_with(it.stem()));
    scenarios
        .iter()
        .find(|it| it.title == title)
        .or_else(|| outlines.max_by_key(|it| it.stem().len()))
}

pub fn parse(file: &str, text: &str) -> Result<Vec<Scenario>, Finding> {
    let text = text.replace("\r\n", "\n");
    let feature = Feature::parse(&text, GherkinEnv::default()).map_err(|error| {
        let line = pattern!(r"\d+").find(&error.to_string()).and_then(|line| line.as_str().parse().ok());
        Finding::new(file, line.unwrap_or(1), "this is not Gherkin: it needs `Feature:`, then each `Scenario:` with steps that start with Given, When, Then, And or But")
    })?;
    let lines: Vec<&str> = text.lines().collect();
    let own = feature.scenarios.iter().map(|scenario| (scenario, None));
    let in_rules = feature
        .rules
        .iter()
        .flat_map(|rule| rule.scenarios.iter().map(move |scenario| (scenario, Some(rule))));
    let mut all: Vec<_> = own.chain(in_rules).collect();
    all.sort_by_key(|(scenario, _)| scenario.position.line);
    let is_a_preamble = |line: &&&str| line.trim_start().starts_with(['@', '#']);
    let start_of = |scenario: &gherkin::Scenario| {
        let line = scenario.position.line.saturating_sub(1).min(lines.len());
        line - lines[..line].iter().rev().take_while(is_a_preamble).count()
    };
    let scenario =
        |(place, &(scenario, rule)): (usize, &(&gherkin::Scenario, Option<&gherkin::Rule>))| {
            let end = all.get(place + 1).map_or(lines.len(), |(next, _)| start_of(next));
            let source = lines[start_of(scenario)..end].join("\n").trim_end().to_owned() + "\n";
            let backgrounds =
                feature.background.iter().chain(rule.and_then(|rule| rule.background.as_ref()));
            let background = backgrounds
                .flat_map(|it| &it.steps)
                .map(|step| format!("{} {}\n", step.keyword.trim(), step.value));
            let untagged = source
                .lines()
                .filter(|line| !is_a_preamble(&line))
                .map(|line| format!("{}\n", line.trim()));
            Scenario {
                title: scenario.name.trim().into(),
                tags: scenario
                    .tags
                    .iter()
                    .chain(rule.iter().flat_map(|rule| &rule.tags))
                    .chain(&feature.tags)
                    .cloned()
                    .collect(),
                text: background.chain(untagged).collect(),
                file: file.into(),
                line: scenario.position.line,
                examples: scenario
                    .examples
                    .iter()
                    .flat_map(|it| &it.table)
                    .map(|table| table.rows.len().saturating_sub(1))
                    .sum(),
                source,
            }
        };
    Ok(all.iter().enumerate().map(scenario).collect())
}

pub fn areas(scenarios: &[Scenario]) -> Vec<String> {
    let areas: std::collections::BTreeSet<&str> =
        scenarios.iter().flat_map(|it| it.values("area")).collect();
    areas.into_iter().map(str::to_owned).collect()
}

pub fn problem_with_areas(areas: &[String]) -> Option<String> {
    let too_many = (areas.len() > MAX_AREAS)
        .then(|| format!("there are {} areas, and a story has at most {MAX_AREAS}", areas.len()));
    areas.iter().find_map(|area| problem_with_area(area)).or(too_many)
}

/// The tags that look like the id of a criterion, and are none.
pub fn stray_tags(scenario: &Scenario, story: &Story) -> impl Iterator<Item = Finding> {
    let is_unknown = |tag: &&String| {
        pattern!(r"(?i)^(?:AC|NFR|FR-?)?\d+(?:\.\d+)*$").is_match(tag)
            && story.criteria.iter().all(|it| it.id != **tag)
    };
    let finding = |tag| {
        Finding::new(
            &scenario.file,
            scenario.line,
            format!("@{tag} is not a criterion of the story"),
        )
    };
    scenario.tags.iter().filter(is_unknown).map(finding)
}

/// What is wrong with the scenarios one by one.
pub fn check(scenarios: &[Scenario], story: &Story, roles: &[&str]) -> Vec<Finding> {
    let (mut findings, mut titles) = (Vec::new(), HashSet::new());
    for scenario in scenarios {
        let mut find =
            |message: String| findings.push(Finding::new(&scenario.file, scenario.line, message));
        if scenario.stem().is_empty() || !titles.insert(&scenario.title) {
            find("a scenario needs a title of its own".into());
        }
        if scenario.text.lines().count() < 2 {
            find("the scenario has no steps".into());
        }
        for role in scenario.values("role").filter(|role| !roles.contains(role)) {
            find(format!(
                "the config has no role {role}; it has {}",
                if roles.is_empty() { "none".into() } else { roles.join(", ") }
            ));
        }
        for day in scenario.values("quarantine").filter(|day| day.parse::<Date>().is_err()) {
            find(format!("@quarantine:{day} needs its last day, as in @quarantine:2027-01-31"));
        }
        findings.extend(stray_tags(scenario, story));
    }
    findings
}
