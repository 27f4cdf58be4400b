//! An OpenAPI document, from a file or a URL, with the files that it refers to.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;
use xchecker_protocol::Failure;

use crate::config::{Project, Url};
use crate::net::{self, Clients};
use crate::qa::read_input;

/// Where the other files go in the document.
const PARTS: &str = "x-xchecker-parts";
const MAX_PARTS: usize = 5000;
/// A longer chain of references is a circle.
const MAX_HOPS: usize = 32;

#[derive(Debug)]
pub struct Document {
    pub root: Value,
}

impl Document {
    /// The config's, if it names one.
    pub async fn configured(project: &Project, clients: &Clients) -> Result<Option<Self>, Failure> {
        match project.config.openapi() {
            Some(place) => Self::load(project, clients, &project.root, place).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn required(project: &Project, clients: &Clients) -> Result<Self, Failure> {
        Self::configured(project, clients).await?.ok_or_else(|| {
            Failure::usage("there is no OpenAPI document")
                .hint("set [http] spec to its path or URL")
        })
    }

    pub async fn load(
        project: &Project,
        clients: &Clients,
        base: &Path,
        place: &str,
    ) -> Result<Self, Failure> {
        let Ok(url) = Url::try_from(place.to_owned()) else {
            let file = base.join(place);
            return Self::new(place, with_parts(parse(place, &read_input(&file)?)?, &file)?);
        };
        let response = net::send(clients.get(&url, &project.env)?.get(url.0)).await?;
        if !response.status().is_success() {
            return Err(Failure::unavailable(format!("{place} answered {}", response.status()))
                .hint("no credentials are sent for the document, and no redirect is followed; correct the URL, or save it as a file"));
        }
        Self::new(place, parse(place, &net::read_body(response).await)?)
    }

    pub fn new(name: &str, root: Value) -> Result<Self, Failure> {
        if root.get("openapi").or(root.get("swagger")).is_none() || !root["paths"].is_object() {
            return Err(Failure::usage(format!("{name} is not an OpenAPI document"))
                .hint("it needs `openapi` or `swagger`, and `paths`"));
        }
        Ok(Self { root })
    }

    pub fn is_swagger(&self) -> bool {
        self.root.get("swagger").is_some()
    }

    /// Whether its schemas are JSON Schema 2020-12, in which a `$ref` has siblings.
    pub fn is_modern(&self) -> bool {
        !self.is_swagger() && !self.root["openapi"].to_string().trim_matches('"').starts_with("3.0")
    }

    pub fn target(&self, reference: &str) -> Option<&Value> {
        self.root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
    }

    /// `node`, or what it refers to.
    pub fn resolved<'a>(&'a self, node: &'a Value) -> &'a Value {
        let hops =
            std::iter::successors(Some(node), |node| self.target(node.get("$ref")?.as_str()?));
        hops.take(MAX_HOPS).last().unwrap_or(node)
    }
}

fn parse(name: &str, text: &str) -> Result<Value, Failure> {
    let parsed = match text.trim_start().starts_with('{') {
        true => serde_json::from_str(text).map_err(|error| error.to_string()),
        // In YAML 1.1, an enum of country codes would lose Norway.
        false => serde_saphyr::from_str_with_options(
            text,
            serde_saphyr::options! { strict_booleans: true },
        )
        .map_err(|error| error.to_string()),
    };
    parsed.map_err(|error| {
        let problem = error.lines().next().unwrap_or_default();
        Failure::usage(format!("{name} cannot be read: {problem}"))
            .hint("an OpenAPI document is JSON or YAML")
    })
}

/// Takes in each file that is referred to, and points the references at it.
fn with_parts(root: Value, file: &Path) -> Result<Value, Failure> {
    let (mut files, mut parts) =
        (vec![file.canonicalize().unwrap_or_else(|_| file.to_owned())], Vec::new());
    let mut next = Some(root);
    while let Some(mut part) = next {
        repoint(&mut part, parts.len(), &mut files);
        parts.push(part);
        let unread = files.get(parts.len()).filter(|_| parts.len() < MAX_PARTS);
        next = unread.map(|file| parse(&file.to_string_lossy(), &read_input(file)?)).transpose()?;
    }
    let mut root = parts[0].take();
    if let Some(members) = root.as_object_mut() {
        members.insert(PARTS.into(), parts.into());
    }
    Ok(root)
}

fn repoint(node: &mut Value, own: usize, files: &mut Vec<PathBuf>) {
    if let Some(Value::String(reference)) = node.get_mut("$ref") {
        let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let other = files[own].with_file_name(name).canonicalize().ok().filter(|file| {
            file.extension()
                .is_some_and(|kind| ["json", "yaml", "yml"].iter().any(|known| kind == *known))
        });
        let place = other.filter(|_| !name.is_empty()).map(|other| {
            files.iter().position(|known| *known == other).unwrap_or_else(|| {
                files.push(other);
                files.len() - 1
            })
        });
        match place.or(name.is_empty().then_some(own)) {
            Some(0) => *reference = format!("#{pointer}"),
            Some(place) => *reference = format!("#/{PARTS}/{place}{pointer}"),
            None => {}
        }
    }
    match node {
        Value::Array(items) => items.iter_mut().for_each(|item| repoint(item, own, files)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| repoint(member, own, files))
        }
        _ => {}
    }
}
