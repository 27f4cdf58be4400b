//! Talks to language models. A [`Conversation`] asks for one document, over as many calls as
//! retries and continuations take; each provider's module knows how to make one call.

mod anthropic;
mod budget;
mod call;
mod claude_cli;
mod conversation;
mod gemini_cli;
mod http;
mod markers;
mod openai;
mod price;
mod program;
mod provider;
mod replay;
mod throttle;
mod wsl;

use serde_json::{Value, json};
use xchecker_protocol::{Failure, FailureKind, SpecId, Stage};

pub use self::budget::{Allowance, Purse, past_the_watchs_cap, spending};
pub use self::conversation::{Conversation, Limits, Transcript};
pub use self::program::Program;
pub use self::provider::{Provider, choose_model};
pub use self::throttle::Throttle;
pub use self::wsl::Wsl;
use crate::secrets::{Outgoing, Scanned, Scanner};

/// All that a provider is sent.
#[derive(Debug, Clone)]
pub struct Request {
    pub spec_id: SpecId,
    pub phase: Stage,
    pub system: String,
    pub prompt: String,
    /// Where each part of the prompt ends that later phases will send again.
    pub shared_ends: Vec<usize>,
    pub follow_ups: Vec<FollowUp>,
}

/// What the model answered, and what it is told in return.
#[derive(Debug, Clone)]
pub struct FollowUp {
    pub reply: String,
    pub response: String,
}

impl Request {
    /// The last check before anything leaves. The packet's own scan names file and line; this one
    /// also covers file names and follow-ups.
    pub fn scanned(self, scanner: &Scanner) -> Result<Scanned<Self>, Failure> {
        scanner.approve(self).map_err(|finding| {
            Failure::new(FailureKind::SecretDetected, format!("the request holds {}", finding.description))
                .hint("look for it among the file names that `xc context` lists, or narrow the extra secret pattern")
        })
    }

    /// The turns after the system prompt, each with its role.
    fn messages(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let later = self
            .follow_ups
            .iter()
            .flat_map(|turn| [("assistant", turn.reply.as_str()), ("user", &turn.response)]);
        [("user", self.prompt.as_str())].into_iter().chain(later)
    }

    /// The turns as JSON. Claude caches a prefix only if asked, and finds it again only at the edge
    /// of a block, so with `mark_cache` the prompt is cut into blocks.
    fn json_messages(&self, mark_cache: bool) -> Vec<Value> {
        let turn = |(role, text)| json!({"role": role, "content": text});
        let mut messages: Vec<Value> = self.messages().map(turn).collect();
        if mark_cache {
            let ends = &self.shared_ends;
            let edges: Vec<usize> =
                [0].iter().chain(ends).copied().chain([self.prompt.len()]).collect();
            let block = |edges: &[usize]| {
                let mut block = json!({"type": "text", "text": self.prompt[edges[0]..edges[1]]});
                if [ends.first(), ends.last()].contains(&Some(&edges[1])) {
                    block["cache_control"] = json!({"type": "ephemeral"});
                }
                block
            };
            messages[0]["content"] = edges.windows(2).map(block).collect();
        }
        messages
    }

    /// The turns as one text, for programs that take a single prompt.
    fn flattened(&self) -> String {
        let mut text = self.prompt.clone();
        for FollowUp { reply, response } in &self.follow_ups {
            text.push_str(&format!(
                "\n\n<your_earlier_reply>\n{reply}\n</your_earlier_reply>\n\n{response}"
            ));
        }
        text
    }

    /// The whole request as one text, for a chat window or a debug file.
    pub fn to_text(&self) -> String {
        format!("{}\n\n{}\n", self.system, self.flattened())
    }
}

impl Outgoing for Request {
    fn texts(&self) -> impl Iterator<Item = &str> {
        [self.system.as_str()].into_iter().chain(self.messages().map(|(_, text)| text))
    }
}
