//! Which spec a file belongs to, and the text that the editor has for it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use xchecker_protocol::document::Drafts;
use xchecker_protocol::location::{Location, STATE_DIR};
use xchecker_protocol::status::Freshness;
use xchecker_protocol::{Phase, SpecId, text};

use crate::app::App;
use crate::session::Session;

#[derive(Clone)]
pub struct Document {
    pub uri: String,
    pub spec_id: SpecId,
    pub phase: Phase,
    /// That of its project.
    pub session: Rc<Session>,
    path: PathBuf,
}

impl Document {
    pub fn is_beside(&self, other: &Self) -> bool {
        self.spec_id == other.spec_id && Rc::ptr_eq(&self.session, &other.session)
    }

    /// The URI of the same spec's document for a phase.
    pub fn sibling(&self, phase: Phase) -> String {
        format!("{}{}", self.uri.trim_end_matches(|c| c != '/'), phase.file_name())
    }
}

pub struct Buffer {
    pub document: Document,
    pub text: String,
    /// Of the file, when it was last saved or its spec last ran.
    pub freshness: Option<Freshness>,
}

impl Buffer {
    pub fn is_saved(&self) -> bool {
        let saved = std::fs::read(&self.document.path).ok().and_then(|bytes| text::decode(&bytes));
        saved.unwrap_or_default().trim_end().lines().eq(self.text.trim_end().lines())
    }
}

pub struct Documents<'a> {
    app: &'a App,
    /// An editor may have several projects open.
    sessions: Vec<Rc<Session>>,
    pub open: Vec<Buffer>,
}

impl<'a> Documents<'a> {
    pub fn new(app: &'a App) -> Self {
        Self { app, sessions: Vec::new(), open: Vec::new() }
    }

    /// `None` for any file but `<state>/specs/<id>/artifacts/<a phase's document>`.
    pub fn at(&mut self, uri: &Value) -> Option<Document> {
        let uri = uri.as_str()?;
        let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
        let path = Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path });
        let phase = Phase::ALL.into_iter().find(|phase| path.ends_with(phase.document_path()))?;
        let spec = path.ancestors().nth(2)?;
        let spec_id = spec.file_name()?.to_str()?.parse().ok()?;
        let session =
            self.session(spec.parent().filter(|specs| specs.ends_with("specs"))?.parent()?)?;
        Some(Document { uri: uri.into(), spec_id, phase, session, path: path.into() })
    }

    fn session(&mut self, state_dir: &Path) -> Option<Rc<Session>> {
        let own = &self.app.location;
        let location = if own.state_dir.canonicalize().ok() == Some(state_dir.canonicalize().ok()?)
        {
            own.clone()
        } else {
            let root = state_dir.parent().filter(|_| state_dir.ends_with(STATE_DIR))?;
            Location::in_project(root.canonicalize().ok()?, None)
        };
        let known = self
            .sessions
            .iter()
            .position(|known| known.app.location.state_dir == location.state_dir);
        if known.is_none() {
            self.sessions.push(Rc::new(Session::unattended(self.app, location)));
        }
        self.sessions.get(known.unwrap_or(self.sessions.len() - 1)).cloned()
    }

    pub fn set(&mut self, document: &Document, text: String) {
        match self.open.iter_mut().find(|buffer| buffer.document.uri == document.uri) {
            Some(buffer) => buffer.text = text,
            None => self.open.push(Buffer { document: document.clone(), text, freshness: None }),
        }
    }

    pub fn close(&mut self, document: &Document) {
        self.open.retain(|buffer| buffer.document.uri != document.uri);
    }

    /// The open documents of the same spec.
    pub fn beside<'b>(&'b self, document: &'b Document) -> impl Iterator<Item = &'b Buffer> {
        self.open.iter().filter(|buffer| buffer.document.is_beside(document))
    }

    pub fn text(&self, document: &Document) -> &str {
        self.open
            .iter()
            .find(|buffer| buffer.document.uri == document.uri)
            .map_or("", |buffer| &buffer.text)
    }

    pub fn drafts(&self, document: &Document) -> Drafts {
        self.beside(document).map(|buffer| (buffer.document.phase, buffer.text.clone())).collect()
    }
}
