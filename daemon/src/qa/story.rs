//! What is to be verified: a spec's requirements, or a ticket's text and criteria.

use xchecker_protocol::verdict::Digest;
use xchecker_protocol::{Failure, Phase};

use super::folder::{self, STORY};
use crate::spec::outline::{Item, Outline};
use crate::store::{Hash, SpecDir};

/// From this likeness on, a criterion is an earlier one reworded.
const REWORDED: f64 = 0.6;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Story {
    /// Markdown, with the criteria in it.
    pub text: String,
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    /// The id of the one that it is part of.
    pub requirement: Option<String>,
}

impl Criterion {
    pub fn digest(&self) -> Digest {
        Hash::of_meaning(&self.text).digest()
    }
}

impl Story {
    /// With its file. A spec's requirements come before its ticket, which they were written from.
    pub fn find(spec: &SpecDir) -> Result<Option<(String, Self)>, Failure> {
        let (requirements, ticket) = (Phase::Requirements.document_path(), folder::path(STORY));
        Ok(match spec.text(&requirements)? {
            Some(text) => Some((requirements, Self::of_requirements(text))),
            None => spec.text(&ticket)?.map(|text| (ticket, Self::of_ticket(text))),
        })
    }

    /// Fails unless there is one, with criteria.
    pub fn of(spec: &SpecDir) -> Result<Self, Failure> {
        let (within, story) = Self::find(spec)?.ok_or_else(|| {
            let id = &spec.id;
            Failure::usage(format!("{id} has neither requirements nor a story")).hint(format!(
                "`xc qa fetch {id}` reads a ticket, and `xc run {id} --through requirements` writes requirements"
            ))
        })?;
        if story.criteria.is_empty() {
            return Err(Failure::failed(format!("{} has no acceptance criteria", spec.id))
                .at(spec.public_path(&within))
                .hint("list them under a heading \"Acceptance Criteria\""));
        }
        Ok(story)
    }

    fn of_requirements(text: String) -> Self {
        let outline = Outline::of(&text);
        let live = outline.criteria().filter(|criterion| !criterion.is_withdrawn());
        let criterion = |it: &Item| Criterion {
            id: it.id.clone(),
            text: it.text.clone(),
            requirement: it
                .parent
                .filter(|_| !it.stands_alone())
                .map(|at| outline.items[at].id.clone()),
        };
        Self { criteria: live.map(criterion).collect(), text }
    }

    /// A criterion that was added with no id gets the next.
    pub fn of_ticket(text: String) -> Self {
        let listed = split(&text).1;
        let mut next = listed.iter().filter_map(|(number, _)| *number).max().unwrap_or(0) + 1..;
        let mut seen = std::collections::HashSet::new();
        let criterion = |(number, text): (Option<usize>, String)| {
            let number = number.filter(|&number| seen.insert(number)).or_else(|| next.next());
            Criterion { id: format!("AC{}", number.unwrap_or_default()), text, requirement: None }
        };
        Self { criteria: listed.into_iter().map(criterion).collect(), text }
    }

    /// The text of `story.md`. Criteria that `earlier` has too keep their ids, wherever they now stand.
    pub fn compose(prose: &str, criteria: &[String], earlier: &[Criterion]) -> String {
        let mut pairs: Vec<(f64, usize, &Criterion)> = criteria
            .iter()
            .enumerate()
            .flat_map(|(place, text)| {
                earlier.iter().map(move |old| (strsim::sorensen_dice(text, &old.text), place, old))
            })
            .filter(|&(likeness, ..)| likeness >= REWORDED)
            .collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut ids: Vec<Option<&str>> = vec![None; criteria.len()];
        for (_, place, old) in pairs {
            if ids[place].is_none() && !ids.contains(&Some(&old.id)) {
                ids[place] = Some(&old.id);
            }
        }
        let mut next = earlier
            .iter()
            .filter_map(|old| old.id.strip_prefix("AC")?.parse().ok())
            .max()
            .unwrap_or(0_usize);
        let line = |(text, id): (&String, Option<&str>)| {
            next += usize::from(id.is_none());
            format!(
                "- {}: {}\n",
                id.map_or_else(|| format!("AC{next}"), str::to_owned),
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            )
        };
        format!(
            "{}\n\n## Acceptance Criteria\n\n{}",
            prose.trim_end(),
            criteria.iter().zip(ids).map(line).collect::<String>()
        )
    }

