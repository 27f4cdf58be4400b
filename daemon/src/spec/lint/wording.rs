//! Words that no test can decide, questions with no answer, and text that is still to be written.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use xchecker_protocol::Phase;
use xchecker_protocol::check::Rule;

use super::{Document, Finding};
use crate::spec::outline::Span;

static VAGUE: LazyLock<AhoCorasick> = LazyLock::new(|| {
    finder(
        true,
        "fast,quickly,promptly,appropriate,appropriately,gracefully,user-friendly,user friendly,intuitive,\
         intuitively,easy to use,easily,efficient,efficiently,robust,seamless,seamlessly,reasonable,adequate,\
         adequately,properly,optimal,as needed,as necessary,if possible,where possible,as soon as possible,\
         and so on,etc.",
    )
});
static UNWRITTEN: LazyLock<AhoCorasick> = LazyLock::new(|| {
    finder(
        false,
        "[NEEDS CLARIFICATION,TODO,TBD,TBC,FIXME,???,Lorem ipsum,[FEATURE NAME],[DATE],<feature>",
    )
});
/// What follows TODO when it is the name of a product.
const TODO_NOUNS: [&str; 6] = [" app", " list", " item", " task", " comment", " manage"];

fn finder(ignore_case: bool, phrases: &str) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(ignore_case).match_kind(MatchKind::LeftmostLongest);
    builder.build(phrases.split(',')).expect("the built-in phrases are few")
}

pub fn check(document: &Document<'_>, findings: &mut Vec<Finding>) {
    let text = document.text;
    for span in found(&UNWRITTEN, document, 0..text.len()) {
        let (words, after) = (&text[span.clone()], &text[span.end..]);
        if words.starts_with("[NEEDS") {
            // Without its colon, it is a checklist speaking of such marks.
            if after.starts_with([':', '：']) {
                findings.push(document.finding(
                    Rule::OpenQuestion,
                    &span,
                    "this needs clarification".into(),
                ));
            }
        } else if words != "TODO"
            || !TODO_NOUNS.iter().any(|noun| {
                after.get(..noun.len()).is_some_and(|next| next.eq_ignore_ascii_case(noun))
            })
        {
            findings.push(document.finding(
                Rule::Placeholder,
                &span,
                format!("\"{words}\" stands for text that is still to be written"),
            ));
        }
    }
    open_questions(document, findings);
    for criterion in document
        .outline
        .criteria()
        .filter(|item| document.phase == Phase::Requirements && !item.is_withdrawn())
    {
        for span in found(&VAGUE, document, criterion.text_at..criterion.span.end) {
            if ["fail ", "fails ", "failing "]
                .iter()
                .any(|verb| text[..span.start].ends_with(verb) && &text[span.clone()] == "fast")
            {
                continue;
            }
            let message = format!(
                "no test can decide \"{}\" in {}; say what is measured",
                &text[span.clone()],
                criterion.name()
            );
            findings.push(document.finding(Rule::VagueWording, &span, message));
        }
    }
}

/// Whole words of prose: not in code, and not in quotation marks.
fn found<'a>(
    phrases: &'a AhoCorasick,
    document: &'a Document<'_>,
    within: Span,
) -> impl Iterator<Item = Span> + 'a {
    let (text, lines, offset) = (document.text, &document.outline.lines, within.start);
    // The line of the last match, how far it has been read, and whether a quotation is open there.
    let (mut current, mut read_to, mut is_quoted) = (usize::MAX, 0, [false; 2]);
    let spans = phrases
        .find_iter(&text[within])
        .map(move |found| offset + found.start()..offset + found.end());
    spans.filter(move |span| {
        let index = lines.partition_point(|line| line.end <= span.start);
        let Some(line) = lines.get(index).filter(|line| line.contains(&span.start)) else {
            return false;
        };
        if std::mem::replace(&mut current, index) != index {
            (read_to, is_quoted) = (line.start, [false; 2]);
        }
        for (mark, is_open) in ['`', '"'].into_iter().zip(&mut is_quoted) {
            *is_open ^= text[read_to..span.start].matches(mark).count() % 2 == 1;
        }
        read_to = span.start;
        let is_in_a_word = |c: char| c.is_ascii_alphanumeric() || c == '-';
        is_quoted == [false; 2]
            && !text[..span.start].ends_with(is_in_a_word)
            && !text[span.end..].starts_with(is_in_a_word)
    })
}

fn open_questions(document: &Document<'_>, findings: &mut Vec<Finding>) {
    let outline = &document.outline;
    for heading in outline
        .headings
        .iter()
        .filter(|heading| heading.text.to_ascii_lowercase().contains("open question"))
    {
        let from = outline.lines.partition_point(|line| line.start <= heading.start);
        for line in outline.lines[from..].iter().take_while(|line| line.start < heading.section_end)
        {
            let text = &document.text[line.clone()];
            let words = text
                .trim_start_matches(|c: char| c.is_ascii_digit() || "-*+.) ".contains(c))
                .trim_end();
            let lower = words.to_lowercase();
            let is_settled = ["none", "n/a", "no open", "[x]", "~~", "resolved", "answer"]
                .iter()
                .any(|start| lower.starts_with(start));
            let is_an_item = words.len() + 2 < text.len()
                && text.starts_with(|c: char| c.is_ascii_digit() || "-*+".contains(c));
            if !is_settled
                && !text.starts_with([' ', '\t'])
                && !words.is_empty()
                && (is_an_item || words.ends_with(['?', '？']))
            {
                let start = line.start + text.trim_end().len() - words.len();
                findings.push(document.finding(
                    Rule::OpenQuestion,
                    &(start..line.end),
                    "this question has no answer yet".into(),
                ));
            }
        }
    }
}
