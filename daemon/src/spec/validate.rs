//! Judges a reply as a document.

use xchecker_protocol::{Phase, text};

use super::outline::{Kind, Outline};

/// How a reply starts when it talks about the document instead of being it.
const CHATTY: [&str; 17] = [
    "here is",
    "here's",
    "here are",
    "below is",
    "i'll",
    "i will",
    "i've",
    "i have",
    "i'm",
    "let me",
    "this document",
    "based on",
    "as requested",
    "sure",
    "certainly",
    "perfect",
    "great",
];
const OFFERING: [&str; 5] =
    ["let me know", "would you like me", "do you want me", "i hope this", "feel free to ask"];
const REFUSING: [&str; 8] = [
    "i can't",
    "i cannot",
    "i won't",
    "i'm unable",
    "i am unable",
    "i'm not able",
    "i'm sorry",
    "i must decline",
];

/// The document in a reply, with LF endings and a final newline. A local model's thinking is not
/// part of it, nor is the fence that a chat puts around it, with the remarks outside that.
pub fn document_in(reply: &str) -> String {
    let reply = reply.replace("\r\n", "\n");
    let reply = text::after_thinking(&reply).trim();
    format!("{}\n", inside_fence(reply).as_deref().unwrap_or(reply).trim())
}

fn inside_fence(reply: &str) -> Option<String> {
    let lines: Vec<&str> = reply.lines().map(str::trim_end).collect();
    let open = lines.iter().position(|line| line.starts_with(['#', '`']))?;
    let language = lines[open].trim_start_matches('`');
    let fence = lines[open].strip_suffix(language).filter(|fence| fence.len() >= 3)?;
    let close = lines.iter().rposition(|line| *line == fence).filter(|&close| close > open)?;
    let is_all = open == 0 && close == lines.len() - 1;
    let has_the_title = lines[open + 1].starts_with("# ")
        && !lines[close..].iter().any(|line| line.starts_with('#'));
    let inside = || reply.lines().take(close).skip(open + 1).collect::<Vec<_>>().join("\n");
    (matches!(language.trim(), "" | "md" | "markdown") && (is_all || has_the_title)).then(inside)
}

/// A document without a short remark before its title, or an offer of more help at its end.
pub fn without_remarks(document: &str) -> String {
    let title = document.find("\n# ").filter(|&at| {
        let remark = &document[..at];
        remark.lines().count() <= 4
            && !remark.contains(['#', '`'])
            && !remark.starts_with(['-', '<'])
    });
    let document = title.map_or(document, |at| &document[at + 1..]).trim_end();
    let is_an_offer = |last: &str| {
        !last.contains('\n') && OFFERING.iter().any(|words| opening(last).starts_with(words))
    };
    let body = document.rsplit_once("\n\n").filter(|(_, last)| is_an_offer(last));
    format!("{}\n", body.map_or(document, |(body, _)| body.trim_end()))
}

fn opening(text: &str) -> String {
    text.chars().take(200).collect::<String>().to_lowercase().replace('’', "'")
}

/// Whether the model declined in words, although the provider reported a normal end.
pub fn is_refusal(text: &str) -> bool {
    let opening = opening(text);
    REFUSING.iter().any(|phrase| opening.contains(phrase)) && Outline::of(text).headings.is_empty()
}

/// What strict validation objects to. Only the first three phases are checked.
pub fn findings(phase: Phase, text: &str) -> Vec<String> {
    findings_with(phase, text, text)
}