    /// For a model, which has to know each criterion's id.
    pub fn with_ids(&self) -> String {
        let is_plain = self.criteria.iter().all(|it| self.text.contains(&format!("- {}: ", it.id)));
        let listed = self
            .criteria
            .iter()
            .filter(|_| !is_plain)
            .map(|it| format!("\n- {}: {}", it.id, it.text));
        format!("{}\n{}", self.text.trim_end(), listed.collect::<String>())
    }
}

/// A ticket's text without its criteria, and those, each with the number that it is labelled with.
pub fn split(text: &str) -> (String, Vec<(Option<usize>, String)>) {
    let heading = pattern!(
        r"(?i)^\W*(?:\d+\W+)?(?:acceptance[ _-]criteri(?:a|on)|acs?|tiêu chí (?:chấp nhận|nghiệm thu))(?: *\([^)]*\))?\W*$"
    );
    let lines: Vec<&str> = text.lines().collect();
    let Some(start) = lines.iter().rposition(|line| heading.is_match(line)) else {
        return (text.into(), Vec::new());
    };
    let level = |line: &str| {
        Some(line.len() - line.trim_start_matches('#').len())
            .filter(|&level| level > 0 && line[level..].starts_with(' '))
    };
    let is_a_label = |line: &str| {
        pattern!(r"^(?:\*{1,2}[^*]+\*{1,2}:?|\p{Lu}[\w ]{0,24}:|-{3,})\s*$").is_match(line)
            && !pattern!(r"(?i)^\W*(?:ac\W?\d|scenario|given|when|then)").is_match(line)
    };
    let ends_it = |line: &&str| match (level(lines[start]), level(line)) {
        (Some(own), Some(other)) => other <= own,
        (Some(_), None) => false,
        (None, other) => other.is_some() || is_a_label(line),
    };
    let end = lines[start + 1..]
        .iter()
        .position(ends_it)
        .map_or(lines.len(), |length| start + 1 + length);
    let criteria = items(&lines[start + 1..end]);
    let prose = [&lines[..start], &lines[end..]].concat().join("\n");
    (if criteria.is_empty() { text.into() } else { prose }, criteria)
}

