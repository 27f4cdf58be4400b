//! The files of the repository that documents name.

use std::collections::HashSet;

use xchecker_protocol::Phase;

use super::{Document, Placed};
use crate::spec::outline::{self, Outline, Span};
use crate::spec::tasks::Plan;

/// By which a line says that a file is not there yet, or will not be.
const COMING_OR_GOING: [&str; 12] = [
    "new", "creat", "add ", "generat", "delet", "remov", "renam", "e.g.", "example", "新", "创建",
    "作成",
];

pub struct Mention {
    pub path: String,
    pub span: Span,
    /// Whether it is in backticks or in a list of files. A bare word may be `Node/Next.js`.
    pub is_marked: bool,
    may_be_missing: bool,
}

pub fn paths_in(text: &str, outline: &Outline) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for span in &outline.lines {
        let line = &text[span.clone()];
        let is_a_list = line.contains("ile") && outline::files(line).is_some();
        if !is_a_list && !line.contains('/') {
            continue;
        }
        let says_so = |words: &str| {
            let lower = words.to_lowercase();
            COMING_OR_GOING.iter().any(|word| lower.contains(word))
        };
        let line_says_so = std::cell::LazyCell::new(|| says_so(line));
        for word in line.split(|c: char| c.is_whitespace() || "`,;()\"'|，、：（）。".contains(c))
        {
            let Some(path) = path_in(word).filter(|path| is_a_list || path.contains('/')) else {
                continue;
            };
            let start = outline::span_of(line, path).start;
            let (before, after) = (&line[..start], &line[start + path.len()..]);
            let may_be_missing = match is_a_list {
                true => says_so(
                    after.trim_start_matches('`').split([',', '`']).next().unwrap_or_default(),
                ),
                false => *line_says_so,
            };
            let is_marked = is_a_list
                || (before.trim_end_matches("./").ends_with('`') && after.starts_with(['`', ':']));
            mentions.push(Mention {
                path: path.into(),
                span: span.start + start..span.start + start + path.len(),
                is_marked,
                may_be_missing,
            });
        }
    }
    mentions
}

/// `src/a.rs` of `./src/a.rs:12.`. `None` for an address, a pattern, or a path that leaves the project.
fn path_in(word: &str) -> Option<&str> {
    let path = word
        .split([':', '#'])
        .next()?
        .trim_matches('*')
        .trim_end_matches(['.', '_'])
        .trim_start_matches("./");
    let (stem, extension) = path.rsplit_once('.')?;
    let is_an_extension = extension.len() <= 6
        && extension.starts_with(|c: char| c.is_ascii_lowercase())
        && extension.bytes().all(|b| b.is_ascii_alphanumeric());
    let is_a_host =
        path.split_once('/').is_some_and(|(first, _)| first.trim_start_matches('.').contains('.'));
    let is_plain = stem.chars().all(|c| c.is_alphanumeric() || "_-./@+".contains(c));
    let is_inside = !stem.starts_with(['/', '@']) && !path.contains("..") && !stem.is_empty();
    (is_an_extension && is_plain && is_inside && !is_a_host && !word.contains("://"))
        .then_some(path)
}

/// Each file where it is first cited as if it existed, and each where an open task first names it.
pub fn gather(documents: &[Option<Document<'_>>], plan: Option<&Plan<'_>>) -> (Placed, Placed) {
    let mut mentions = Vec::new();
    for document in documents.iter().flatten() {
        mentions.extend(
            paths_in(document.text, &document.outline)
                .into_iter()
                .map(|mention| (document, mention)),
        );
    }
    let excused = mentions.iter().filter(|(_, mention)| mention.may_be_missing);
    let mut seen: HashSet<&str> = excused.map(|(_, mention)| mention.path.as_str()).collect();
    let cited =
        mentions.iter().filter(|(_, mention)| mention.is_marked && seen.insert(&mention.path));
    let placed = |(document, mention): &(&Document<'_>, Mention)| {
        (mention.path.clone(), document.place(&mention.span))
    };
    let cited = cited.map(placed).collect();

    let is_planned = |span: &Span| {
        let Some(plan) = plan else { return false };
        let task = plan.tasks.partition_point(|task| task.span.start <= span.start).checked_sub(1);
        task.is_some_and(|task| {
            plan.tasks[task].span.contains(&span.start)
                && !plan.is_done(task)
                && !plan.tasks[task].is_withdrawn()
        })
    };
    let mut seen = HashSet::new();
    let planned = mentions.iter().filter(|(document, mention)| {
        document.phase == Phase::Tasks && is_planned(&mention.span) && seen.insert(&mention.path)
    });
    (cited, planned.map(placed).collect())
}
