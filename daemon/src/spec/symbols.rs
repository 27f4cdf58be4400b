//! Where a spec's ids are defined and cited, for editors to go from one to the other.

use std::collections::HashMap;

use xchecker_protocol::document::{Drafts, Spot, Symbol, Symbols};
use xchecker_protocol::{Failure, Phase, SpecId};

use super::outline::{Item, Outline, Positions, Reference, Span};
use super::tasks::Plan;
use crate::config::Project;
use crate::store::SpecDir;

const CITING: [Phase; 4] = [Phase::Requirements, Phase::Design, Phase::Tasks, Phase::Review];

struct Document<'a> {
    phase: Phase,
    text: &'a str,
    outline: Outline,
    positions: Positions<'a>,
}

impl Document<'_> {
    fn spot(&self, span: &Span) -> Spot {
        let width = |text: &str| text.encode_utf16().count();
        let start = width(self.text[..span.start].rsplit('\n').next().unwrap_or_default());
        let length = width(self.text[span.clone()].lines().next().unwrap_or_default());
        Spot {
            phase: self.phase,
            line: self.positions.line(span.start) - 1,
            start,
            end: start + length,
        }
    }

    fn symbol(&self, item: &Item, parent: Option<usize>) -> Symbol {
        Symbol {
            id: item.id.clone(),
            name: item.name(),
            text: item.text.clone(),
            spot: self.spot(&item.id_span),
            last_line: self.positions.line(item.span.end.saturating_sub(1)) - 1,
            parent,
            state: None,
            proof: None,
            references: Vec::new(),
        }
    }
}

pub fn symbols(project: &Project, id: &SpecId, drafts: Drafts) -> Result<Symbols, Failure> {
    let texts = SpecDir::open(&project.state_dir, id)?.with_drafts(drafts, &CITING)?;
    let documents = CITING.map(|phase| {
        let text = texts.get(&phase).map_or("", String::as_str);
        Document { phase, text, outline: Outline::of(text), positions: Positions::of(text) }
    });
    let [requirements, design, tasks, review] = &documents;

    // Each item's place among the symbols, by its own place and by its id.
    let (mut symbols, mut places, mut named) = (Vec::new(), HashMap::new(), HashMap::new());
    for (index, item) in requirements.outline.items.iter().enumerate() {
        if !item.is_task() && !item.is_withdrawn() {
            places.insert(index, symbols.len());
            named.entry(item.id.as_str()).or_insert(symbols.len());
            symbols.push(
                requirements
                    .symbol(item, item.parent.and_then(|parent| places.get(&parent).copied())),
            );
        }
    }
    let mut cite = |document: &Document<'_>, cited: &Reference| {
        if let Some(&place) = named.get(cited.id.as_str()) {
            symbols[place].references.push(document.spot(&cited.span));
        }
    };
    for document in [design, review] {
        document.outline.mentions(document.text).iter().for_each(|cited| cite(document, cited));
    }
    let of_tasks = tasks.outline.tasks().flat_map(|task| &task.serves);
    tasks.outline.citations.iter().chain(of_tasks).for_each(|cited| cite(tasks, cited));

    let (plan, mut places) = (Plan::of(&tasks.outline), HashMap::new());
    for task in plan.live() {
        let symbol = tasks.symbol(
            plan.tasks[task],
            plan.parent(task).and_then(|parent| places.get(&parent).copied()),
        );
        places.insert(task, symbols.len());
        symbols.push(Symbol { id: plan.id(task), state: Some(plan.state(task)), ..symbol });
    }
    for cited in plan.live().flat_map(|task| &plan.tasks[task].depends_on) {
        for place in plan.named(&cited.id).iter().filter_map(|needed| places.get(needed)) {
            symbols[*place].references.push(tasks.spot(&cited.span));
        }
    }
    for symbol in &mut symbols {
        symbol.references.sort_by_key(|spot| (spot.phase, spot.line, spot.start));
        symbol.references.dedup();
    }
    Ok(Symbols { symbols })
}
