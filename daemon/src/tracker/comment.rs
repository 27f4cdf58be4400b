//! A comment, in each tracker's notation. Text from tickets, tests and models stays text in all.

use serde_json::{Value, json};
use xchecker_protocol::ticket::Person;

/// Jira takes 32,767 characters, and a block's notation can be several times its text.
const MAX_BYTES: usize = 30_000;

pub struct Comment {
    blocks: Vec<Block>,
    /// Its last line, by which it is found again.
    mark: String,
}

pub enum Block {
    Line(Vec<Span>),
    Verbatim(String),
}

pub enum Span {
    /// Our own words.
    Words(String),
    Strong(String),
    /// Anyone's.
    Quoted(String),
    Link {
        text: String,
        url: String,
    },
    Mention(Person),
}

impl Comment {
    /// Blocks past the trackers' limit are dropped, so what matters most goes first.
    pub fn new(subject: &str, mut blocks: Vec<Block>) -> Self {
        let mut room = MAX_BYTES;
        let fits = |block: &&Block| {
            let size = block.adf().to_string().len().max(block.wiki().len());
            room.checked_sub(size).inspect(|&left| room = left).is_some()
        };
        let fitting = blocks.iter().take_while(fits).count();
        if fitting < blocks.len() {
            blocks.truncate(fitting);
            blocks.push(Block::Line(vec![Span::Words("…".into())]));
        }
        // With a plain hyphen, a tracker would make a link of a key.
        let subject = subject.replace(|c: char| !c.is_alphanumeric(), "\u{2011}");
        let mark = format!("xchecker qa {subject}");
        blocks.push(Block::Line(vec![Span::Words(mark.clone())]));
        Self { blocks, mark }
    }

    /// Whether `text` is an earlier version of this comment. A reply that quotes one is not.
    pub fn ends(&self, text: &str) -> bool {
        text.trim_end().lines().next_back() == Some(&self.mark)
    }

    pub fn markdown(&self) -> String {
        self.blocks.iter().map(|block| block.markdown() + "\n").collect::<Vec<_>>().join("\n")
    }

    pub fn wiki(&self) -> String {
        self.blocks.iter().map(Block::wiki).collect::<Vec<_>>().join("\n\n")
    }

    pub fn adf(&self) -> Value {
        json!({"version": 1, "type": "doc", "content": self.blocks.iter().map(Block::adf).collect::<Vec<_>>()})
    }
}

fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Block {
    fn markdown(&self) -> String {
        // Only code is safe from mentions, references and autolinks.
        let code = |text: &str| {
            let margin = if text.contains('`') || text.trim().is_empty() { " " } else { "" };
            format!("{0}{margin}{1}{margin}{0}", ticks(text, 1), one_line(text))
        };
        let span = |span: &Span| match span {
            Span::Words(text) => text.clone(),
            Span::Strong(text) => format!("**{text}**"),
            Span::Quoted(text) => code(text),
            Span::Link { text, url } => format!("[{}](<{url}>)", code(text)),
            Span::Mention(person) => {
                format!("@{}", person.id.replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
            }
        };
        match self {
            Self::Line(spans) => spans.iter().map(span).collect(),
            Self::Verbatim(text) => format!("{0}text\n{text}\n{0}", ticks(text, 3)),
        }
    }

    fn wiki(&self) -> String {
        let escaped = |text: &str| -> String {
            let is_markup = |c: char| c.is_ascii_punctuation() && !".,'\"/=$%".contains(c);
            one_line(text)
                .chars()
                .map(|c| if is_markup(c) { format!("&#{};", c as u8) } else { c.into() })
                .collect()
        };
        let span = |span: &Span| match span {
            Span::Words(text) => text.clone(),
            Span::Strong(text) => format!("*{text}*"),
            Span::Quoted(text) => format!("{{{{{}}}}}", escaped(text)),
            Span::Link { text, url } => format!("[{}|{url}]", escaped(text)),
            Span::Mention(person) => format!("[~{}]", person.id.replace(['[', ']', '|', '\n'], "")),
        };
        match self {
            Self::Line(spans) => spans.iter().map(span).collect(),
            Self::Verbatim(text) => {
                format!("{{noformat}}\n{}\n{{noformat}}", text.replace('{', "{ "))
            }
        }
    }

    fn adf(&self) -> Value {
        // An empty text node is invalid.
        let node =
            |text: &str| json!({"type": "text", "text": if text.is_empty() { " " } else { text }});
        let marked = |text: &str, mark: Value| {
            let mut node = node(&one_line(text));
            node["marks"] = json!([mark]);
            node
        };
        let span = |span: &Span| match span {
            Span::Words(text) => node(text),
            Span::Strong(text) => marked(text, json!({"type": "strong"})),
            Span::Quoted(text) => marked(text, json!({"type": "code"})),
            Span::Link { text, url } => {
                marked(text, json!({"type": "link", "attrs": {"href": url}}))
            }
            Span::Mention(person) => json!({"type": "mention", "attrs": {"id": person.id}}),
        };
        match self {
            Self::Line(spans) => {
                json!({"type": "paragraph", "content": spans.iter().map(span).collect::<Vec<_>>()})
            }
            Self::Verbatim(text) => json!({"type": "codeBlock", "content": [node(text)]}),
        }
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;

    const HOSTILE: &str =
        "`` @all #1 <img src=x> [a](http://b) ```\n# h {noformat} !x.png! [~admin] }} *b*";

    fn hostile() -> Comment {
        Comment::new(
            "A-1",
            vec![Block::Line(vec![Span::Quoted(HOSTILE.into())]), Block::Verbatim(HOSTILE.into())],
        )
    }

    #[test]
    fn quoted_text_makes_no_markup() {
        let markdown = hostile().markdown();
        let markup = Parser::new(&markdown).filter(|event| match event {
            Event::Start(tag) => !matches!(tag, Tag::Paragraph | Tag::CodeBlock(_)),
            event => matches!(event, Event::Html(_) | Event::InlineHtml(_)),
        });
        assert_eq!(markup.count(), 0, "{markdown}");
        let wiki = hostile().wiki();
        assert_eq!(wiki.matches("{noformat}").count(), 2);
        assert!(!wiki.lines().next().unwrap().contains(['[', '!', '*', '<']), "{wiki}");
    }

    #[test]
    fn a_long_comment_fits_and_is_found_again_but_not_in_a_quotation() {
        let comment =
            Comment::new("A-1", (0..999).map(|_| Block::Verbatim(HOSTILE.into())).collect());
        assert!(comment.adf().to_string().len() < 32_767);
        assert!(comment.ends(&super::super::adf::to_markdown(&comment.adf())));
        assert!(comment.ends(&comment.markdown()) && comment.ends(&comment.wiki()));
        assert!(!comment.ends(&comment.markdown().replace('\n', "\n> ")));
    }
}
