//! Scenarios that a model proposes in a file of their own, from which a person picks.

use minijinja::Value;
use xchecker_protocol::Failure;
use xchecker_protocol::history::Origin;
use xchecker_protocol::qa::Proposal;

use super::author::{self, Commission, Finding};
use super::scenario::{self, Scenario};
use super::step::Step;
use super::suite::{Files, Suite};
use super::{feature, folder};
use crate::store::additions;

#[derive(Clone, Copy)]
pub struct Proposals {
    pub file: &'static str,
    pub template: &'static str,
    /// The command that makes them.
    pub command: &'static str,
    /// The feature that the chosen ones join.
    pub target: &'static str,
}

impl Proposals {
    /// `check` finds what is wrong with them besides what can be with any scenario.
    pub async fn write(
        self,
        step: &mut Step<'_>,
        suite: &Suite,
        values: Value,
        check: impl Fn(&[Scenario]) -> Vec<Finding>,
    ) -> Result<(), Failure> {
        let (job, seen) = (step.job, step.job.spec.text(&folder::path(self.file))?);
        let (existing, roles) = (existing(step, suite)?, suite.roles(job.project));
        let commission = Commission {
            prompt: step.prompt(self.template, values)?,
            main: self.file,
            may_write: |name| name.ends_with(".feature"),
            current: Files::new(),
            repairs: vec![job.project.config.ai.max_retries.validate_feature.0],
        };
        let gates = async |_: &Step<'_>, files: &Files| {
            let mut findings = feature::added_excuses(self.file, "", &files[self.file]);
            match scenario::parse(self.file, &files[self.file]) {
                Err(finding) => findings.push(finding),
                Ok(new) => {
                    findings.extend(check(&new));
                    findings.extend(scenario::check(
                        &[&existing[..], &new].concat(),
                        &suite.story,
                        &roles,
                    ));
                }
            }
            Ok((!findings.is_empty()).then_some((0, findings)))
        };
        let files = author::compose(step, commission, gates).await?;
        step.write(self.file, seen.as_deref(), &files[self.file], Origin::Written)
    }

    pub fn read(self, suite: &Suite) -> Result<Vec<Scenario>, Failure> {
        let id = &suite.spec.id;
        let text = suite.spec.text(&folder::path(self.file))?.ok_or_else(|| {
            Failure::usage(format!("{id} has no proposals"))
                .hint(format!("xc qa {} {id}", self.command))
        })?;
        scenario::parse(self.file, &text).map_err(|finding| suite.refusal(&[finding]))
    }

    /// Tells the client of them. `categories` are those that one may be tagged with.
    pub fn offer(
        self,
        step: &Step<'_>,
        suite: &Suite,
        categories: &[String],
    ) -> Result<(), Failure> {
        let proposal = |(scenario, number): (&Scenario, usize)| Proposal {
            number,
            title: scenario.title.clone(),
            criteria: scenario.criteria(&suite.story).map(|it| it.id.clone()).collect(),
            category: categories.iter().find(|category| scenario.has(category)).cloned(),
            severity: scenario.values("severity").next().map(Into::into),
        };
        let proposals = self.read(suite)?.iter().zip(1..).map(proposal).collect();
        step.job.found(|report| report.proposals = proposals);
        Ok(())
    }

    /// With no numbers, takes all. `heading` begins the target if there is none yet.
    pub fn accept(
        self,
        step: &mut Step<'_>,
        mut suite: Suite,
        numbers: &[usize],
        heading: String,
    ) -> Result<(), Failure> {
        let (existing, proposals) = (existing(step, &suite)?, self.read(&suite)?);
        if let Some(number) = numbers.iter().find(|&number| !(1..=proposals.len()).contains(number))
        {
            return Err(Failure::usage(format!("there is no proposal {number}"))
                .hint(format!("they are numbered from 1 to {}", proposals.len())));
        }
        let seen = suite.features.get(self.target).cloned();
        let mut text = seen.clone().unwrap_or(heading);
        let chosen = proposals.iter().zip(1..).filter(|(it, number)| {
            (numbers.is_empty() || numbers.contains(number))
                && existing.iter().all(|own| own.title != it.title)
        });
        for (scenario, _) in chosen {
            // Its role may be a tag of the feature that it leaves behind.
            let tags = scenario.tags.iter().map(|tag| format!("@{tag}"));
            let inherited: Vec<String> =
                tags.filter(|tag| !scenario.source.contains(tag)).collect();
            let tags = if inherited.is_empty() {
                String::new()
            } else {
                format!("  {}\n", inherited.join(" "))
            };
            text = additions::appended(&text, &format!("{tags}{}", scenario.source));
        }
        suite.features.insert(self.target.into(), text.clone());
        suite.scenarios(step.job.project)?;
        step.write(self.target, seen.as_deref(), &text, Origin::Written)
    }
}

fn existing(step: &Step<'_>, suite: &Suite) -> Result<Vec<Scenario>, Failure> {
    if suite.features.is_empty() { Ok(Vec::new()) } else { suite.scenarios(step.job.project) }
}
