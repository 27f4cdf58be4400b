//! The structure of a document: its headings, requirements and tasks.

use std::collections::HashMap;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

#[derive(Debug, Default)]
pub struct Outline {
    pub headings: Vec<String>,
    pub requirements: Vec<Requirement>,
    /// `NFR1` and so on.
    pub constraints: Vec<Criterion>,
    pub tasks: Vec<Task>,
}

#[derive(Debug)]
pub struct Requirement {
    pub number: String,
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Criterion {
    /// `1.2`.
    pub id: String,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Task {
    /// `2.1`, or empty if the task has no number.
    pub id: String,
    /// The criteria and whole requirements that it cites.
    pub serves: Vec<String>,
}

struct Heading {
    start: usize,
    level: HeadingLevel,
    text: String,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let (headings, code) = blocks(text);
        let (mut headings, mut code) =
            (headings.into_iter().peekable(), code.into_iter().peekable());
        let mut outline = Self::default();
        // The level of the requirement's heading, while inside one.
        let mut within = None;
        let mut end = 0;
        for line in text.split_inclusive('\n') {
            let start = end;
            end += line.len();
            while code.next_if(|block| block.end <= start).is_some() {}
            if let Some(heading) = headings.next_if(|heading| heading.start < end) {
                within = within.filter(|&level| heading.level > level);
                if let Some(number) = requirement_number(&heading.text) {
                    outline
                        .requirements
                        .push(Requirement { number: number.to_owned(), criteria: Vec::new() });
                    within = Some(heading.level);
                }
                outline.headings.push(heading.text);
            } else if code.peek().is_none_or(|block| block.start >= end) {
                outline.read_line(line, within.is_some());
            }
        }
        outline
    }

    fn read_line(&mut self, line: &str, in_requirement: bool) {
        let item = line.trim().trim_start_matches(['-', '*', '+']).trim_start();
        if let Some(title) = after_checkbox(item) {
            self.tasks.push(Task { id: leading_number(title).0.to_owned(), serves: Vec::new() });
        } else if let Some((task, cited)) = self.tasks.last_mut().zip(citations(line)) {
            task.serves.extend(cited);
        } else if let Some(constraint) = constraint(item) {
            self.constraints.push(constraint);
        } else if in_requirement
            && !line.starts_with("   ")
            && let Some(requirement) = self.requirements.last_mut()
        {
            let (number, text) = leading_number(item);
            if let Some(own) = number.rsplit('.').next().filter(|own| !own.is_empty()) {
                let id = format!("{}.{own}", requirement.number);
                requirement.criteria.push(Criterion { id, text: text.to_owned() });
            }
        }
    }

    pub fn has_heading(&self, start: &str) -> bool {
        let start = start.to_lowercase();
        self.headings
            .iter()
            .any(|heading| leading_number(heading).1.to_lowercase().starts_with(&start))
    }

    pub fn criteria(&self) -> impl Iterator<Item = &Criterion> {
        self.requirements.iter().flat_map(|requirement| &requirement.criteria)
    }
}

/// The headings, and the byte ranges of the code blocks.
fn blocks(text: &str) -> (Vec<Heading>, Vec<Range<usize>>) {
    let (mut headings, mut code) = (Vec::new(), Vec::new());
    let mut open: Option<Heading> = None;
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                open = Some(Heading { start: range.start, level, text: String::new() })
            }
            Event::End(TagEnd::Heading(_)) => headings.extend(open.take()),
            Event::Start(Tag::CodeBlock(_)) => code.push(range),
            Event::Text(words) | Event::Code(words) => {
                open.iter_mut().for_each(|heading| heading.text.push_str(&words))
            }
            _ => {}
        }
    }
    (headings, code)
}

/// Splits `2.1. Write it` into `2.1` and `Write it`.
fn leading_number(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(['*', ' ']);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (
        text[..text.len() - rest.len()].trim_matches('.'),
        rest.trim_start_matches([')', ':', '*', ' ']),
    )
}

fn requirement_number(heading: &str) -> Option<&str> {
    let (word, rest) = heading.split_once(' ')?;
    let (number, _) = leading_number(rest);
    (word.eq_ignore_ascii_case("requirement") && !number.is_empty()).then_some(number)
}

/// `NFR1 [Speed]:** …`.
fn constraint(item: &str) -> Option<Criterion> {
    let rest = item.strip_prefix("NFR")?;
    let (number, text) = (leading_number(rest).0, rest.split_once(':')?.1);
    (!number.is_empty()).then(|| Criterion {
        id: format!("NFR{number}"),
        text: text.trim_start_matches(['*', ' ']).to_owned(),
    })
}

fn after_checkbox(item: &str) -> Option<&str> {
    ["[ ]", "[x]", "[X]", "[-]"].iter().find_map(|checkbox| item.strip_prefix(checkbox))
}

/// `new`, with each task ticked that `old` has ticked in the same words. A model may forget to.
pub fn with_ticks_of(old: &str, new: &str) -> String {
    let task = |line: &str| {
        let item = line.trim().trim_start_matches(['-', '*', '+']).trim_start();
        after_checkbox(item).map(|title| (title.to_owned(), item[..3].to_owned()))
    };
    let ticks: HashMap<String, String> = old.lines().filter_map(task).collect();
    let tick = |line: &str| match task(line).filter(|(_, checkbox)| checkbox == "[ ]") {
        Some((title, checkbox)) => {
            line.replacen(&checkbox, ticks.get(&title).unwrap_or(&checkbox), 1)
        }
        None => line.to_owned(),
    };
    new.split_inclusive('\n').map(tick).collect()
}

/// The ids in `_Requirements: 1.2, 3_`.
fn citations(line: &str) -> Option<impl Iterator<Item = String>> {
    let (label, ids) = line.split_once(':')?;
    let label = label.trim_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase();
    let ids = ids
        .split([',', ';', ' '])
        .map(|id| id.trim_matches(|c: char| !c.is_alphanumeric()).to_owned());
    matches!(&*label, "requirements" | "requirement").then(|| ids.filter(|id| !id.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn criteria_take_their_ids_from_their_requirement() {
        let text = "### Requirement 2: Quoting\r\n\r\n#### Acceptance Criteria\r\n\r\n1. WHEN a\r\n- 2.3 IF b\r\n\r\n\
                    ```\r\n9. code\r\n```\r\n\r\n## Assumptions\r\n\r\n1. not a criterion\r\n";
        let outline = Outline::of(text);
        let criteria: Vec<_> =
            outline.criteria().map(|c| (c.id.as_str(), c.text.as_str())).collect();
        assert_eq!(criteria, [("2.1", "WHEN a"), ("2.3", "IF b")]);
    }

    #[test]
    fn a_task_keeps_its_tick_unless_its_words_change() {
        let ticked =
            with_ticks_of("- [x] 1. Same\n- [x] 2. Old\n", "- [ ] 1. Same\n- [ ] 2. New\n");
        assert_eq!(ticked, "- [x] 1. Same\n- [ ] 2. New\n");
    }

    #[test]
    fn tasks_carry_the_ids_that_they_cite() {
        let outline =
            Outline::of("- [ ] 1. Core\n  * [x]* 1.1 Write it\n    - _Requirements: 1.2, 3_\n");
        assert_eq!(outline.tasks[0], Task { id: "1".into(), serves: vec![] });
        assert_eq!(
            outline.tasks[1],
            Task { id: "1.1".into(), serves: vec!["1.2".into(), "3".into()] }
        );
    }
}
