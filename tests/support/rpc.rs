//! A bare connection to the daemon's socket.

use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::{Project, Value, json};

pub struct Rpc(BufReader<UnixStream>);

impl Rpc {
    pub fn connect(project: &Project) -> Self {
        let status = project.xc(&["daemon", "start", "--json"]).exits(0).json();
        let stream = UnixStream::connect(status["endpoint"].as_str().unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        Self(BufReader::new(stream))
    }

    /// The daemon may close the connection before a long line is through.
    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        let _ = self.0.get_mut().write_all(&[line.as_ref(), b"\n"].concat());
    }

    pub fn half_close(&mut self) {
        self.0.get_ref().shutdown(Shutdown::Write).unwrap();
    }

    /// `None` once the daemon has closed the connection.
    pub fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        (self.0.read_line(&mut line).unwrap() > 0).then(|| serde_json::from_str(&line).unwrap())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        self.receive().unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let response = self.request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{method} failed: {response}")).clone()
    }

    /// A job's events, from number `from` to its last.
    pub fn events(&mut self, job_id: &Value, from: usize) -> Vec<Value> {
        self.call("job.subscribe", json!({"job_id": job_id, "from": from}));
        let mut events: Vec<Value> = Vec::new();
        while events.last().is_none_or(|event| event["type"] != "finished") {
            events.push(self.receive().unwrap()["params"]["result"].take());
        }
        events
    }
}
