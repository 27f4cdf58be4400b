//! A loopback tracker with one ticket. It answers as Jira or as GitHub, by the path.

use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};

use super::server::{Call, read_call};
use super::{Project, Value, json};

#[derive(Default)]
pub struct Board {
    /// What the ticket's address answers.
    pub ticket: Value,
    /// Their bodies. Each is a page of its own.
    pub comments: Vec<Value>,
    /// A status and header lines for each of the next calls.
    pub refusals: Vec<(u16, &'static str)>,
    pub calls: Vec<Call>,
}

pub struct Tracker {
    pub url: String,
    board: Arc<Mutex<Board>>,
}

impl Tracker {
    pub fn start(ticket: Value) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let board = Arc::new(Mutex::new(Board { ticket, ..Board::default() }));
        let tracker = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            board: board.clone(),
        };
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(call) = read_call(&stream) else { continue };
                let (status, headers, body) = board.lock().unwrap().answer(call);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}"
                );
            }
        });
        tracker
    }

    /// GitHub, as the tracker of `project` and as its API under test, with `tables` after that.
    pub fn github(project: &mut Project, body: &str, tables: &str) -> Self {
        let page = "https://github.example/o/r/issues/7";
        let tracker = Self::start(
            json!({"title": "Totals", "body": body, "html_url": page, "assignee": {"login": "owner"}}),
        );
        project.set("GITHUB_TOKEN", "dummy-token-7");
        project.add_config(&format!("[github]\nrepo = \"o/r\"\napi_url = \"{0}\"\n[http]\nbase_url.local = \"{0}\"\n{tables}", tracker.url));
        tracker
    }

    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap()
    }
}

impl Board {
    fn answer(&mut self, call: Call) -> (u16, &'static str, Value) {
        self.calls.push(call.clone());
        let (path, query) = call.path.split_once('?').unwrap_or((&call.path, ""));
        let number = |text: &str| text.parse::<usize>().unwrap();
        let parameter =
            |name| query.split('&').find_map(|pair: &str| pair.strip_prefix(name)).map(number);
        let body = match (&*call.method, parameter("startAt="), parameter("page=")) {
            ("HEAD", ..) => return (200, "", "".into()),
            _ if let Some((status, headers)) = self.refusals.pop() => {
                return (status, headers, json!({"message": "Refused"}));
            }
            ("GET", Some(at), _) => {
                let listed =
                    self.comments.get(at).map(|body| json!({"id": at.to_string(), "body": body}));
                json!({"comments": listed.as_slice(), "total": self.comments.len()})
            }
            ("GET", _, Some(page)) => {
                let listed =
                    self.comments.get(page - 1).map(|body| json!({"id": page - 1, "body": body}));
                let link =
                    if page < self.comments.len() { "link: <next>; rel=\"next\"\r\n" } else { "" };
                return (200, link, json!(listed.as_slice()));
            }
            _ if path.ends_with("/transitions") => {
                json!({"transitions": [{"id": "5", "name": "Reopen", "to": {"name": "To Do"}}]})
            }
            ("GET", ..) => self.ticket.clone(),
            ("POST", ..) => self.comments.push_mut(call.body["body"].clone()).clone(),
            _ => std::mem::replace(
                &mut self.comments[number(path.rsplit('/').next().unwrap())],
                call.body["body"].clone(),
            ),
        };
        (200, "", body)
    }
}
