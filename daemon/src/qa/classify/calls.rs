//! The rules that go by a test's HTTP calls.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use xchecker_protocol::verdict::Confidence::{High, Low, Medium};
use xchecker_protocol::verdict::{Class, Violation};

use super::page::words;
use super::rules::{Context, Ruling, ruling};
use super::symptom::{self, Symptom};
use crate::qa::contract::har::Call;
use crate::qa::playwright::Case;

pub fn sent_to_log_in(case: &Case, context: &Context<'_>) -> Option<Ruling> {
    let page = Call { url: case.seen.url.clone(), ..Call::default() };
    let was_redirected = case.calls.windows(2).any(|pair| {
        (301..=308).contains(&pair[0].status) && pair[0].method == "GET" && pair[1].url == page.url
    });
    let asks = was_redirected
        && pattern!(r#"(?i)textbox "[^"\n]*(?:password|mật khẩu)"#).is_match(&case.seen.snapshot);
    let is_the_subject = |ending: &regex::Regex| ending.is_match(&context.story);
    match context.expiry {
        _ if is_the_subject(pattern!(r"(?i)(?:log|sign)\w*[ -]?(?:out|off)")) => None,
        _ if context.login_path == Some(page.path()) => Some(ruling(
            Class::AuthExpired,
            High,
            "The role was logged in, but the test ended on the login page.",
        )),
        Some(_) if asks => Some(ruling(
            Class::AuthExpired,
            Medium,
            "The role was logged in, but was sent to a page that asks for a password.",
        )),
        None if asks && !is_the_subject(pattern!(r"(?i)(?:log|sign)\w*[ -]?in|đăng nhập")) => {
            Some(ruling(
                Class::TestBug,
                Medium,
                "The test was sent to log in. Its scenario may lack a @role tag.",
            ))
        }
        _ => None,
    }
}

pub fn surroundings(case: &Case, symptom: &Symptom) -> Option<Ruling> {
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

pub fn statuses(case: &Case, symptom: &Symptom, context: &Context<'_>) -> Option<Ruling> {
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
    if let Some(told) = got(|status| status >= 500) {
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
pub fn drift(case: &Case, symptom: &Symptom, context: &Context<'_>) -> Option<Ruling> {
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
