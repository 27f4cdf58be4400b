//! One run of a suite, with each test judged by rule.

use xchecker_protocol::verdict::{Class, Confidence, TestRun, Violation};
use xchecker_protocol::{Failure, FailureKind, Stage};

use super::auth::Logins;
use super::bench::Bench;
use super::classify::{self, Context, Ruling};
use super::contract::{Contract, Document};
use super::playwright::{Case, Ending, Report};
use super::scenario::{self, Scenario};
use super::scrub::Scrubber;
use super::step::Step;
use super::suite::Suite;
use super::{health, runs};

pub struct Trial {
    pub suite: Suite,
    pub scenarios: Vec<Scenario>,
    pub grep: Option<String>,
    pub tests: Vec<Tried>,
    /// From outside any test.
    pub errors: Vec<String>,
    /// It knows the secrets that the run has used and seen.
    pub scrubber: Scrubber,
}

pub struct Tried {
    pub case: Case,
    pub ruling: Ruling,
    pub violations: Vec<Violation>,
    pub screenshot: Option<Vec<u8>>,
}

impl Tried {
    fn unrun(scenario: &Scenario, class: Class, reason: String) -> Self {
        let case = Case { title: scenario.title.clone(), ..Case::default() };
        Self {
            case,
            ruling: classify::ruling(class, Confidence::High, reason),
            violations: Vec::new(),
            screenshot: None,
        }
    }
}

impl Trial {
    pub async fn run(
        step: &mut Step<'_>,
        suite: Suite,
        grep: Option<&str>,
    ) -> Result<Self, Failure> {
        let job = step.job;
        let scenarios = suite.runnable(job.project)?;
        let mut trial = Self {
            suite,
            scenarios,
            grep: grep.map(str::to_owned),
            tests: Vec::new(),
            errors: Vec::new(),
            scrubber: job.scrubber.clone(),
        };
        match step
            .unless_cancelled(health::reach(job.project, &job.engine.clients, trial.suite.adapter))
            .await
        {
            Err(failure) if failure.kind == FailureKind::Unavailable => {
                return Ok(trial.unreachable(failure.message));
            }
            reached => reached?,
        }
        let document = match step
            .unless_cancelled(Document::configured(job.project, &job.engine.clients))
            .await
        {
            Err(failure) if failure.kind != FailureKind::Cancelled => {
                step.warn(format!("the contract was not checked: {}", failure.message));
                None
            }
            document => document?,
        };
        let (bench, contract) = (Bench::new(step)?, document.as_ref().map(Contract::new));
        let logins = Logins::of(step, &bench, &trial.suite, &trial.scenarios).await?;
        trial.attempt(step, &bench, &logins, contract.as_ref()).await?;
        if logins.were_any_cached()
            && trial.tests.iter().any(|test| test.ruling.class == Class::AuthExpired)
        {
            step.warn("the application refused a cached login, so the tests were run again with a new one");
            let logins = Logins::afresh(step, &bench, &trial.suite, &trial.scenarios).await?;
            trial.attempt(step, &bench, &logins, contract.as_ref()).await?;
        }
        Ok(trial)
    }

    fn unreachable(mut self, reason: String) -> Self {
        let unrun = |scenario: &Scenario| {
            Tried::unrun(scenario, Class::Environment, format!("It was not run: {reason}."))
        };
        self.tests =
            self.scenarios.iter().filter(|scenario| !scenario.has("skip")).map(unrun).collect();
        self
    }

    pub fn scenario(&self, test: &Tried) -> Option<&Scenario> {
        scenario::of_test(&self.scenarios, &test.case.title)
    }

