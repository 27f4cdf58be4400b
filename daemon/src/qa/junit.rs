//! A run as JUnit XML.

use std::fmt::Write;

use std::path::PathBuf;

use super::folder;
use crate::store::SpecWriter;
use xchecker_protocol::verdict::{Class, Judgement, TestRun};
use xchecker_protocol::{Failure, SpecId};

fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\'' | '\n' | '\t' => drop(write!(safe, "&#{};", c as u8)),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => safe.push('\u{fffd}'),
            _ => safe.push(c),
        }
    }
    safe
}

/// The element that says how a test has not passed.
fn element(scenario: &Judgement) -> Option<&'static str> {
    match scenario.class {
        Class::Pass => None,
        _ if scenario.quarantined => Some("skipped"),
        Class::Skipped => Some("skipped"),
        Class::Environment => Some("error"),
        _ => Some("failure"),
    }
}

/// Among the run's evidence. Returns its path.
pub fn save(spec: &SpecWriter, run: &TestRun) -> Result<PathBuf, Failure> {
    folder::save_private(
        spec,
        &format!("{}/junit.xml", run.run_id),
        render(&spec.id, run).as_bytes(),
    )
}

fn render(id: &SpecId, run: &TestRun) -> String {
    let (scenarios, errors) = (&run.verdicts.scenarios, &run.verdicts.errors);
    let with = |name| scenarios.iter().filter(|it| element(it) == Some(name)).count();
    let seconds = |ms: u64| ms as f64 / 1e3;
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{id}\" timestamp=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{}\">\n",
        run.at.strftime("%FT%T"),
        scenarios.len() + errors.len(),
        with("failure"),
        with("error") + errors.len(),
        with("skipped"),
        seconds(scenarios.iter().map(|it| it.elapsed_ms).sum()),
    );
    for scenario @ Judgement { title, class, confidence, evidence, elapsed_ms, .. } in scenarios {
        let inside = element(scenario).map(|name| {
            format!("<{name} message=\"{class} ({confidence})\">{}</{name}>", escaped(evidence))
        });
        let _ = writeln!(
            xml,
            "<testcase classname=\"{id}\" name=\"{}\" time=\"{}\">{}</testcase>",
            escaped(title),
            seconds(*elapsed_ms),
            inside.unwrap_or_default()
        );
    }
    for error in errors {
        let _ = writeln!(
            xml,
            "<testcase classname=\"{id}\" name=\"outside any test\"><error>{}</error></testcase>",
            escaped(error)
        );
    }
    xml + "</testsuite>\n</testsuites>\n"
}
