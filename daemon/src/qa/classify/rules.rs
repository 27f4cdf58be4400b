//! Decides why a test has failed, as far as code can. It is a pure function of the evidence.

use std::cmp::Reverse;

use jiff::Timestamp;
use xchecker_protocol::verdict::Confidence::{High, Low, Medium};
use xchecker_protocol::verdict::{Class, Confidence, Violation};

use super::calls::{drift, sent_to_log_in, statuses, surroundings};
use super::page::{Candidate, Locator, words};
use super::symptom::{self, Symptom};
use crate::qa::playwright::{Case, Ending};

/// From this likeness on, an element is taken for the one that was meant.
const SAME: f64 = 0.75;
const SIMILAR: f64 = 0.4;

/// What is known of a test besides its own run. Any report can be judged with none of it.
#[derive(Default)]
pub struct Context<'a> {
    /// Its scenario and criteria.
    pub story: String,
    /// Its tests and page objects.
    pub code: &'a str,
    /// When the credentials of its roles ran out, or will.
    pub expiry: Option<Timestamp>,
    /// The path on which its role logs in.
    pub login_path: Option<&'a str>,
    /// Whether this very code has passed before.
    pub has_passed: bool,
    pub violations: &'a [Violation],
    /// The tests that have passed in the same run. What they saw too is not why this one failed.
    pub passed: &'a [(&'a Case, &'a [Violation])],
}

#[derive(Debug, Clone)]
pub struct Ruling {
    pub class: Class,
    /// Only `High` is settled. A model is asked about the others.
    pub confidence: Confidence,
    pub reason: String,
    /// For an element that is absent: what was looked for, and what it has surely become.
    pub absent: Option<(Locator, Option<Candidate>)>,
    /// Of several errors, the one that it is about.
    pub error: Option<String>,
}

pub fn ruling(class: Class, confidence: Confidence, reason: impl Into<String>) -> Ruling {
    Ruling { class, confidence, reason: reason.into(), absent: None, error: None }
}

pub fn judge(case: &Case, context: &Context<'_>) -> Ruling {
    match case.ending {
        Ending::Passed => ruling(Class::Pass, High, "It passed."),
        Ending::Skipped => ruling(Class::Skipped, High, "It was not run."),
        Ending::FailedAsMarked => {
            ruling(Class::Skipped, High, "It is marked as failing, so it verifies nothing.")
        }
        Ending::PassedThoughMarked => {
            ruling(Class::TestBug, High, "It is marked as failing, but it passed.")
        }
        Ending::Interrupted => {
            ruling(Class::Unclassified, High, "The run was stopped during this test.")
        }
        Ending::Flaky => ruling(
            Class::Flaky,
            High,
            format!("It failed, and passed on attempt {}.", case.attempts),
        ),
        Ending::Failed if case.soft_errors.is_empty() => failure(case, context),
        Ending::Failed => {
            let alone = |(error, source): &(String, String)| {
                let one = Case { error: error.clone(), source: source.clone(), ..case.clone() };
                Ruling { error: Some(error.clone()), ..failure(&one, context) }
            };
            let worst = case
                .soft_errors
                .iter()
                .map(alone)
                .min_by_key(|it| (it.class, Reverse(it.confidence)));
            worst.unwrap_or_else(|| failure(case, context))
        }
    }
}

fn failure(case: &Case, context: &Context<'_>) -> Ruling {
    let symptom = symptom::of(case);
    let plain = by_symptom(case, &symptom, context);
    // With the control on the page under its new name, no call is what the test has missed.
    if (plain.class, plain.confidence) == (Class::SelectorDrift, High) {
        return plain;
    }
    surroundings(case, &symptom)
        .or_else(|| statuses(case, &symptom, context))
        .or_else(|| sent_to_log_in(case, context))
        .or_else(|| drift(case, &symptom, context))
        .unwrap_or(plain)
}