    async fn attempt(
        &mut self,
        step: &mut Step<'_>,
        bench: &Bench,
        logins: &Logins,
        contract: Option<&Contract<'_>>,
    ) -> Result<(), Failure> {
        let (project, suite, grep) = (step.job.project, &self.suite, self.grep.as_deref());
        let verb = if step.receipt.step == Stage::Heal { "trying it: running" } else { "running" };
        step.doing(format!(
            "{verb} {} against {}",
            suite.spec.id,
            project.environment(suite.adapter)?.1.0
        ));
        let mut arguments = vec![format!("--retries={}", project.config.run.retries.0)];
        arguments.extend(grep.map(|grep| format!("--grep={}", self.pattern(grep))));
        let Report { cases, errors } = bench
            .test(step, suite, &logins.session(project, suite, &self.scenarios)?, &arguments)
            .await?;
        if let Some(grep) =
            grep.filter(|_| errors.iter().any(|error| error.contains("No tests found")))
        {
            return Err(Failure::usage(format!("no test matches {grep}"))
                .hint("--grep takes part of a title, or a tag such as @AC1"));
        }
        self.scrubber = logins.scrubber(step.job);
        self.scrubber.learn(cases.iter().flat_map(|case| &case.seen.secrets));
        let checked: Vec<_> = cases
            .iter()
            .map(|case| contract.map(|contract| contract.check(&case.calls, &self.scrubber)))
            .collect();
        checked
            .iter()
            .flatten()
            .flat_map(|report| &report.warnings)
            .for_each(|warning| step.warn(warning));
        let violations: Vec<Vec<Violation>> = checked
            .into_iter()
            .map(|report| report.map(|it| it.violations).unwrap_or_default())
            .collect();
        let rulings = self.judge(&cases, &violations, logins, &runs::recent(&suite.spec)?);
        let tried = |((case, ruling), violations): ((Case, _), _)| {
            let screenshot = case.screenshot.as_ref().and_then(|path| std::fs::read(path).ok());
            Tried { case, ruling, violations, screenshot }
        };
        (self.tests, self.errors) =
            (cases.into_iter().zip(rulings).zip(violations).map(tried).collect(), errors);
        let missing: Vec<Tried> =
            self.scenarios.iter().filter_map(|scenario| self.untested(scenario)).collect();
        self.tests.extend(missing);
        Ok(())
    }

    /// What stands for a scenario that has not been run, or not with all of its examples.
    fn untested(&self, scenario: &Scenario) -> Option<Tried> {
        let is_its_own =
            |test: &&Tried| self.scenario(test).is_some_and(|own| own.title == scenario.title);
        match self.tests.iter().filter(is_its_own).count() {
            0 => Some(Tried::unrun(scenario, Class::Skipped, "It was not run.".into())),
            tests if tests < scenario.examples && self.grep.is_none() && !scenario.has("skip") => {
                Some(Tried::unrun(
                    scenario,
                    Class::TestBug,
                    format!("Only {tests} of its {} examples have a test.", scenario.examples),
                ))
            }
            _ => None,
        }
    }

    /// Tags are in the feature, where Playwright does not see them.
    fn pattern(&self, grep: &str) -> String {
        let tagged = self
            .scenarios
            .iter()
            .filter(|it| grep.strip_prefix('@').is_some_and(|tag| it.has(tag)));
        let titles = tagged.map(|it| format!("|{}", it.pattern()));
        format!("{grep}{}", titles.collect::<String>())
    }

    fn judge(
        &self,
        cases: &[Case],
        violations: &[Vec<Violation>],
        logins: &Logins,
        runs: &[TestRun],
    ) -> Vec<Ruling> {
        let (code, hash): (String, _) =
            (self.suite.used_code().into_values().collect(), self.suite.hash());
        let all = cases.iter().zip(violations.iter().map(Vec::as_slice));
        let passed: Vec<_> =
            all.clone().filter(|(case, _)| case.ending == Ending::Passed).collect();
        let judge = |(case, violations): (&Case, _)| {
            let scenario = scenario::of_test(&self.scenarios, &case.title);
            let criteria = scenario
                .into_iter()
                .flat_map(|it| it.criteria(&self.suite.story))
                .map(|it| it.text.as_str());
            let logins = || scenario.into_iter().flat_map(|scenario| logins.of_scenario(scenario));
            let mut earlier =
                runs.iter().filter(|run| run.suite == hash).flat_map(|run| &run.verdicts.scenarios);
            let context = Context {
                story: scenario
                    .map(|it| it.text.as_str())
                    .into_iter()
                    .chain(criteria)
                    .collect::<Vec<_>>()
                    .join("\n"),
                code: &code,
                expiry: logins().filter_map(|login| login.expires_at).min(),
                login_path: logins().find_map(|login| login.login_path.as_deref()),
                has_passed: earlier.any(|it| it.title == case.title && it.class == Class::Pass),
                violations,
                passed: &passed,
            };
            classify::judge(case, &context)
        };
        all.map(judge).collect()
    }
}