/// The entries of a list, the rows of a table, Gherkin's scenarios, or else the lines.
fn items(lines: &[&str]) -> Vec<(Option<usize>, String)> {
    let bullet = pattern!(r"^(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s*)?");
    let label = pattern!(r"(?i)^\**AC[ -]?(\d+)\**\s*[:.)|–-]?\**\s*");
    let is_a_rule =
        |line: &str| line.chars().all(|c| "|-: ".contains(c)) || line.trim().starts_with("```");
    let indent = |line: &str| Some(bullet.captures(line)?[1].len());
    let outermost = lines.iter().filter_map(|line| indent(line)).min();
    let (mut items, mut header): (Vec<String>, Vec<String>) = Default::default();
    // Whether the last entry has only a title so far, and whether the last line was part of it.
    let (mut is_open, mut is_adjacent) = (false, false);
    for (place, line) in lines.iter().enumerate() {
        let is_a_header = line.starts_with('|')
            && lines.get(place + 1).is_some_and(|next| next.contains("--") && is_a_rule(next));
        let mut text = bullet.replace(line, "").trim().trim_matches(['|', '#', ' ']).to_owned();
        if is_a_header {
            header = text.split('|').map(|cell| cell.trim().to_owned()).collect();
        } else if line.starts_with('|') && header.len() > 1 {
            let cells = header
                .iter()
                .zip(text.split('|'))
                .filter(|(_, cell)| cell.contains(char::is_alphabetic));
            text = cells
                .map(|(name, cell)| format!("{name}: {}", cell.trim()))
                .collect::<Vec<_>>()
                .join("; ");
        }
        let is_a_subheading =
            line.starts_with('#') && outermost.is_some() && !label.is_match(&text);
        if is_a_rule(line) || is_a_header || is_a_subheading || line.trim().starts_with("<!--") {
            is_adjacent = false;
            continue;
        }
        let keyword = pattern!(r"(?i)^\W*(scenario|given|when|then|and|but)\b")
            .captures(&text)
            .map(|found| found[1].to_lowercase());
        let has_given = items.last().is_some_and(|last| {
            pattern!(r"(?i)\b(?:given|scenario)\b").is_match(last)
                && !pattern!(r"(?i)\bthen\b").is_match(last)
        });
        let goes_on = match keyword.as_deref() {
            _ if label.is_match(&text) => false,
            Some("then" | "and" | "but") => true,
            Some("given") => is_open,
            Some("when") if has_given => true,
            _ => {
                indent(line).map_or(is_adjacent && outermost.is_some(), |own| Some(own) > outermost)
            }
        };
        is_open = keyword.as_deref() == Some("scenario")
            || label.is_match(&text)
            || line.starts_with('#');
        let is_a_remark = outermost.is_some()
            && indent(line).is_none()
            && keyword.is_none()
            && !label.is_match(&text);
        match items.last_mut().filter(|_| goes_on) {
            Some(last) => *last += &format!(" {text}"),
            None if is_a_remark => continue,
            None => items.push(text),
        }
        is_adjacent = true;
    }
    let labelled = |item: String| {
        (
            label.captures(&item).and_then(|found| found[1].parse().ok()),
            label.replace(&item, "").into_owned(),
        )
    };
    let is_void = pattern!(r"(?i)^(?:~~.*|\W*(?:tb[dca]|todo|n/?a|none)?\W*)$");
    items.into_iter().map(labelled).filter(|(_, text)| !is_void.is_match(text)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn criteria_are_found_as_people_write_them() {
        for ticket in [
            "Intro\n\n## Acceptance Criteria\n- [ ] one a\n- [x] two b\n\n## Notes\n- no",
            "**Acceptance criteria:**\r\nThese must hold.\r\n\r\n1. one\r\n   a\r\n2) two\r\n   - b\r\n\r\nNotes:\r\n- no",
            "## AC\n- one a\n### Errors\n- ~~gone~~ (dropped)\n- two b\n- TBD",
            "AC:\nAC1: one a\nAC-2. two b",
            "### Tiêu chí chấp nhận\n| Rule |\n|---|\n| one a |\n| two b |",
        ] {
            let criteria: Vec<String> = split(ticket).1.into_iter().map(|(_, text)| text).collect();
            assert_eq!(criteria, ["one a", "two b"], "{ticket}");
        }
        let gherkin = "# Acceptance Criteria\n```\nScenario: s\n  Given a\n  When b\n  Then c\n\nGiven d\nThen e\n```";
        assert_eq!(
            split(gherkin).1,
            [(None, "Scenario: s Given a When b Then c".into()), (None, "Given d Then e".into())]
        );
        assert_eq!(split("It has no acceptance criteria yet.\n- a").1, []);
    }

    #[test]
    fn ids_outlast_reordering_and_rewording() {
        let first = Story::compose(
            "# T",
            &["The total includes tax".into(), "An empty cart cannot be ordered".into()],
            &[],
        );
        let now = [
            "Shipping is free".into(),
            "An empty cart cannot be ordered".into(),
            "The total includes the tax".into(),
        ];
        let second = Story::of_ticket(
            Story::compose("# T", &now, &Story::of_ticket(first).criteria) + "- By hand\n",
        );
        assert_eq!(
            second.criteria.iter().map(|it| &*it.id).collect::<Vec<_>>(),
            ["AC3", "AC2", "AC1", "AC4"]
        );
    }
}
