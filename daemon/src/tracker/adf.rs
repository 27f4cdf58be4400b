//! The Atlassian Document Format as Markdown. Of a node that it does not know, it keeps the text.

use serde_json::Value;

use super::api::{items, text};

pub fn to_markdown(node: &Value) -> String {
    let attribute = |name| text(&node["attrs"][name]);
    let children = || items(&node["content"]);
    let inside = || children().map(to_markdown).collect::<String>();
    match node["type"].as_str().unwrap_or_default() {
        "text" => items(&node["marks"]).fold(text(&node["text"]), |text, mark| match mark["type"]
            .as_str()
        {
            Some("code") => format!("`{text}`"),
            Some("strong") => format!("**{text}**"),
            Some("strike") => format!("~~{text}~~"),
            Some("link") => {
                format!("[{text}]({})", mark["attrs"]["href"].as_str().unwrap_or_default())
            }
            _ => text,
        }),
        "hardBreak" => "\n".into(),
        "mention" | "emoji" | "status" => attribute("text"),
        "inlineCard" => attribute("url"),
        "date" => {
            let at = attribute("timestamp")
                .parse()
                .ok()
                .and_then(|at| jiff::Timestamp::from_millisecond(at).ok());
            at.map(|at| at.strftime("%F").to_string()).unwrap_or_default()
        }
        "blockCard" | "embedCard" => attribute("url") + "\n\n",
        "paragraph" => inside() + "\n\n",
        "heading" => {
            let level = node["attrs"]["level"].as_u64().unwrap_or(2).clamp(1, 6);
            format!("{} {}\n\n", "#".repeat(level as usize), inside())
        }
        "codeBlock" => format!("```{}\n{}\n```\n\n", attribute("language"), inside()),
        "blockquote" => {
            inside().trim_end().lines().map(|line| format!("> {line}\n")).collect::<String>() + "\n"
        }
        "expand" | "nestedExpand" => format!("**{}**\n\n{}", attribute("title"), inside()),
        kind @ ("bulletList" | "orderedList" | "taskList" | "decisionList") => {
            let item = |(place, child): (usize, &Value)| {
                let marker = match kind {
                    // A list of tasks is nested beside its parent, not inside it.
                    _ if child["type"] == kind => "  ".into(),
                    "orderedList" => format!("{}. ", place + 1),
                    "taskList" if child["attrs"]["state"] == "DONE" => "- [x] ".into(),
                    "taskList" => "- [ ] ".into(),
                    _ => "- ".into(),
                };
                format!(
                    "{marker}{}\n",
                    to_markdown(child).trim_end().replace("\n\n", "\n").replace('\n', "\n   ")
                )
            };
            children().enumerate().map(item).collect::<String>() + "\n"
        }
        "table" => inside() + "\n",
        "tableRow" => {
            let cell = |cell| {
                format!(" {} |", to_markdown(cell).trim().replace('\n', " ").replace('|', "\\|"))
            };
            let is_header = children().all(|cell| cell["type"] == "tableHeader");
            let rule = if is_header {
                format!("|{}\n", "---|".repeat(children().len()))
            } else {
                String::new()
            };
            format!("|{}\n{rule}", children().map(cell).collect::<String>())
        }
        _ => inside(),
    }
}
