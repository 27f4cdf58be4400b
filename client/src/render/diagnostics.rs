//! The findings of `xc check`, for people, for code scanning and for GitHub Actions.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use console::style;
use serde_json::json;
use xchecker_protocol::VERSION;
use xchecker_protocol::check::{CheckReport, Diagnostic, Rule, Severity};
use xchecker_protocol::location::{Location, STATE_DIR};
use xchecker_protocol::text::count;

use super::{Output, inert};

fn file(location: &Location, path: &str) -> PathBuf {
    location.state_dir.join(Path::new(path).strip_prefix(STATE_DIR).unwrap_or(Path::new(path)))
}

/// Where the services count paths from. A project may be a folder within it.
fn repository(location: &Location) -> &Path {
    let root = &location.project_root;
    root.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(root)
}

fn within(repository: &Path, file: &Path) -> String {
    file.strip_prefix(repository).unwrap_or(file).to_string_lossy().replace('\\', "/")
}

fn summary(report: &CheckReport) -> String {
    let specs = count(report.specs, "spec");
    match report.diagnostics.len() {
        0 => format!("No findings in {specs}.\n"),
        _ => format!(
            "{} and {} in {specs}.\n",
            count(report.errors, "error"),
            count(report.warnings, "warning")
        ),
    }
}

/// One line each, in the form that editors and terminals can jump to.
pub fn text(report: &CheckReport, location: &Location, output: &Output) -> String {
    let mut text = String::new();
    for same_file in report.diagnostics.chunk_by(|a, b| a.path == b.path) {
        let path = output.path(&file(location, &same_file[0].path));
        for Diagnostic { line, column, severity, code, message, .. } in same_file {
            let label = style(format!("{severity}[{code}]")).bold();
            let label = if *severity == Severity::Error { label.red() } else { label.yellow() };
            let _ = writeln!(text, "{path}:{line}:{column}: {label}: {}", inert(message));
        }
    }
    text + &summary(report)
}

pub fn github(report: &CheckReport, location: &Location) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let (repository, mut text) = (repository(location), String::new());
    for Diagnostic { path, line, column, end_column, severity, code, message, .. } in
        &report.diagnostics
    {
        let file = data(&within(repository, &file(location, path)))
            .replace(':', "%3A")
            .replace(',', "%2C");
        let _ = writeln!(
            text,
            "::{severity} file={file},line={line},col={column},endColumn={end_column},title={code}::{}",
            inert(&data(message))
        );
    }
    text + &summary(report)
}

pub fn sarif(report: &CheckReport, location: &Location) -> String {
    let rule = |rule: &Rule| json!({"id": rule, "shortDescription": {"text": rule.about()}, "defaultConfiguration": {"level": rule.severity()}});
    let repository = repository(location);
    let result = |found: &Diagnostic| {
        let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        let uri: String =
            within(repository, &file(location, &found.path)).bytes().map(escape).collect();
        let region = json!({"startLine": found.line, "startColumn": found.column, "endColumn": found.end_column});
        json!({
            "ruleId": found.code,
            "level": found.severity,
            "message": {"text": found.message},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        })
    };
    let run = json!({
        "tool": {"driver": {"name": "xchecker", "version": VERSION, "rules": Rule::ALL.iter().map(rule).collect::<Vec<_>>()}},
        "columnKind": "unicodeCodePoints",
        "results": report.diagnostics.iter().map(result).collect::<Vec<_>>(),
    });
    format!(
        "{}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}
