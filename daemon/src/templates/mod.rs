//! Ideas to start from: four that are built in, and the project's own in `.xchecker/templates/`.

use std::collections::BTreeMap;

use xchecker_protocol::exchange::{Started, TemplateInfo, TemplateList};
use xchecker_protocol::history::Origin;
use xchecker_protocol::{Failure, SpecId};

use crate::config::Project;
use crate::spec::{Snapshot, checked_text};
use crate::store::{IDEA_FILE, SpecWriter, TEMPLATES_DIR, files};

const SLOT: &str = "{{ idea }}";
const BUILT_IN: [(&str, &str); 4] = [
    ("docs-refactor", include_str!("docs-refactor.md")),
    ("fullstack-nextjs", include_str!("fullstack-nextjs.md")),
    ("python-fastapi", include_str!("python-fastapi.md")),
    ("rust-microservice", include_str!("rust-microservice.md")),
];

struct Template {
    text: String,
    built_in: bool,
}

/// One of the project's own takes the place of a built-in one of its name.
fn all(project: &Project) -> Result<BTreeMap<String, Template>, Failure> {
    let mut all = BTreeMap::from(
        BUILT_IN.map(|(id, text)| (id.to_owned(), Template { text: text.into(), built_in: true })),
    );
    let folder = project.state_dir.join(TEMPLATES_DIR);
    files::unlinked(&folder)?;
    for name in files::names_in(&folder)? {
        if let Some(id) = name.strip_suffix(".md")
            && let Some(text) = files::read_text(&folder.join(&name))?
        {
            all.insert(
                id.to_owned(),
                Template { text: text.replace("{{idea}}", SLOT), built_in: false },
            );
        }
    }
    Ok(all)
}

pub fn list(project: &Project) -> Result<TemplateList, Failure> {
    let info = |(id, Template { text, built_in })| {
        let title = text
            .lines()
            .map(|line| line.trim_matches(['#', ' ']))
            .find(|line| !line.is_empty() && *line != SLOT);
        TemplateInfo {
            id,
            description: project.scanner.redact(title.unwrap_or_default()).into_owned(),
            built_in,
        }
    };
    Ok(TemplateList { templates: all(project)?.into_iter().map(info).collect() })
}

pub fn init(
    project: &Project,
    name: &str,
    spec_id: SpecId,
    idea: Option<&str>,
) -> Result<Started, Failure> {
    let all = all(project)?;
    let Some(Template { text, .. }) = all.get(name) else {
        let known: Vec<&str> = all.keys().map(String::as_str).collect();
        return Err(Failure::usage(format!("there is no template named {name}"))
            .hint(format!("there are {}", known.join(", "))));
    };
    let text = match idea.map(str::trim) {
        Some(idea) if !text.contains(SLOT) => format!("{idea}\n\n{text}"),
        idea => text.replace(
            SLOT,
            idea.unwrap_or(&format!("TODO: say what {spec_id} is to do, and for whom.")),
        ),
    };
    let text = checked_text(project, "idea", &text)?;
    let spec = SpecWriter::briefly(&project.state_dir, &spec_id, "xc template")?;
    if Snapshot::of(project, &spec_id)?.idea().is_some() {
        return Err(Failure::failed(format!("{spec_id} exists already")).hint("choose another id"));
    }
    spec.replace_seen(IDEA_FILE, None, &text, Origin::Written)?;
    Ok(Started { idea_path: spec.path.join(IDEA_FILE), spec_id })
}
