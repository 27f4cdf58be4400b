//! One new line for one failing test: by code where the page leaves no doubt, and else by a model.

use minijinja::context;
use serde::Deserialize;
use xchecker_protocol::Failure;
use xchecker_protocol::verdict::{Class, Heal};

use super::{Attempt, with};
use crate::qa::bench::Bench;
use crate::qa::classify::page::{Candidate, Locator};
use crate::qa::contract::Document;
use crate::qa::step::Step;
use crate::qa::trial::{Trial, Tried};
use crate::qa::{exec, prompt, script};

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Line { line: String, confidence: f64 },
    Declined { declined: String },
}

/// Whether an API test expects another shape or status than a server that keeps to its document gives.
/// A value that is merely wrong is never that.
pub fn may_be_misaligned(Tried { case, ruling, violations, .. }: &Tried) -> bool {
    let is_of_the_shape = case.error.contains("undefined") || case.source.contains("status");
    matches!(ruling.class, Class::RealBug | Class::TestBug | Class::Unclassified)
        && violations.is_empty()
        && is_of_the_shape
        && case.source.contains("expect(")
        && case.calls.last().is_some_and(|call| (200..400).contains(&call.status))
}

pub async fn propose(
    step: &mut Step<'_>,
    trial: &Trial,
    test: &Tried,
    earlier: &[Attempt],
) -> Result<Attempt, Failure> {
    let (file, line, old) = place(trial, test)?;
    let is_an_assertion = old.contains("expect(") || test.case.error.contains("expect(");
    let known = earlier.iter().map(|it| &it.heal).find(|it| it.old == old).map(|it| it.new.clone());
    let renamed = test
        .ruling
        .absent
        .as_ref()
        .and_then(|(locator, candidate)| renamed(&old, locator, candidate.as_ref()?));
    let new = match known.or(renamed) {
        Some(new) => new,
        None => ask(step, trial, test, &old).await?,
    };
    let heal = Heal { scenario: test.case.title.clone(), file, line, old, new };
    let findings = with(&trial.suite, [&heal]).lint(step.job.project, &trial.scenarios);
    match findings.first() {
        _ if heal.new == heal.old || heal.new.contains('\n') => {
            Err(Failure::failed("the reply is not one new line"))
        }
        _ if trial.scrubber.without_credentials(&heal.new) != heal.new
            || heal.new.contains("[scrubbed]") =>
        {
            Err(Failure::failed("the new line holds a secret"))
        }
        Some(finding) => {
            Err(Failure::failed(format!("the new line is not allowed: {}", finding.message)))
        }
        None => Ok(Attempt { heal, is_an_assertion }),
    }
}

/// The line that has the locator: the one that failed, or else the only one in the code.
fn place(trial: &Trial, test: &Tried) -> Result<(String, usize, String), Failure> {
    let failed =
        test.case.place.as_ref().and_then(|(path, line)| Some((Bench::name_of(path)?, *line)));
    let code = trial.suite.used_code();
    let lines = code.iter().flat_map(|(name, text)| {
        text.lines()
            .zip(1..)
            .map(move |(line, number)| (name.clone(), number, line.trim().to_owned()))
    });
    let is_the_failed = |(name, number, _): &(String, usize, String)| {
        failed.as_ref().is_some_and(|failed| (&failed.0, failed.1) == (name, *number))
    };
    let has_it = |(_, _, line): &(String, usize, String)| match &test.ruling.absent {
        Some((locator, _)) => {
            line.contains("getBy") && line.replace('\\', "").contains(&locator.name)
        }
        None => false,
    };
    let having: Vec<_> = lines.clone().filter(has_it).collect();
    match &having[..] {
        [only] => Some(only.clone()),
        [] => lines.clone().find(is_the_failed).filter(|_| test.ruling.absent.is_none()),
        several => several.iter().find(|line| is_the_failed(line)).cloned(),
    }
    .ok_or_else(|| Failure::failed("its locator is not on any one line"))
}

