//! Endangered scenarios, each with the terms of its score.

use console::style;
use xchecker_protocol::impact::{Endangered, Impact, Level, Terms};
use xchecker_protocol::text::count;

use super::table::table;
use super::{inert, listed};

fn row(it: &Endangered) -> [String; 6] {
    let level = match it.level {
        Level::High => style(it.level).red().bold(),
        Level::Medium => style(it.level).yellow(),
        Level::Low => style(it.level).dim(),
    };
    let Terms { priority, edge, confidence, staleness } = it.terms;
    [
        format!("{:>5}", it.score),
        level.to_string(),
        format!("{priority} + {edge} + {confidence} + {staleness}"),
        it.spec_id.to_string(),
        format!("{} {}", it.priority, inert(&it.title)),
        inert(&it.via),
    ]
}

pub fn report(impact: &Impact, min_score: Option<f64>) -> String {
    let areas = if impact.areas.is_empty() {
        "no known area".into()
    } else {
        inert(&listed(&impact.areas))
    };
    let files =
        (!impact.files.is_empty()).then(|| format!(", in {}", count(impact.files.len(), "file")));
    let mut text = format!("It touches {areas}{}.\n", files.unwrap_or_default());
    if impact.scenarios.is_empty() {
        text += &min_score.map_or("It reaches no scenario.\n".into(), |it| {
            format!("No scenario scores {it} or more.\n")
        });
    } else {
        let header = ["score", "", "terms", "spec", "scenario", "through"];
        let that_are = |level| impact.scenarios.iter().filter(|it| it.level == level).count();
        text += &format!(
            "\n{}\n{} high, {} medium and {} low. The terms are 3 × priority + edge + 2 × confidence + 0.1 × days since a pass.\n",
            table(header, impact.scenarios.iter().map(row)),
            that_are(Level::High),
            that_are(Level::Medium),
            that_are(Level::Low),
        );
    }
    if let [first, rest @ ..] = &impact.unplaced[..] {
        let others =
            (!rest.is_empty()).then(|| format!(" and {}", count(rest.len(), "other file")));
        text += &format!(
            "\nNothing is known to rest on {}{}. [graph.areas] in the config puts a folder in an area.\n",
            inert(first),
            others.unwrap_or_default()
        );
    }
    if !impact.unguarded.is_empty() {
        let rows = impact.unguarded.iter();
        let rows = rows.map(|it| [it.spec_id.to_string(), inert(&it.file), it.criteria.join(" ")]);
        text += "\nThese criteria rest on those files, and no scenario guards them:\n";
        text += &table(["spec", "file", "criteria"], rows);
    }
    text
}
