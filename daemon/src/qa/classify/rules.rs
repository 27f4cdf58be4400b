//! Decides why a test has failed, as far as code can. It is a pure function of the evidence.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use xchecker_protocol::verdict::Confidence::{High, Low, Medium};
use xchecker_protocol::verdict::{Class, Confidence, Violation};

use super::page::{Candidate, Locator, words};
use super::symptom::{self, Symptom};
use crate::qa::contract::har::Call;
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
}

fn ruling(class: Class, confidence: Confidence, reason: impl Into<String>) -> Ruling {
    Ruling { class, confidence, reason: reason.into(), absent: None }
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
        Ending::Failed => {
            let symptom = symptom::of(case);
            surroundings(case, &symptom)
                .or_else(|| statuses(case, &symptom, context))
                .or_else(|| drift(case, &symptom, context))
                .unwrap_or_else(|| by_symptom(case, symptom, context))
        }
    }
}

fn surroundings(case: &Case, symptom: &Symptom) -> Option<Ruling> {
    let last = case.calls.last().filter(|call| !call.was_answered());
    match symptom {
        Symptom::Unreachable => Some(ruling(
            Class::Environment,
            High,
            "The application or the browser could not be reached.",
        )),
        Symptom::Forbidden => Some(ruling(
            Class::TestBug,
            High,
            "The test went to an origin that is not in allowed_origins.",
        )),
        _ => last.map(|call| {
            ruling(
                Class::Environment,
                Medium,
                format!("{} {} got no answer.", call.method, call.url),
            )
        }),
    }
}

fn statuses(case: &Case, symptom: &Symptom, context: &Context<'_>) -> Option<Ruling> {
    let (complained_of, story) =
        (symptom::status_in(case, symptom), words(&format!("{} {}", case.title, context.story)));
    let is_like = |a: &Call, b: &Call| a.method == b.method && a.path() == b.path();
    // A page makes calls of its own. A test that is about that status says nothing of them.
    let is_background = |call: &Call| {
        let others = context
            .passed
            .iter()
            .filter(|(case, _)| !case.title.contains(&call.status.to_string()));
        others.flat_map(|(case, _)| &case.calls).any(|other| {
            other.is_from_a_browser && is_like(other, call) && other.status == call.status
        })
    };
    let is_harmless = |place: usize, call: &Call| {
        story.contains(&call.status.to_string())
            || case.calls[place..]
                .iter()
                .any(|later| is_like(later, call) && (200..400).contains(&later.status))
            || call.is_from_a_browser && is_background(call)
    };
    let got = |is_meant: fn(u16) -> bool| {
        let is_to_blame = |&(place, call): &(usize, &Call)| {
            is_meant(call.status)
                && (complained_of == Some(call.status) || !is_harmless(place, call))
        };
        let call = case.calls.iter().enumerate().rfind(is_to_blame).map(|(_, call)| call);
        let told = call
            .map(|call| format!("{} {} was answered with {}", call.method, call.url, call.status));
        told.or_else(|| {
            complained_of
                .filter(|&status| is_meant(status))
                .map(|status| format!("The status was {status}"))
        })
    };
    if let Some(told) = got(|status| status == 429) {
        return Some(ruling(
            Class::RateLimited,
            High,
            format!("{told}, which the scenario does not expect."),
        ));
    }
    let refused = got(|status| status == 401);
    if let Some((told, why)) =
        refused.as_ref().and_then(|told| Some((told, expiry(case, context)?)))
    {
        return Some(ruling(Class::AuthExpired, High, format!("{told}, and {why}.")));
    }
    let page = Call { url: case.seen.url.clone(), ..Call::default() };
    if context.login_path == Some(page.path())
        && !pattern!(r"(?i)(?:log|sign)\w* ?(?:out|off)").is_match(&context.story)
    {
        return Some(ruling(
            Class::AuthExpired,
            High,
            "The role was logged in, but the test ended on the login page.",
        ));
    } else if let Some(told) = got(|status| status >= 500) {
        return Some(ruling(Class::RealBug, High, format!("{told}.")));
    } else if complained_of == Some(401) {
        return Some(ruling(
            Class::AuthExpired,
            Low,
            "The status was 401, but nothing shows that the credentials had expired.",
        ));
    }
    let says_so = case.calls.is_empty()
        && pattern!(r"(?i)429 Too Many Requests|rate limit exceeded").is_match(&case.seen.snapshot);
    (says_so && !story.contains("429"))
        .then(|| ruling(Class::RateLimited, Medium, "The page says that a rate limit was reached."))
}

