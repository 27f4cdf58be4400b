//! What is said to the editor, where it is able to hear it.

use std::cell::Cell;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use xchecker_protocol::Failure;

const ERROR: u8 = 1;
const INFO: u8 = 3;

pub struct Editor {
    send: Box<dyn Fn(Message)>,
    /// The parameters of its `initialize`.
    about: Value,
    requests: Cell<i32>,
}

impl Editor {
    pub fn new(send: impl Fn(Message) + 'static, about: Value) -> Self {
        Self { send: Box::new(send), about, requests: Cell::new(0) }
    }

    /// `pointer` is into the parameters of `initialize`.
    pub fn has(&self, pointer: &str) -> bool {
        self.about.pointer(pointer).is_some_and(|value| *value == true)
    }

    pub fn send(&self, message: impl Into<Message>) {
        (self.send)(message.into());
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    /// No answer is waited for.
    fn ask(&self, capability: &str, method: &str, params: Value) -> bool {
        let is_able = self.has(&format!("/capabilities/{capability}"));
        if is_able {
            self.requests.update(|count| count + 1);
            self.send(Request::new(self.requests.get().into(), method.into(), params));
        }
        is_able
    }

    pub fn diagnostics(&self, uri: &str, diagnostics: Vec<Value>) {
        self.notify(
            "textDocument/publishDiagnostics",
            json!({"uri": uri, "diagnostics": diagnostics}),
        );
    }

    /// Has it ask again for lenses and hints.
    pub fn refresh(&self) {
        self.ask("workspace/inlayHint/refreshSupport", "workspace/inlayHint/refresh", Value::Null);
        self.ask("workspace/codeLens/refreshSupport", "workspace/codeLens/refresh", Value::Null);
    }

    pub fn show(&self, uri: &str) {
        if !self.ask(
            "window/showDocument/support",
            "window/showDocument",
            json!({"uri": uri, "takeFocus": true}),
        ) {
            self.tell(&format!("See {uri}"));
        }
    }

    pub fn tell(&self, text: &str) {
        self.notify("window/showMessage", json!({"type": INFO, "message": text}));
    }

    pub fn warn(&self, failure: &Failure) {
        self.notify("window/showMessage", json!({"type": ERROR, "message": failure.with_hint()}));
    }

    pub fn begin(&self, token: &str, title: &str) {
        self.ask(
            "window/workDoneProgress",
            "window/workDoneProgress/create",
            json!({"token": token}),
        );
        self.progress(token, json!({"kind": "begin", "title": title, "cancellable": true}));
    }

    pub fn progress(&self, token: &str, value: Value) {
        if self.has("/capabilities/window/workDoneProgress") {
            self.notify("$/progress", json!({"token": token, "value": value}));
        }
    }
}

/// Part of one line.
pub fn range(line: usize, start: usize, end: usize) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}