fn renamed(line: &str, locator: &Locator, candidate: &Candidate) -> Option<String> {
    let replaced = |line: &str, old: &str, new: &str| {
        ['"', '\''].into_iter().find_map(|quote| {
            let quoted = |text: &str| {
                format!(
                    "{quote}{}{quote}",
                    text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"))
                )
            };
            (line.matches(&quoted(old)).count() == 1)
                .then(|| line.replace(&quoted(old), &quoted(new)))
        })
    };
    let line = replaced(line, &locator.name, &candidate.name)?;
    if ["label", "text", "testid"].contains(&&*locator.kind) {
        Some(line)
    } else {
        replaced(&line, &locator.kind, &candidate.role)
    }
}

async fn ask(
    step: &mut Step<'_>,
    trial: &Trial,
    test: &Tried,
    old: &str,
) -> Result<String, Failure> {
    let (job, question) = (step.job, exec::question(trial, test, String::new()));
    let asked = context! { scenario => &question.scenario, error => &question.evidence, page => &question.page, line => old };
    let is_a_locator = trial.suite.adapter == xchecker_protocol::qa::Adapter::Web;
    let request = match is_a_locator {
        true => step.prompt("heal.md", asked)?,
        false => {
            let document =
                step.unless_cancelled(Document::required(job.project, &job.engine.clients)).await?;
            step.prompt(
                "realign.md",
                context! { operations => script::operations(&document, &question.calls), ..asked },
            )?
        }
    };
    match prompt::json_in(&step.ask(&request, &[]).await?)? {
        Answer::Declined { declined } => {
            Err(Failure::failed(format!("the model declined: {declined}")))
        }
        Answer::Line { confidence, .. }
            if prompt::confidence(confidence) < job.project.config.ai.confidence_threshold =>
        {
            Err(Failure::failed("the model is not sure enough"))
        }
        Answer::Line { line, .. }
            if is_a_locator && !differs_only_in_its_locator(old, line.trim()) =>
        {
            Err(Failure::failed("the model changed more than the locator"))
        }
        Answer::Line { line, .. } => Ok(line.trim().into()),
    }
}

fn differs_only_in_its_locator(old: &str, new: &str) -> bool {
    const TEXT: &str = r#"(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|/(?:[^/\\]|\\.)+/\w*)"#;
    let any = pattern!(&format!(r"(?:\.(?:getBy\w+|locator)\((?:{TEXT}|[^()])*\))+"));
    let literal = pattern!(&format!(
        r"(?:\.getBy(?:Role|TestId|Label|Text)\({TEXT}(?:, *\{{(?: *\w+: *(?:{TEXT}|true|false|\d+),?)* *\}})?\))+"
    ));
    // A number in a name is something that the page has to say.
    let numbers = |line: &str| {
        pattern!(r"\d+")
            .find_iter(line)
            .map(|number| number.as_str().to_owned())
            .collect::<Vec<_>>()
    };
    any.replace_all(old, "§") == literal.replace_all(new, "§") && numbers(old) == numbers(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_may_change_a_locator_and_nothing_else() {
        let old =
            r#"await expect(page.getByRole("cell", { name: "Sum (net)" })).toHaveText("$30");"#;
        let with = |locator: &str, text: &str| {
            differs_only_in_its_locator(
                old,
                &format!("await expect(page.{locator}).toHaveText(\"{text}\");"),
            )
        };
        assert!(with("getByTestId('total')", "$30"));
        assert!(with(
            r#"getByRole("row").getByRole("cell", { name: /Total/i, exact: true })"#,
            "$30"
        ));
        assert!(!with("getByTestId('total')", "$27"));
        assert!(!with("getByText('27')", "$30"));
        assert!(!with("locator('td')", "$30"));
        assert!(!with("getByTestId(data.users.admin.password)", "$30"));
    }
}