/// When a JWT in `text` runs out.
pub fn expiry_of_token(text: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD
        .decode(&pattern!(r"eyJ[\w-]+\.([\w-]+)\.").captures(text)?[1])
        .ok()?;
    Timestamp::from_second(
        serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()? as i64,
    )
    .ok()
}

fn expiry(case: &Case, context: &Context<'_>) -> Option<String> {
    let mut refused = case.calls.iter().filter(|call| call.status == 401);
    let sent =
        refused.clone().filter_map(|call| call.authorization.as_deref()).chain([&*case.error]);
    let ended =
        case.at.unwrap_or_else(Timestamp::now) + std::time::Duration::from_millis(case.elapsed_ms);
    let past =
        sent.filter_map(expiry_of_token).chain(context.expiry).find(|&expiry| expiry <= ended);
    let says_so = |text: &str| {
        pattern!(r"(?i)(?:token|session|jwt|credential|signature)\w*\W+(?:\w+\W+)?expired|expired\W+(?:token|session|jwt)").is_match(text)
    };
    let is_told =
        says_so(&case.error) || refused.any(|call| call.body.as_deref().is_some_and(says_so));
    past.map(|at| format!("the credentials ran out at {at:.0}"))
        .or_else(|| is_told.then(|| "the server says that the credentials have expired".into()))
}

/// A violation is to blame if the failure speaks of it, or if nothing else explains the failure.
fn drift(case: &Case, symptom: &Symptom, context: &Context<'_>) -> Option<Ruling> {
    let told = words(&format!(
        "{} {}",
        case.source,
        case.error.lines().take_while(|line| *line != "Call log:").collect::<String>()
    ));
    let field = |violation: &Violation| {
        words(
            violation
                .pointer
                .rsplit('/')
                .find(|part| part.parse::<usize>().is_err())
                .unwrap_or_default(),
        )
    };
    let is_new = |violation: &&Violation| {
        let mut elsewhere = context.passed.iter().flat_map(|(_, violations)| *violations);
        !elsewhere
            .any(|other| other.operation == violation.operation && field(other) == field(violation))
    };
    let is_named = |violation: &&Violation| match field(violation) {
        field if field.is_empty() => is_new(violation) || told.contains("status"),
        field => field.is_subset(&told),
    };
    let lacks_a_value =
        pattern!(r"\b(?:undefined|null|NaN)\b|\[object Object\]|is not (?:iterable|a function)");
    let is_unexplained = lacks_a_value.is_match(&case.error)
        || matches!(symptom, Symptom::Absent(_)) && lacks_a_value.is_match(&case.seen.snapshot);
    let violations = context.violations.iter();
    let Violation { method, url, operation, pointer, message } = violations
        .clone()
        .find(is_named)
        .or_else(|| violations.filter(|_| is_unexplained).find(is_new))?;
    if operation.is_none()
        && case.calls.iter().any(|call| call.status == 404 && url.contains(call.path()))
    {
        return Some(ruling(
            Class::TestBug,
            Medium,
            format!("Neither the document nor the server has {url}."),
        ));
    }
    let at = if pointer.is_empty() { String::new() } else { format!(" at {pointer}") };
    Some(ruling(
        Class::ContractDrift,
        High,
        format!("{method} {url} leaves the contract{at}: {message}."),
    ))
}

fn by_symptom(case: &Case, symptom: Symptom, context: &Context<'_>) -> Ruling {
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
            absence(case, locator, context)
        }
        Symptom::Absent(_) => ruling(
            Class::Unclassified,
            Low,
            "An element is absent, and nothing shows what has become of it.",
        ),
        Symptom::Unusable => {
            ruling(Class::RealBug, Medium, "The element is there, but cannot be used.")
        }
        Symptom::Mismatch { expected, received } => mismatch(&expected, &received, context),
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
