//! What test code may not do, whoever has written it. A pure function of its syntax.

mod assertions;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use oxc_parser::Parser;
use oxc_span::SourceType;

use self::rules::Linter;
pub use self::rules::REQUESTS;
use super::author::Finding;
use super::folder::TESTS;
use super::scenario::{self, Scenario};
use super::suite::{Files, SHARED};

/// The parser recurses, and no test comes near this.
const MAX_NESTING: usize = 200;

/// The file that `from` means by an import, if that is a page object.
pub fn imported(from: &str, source: &str) -> Option<String> {
    let folder = from.trim_end_matches(|c| c != '/');
    let name = if source.starts_with(SHARED) {
        source.to_owned()
    } else {
        format!("{folder}{}", source.strip_prefix("./")?)
    };
    Some(format!("{}.ts", name.trim_end_matches(".ts").trim_end_matches(".js")))
}

/// The page objects that a file names.
pub fn imports<'a>(from: &'a str, text: &'a str) -> impl Iterator<Item = String> {
    pattern!(r#"["']([^"'\n]+\.page(?:\.[jt]s)?)["']"#)
        .captures_iter(text)
        .filter_map(|found| imported(from, &found[1]))
}

/// Fails with each error and its place.
pub fn parse(text: &str, read: impl FnOnce(&Program<'_>)) -> Result<(), Vec<(u32, String)>> {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = depth.saturating_add_signed(
            isize::from(b"([{".contains(&byte)) - isize::from(b")]}".contains(&byte)),
        );
        Some(*depth)
    });
    if depths.max() > Some(MAX_NESTING) {
        return Err(vec![(0, format!("brackets are nested more than {MAX_NESTING} deep"))]);
    }
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, SourceType::ts()).parse();
    let errors = parsed.diagnostics.iter().map(|error| {
        (error.labels.first().map_or(0, |label| label.offset()), format!("syntax error: {error}"))
    });
    let errors: Vec<_> = errors.collect();
    errors.is_empty().then(|| read(&parsed.program)).ok_or(errors)
}

/// `origins` are those that code may name in full.
pub fn check(code: &Files, scenarios: &[Scenario], origins: &[String]) -> Vec<Finding> {
    let (mut findings, mut tests) = (Vec::new(), Vec::new());
    for (file, text) in code {
        let mut linter = Linter::new(file, text, code, origins);
        if let Err(errors) = parse(text, |program| linter.visit_program(program)) {
            errors.into_iter().for_each(|(at, error)| linter.find(at, error));
        }
        findings.append(&mut linter.findings);
        tests.append(&mut linter.tests);
    }
    if findings.iter().any(|finding| finding.message.starts_with("syntax error")) {
        return findings;
    }
    let mut tested = HashSet::new();
    for test in &tests {
        match scenario::of_test(scenarios, &test.title) {
            Some(scenario) if tested.insert(&scenario.title) || scenario.is_an_outline() => {}
            Some(_) => {
                findings.push(Finding::new(TESTS, test.line, "the scenario has a test already"))
            }
            None => findings.push(Finding::new(
                TESTS,
                test.line,
                format!("no scenario has the title {:?}", test.title),
            )),
        }
        findings.extend((!test.asserts).then(|| {
            Finding::new(
                TESTS,
                test.line,
                "the test has no `expect` of a value from the application that is sure to run",
            )
        }));
    }
    let untested = scenarios
        .iter()
        .filter(|scenario| !tested.contains(&scenario.title) && !scenario.has("skip"));
    findings.extend(untested.map(|it| {
        Finding::new(&it.file, it.line, format!("no test has the title {:?}", it.title))
    }));
    findings
}
