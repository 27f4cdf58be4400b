//! A loopback model server that speaks Anthropic's API and chat completions.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::{Value, documents, json};

#[derive(Debug, Clone)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub at: Instant,
}

impl Call {
    /// The text of all its messages.
    pub fn prompt(&self) -> String {
        self.body["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|message| text_in(&message["content"]))
            .collect()
    }

    pub fn phase(&self) -> &'static str {
        documents::phase_of(&self.prompt())
    }

    fn is_anthropic(&self) -> bool {
        self.path.ends_with("/messages")
    }
}

fn text_in(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks.iter().map(|block| text_in(&block["text"])).collect(),
        text => text.as_str().unwrap().to_owned(),
    }
}

#[derive(Debug, Clone)]
pub enum Reply {
    Whole(String),
    Truncated(String),
    Refused(String),
    /// The stream ends after the text, with no word on how the reply did.
    Broken(String),
    /// A status, header lines and a body.
    Raw(u16, String, String),
}

impl Reply {
    pub fn no_change() -> Self {
        Self::Whole("NO CHANGE".into())
    }

    /// A SEARCH/REPLACE block for each pair.
    pub fn patch(edits: &[(&str, &str)]) -> Self {
        let block = |(old, new): &(&str, &str)| {
            format!("<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n")
        };
        Self::Whole(edits.iter().map(block).collect())
    }

    pub fn error(status: u16, headers: &str, message: &str) -> Self {
        Self::Raw(status, headers.into(), json!({"error": {"message": message}}).to_string())
    }
}

#[derive(Default)]
struct State {
    calls: Vec<Call>,
    script: VecDeque<Reply>,
    answer: Option<fn(&Call) -> Reply>,
    is_held: bool,
}

/// Answers from its script, and when that is empty with a good document for the phase.
pub struct Server {
    pub url: String,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        server
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.0.lock().unwrap());
        self.state.1.notify_all();
        result
    }

    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) {
        self.change(|state| state.script = replies.into_iter().collect());
    }

    /// Sets how calls are answered once the script has run out.
    pub fn answer_with(&self, answer: fn(&Call) -> Reply) {
        self.change(|state| state.answer = Some(answer));
    }

    /// Makes calls wait for [`Self::release`].
    pub fn hold(&self) {
        self.change(|state| state.is_held = true);
    }

    pub fn release(&self) {
        self.change(|state| state.is_held = false);
    }

    pub fn calls(&self) -> usize {
        self.change(|state| state.calls.len())
    }

    pub fn take_calls(&self) -> Vec<Call> {
        self.change(|state| std::mem::take(&mut state.calls))
    }

    /// The phases called for since the last look, joined by spaces.
    pub fn take_phases(&self) -> String {
        self.take_calls().iter().map(Call::phase).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn await_calls(&self, count: usize) {
        let (state, changed) = &*self.state;
        let waited =
            changed.wait_timeout_while(state.lock().unwrap(), Duration::from_secs(30), |state| {
                state.calls.len() < count
            });
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "gave up waiting for {count} calls");
    }
}

fn serve(mut stream: TcpStream, (state, changed): &(Mutex<State>, Condvar)) -> Option<()> {
    let call = read_call(&stream)?;
    let reply = {
        let mut state = state.lock().unwrap();
        state.calls.push(call.clone());
        changed.notify_all();
        let mut state = changed.wait_while(state, |state| state.is_held).unwrap();
        state.script.pop_front().or_else(|| Some(state.answer?(&call)))
    };
    let reply = reply.unwrap_or_else(|| Reply::Whole(documents::for_phase(call.phase())));
    let (status, headers, body) = render(&call, reply);
    let kind = if body.starts_with('{') { "application/json" } else { "text/event-stream" };
    let head = format!(
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n{headers}\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).ok()
}

pub fn read_call(stream: &TcpStream) -> Option<Call> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: BTreeMap<String, String> = headers.collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(Ok(0), |length| length.parse()).ok()?];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ').map(str::to_owned);
    let (method, path) = (words.next()?, words.next()?);
    Some(Call {
        method,
        path,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        at: Instant::now(),
    })
}

fn render(call: &Call, reply: Reply) -> (u16, String, String) {
    let (text, reasons) = match reply {
        Reply::Raw(status, headers, body) => return (status, headers, body),
        Reply::Whole(text) => (text, Some(("end_turn", "stop"))),
        Reply::Truncated(text) => (text, Some(("max_tokens", "length"))),
        Reply::Refused(text) => (text, Some(("refusal", "content_filter"))),
        Reply::Broken(text) => (text, None),
    };
    let characters: Vec<char> = text.chars().collect();
    let pieces = characters.chunks(7.max(characters.len() / 200)).map(String::from_iter);
    let events = if call.is_anthropic() {
        anthropic_events(call, pieces, reasons.map(|reasons| reasons.0))
    } else {
        chat_events(call, pieces, reasons.map(|reasons| reasons.1))
    };
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let end = if reasons.is_some() && !call.is_anthropic() { "data: [DONE]\n\n" } else { "" };
    (200, String::new(), format!(": PROCESSING\n\n{body}{end}"))
}

fn anthropic_events(
    call: &Call,
    pieces: impl Iterator<Item = String>,
    reason: Option<&str>,
) -> Vec<Value> {
    let usage = json!({"input_tokens": 900, "cache_read_input_tokens": 100, "cache_creation_input_tokens": null, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"model": call.body["model"], "content": [], "usage": usage}}),
        json!({"type": "ping"}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "MARK_thinking"}}),
    ];
    events.extend(pieces.map(|text| json!({"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": text}})));
    if let Some(reason) = reason {
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 200}}));
        events.push(json!({"type": "message_stop"}));
    }
    events
}

fn chat_events(
    call: &Call,
    pieces: impl Iterator<Item = String>,
    reason: Option<&str>,
) -> Vec<Value> {
    let chunk = |delta, reason| json!({"model": call.body["model"], "choices": [{"delta": delta, "finish_reason": reason}]});
    let mut events = vec![chunk(json!({"content": null, "reasoning": "MARK_thinking"}), None)];
    events.extend(pieces.map(|text| chunk(json!({"content": text}), None)));
    if reason.is_some() {
        events.push(chunk(json!({}), reason));
        events.push(
            json!({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 200}}),
        );
    }
    events
}
