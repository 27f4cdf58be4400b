//! What the steps say to a model, and how its answers are read. The wording is in `prompts/`.

use std::sync::LazyLock;

use minijinja::{Environment, Value, context};
use serde::de::DeserializeOwned;
use xchecker_protocol::Failure;
use xchecker_protocol::verdict::Confidence;

use crate::spec::prompts;

pub const SYSTEM: &str = include_str!("prompts/system.md");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut templates = prompts![
        "classify.md",
        "criteria.md",
        "draft.md",
        "enrich.md",
        "explore.md",
        "feature.md",
        "heal.md",
        "realign.md",
        "repair.md",
        "revision.md",
        "script.md",
        "tags.md"
    ];
    templates.add_filter("data", |text: &str, mark: &str| {
        format!("<data-{mark}>\n{}\n</data-{mark}>", text.trim_end())
    });
    templates
});

pub fn render(name: &str, mark: &str, values: Value) -> Result<String, Failure> {
    let rendered = TEMPLATES
        .get_template(name)
        .and_then(|template| template.render(context! { mark, ..values }));
    rendered.map_err(|error| Failure::failed(format!("cannot build the prompt: {error}")))
}

/// The first JSON value of the right shape, whatever stands around it.
pub fn json_in<T: DeserializeOwned>(reply: &str) -> Result<T, Failure> {
    let mut starts = reply.match_indices(['[', '{']).take(20);
    let found = starts.find_map(|(at, _)| {
        serde_json::Deserializer::from_str(&reply[at..]).into_iter().next()?.ok()
    });
    found.ok_or_else(|| {
        Failure::provider("the reply is not the JSON that was asked for")
            .hint("run the command again, or choose a stronger model with --model")
    })
}

pub fn confidence(share: f64) -> Confidence {
    match share {
        0.85.. => Confidence::High,
        0.6.. => Confidence::Medium,
        _ => Confidence::Low,
    }
}
