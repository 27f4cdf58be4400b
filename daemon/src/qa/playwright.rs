//! Reads Playwright's JSON report into one case for each test.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::Deserialize;

use super::contract::har::{self, Call};

/// The attachment that the harness makes.
const OBSERVATIONS: &str = "xchecker";

#[derive(Debug, Default)]
pub struct Report {
    pub cases: Vec<Case>,
    /// From outside any test.
    pub errors: Vec<String>,
}

/// A test, as its first failed attempt went, or else its last. Nothing here is scrubbed.
#[derive(Debug, Clone, Default)]
pub struct Case {
    pub title: String,
    pub ending: Ending,
    pub attempts: usize,
    pub elapsed_ms: u64,
    pub at: Option<Timestamp>,
    /// Without colours, source or stack.
    pub error: String,
    /// The line of code that failed.
    pub source: String,
    /// If several assertions have failed, each error with its line.
    pub soft_errors: Vec<(String, String)>,
    pub place: Option<(PathBuf, usize)>,
    pub calls: Vec<Call>,
    pub seen: Seen,
    pub screenshot: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ending {
    Passed,
    #[default]
    Failed,
    /// It failed, and then passed.
    Flaky,
    Skipped,
    /// It is marked with `test.fail`, and has failed.
    FailedAsMarked,
    /// It is so marked, and has passed.
    PassedThoughMarked,
    Interrupted,
}

/// What the page was like at the end.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub url: String,
    /// Its accessibility tree.
    pub snapshot: String,
    /// The origins that the test or its page was kept from.
    pub blocked: Vec<String>,
    /// The values of its password fields and cookies.
    pub secrets: Vec<String>,
    /// What a login script has got, as JSON.
    pub login: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Suite {
    suites: Vec<Suite>,
    specs: Vec<Spec>,
}

#[derive(Deserialize)]
struct Root {
    suites: Vec<Suite>,
    #[serde(default)]
    errors: Vec<Error>,
}

#[derive(Deserialize)]
struct Spec {
    title: String,
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    expected_status: String,
    results: Vec<Attempt>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    status: String,
    duration: f64,
    start_time: Option<Timestamp>,
    error: Option<Error>,
    errors: Vec<Error>,
    attachments: Vec<Attachment>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    message: String,
    value: String,
    snippet: String,
    location: Option<Location>,
}

#[derive(Deserialize)]
struct Location {
    file: PathBuf,
    line: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    name: String,
    path: Option<PathBuf>,
    body: Option<String>,
}

impl Report {
    /// `folder` is the report's. Attachments that have moved along with it are found there.
    pub fn parse(text: &str, folder: &Path) -> serde_json::Result<Self> {
        let Root { mut suites, errors } = serde_json::from_str(text)?;
        let mut cases = Vec::new();
        suites.reverse();
        while let Some(Suite { suites: inner, specs }) = suites.pop() {
            suites.extend(inner.into_iter().rev());
            for Spec { title, tests } in specs {
                cases.extend(
                    tests
                        .into_iter()
                        .map(|test| Case { title: title.clone(), ..case(test, folder) }),
                );
            }
        }
        Ok(Self { cases, errors: errors.iter().map(|error| error.parts().0).collect() })
    }
}

fn case(Test { expected_status, mut results }: Test, folder: &Path) -> Case {
    let has_failed =
        |attempt: &Attempt| !matches!(&*attempt.status, "passed" | "skipped" | "interrupted");
    let (first_failure, is_marked) =
        (results.iter().position(has_failed), expected_status == "failed");
    let ending = match (results.last().map_or("skipped", |last| &last.status), first_failure) {
        ("passed", _) if is_marked => Ending::PassedThoughMarked,
        ("failed", _) if is_marked => Ending::FailedAsMarked,
        ("passed", None) => Ending::Passed,
        ("passed", Some(_)) => Ending::Flaky,
        (_, Some(_)) => Ending::Failed,
        ("interrupted", None) => Ending::Interrupted,
        (_, None) => Ending::Skipped,
    };
    let attempts = results.len();
    results.truncate(first_failure.map_or(attempts, |first| first + 1));
    let attempt = results.pop().unwrap_or_default();
    // After a test's timeout, only the second error says what it was waiting for.
    let errors =
        || attempt.errors.iter().chain(attempt.error.iter().filter(|_| attempt.errors.is_empty()));
    let (messages, sources): (Vec<String>, Vec<String>) = errors().map(Error::parts).unzip();
    let place = errors().chain(&attempt.error).find_map(|error| error.location.as_ref());
    let attached = |is_meant: &dyn Fn(&str) -> bool| {
        attempt.attachments.iter().filter(|it| is_meant(&it.name)).find_map(|it| it.text(folder))
    };
    let observations =
        attached(&|name| name == OBSERVATIONS || name.ends_with(".har")).unwrap_or_default();
    let mut seen: Seen = serde_json::from_str(&observations).unwrap_or_default();
    if seen.snapshot.is_empty() {
        let context = attached(&|name| name == "error-context").unwrap_or_default();
        let yaml = context.split_once("```yaml\n").and_then(|(_, rest)| rest.split_once("\n```"));
        seen.snapshot = yaml.unwrap_or_default().0.to_owned();
    }
    Case {
        title: String::new(),
        ending,
        attempts,
        elapsed_ms: attempt.duration as u64,
        at: attempt.start_time,
        error: messages.join("\n"),
        soft_errors: match attempt.status == "failed" && messages.len() > 1 {
            true => errors().map(Error::parts).collect(),
            false => Vec::new(),
        },
        source: sources.into_iter().find(|source| !source.is_empty()).unwrap_or_default(),
        place: place.map(|place| (place.file.clone(), place.line)),
        calls: har::parse(&observations, folder).unwrap_or_default(),
        seen,
        screenshot: attempt
            .attachments
            .iter()
            .find(|it| it.name == "screenshot")
            .and_then(|it| it.path.clone()),
    }
}

impl Error {
    /// The message alone, and the line of source that it points at.
    fn parts(&self) -> (String, String) {
        let colour = pattern!(r"\x1b\[[0-9;]*m");
        let excerpt = pattern!(r"^(?:(>)? *\d* \|(?: (.*))?|\s+at .*:\d+(?::\d+)?\)?)$");
        let text = [&*self.message, &self.value, &self.snippet].join("\n");
        let (text, mut message, mut source) = (colour.replace_all(&text, ""), Vec::new(), "");
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match excerpt.captures(line) {
                Some(quoted) if quoted.get(1).is_some() => {
                    source = quoted.get(2).map_or("", |code| code.as_str().trim())
                }
                Some(_) => {}
                None => message.push(line),
            }
        }
        (message.join("\n"), source.into())
    }
}

impl Attachment {
    fn text(&self, folder: &Path) -> Option<String> {
        if let Some(body) = &self.body {
            return String::from_utf8(BASE64_STANDARD.decode(body).ok()?).ok();
        }
        let path = self
            .path
            .as_ref()
            .filter(|path| path.extension().is_some_and(|kind| kind == "md" || kind == "har"))?;
        let parts: Vec<_> = path.iter().collect();
        let moved = (0..parts.len().saturating_sub(1))
            .map(|from| folder.join(parts[from..].iter().collect::<PathBuf>()));
        moved.into_iter().find_map(|path| super::read_input(&path).ok())
    }
}
