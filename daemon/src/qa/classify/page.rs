//! Looks in a page's accessibility tree for what a locator may have meant.

use std::collections::BTreeSet;

const FIELDS: [&str; 8] =
    ["checkbox", "combobox", "radio", "searchbox", "slider", "spinbutton", "switch", "textbox"];
const CONTROLS: [&str; 6] = ["button", "link", "menuitem", "option", "tab", "testid"];

/// The last step of a locator.
#[derive(Debug, Clone, PartialEq)]
pub struct Locator {
    /// A role, or `label`, `text` or `testid`.
    pub kind: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub role: String,
    pub name: String,
    /// From 0 to 1.
    pub likeness: f64,
}

impl Locator {
    pub fn parse(text: &str) -> Option<Self> {
        let step = pattern!(
            r"getBy(\w+)\((?:'((?:[^'\\]|\\.)*)'|/([^/]*)/)\w*(?:, \{[^}]*?name: (?:'((?:[^'\\]|\\.)*)'|/([^/]*)/))?"
        );
        let step = step.captures_iter(text).last()?;
        let part = |first, second| {
            step.get(first).or(step.get(second)).map_or("", |it| it.as_str()).replace('\\', "")
        };
        let (kind, name) = match &step[1] {
            "Role" => (part(2, 3), part(4, 5)),
            "Label" | "Placeholder" => ("label".into(), part(2, 3)),
            "TestId" => ("testid".into(), part(2, 3)),
            _ => ("text".into(), part(2, 3)),
        };
        Some(Self { kind, name })
    }

    /// Whether it is for something that is used, rather than for what the page has to say.
    pub fn is_a_control(&self) -> bool {
        self.kind == "label" || FIELDS.contains(&&*self.kind) || CONTROLS.contains(&&*self.kind)
    }

    /// The elements of its kind, and any of its very name. The likest first.
    pub fn candidates(&self, snapshot: &str) -> Vec<Candidate> {
        let element =
            pattern!(r#"(?m)^\s*- '?(\w+)(?: "((?:[^"\\]|\\.)*)")?[^:\n]*(?:: ?"?(.*?)"?)?$"#);
        let candidate = |found: regex::Captures<'_>| {
            let (role, name) = (
                found[1].to_owned(),
                found.get(2).or(found.get(3))?.as_str().replace('\\', "").replace("''", "'"),
            );
            let is_of_its_kind = match &*self.kind {
                "label" => FIELDS.contains(&&*role),
                "text" => role != "testid",
                kind => {
                    role == kind
                        || CONTROLS.contains(&&*role) && name.eq_ignore_ascii_case(&self.name)
                }
            };
            (is_of_its_kind && !name.is_empty()).then(|| Candidate {
                likeness: likeness(&self.name, &name),
                role,
                name,
            })
        };
        let mut candidates: Vec<Candidate> =
            element.captures_iter(snapshot).filter_map(candidate).collect();
        candidates.sort_by(|a, b| b.likeness.total_cmp(&a.likeness).then(a.name.cmp(&b.name)));
        candidates.dedup();
        candidates
    }
}

/// The words and numbers of a text, in lower case.
pub fn words(text: &str) -> BTreeSet<String> {
    let found = pattern!(r"\d+(?:[.,]\d+)*|\p{Alphabetic}+").find_iter(text);
    found.map(|word| word.as_str().trim_end_matches(".00").to_lowercase()).collect()
}

fn likeness(old: &str, new: &str) -> f64 {
    let (old_words, new_words) = (words(old), words(new));
    let shared = old_words.intersection(&new_words).count();
    let by_words = 2.0 * shared as f64 / (old_words.len() + new_words.len()).max(1) as f64;
    let is_contained = shared > 0 && shared == old_words.len().min(new_words.len());
    let by_letters = strsim::normalized_levenshtein(&old.to_lowercase(), &new.to_lowercase());
    // "Enable" is not "Disable", so only a slip of a letter or two counts.
    by_words.max(if is_contained { 0.8 } else { 0.0 }).max(if by_letters >= 0.85 {
        by_letters
    } else {
        0.0
    })
}
