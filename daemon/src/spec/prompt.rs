//! Turns a packet into the request for a phase. The wording is in `prompts/`.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;
use xchecker_protocol::audit::InputChange;
use xchecker_protocol::check::Diagnostic;
use xchecker_protocol::{Failure, Phase};

use crate::config::{Project, PromptTemplate};
use crate::context::Packet;
use crate::llm::Request;
use crate::store::{SpecDir, StoreError, TEMPLATES_DIR, files};

const DEFAULT: &str = "{{ default }}";
const SYSTEM: &str = include_str!("prompts/system.md");

/// The templates of these names in the `prompts/` beside the calling file.
macro_rules! prompts {
    ($($name:literal),+) => {
        $crate::spec::templates(&[$(($name, include_str!(concat!("prompts/", $name)))),+])
    };
}
pub(crate) use prompts;

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    prompts![
        "requirements.md",
        "design.md",
        "tasks.md",
        "review.md",
        "fixup.md",
        "final.md",
        "task.md",
        "revision.md",
        "whole.md",
        "brief.md",
        "clarify.md",
        "repair.md",
        "misplaced.md",
        "material.md",
        "layout-default.md",
        "layout-claude-optimized.md",
        "layout-openai-compatible.md"
    ]
});

pub fn templates(sources: &[(&'static str, &'static str)]) -> Environment<'static> {
    let mut templates = Environment::new();
    templates.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .build()
            .expect("the default delimiters are valid"),
    );
    templates.add_filter("fenced", |text: &str| fenced("", text));
    templates.add_filter("inline", |name: &str| {
        name.replace(|c: char| c.is_control() || "\"<>".contains(c), "\u{fffd}")
    });
    for &(name, source) in sources {
        templates.add_template(name, source).expect("a built-in template is valid");
    }
    templates
}

/// What a request has besides its packet.
pub struct Extras {
    pub asked: Asked,
    pub findings: Vec<Diagnostic>,
    pub overrides: Overrides,
}

/// The project's own wording. It comes with the repository, so it is text and never a program.
pub struct Overrides {
    system: Option<String>,
    phase: Option<String>,
}

impl Overrides {
    pub fn read(project: &Project, phase: Phase) -> Result<Self, StoreError> {
        let folder = project.state_dir.join(TEMPLATES_DIR);
        let read = |name: &str| {
            let text = files::read_text(&folder.join(format!("prompts/{name}.md")))?;
            if text.is_some() {
                [folder.clone(), folder.join("prompts")]
                    .iter()
                    .try_for_each(|dir| files::unlinked(dir).map(drop))?;
            }
            Ok(text.filter(|text| !text.trim().is_empty()))
        };
        Ok(Self { system: read("system")?, phase: read(phase.name())? })
    }
}

/// `{{ default }}` in the project's own wording stands for ours.
fn worded(own: Option<&str>, default: &str) -> String {
    let own = own.map(|own| own.replace("\r\n", "\n").replace("{{default}}", DEFAULT));
    own.map_or_else(|| default.to_owned(), |own| own.replacen(DEFAULT, default.trim_end(), 1))
        .trim_end()
        .to_owned()
}

/// What the reply is to be.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Asked {
    Document,
    Revision(Revision),
    Questions,
}

#[derive(Serialize)]
pub struct Revision {
    pub changes: Vec<InputChange>,
    /// The repository's files that have changed.
    pub drifted: Vec<String>,
    pub is_instructed: bool,
    pub fixups_are_applied: bool,
}

pub fn request(
    spec: &SpecDir,
    phase: Phase,
    layout: PromptTemplate,
    packet: &Packet,
    Extras { asked, findings, overrides }: &Extras,
) -> Result<Request, Failure> {
    let own_path = spec.public_path(&phase.document_path());
    let layout = format!("layout-{layout}.md");
    let repository =
        context! { part => "repository", map => &packet.map, excerpts => Serde(&packet.excerpts) };
    let mut prompt = render(&layout, repository)?;
    let mut shared_ends = vec![prompt.len()];
    let mut is_shared = true;
    for document in &packet.documents {
        prompt += &render(&layout, context! { part => "document", document => Serde(document) })?;
        is_shared &= document.path != own_path;
        shared_ends.extend(is_shared.then_some(prompt.len()));
    }
    let rules =
        render(&format!("{phase}.md"), context! { artifacts => spec.public_path("artifacts") })?;
    let task = context! {
        part => "task",
        phase => phase.name(),
        rules => worded(overrides.phase.as_deref(), &rules),
        findings => Serde(findings),
        asked => Serde(asked),
        further_excerpts => Serde(&packet.further_excerpts),
        left_out => packet.manifest.left_out_count,
    };
    prompt += &render(&layout, task)?;
    Ok(Request {
        spec_id: spec.id.clone(),
        phase: phase.into(),
        system: worded(overrides.system.as_deref(), SYSTEM),
        prompt,
        shared_ends,
        follow_ups: Vec::new(),
    })
}

/// What the model is told about a reply that failed strict validation.
pub fn repair(findings: &[String]) -> Result<String, Failure> {
    render("repair.md", context! { findings => Serde(findings) })
}

/// What the model is told about a revision that cannot be used. `reason` follows "the reply".
pub fn whole(reason: &str) -> Result<String, Failure> {
    render("whole.md", context! { reason })
}

/// What the model is told about the diffs of its review that cannot be placed.
pub fn misplaced(reasons: &[String]) -> Result<String, Failure> {
    render("misplaced.md", context! { reasons => Serde(reasons) })
}

pub fn render(name: &str, values: Value) -> Result<String, Failure> {
    let text = TEMPLATES.get_template(name).and_then(|template| template.render(values));
    text.map_err(|error| Failure::failed(format!("cannot render the prompt: {error}")))
}

/// Text in a fence that is longer than any run of backticks in it, so nothing in it can close it.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}
