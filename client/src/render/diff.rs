//! Diffs in colour, and their counts.

use std::process::ExitCode;

use console::style;
use serde_json::json;
use xchecker_protocol::Failure;
use xchecker_protocol::patch::{Effect, FileDiff, PatchReport};
use xchecker_protocol::text::count;

use super::{Output, error, inert, warn};

pub struct Wording {
    /// What goes before "2 files".
    pub verb: &'static str,
    pub next: Option<&'static str>,
}

/// Prints the diffs, unless they are applied, then the counts, then every refusal.
pub fn report(
    output: &Output,
    schema: &str,
    report: &PatchReport,
    wording: &Wording,
) -> Result<ExitCode, Failure> {
    let exit_code = report.failure.as_ref().map_or(0, |failure| failure.kind.exit_code());
    let mut fields = json!(report);
    fields["exit_code"] = exit_code.into();
    output.print(schema, &fields, || text(report, wording))?;
    if let Some(failure) = &report.failure {
        error(failure);
        report.files.iter().filter_map(FileDiff::refusal).skip(1).for_each(|other| warn(&other));
    }
    Ok(ExitCode::from(exit_code))
}

fn text(report: &PatchReport, wording: &Wording) -> String {
    let shown = report.files.iter().filter(|file| !report.applied && file.refused.is_none());
    let diffs: String = shown.map(|file| coloured(&file.diff)).collect();
    let counts: String = report.files.iter().map(|file| counts(file) + "\n").collect();
    let files = count(report.files.len(), "file");
    if report.failure.is_some() {
        return format!("{diffs}The patch names {files}:\n{counts}");
    }
    let next = wording.next.map(|next| format!("{} {next}\n", style("Next:").bold()));
    format!("{diffs}{} {files}:\n{counts}{}", wording.verb, next.unwrap_or_default())
}

/// The diff, and a blank line.
pub fn coloured(diff: &str) -> String {
    let mut in_hunks = false;
    let line = |line: &str| {
        in_hunks |= line.starts_with("@@");
        let plain = style(inert(line));
        let styled = match line.as_bytes() {
            _ if !in_hunks => plain.bold(),
            [b'+', ..] => plain.green(),
            [b'-', ..] => plain.red(),
            [b'@', ..] => plain.cyan(),
            _ => plain,
        };
        format!("{styled}\n")
    };
    diff.lines().map(line).collect::<String>() + "\n"
}

/// One line of a list of files.
pub fn counts(file: &FileDiff) -> String {
    let path = if file.path.is_empty() { "(no file)".into() } else { inert(&file.path) };
    let note = match &file.effect {
        _ if file.refused.is_some() => return format!("  {path}  (cannot be applied)"),
        Effect::Modify => String::new(),
        Effect::Create => "  (new)".into(),
        Effect::Delete => "  (deleted)".into(),
        Effect::Rename { from } => format!("  (was {})", inert(from)),
    };
    format!("  {path}  {}{note}", lines(file.added, file.removed))
}

/// "+3 -1".
pub fn lines(added: usize, removed: usize) -> String {
    format!("{} {}", style(format!("+{added}")).green(), style(format!("-{removed}")).red())
}
