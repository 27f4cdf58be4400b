//! The findings of `xc check` on the editor's text, and a document's staleness.

use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::check::{Diagnostic, Severity};
use xchecker_protocol::status::Freshness;

use super::Server;
use super::documents::{Buffer, Document};
use super::editor::range;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

/// How much has to be looked at again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    /// The editor's text alone.
    Typed,
    All,
}

impl Server<'_> {
    pub fn owe(&mut self, document: Document, due: Due) {
        match self.due.iter_mut().find(|(owed, _)| owed.is_beside(&document)) {
            Some((_, owed)) => *owed = due.max(*owed),
            None => self.due.push((document, due)),
        }
    }

    pub async fn publish(&mut self) {
        for (spec, due) in std::mem::take(&mut self.due) {
            let mut found = self.check(&spec, due).await;
            // The daemon may have gone during the call, and is then started again.
            if found.is_err() {
                found = self.check(&spec, due).await;
            }
            for buffer in self.documents.beside(&spec) {
                let shown = match &found {
                    Ok(found) => of_buffer(buffer, found),
                    Err(failure) => {
                        vec![on_the_title(buffer, ERROR, "unchecked", &failure.with_hint())]
                    }
                };
                self.editor.diagnostics(&buffer.document.uri, shown);
            }
            if due == Due::All {
                self.editor.refresh();
            }
        }
    }

    async fn check(&mut self, spec: &Document, due: Due) -> Result<Vec<Diagnostic>, Failure> {
        let (daemon, id) = (&spec.session.daemon().await?.client, &spec.spec_id);
        self.listen_to(&spec.session).await?;
        if due == Due::All {
            let progress = daemon.status(id.clone(), spec.session.caller()).await?.progress;
            for buffer in
                self.documents.open.iter_mut().filter(|open| open.document.is_beside(spec))
            {
                buffer.freshness = progress.freshness(buffer.document.phase);
            }
        }
        let (drafts, typing) = (Some(self.documents.drafts(spec)), Some(due == Due::Typed));
        Ok(daemon
            .check_drafts(id.clone(), drafts, typing, spec.session.caller())
            .await?
            .diagnostics)
    }
}

fn of_buffer(buffer: &Buffer, found: &[Diagnostic]) -> Vec<Value> {
    let (name, lines) =
        (buffer.document.phase.file_name(), buffer.text.split('\n').collect::<Vec<_>>());
    let placed = |found: &Diagnostic| {
        let line = lines.get(found.line - 1).copied().unwrap_or_default();
        let units = |column: usize| line.chars().take(column - 1).map(char::len_utf16).sum();
        json!({
            "range": range(found.line - 1, units(found.column), units(found.end_column)),
            "severity": if found.severity == Severity::Error { ERROR } else { WARNING },
            "code": found.code,
            "source": "xchecker",
            "message": found.message,
        })
    };
    let why = format!("`xc why {}` shows how", buffer.document.spec_id);
    let standing = match buffer.freshness {
        Some(Freshness::Stale) => {
            Some((WARNING, "stale", "what this was written from has changed"))
        }
        Some(Freshness::Drifted) => {
            Some((INFORMATION, "drifted", "the code that this was written from has changed"))
        }
        Some(Freshness::Fresh) | None => None,
    };
    let standing = standing.map(|(severity, code, what)| {
        on_the_title(buffer, severity, code, &format!("{what}; {why}"))
    });
    standing
        .into_iter()
        .chain(found.iter().filter(|found| found.path.ends_with(&name)).map(placed))
        .collect()
}

fn on_the_title(buffer: &Buffer, severity: u8, code: &str, message: &str) -> Value {
    let range = range(0, 0, buffer.text.lines().next().unwrap_or_default().encode_utf16().count());
    json!({"range": range, "severity": severity, "code": code, "source": "xchecker", "message": message})
}
