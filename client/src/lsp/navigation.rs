//! The daemon's symbols, in the shapes that the protocol asks for.

use serde_json::{Value, json};
use xchecker_protocol::Phase;
use xchecker_protocol::document::{Spot, Symbol};
use xchecker_protocol::task::TaskState;

use super::documents::Document;
use super::editor::range;

const NAMESPACE: u8 = 3;
const PROPERTY: u8 = 7;
const FUNCTION: u8 = 12;
const REFERENCE_ITEM: u8 = 18;

/// One request, with what is needed to answer it.
pub struct View<'a> {
    pub document: &'a Document,
    pub text: &'a str,
    pub symbols: &'a [Symbol],
    pub params: &'a Value,
}

impl View<'_> {
    fn cursor(&self) -> (usize, usize) {
        let part = |name| self.params["position"][name].as_u64().unwrap_or_default() as usize;
        (part("line"), part("character"))
    }

    /// Several, on a range of ids.
    fn under_the_cursor(&self) -> impl Iterator<Item = &Symbol> {
        let (line, column) = self.cursor();
        let is_here = move |spot: &Spot| {
            (spot.phase, spot.line) == (self.document.phase, line)
                && (spot.start..=spot.end).contains(&column)
        };
        self.symbols
            .iter()
            .filter(move |symbol| is_here(&symbol.spot) || symbol.references.iter().any(is_here))
    }

    fn location(&self, spot: &Spot) -> Value {
        json!({"uri": self.document.sibling(spot.phase), "range": range(spot.line, spot.start, spot.end)})
    }
}

pub fn definition(view: &View<'_>) -> Value {
    view.under_the_cursor().map(|symbol| view.location(&symbol.spot)).collect()
}

pub fn references(view: &View<'_>) -> Value {
    let with_its_own = view.params["context"]["includeDeclaration"] == true;
    let spots = view.under_the_cursor().flat_map(|symbol| {
        with_its_own.then_some(&symbol.spot).into_iter().chain(&symbol.references)
    });
    spots.map(|spot| view.location(spot)).collect()
}

/// In plain text, since a document's Markdown could load an image from anywhere.
pub fn hover(view: &View<'_>) -> Value {
    let describe = |symbol: &Symbol| {
        let state = match symbol.state {
            Some(TaskState::Done) => " (done)",
            Some(TaskState::Started) => " (started)",
            Some(TaskState::Open) | None => "",
        };
        let scenarios = symbol.proof.iter().flat_map(|proof| &proof.scenarios);
        let verdicts: String =
            scenarios.map(|it| format!("\n{}: {}", it.title, it.in_a_word())).collect();
        format!("{}{state}: {}{verdicts}", symbol.name, symbol.text)
    };
    match view.under_the_cursor().map(describe).collect::<Vec<_>>().join("\n\n") {
        nothing if nothing.is_empty() => Value::Null,
        text => json!({"contents": {"kind": "plaintext", "value": text}}),
    }
}

/// Each criterion's verdict, after its id.
pub fn hints(view: &View<'_>) -> Value {
    let hint = |symbol: &Symbol| {
        let proof = symbol.proof.as_ref().filter(|_| symbol.spot.phase == view.document.phase)?;
        let position = json!({"line": symbol.spot.line, "character": symbol.spot.end});
        Some(json!({"position": position, "label": proof.in_a_word(), "paddingLeft": true}))
    };
    view.symbols.iter().filter_map(hint).collect()
}

/// Ids are offered after a label that cites, such as `Requirements:` or `Depends on:`.
pub fn completion(view: &View<'_>) -> Value {
    let (line, column) = view.cursor();
    let units = view.text.lines().nth(line).unwrap_or_default().encode_utf16();
    let before = String::from_utf16_lossy(&units.take(column).collect::<Vec<_>>());
    let label = before.split_once(':').map(|(label, _)| label.to_lowercase()).unwrap_or_default();
    let has = |words: [&str; 2]| words.iter().any(|word| label.contains(word));
    let wanted = match (has(["depend", "blocked"]), has(["requirement", "validates"])) {
        (true, _) => Phase::Tasks,
        (false, true) if view.document.phase != Phase::Requirements => Phase::Requirements,
        _ => return Value::Null,
    };
    let typed = before.len()
        - before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || ".-".contains(c)).len();
    let item = |(place, symbol): (usize, &Symbol)| {
        json!({
            "label": symbol.id,
            "kind": REFERENCE_ITEM,
            "detail": symbol.text,
            "sortText": format!("{place:06}"),
            "textEdit": {"range": range(line, column - typed, column), "newText": symbol.id},
        })
    };
    let citable = |symbol: &&Symbol| symbol.spot.phase == wanted && !symbol.id.starts_with('#');
    view.symbols.iter().filter(citable).enumerate().map(item).collect()
}

pub fn outline(view: &View<'_>) -> Value {
    let (mut top, mut children) = (Vec::new(), vec![Vec::new(); view.symbols.len()]);
    // A part comes after its whole, so going backwards finishes each before it is needed.
    for (place, symbol) in view.symbols.iter().enumerate().rev() {
        let Spot { phase, line, start, end } = symbol.spot;
        if phase != view.document.phase {
            continue;
        }
        let mut parts: Vec<Value> = std::mem::take(&mut children[place]);
        parts.reverse();
        let past = json!({"line": symbol.last_line + 1, "character": 0});
        let past = parts
            .last()
            .map(|last| &last["range"]["end"])
            .filter(|end| end["line"].as_u64() > past["line"].as_u64())
            .unwrap_or(&past);
        let entry = json!({
            "name": format!("{} {}", symbol.id, symbol.text),
            "kind": match (symbol.state, parts.is_empty()) {
                (_, false) => NAMESPACE,
                (Some(_), true) => FUNCTION,
                (None, true) => PROPERTY,
            },
            "range": {"start": {"line": line, "character": 0}, "end": past},
            "selectionRange": range(line, start, end),
            "children": parts,
        });
        symbol.parent.map_or(&mut top, |parent| &mut children[parent]).push(entry);
    }
    top.into_iter().rev().collect()
}
