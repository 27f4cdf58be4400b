//! What a Playwright error says has gone wrong.

use super::page::Locator;
use crate::qa::playwright::Case;

#[derive(Debug, PartialEq)]
pub enum Symptom {
    /// The application or the browser is not there.
    Unreachable,
    /// The harness has kept the test from an origin.
    Forbidden,
    /// The test's own code has thrown, or has misused Playwright.
    Thrown,
    Ambiguous,
    Absent(Option<Locator>),
    /// The element is there, but disabled, hidden or covered.
    Unusable,
    Mismatch {
        expected: String,
        received: String,
    },
    Timeout,
    Unknown,
}

pub fn is_unreachable(error: &str) -> bool {
    pattern!(
        r"\b(?:ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)\b|socket hang up|net::ERR_(?:CONNECTION|NAME_NOT|INTERNET|ADDRESS|CERT|SSL|PROXY|TUNNEL|EMPTY_RESPONSE|NETWORK)|NS_ERROR_(?:CONNECTION|UNKNOWN_HOST)|Could not connect to|self.signed certificate|certificate has expired|browserType\.(?:launch|connect)|Executable doesn't exist|config\.webServer"
    )
    .is_match(error)
}

pub fn of(case: &Case) -> Symptom {
    let error = &case.error;
    let is_an_assertion =
        pattern!(r"(?m)^(?:Error: )?(?:Timed out \d+ms waiting for )?expect[.(]").is_match(error);
    let is_playwrights = pattern!(r"(?m)^\w*Error: (?:locator|page|frame|apiRequestContext|browserContext|browser|elementHandle)\.\w+:").is_match(error);
    let has_timed_out =
        pattern!(r"Timeout \d+ms exceeded|timeout of \d+ms exceeded|Request timed out")
            .is_match(error);
    let awaited =
        pattern!(r"(?m)^(?:Locator: *|[\s-]*waiting for )((?:getBy|locator\(|frameLocator).*)$")
            .captures(error);
    let is_absent = error.contains("element(s) not found")
        || !error.contains("resolved to") && has_timed_out && !is_an_assertion;
    match awaited {
        _ if !is_an_assertion && is_unreachable(error) => Symptom::Unreachable,
        _ if error.contains("is not an origin that tests may reach") || error.contains("ERR_BLOCKED_BY_CLIENT") => Symptom::Forbidden,
        _ if error.contains("strict mode violation") => Symptom::Ambiguous,
        Some(awaited) if is_absent => Symptom::Absent(Locator::parse(&awaited[1])),
        _ if is_an_assertion && error.contains("Matcher error: expected value") => Symptom::Thrown,
        _ if is_an_assertion && error.contains("can be only used with") => Symptom::Thrown,
        _ if is_an_assertion => Symptom::Mismatch { expected: side(error, "Expected", '-'), received: side(error, "Received", '+') },
        Some(_) if has_timed_out => Symptom::Unusable,
        _ if has_timed_out => Symptom::Timeout,
        _ if is_playwrights && pattern!(r"(?i)invalid url|not a valid|unexpected token|: expected \w+, got|ReferenceError|not an? <").is_match(error) => Symptom::Thrown,
        _ if is_playwrights || error.contains("worker process exited") || error.is_empty() => Symptom::Unknown,
        _ => Symptom::Thrown,
    }
}

/// One side of a comparison: its line, or else its lines of the diff.
fn side(error: &str, name: &str, sign: char) -> String {
    let lines = error.lines().take_while(|line| *line != "Call log:");
    let stated =
        lines.clone().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    let differing = lines
        .filter_map(|line| line.strip_prefix(sign))
        .filter(|line| !line.trim_start().starts_with(name));
    stated.map_or_else(|| differing.map(str::trim).collect::<Vec<_>>().join(" "), str::to_owned)
}

/// The HTTP status that the error itself complains of.
pub fn status_in(case: &Case, symptom: &Symptom) -> Option<u16> {
    if let Symptom::Mismatch { expected, received } = symptom
        && let Ok(status @ 100..=599) = received.parse()
    {
        let is_usual = pattern!(r"^(?:20[0-4]|< 400|< 300)$").is_match(expected);
        let is_about_status =
            format!("{}{}", case.source, case.error).to_lowercase().contains("status");
        return (is_about_status
            || is_usual
                && (case.source.is_empty()
                    || pattern!(r"\b(?:code|res|resp|response)\b").is_match(&case.source)))
        .then_some(status);
    }
    let told = match symptom {
        Symptom::Mismatch { received, .. } if !case.error.contains("toBeOK") => received,
        _ => &case.error,
    };
    let said = pattern!(
        r#"← (\d{3})|(?i:HTTP(?:/[\d.]+)?|status(?: ?code)?"?(?: of)?:?) ?(\d{3})\b|\b(\d{3}) (?:Too Many Requests|Unauthorized|Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time)"#
    );
    said.captures_iter(told).last()?.iter().flatten().last()?.as_str().parse().ok()
}