fn by_symptom(case: &Case, symptom: &Symptom, context: &Context<'_>) -> Ruling {
    let blocked = case.seen.blocked.join(", ");
    match symptom {
        Symptom::Thrown => ruling(Class::TestBug, High, "The test's own code threw an error."),
        Symptom::Ambiguous if context.has_passed => ruling(
            Class::SelectorDrift,
            Medium,
            "A locator that used to find one element finds several.",
        ),
        Symptom::Ambiguous => ruling(Class::TestBug, Medium, "A locator finds several elements."),
        Symptom::Absent(_) | Symptom::Unusable | Symptom::Timeout
            if !blocked.is_empty() && !context.has_passed =>
        {
            ruling(
                Class::Environment,
                Medium,
                format!(
                    "The page was kept from {blocked}. If it needs that, add it to allowed_origins."
                ),
            )
        }
        Symptom::Absent(Some(locator)) if !case.seen.snapshot.is_empty() => {
            absence(case, locator.clone(), context)
        }
        Symptom::Absent(_) => ruling(
            Class::Unclassified,
            Low,
            "An element is absent, and nothing shows what has become of it.",
        ),
        Symptom::Unusable => {
            ruling(Class::RealBug, Medium, "The element is there, but cannot be used.")
        }
        Symptom::Mismatch { expected, received } => mismatch(expected, received, context),
        Symptom::Timeout => {
            ruling(Class::Unclassified, Low, "It ran out of time, and nothing shows why.")
        }
        _ => ruling(Class::Unclassified, Low, "No rule knows this error."),
    }
}

fn mismatch(expected: &str, received: &str, context: &Context<'_>) -> Ruling {
    let (story, wanted, got) = (words(&context.story), words(expected), words(received));
    let [wanted, got] = [(&wanted, &got), (&got, &wanted)].map(|(own, other)| {
        let mut only = own
            .difference(other)
            .filter(|word| !["true", "false", "visible", "hidden", "not"].contains(&word.as_str()))
            .peekable();
        only.peek().is_some() && only.all(|word| story.contains(word))
    });
    match (wanted, got) {
        (true, _) => ruling(
            Class::RealBug,
            High,
            "The application does not give the value that the scenario states.",
        ),
        _ if context.has_passed => {
            ruling(Class::RealBug, High, "The same test used to pass, and now gets another value.")
        }
        (_, true) => ruling(
            Class::TestBug,
            Medium,
            "The application gives a value that the scenario has, and the test expects one that it has not.",
        ),
        _ if matches!(received, "false" | "") => {
            ruling(Class::RealBug, Low, "An assertion failed, with no value to go by.")
        }
        _ => ruling(
            Class::RealBug,
            Medium,
            "The application gives another value than the test expects.",
        ),
    }
}

fn absence(case: &Case, locator: Locator, context: &Context<'_>) -> Ruling {
    let mut candidates = locator.candidates(&case.seen.snapshot);
    // What the tests know by its own name is not this one renamed.
    let is_known = |name: &str| {
        name != locator.name
            && ['\'', '"', '`']
                .iter()
                .any(|quote| context.code.contains(&format!("{quote}{name}{quote}")))
    };
    candidates.retain(|candidate| !is_known(&candidate.name));
    let numbers = |text: &str| {
        words(text)
            .into_iter()
            .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()))
            .collect::<Vec<_>>()
    };
    let (best, rival) =
        (candidates.first(), candidates.get(1).map_or(0.0, |second| second.likeness));
    let sought = format!("{} {:?}", locator.kind, locator.name);
    let is_used = locator.is_a_control()
        && (locator.kind != "testid" || best.is_some_and(|best| best.likeness >= SIMILAR))
        || !case.error.contains("expect(");
    let is_stated =
        !locator.name.is_empty() && words(&locator.name).is_subset(&words(&context.story));
    let drifted = |confidence, best: &Candidate| {
        ruling(
            Class::SelectorDrift,
            confidence,
            format!("There is no {sought}, but there is a {} {:?}.", best.role, best.name),
        )
    };
    let mut ruling = match best {
        Some(best) if best.likeness >= SIMILAR && numbers(&best.name) != numbers(&locator.name) => {
            let confidence = if is_stated || context.has_passed { High } else { Medium };
            return ruling(
                Class::RealBug,
                confidence,
                format!("The page has {:?} where {:?} is expected.", best.name, locator.name),
            );
        }
        Some(best) if is_used && best.likeness >= SAME && rival < SAME => drifted(High, best),
        Some(best) if is_used && (best.likeness >= SIMILAR || candidates.len() == 1) => {
            drifted(Medium, best)
        }
        _ => {
            let is_sure = (is_stated || context.has_passed) && (!is_used || candidates.is_empty());
            ruling(
                Class::RealBug,
                if is_sure { High } else { Medium },
                format!("The page has no {sought}."),
            )
        }
    };
    let is_renamed = ruling.class == Class::SelectorDrift && ruling.confidence == High;
    ruling.absent = Some((locator, best.filter(|_| is_renamed).cloned()));
    ruling
}
