//! `xc lsp`, from an editor's side of the protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::support::*;

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    root: String,
}

impl Editor {
    /// It is started outside the project, whose documents must lead it there.
    fn of(project: &Project) -> Self {
        let mut server =
            project.command(&["lsp"]).current_dir("/").stdin(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor =
            Self { server, output, root: project.root.to_str().unwrap().replace(' ', "%20") };
        editor
            .request("initialize", json!({"capabilities": {"window": {"workDoneProgress": true}}}));
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    fn uri(&self, phase: &str) -> String {
        format!("file://{}/{}", self.root, Project::document_path(phase))
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len())
            .unwrap();
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut lines = (&mut self.output).lines().map(Result::unwrap);
            let (header, _) = (lines.next().unwrap(), lines.next());
            let mut body = vec![0; header["Content-Length: ".len()..].parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": "own", "method": method, "params": params}));
        self.receive(|message| message["id"] == "own")
    }

    fn at(&mut self, method: &str, phase: &str, line: usize, character: usize) -> Value {
        let position = json!({"line": line, "character": character});
        let params = json!({"textDocument": {"uri": self.uri(phase)}, "position": position});
        self.request(&format!("textDocument/{method}"), params)["result"].take()
    }

    fn execute(&mut self, command: &Value) -> Value {
        self.request("workspace/executeCommand", command.clone())["error"]["message"].take()
    }

    /// Returns the diagnostics that follow.
    fn note(&mut self, method: &str, phase: &str, text: &str) -> Value {
        let uri = self.uri(phase);
        let params =
            json!({"textDocument": {"uri": uri, "text": text}, "contentChanges": [{"text": text}]});
        self.send(json!({"method": format!("textDocument/{method}"), "params": params}));
        self.diagnostics(phase)
    }

    fn diagnostics(&mut self, phase: &str) -> Value {
        let uri = self.uri(phase);
        self.receive(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].take()
    }

    fn progress(&mut self, kind: &str) -> Value {
        self.receive(|message| message["params"]["value"]["kind"] == kind)["params"].take()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn span(range: &Value) -> String {
    format!(
        "{}:{}-{}",
        range["start"]["line"], range["start"]["character"], range["end"]["character"]
    )
}

#[test]
fn diagnostics_follow_unsaved_text_across_documents_and_a_restart() {
    let (project, _server) = Project::with_the_demos_spec();
    let mut editor = Editor::of(&project);
    let tasks = project.document("tasks");
    assert_eq!(editor.note("didOpen", "tasks", &tasks), json!([]));
    project.xc(&["daemon", "stop"]).exits(0);

    let typed = tasks
        .replace("_Requirements: 1.2, 4.1_", "😀 _Requirements: 1.2, 4.9_")
        .replace('\n', "\r\n");
    let found = editor.note("didChange", "tasks", &typed);
    assert_eq!(
        (&*column(&found, "code"), &*span(&found[0]["range"])),
        ("unknown-reference", "9:29-32")
    );

    let requirements = project
        .document("requirements")
        .replace("2. IF `--format`", "9. It SHALL too\n2. IF `--format`");
    let uri = editor.uri("requirements");
    editor.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": uri, "text": requirements}}}));
    assert_eq!(editor.diagnostics("tasks"), json!([]));
    assert_eq!(project.document("tasks"), tasks);
}

#[test]
fn ids_lead_to_their_definitions_and_citations_and_are_completed() {
    let (project, _server) = Project::with_the_demos_spec();
    let mut editor = Editor::of(&project);
    editor.note("didOpen", "tasks", &project.document("tasks"));
    let defined = editor.at("definition", "tasks", 9, 27);
    assert_eq!(defined[0]["uri"], editor.uri("requirements"));
    assert_eq!(span(&defined[0]["range"]), "45:0-1");
    assert_has(
        &editor.at("hover", "tasks", 9, 27).to_string(),
        "criterion 4.1: IF the file is unreadable",
    );
    assert_eq!(editor.at("hover", "tasks", 0, 0), Value::Null);
    let cited = column(&editor.at("references", "requirements", 45, 0), "uri");
    assert_eq!((cited.matches("10-design").count(), cited.matches("20-tasks").count()), (1, 2));
    assert_eq!(span(&editor.at("definition", "tasks", 14, 20)[0]["range"]), "5:8-11");

    assert!(column(&editor.at("completion", "tasks", 9, 23), "label").ends_with("4.2 NFR1"));
    assert!(column(&editor.at("completion", "tasks", 14, 20), "label").ends_with("3 3.1"));
    let outline = editor.at("documentSymbol", "tasks", 0, 0);
    assert_eq!(outline[2]["children"][0]["name"], "3.1 Document the export");
}

#[test]
fn a_stale_document_is_marked_and_its_lens_revises_it_as_a_job_that_can_be_cancelled() {
    let (project, server) = Project::through("design");
    project.edit(Project::document_path("requirements"), "SHALL", "SHALL always");
    let mut editor = Editor::of(&project);
    assert_eq!(editor.note("didOpen", "design", &project.document("design"))[0]["code"], "stale");
    let revise = editor.at("codeLens", "design", 0, 0)[0]["command"].take();
    assert_eq!(revise["title"], "Stale: revise it");

    server.hold();
    assert_eq!(editor.execute(&revise), Value::Null);
    let token = editor.progress("report")["token"].take();
    editor.send(json!({"method": "window/workDoneProgress/cancel", "params": {"token": token}}));
    editor.progress("end");
    assert!(project.jobs("state").ends_with("cancelled"));

    server.release();
    server.answer_with(|_| Reply::no_change());
    editor.execute(&revise);
    editor.progress("end");
    assert_lacks(&editor.diagnostics("design").to_string(), "stale");

    server.hold();
    project.xc(&["run", "csv", "--detach"]).exits(0);
    assert_eq!(editor.progress("report")["value"]["message"], "writing tasks");
    assert_eq!(editor.at("codeLens", "design", 0, 0)[0]["command"]["title"], "Cancel");
}

#[test]
fn nothing_of_an_untrusted_project_runs_and_no_task_is_ticked_under_unsaved_text() {
    let (project, server) = Project::with_the_demos_spec();
    project.configure(&server, "[tasks]\nverify = ': >ran'");
    let (mut editor, tasks) = (Editor::of(&project), project.document("tasks"));
    editor.note("didOpen", "tasks", &tasks);
    let lenses = editor.at("codeLens", "tasks", 0, 0);
    let mut commands = lenses.as_array().unwrap().iter().map(|lens| &lens["command"]);
    let tick = commands.find(|command| command["title"] == "Tick 1.1").unwrap();
    assert_has(editor.execute(tick).as_str().unwrap(), "xc trust");
    assert!(!project.has("ran"));

    project.xc(&["trust"]).exits(0);
    editor.note("didChange", "tasks", &format!("{tasks}More"));
    assert_has(editor.execute(tick).as_str().unwrap(), "save it");
    editor.note("didChange", "tasks", &tasks);
    assert_eq!(editor.execute(tick), Value::Null);
    editor.progress("end");
    assert!(project.has("ran") && project.document("tasks").contains("[x] 1.1"));
}

#[test]
fn a_criterion_shows_its_verdict_until_its_text_is_changed() {
    let (project, _server, _app) = Project::tested("");
    project.xc(&["run", "csv", "--idea", IDEA, "--through", "requirements"]).exits(0);
    project.add_scenarios("csv", &[("@1.1", "prints")]);
    project.exec("csv", &["prints"]);
    let mut editor = Editor::of(&project);
    assert_eq!(column(&editor.at("inlayHint", "requirements", 0, 0), "label"), "PASS no scenario");
    assert_has(&editor.at("hover", "requirements", 10, 0).to_string(), "prints: PASS");

    let text = project.document("requirements").replace("a|b", "c");
    let document = json!({"textDocument": {"uri": editor.uri("requirements"), "text": text}});
    editor.send(json!({"method": "textDocument/didOpen", "params": document}));
    assert_eq!(column(&editor.at("inlayHint", "requirements", 0, 0), "label"), "no scenario");
}