/// As [`findings`], for a text that has been taken out of `reply`.
pub fn findings_with(phase: Phase, text: &str, reply: &str) -> Vec<String> {
    let min_lines = match phase {
        Phase::Requirements => 30,
        Phase::Design => 50,
        Phase::Tasks => 40,
        Phase::Review | Phase::Fixup | Phase::Final => return Vec::new(),
    };
    let mut findings = Vec::new();
    let opening = opening(reply);
    let opens_with = |phrase: &&&str| {
        opening.strip_prefix(**phrase).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    if let Some(phrase) = CHATTY.iter().find(opens_with) {
        findings.push(format!("it opens with a remark (\"{phrase} …\") instead of its title"));
    }
    let lines = text.lines().count();
    if lines < min_lines {
        findings.push(format!("it needs at least {min_lines} lines and has {lines}"));
    }
    let outline = Outline::of(text);
    if phase == Phase::Requirements && !outline.has_heading("Functional Requirements") {
        findings.push("it has no `## Functional Requirements` section".into());
    }
    findings
        .extend(missing_structure(phase, &outline).map(|missing| format!("it has no {missing}")));
    findings
}

/// What `new` lacks that makes `old` a document of its phase. Such a reply never replaces it.
pub fn lost_structure(phase: Phase, old: &str, new: &str) -> Option<&'static str> {
    let is_worse = findings(phase, new).len() > findings(phase, old).len();
    let (old, new) = (Outline::of(old), Outline::of(new));
    let lost = missing_structure(phase, &new).filter(|_| missing_structure(phase, &old).is_none());
    let is_cut_short = is_worse
        && new.headings.len() + new.tasks().count()
            <= (old.headings.len() + old.tasks().count()) / 2;
    lost.or((new.headings.is_empty() && !old.headings.is_empty()).then_some("headings"))
        .or(is_cut_short.then_some("more than half of the current sections and tasks"))
}

fn missing_structure(phase: Phase, outline: &Outline) -> Option<&'static str> {
    match phase {
        Phase::Requirements if !outline.items.iter().any(|item| item.kind == Kind::Criterion) => {
            Some("`### Requirement N` section with numbered acceptance criteria")
        }
        Phase::Design
            if !outline.has_heading("Overview") && !outline.has_heading("Architecture") =>
        {
            Some("`## Overview` or `## Architecture` section")
        }
        Phase::Tasks if outline.tasks().next().is_none() => Some("`- [ ] 1.` tasks"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_around_the_whole_reply_is_removed_and_inner_ones_stay() {
        assert_eq!(
            document_in("```markdown\r\n# T\r\n```rust\r\nx\r\n```\r\n```\r\n"),
            "# T\n```rust\nx\n```\n"
        );
        assert_eq!(document_in("```diff\n-a\n```"), "```diff\n-a\n```\n");
    }

    #[test]
    fn thinking_and_a_chats_remarks_around_its_fence_are_removed() {
        assert_eq!(document_in("<think>\n# Hm\n</think>\n\n# T\n"), "# T\n");
        assert_eq!(document_in("Sure! Here:\n\n```markdown\n# T\n```\n\nAnything else?"), "# T\n");
        let quoting = "# T\n\n```markdown\n# Sample\n```\n";
        assert_eq!(document_in(quoting), quoting);
    }

    #[test]
    fn half_a_document_has_lost_its_structure() {
        let whole = include_str!("../../../packaging/demo/replies/00-requirements.md");
        let first_lines = |count| whole.split_inclusive('\n').take(count).collect::<String>();
        assert!(lost_structure(Phase::Requirements, whole, &first_lines(25)).is_some());
        assert_eq!(lost_structure(Phase::Requirements, whole, &first_lines(45)), None);
    }

    #[test]
    fn a_chatty_opening_is_a_finding_but_the_same_words_under_a_title_are_not() {
        let is_chatty =
            |text| findings(Phase::Design, text).iter().any(|finding| finding.contains("remark"));
        assert!(is_chatty("Here’s the design:\n# Design\n"));
        assert!(is_chatty("Sure! # Design\n"));
        assert!(!is_chatty("# Design\n\nThis document describes it.\n"));
        assert!(!is_chatty("Greatest common divisor\n===\n"));
    }

    #[test]
    fn a_document_that_quotes_a_refusal_is_not_one() {
        assert!(is_refusal("I’m sorry, but I can’t help with that.\n"));
        assert!(!is_refusal("# Requirements\n\nUsers say: I can't log in.\n"));
    }
}
