//! A spec as one document, in Markdown or as a page that needs no other file.

use pulldown_cmark::{CowStr, Event, Options, Parser, Tag, TagEnd};
use xchecker_protocol::exchange::{Export, ExportFormat};
use xchecker_protocol::task::Trace;
use xchecker_protocol::{Failure, Phase, SpecId};

use crate::config::Project;
use crate::qa::graph::Atlas;
use crate::spec::Snapshot;
use crate::spec::outline::{Outline, spliced};
use crate::trace;

const PAGE: &str = include_str!("page.html");

pub fn export(
    atlas: &Atlas,
    project: &Project,
    id: &SpecId,
    format: ExportFormat,
) -> Result<Export, Failure> {
    let snapshot = Snapshot::of_existing(project, id)?;
    let trace = trace::trace(atlas, project, &snapshot)?;
    let markdown = project.scanner.redact(&markdown(&snapshot, &trace)).into_owned();
    let text = match format {
        ExportFormat::Markdown => markdown,
        // An id has no character that means anything in HTML.
        ExportFormat::Html => {
            PAGE.replace("{title}", id.as_str()).replace("{body}", &html(&markdown))
        }
    };
    Ok(Export { spec_id: id.clone(), format, text })
}

fn markdown(snapshot: &Snapshot, trace: &Trace) -> String {
    let mut parts = vec![format!("# {}", snapshot.dir.id)];
    parts.extend(snapshot.idea().map(|idea| format!("## Idea\n\n{}", lowered(idea, 2))));
    for phase in Phase::ALL {
        let Some(text) = snapshot.document(phase).map(|text| lowered(text, 1)) else { continue };
        let title = (!text.starts_with("## ")).then(|| format!("## The {phase} document\n\n"));
        let stale = (!snapshot.is_current(phase)).then(|| {
            format!("\n\n> The {phase} document is stale: what it was made from has changed.")
        });
        parts.push(format!("{}{text}{}", title.unwrap_or_default(), stale.unwrap_or_default()));
    }
    parts.extend(
        (!trace.rows.is_empty())
            .then(|| format!("## State of the work\n\n{}", trace.to_markdown().trim_end())),
    );
    parts.join("\n\n") + "\n"
}

/// `text` with its headings this many levels lower.
fn lowered(text: &str, levels: usize) -> String {
    let text = text.replace("\r\n", "\n");
    let headings = Outline::of(&text)
        .headings
        .into_iter()
        .filter(|heading| text[heading.start..].starts_with('#'));
    let edits = headings.map(|heading| {
        (heading.start..heading.start, "#".repeat(levels.min(6 - heading.level as usize)))
    });
    spliced(&text, edits.collect()).trim().to_owned()
}

/// A model or a stranger may have written the text, so none of it becomes markup, a script or a request.
fn html(markdown: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut is_in_a_comment = false;
    let events = Parser::new_ext(markdown, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => {
            let is_hidden = is_in_a_comment || text.trim_start().starts_with("<!--");
            is_in_a_comment = is_hidden && !text.contains("-->");
            (!is_hidden).then_some(Event::Text(text))
        }
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => Some(Event::Start(Tag::Link { link_type, dest_url: harmless(dest_url), title, id })),
        Event::End(TagEnd::Image) => Some(Event::End(TagEnd::Link)),
        other => Some(other),
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn harmless(address: CowStr<'_>) -> CowStr<'_> {
    let scheme = address.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    match scheme.as_deref() {
        None | Some("http" | "https" | "mailto") => address,
        Some(_) => "#".into(),
    }
}
