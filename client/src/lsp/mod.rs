//! `xc lsp`: the daemon's API as a language server. One loop takes the editor's messages and the
//! news of jobs.

mod commands;
mod diagnostics;
mod documents;
mod editor;
mod jobs;
mod navigation;

use std::process::ExitCode;

use futures_util::StreamExt;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::document::Symbol;
use xchecker_protocol::{Failure, VERSION};

use self::commands::Command;
use self::diagnostics::Due;
use self::documents::{Document, Documents};
use self::editor::Editor;
use self::jobs::Jobs;
use crate::app::App;

struct Server<'a> {
    editor: Editor,
    documents: Documents<'a>,
    /// The specs whose diagnostics are out of date.
    due: Vec<(Document, Due)>,
    jobs: Jobs,
    is_shut_down: bool,
}

fn capabilities() -> Value {
    json!({
        "serverInfo": {"name": "xchecker", "version": VERSION},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": 1, "save": true},
            "definitionProvider": true,
            "referencesProvider": true,
            "hoverProvider": true,
            "inlayHintProvider": true,
            "completionProvider": {"triggerCharacters": [" "]},
            "documentSymbolProvider": true,
            "codeLensProvider": {},
            "codeActionProvider": true,
            "executeCommandProvider": {"commands": Command::ALL},
        },
    })
}

pub async fn serve(app: &App) -> Result<ExitCode, Failure> {
    let broken = |error: lsp_server::ProtocolError| {
        Failure::failed(format!("the editor did not begin as the protocol asks: {error}"))
            .hint("an editor starts this command; see docs/editors.md")
    };
    let (connection, _threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(broken)?;
    connection.initialize_finish(id, capabilities()).map_err(broken)?;
    let (Connection { sender, receiver }, (forward, mut messages)) =
        (connection, mpsc::unbounded_channel());
    std::thread::spawn(move || receiver.iter().try_for_each(|message| forward.send(message)));

    let mut server = Server {
        editor: Editor::new(move |message| drop(sender.send(message)), params),
        documents: Documents::new(app),
        due: Vec::new(),
        jobs: Jobs::default(),
        is_shut_down: false,
    };
    loop {
        tokio::select! {
            message = messages.recv() => match message {
                Some(Message::Request(request)) => server.answer(request).await,
                Some(Message::Notification(note)) if note.method != "exit" => server.take_note(note).await,
                Some(Message::Response(_)) => {}
                _ => return Ok(if server.is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
            },
            Some(news) = server.jobs.news.next() => {
                server.take_news(news).await.unwrap_or_else(|failure| server.editor.warn(&failure));
            }
        }
        // A burst of keystrokes is checked once.
        if messages.is_empty() {
            server.publish().await;
        }
    }
}

impl Server<'_> {
    async fn answer(&mut self, Request { id, method, params }: Request) {
        let response = match self.result(&method, &params).await {
            Ok(Some(result)) => Response::new_ok(id, result),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
            Err(failure) => {
                Response::new_err(id, ErrorCode::RequestFailed as i32, failure.with_hint())
            }
        };
        self.editor.send(response);
    }

    /// `None` for a method that is not served.
    async fn result(&mut self, method: &str, params: &Value) -> Result<Option<Value>, Failure> {
        let view: fn(&navigation::View<'_>) -> Value =
            match method.trim_start_matches("textDocument/") {
                "shutdown" => {
                    self.is_shut_down = true;
                    return Ok(Some(Value::Null));
                }
                "workspace/executeCommand" => {
                    return self.execute(params).await.map(|()| Some(Value::Null));
                }
                // The editor asks for these unbidden, and a diagnostic has the failure already.
                "codeLens" | "codeAction" => {
                    return Ok(Some(self.offers(params).await.unwrap_or_default()));
                }
                "definition" => navigation::definition,
                "references" => navigation::references,
                "hover" => navigation::hover,
                "inlayHint" => navigation::hints,
                "completion" => navigation::completion,
                "documentSymbol" => navigation::outline,
                _ => return Ok(None),
            };
        let Some(document) = self.documents.at(&params["textDocument"]["uri"]) else {
            return Ok(Some(Value::Null));
        };
        let (symbols, text) = (&self.symbols(&document).await?, self.documents.text(&document));
        Ok(Some(view(&navigation::View { document: &document, text, symbols, params })))
    }

    async fn symbols(&self, document: &Document) -> Result<Vec<Symbol>, Failure> {
        let (session, drafts) = (&document.session, self.documents.drafts(document));
        let daemon = &session.daemon().await?.client;
        Ok(daemon.symbols(document.spec_id.clone(), Some(drafts), session.caller()).await?.symbols)
    }

    async fn take_note(&mut self, Notification { method, mut params }: Notification) {
        if method == "window/workDoneProgress/cancel" {
            let cancelled = self.cancel(|job| params["token"] == job.token).await;
            return cancelled.unwrap_or_else(|failure| self.editor.warn(&failure));
        }
        let Some(document) = self.documents.at(&params["textDocument"]["uri"]) else { return };
        let (text, due) = match method.trim_start_matches("textDocument/") {
            "didOpen" => (params["textDocument"]["text"].take(), Due::All),
            "didChange" => {
                let latest = params["contentChanges"].as_array_mut().and_then(Vec::pop);
                (latest.unwrap_or_default()["text"].take(), Due::Typed)
            }
            "didSave" => (Value::Null, Due::All),
            "didClose" => {
                self.documents.close(&document);
                self.editor.diagnostics(&document.uri, Vec::new());
                (Value::Null, Due::All)
            }
            _ => return,
        };
        if let Value::String(text) = text {
            self.documents.set(&document, text);
        }
        self.owe(document, due);
    }
}
