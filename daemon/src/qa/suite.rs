//! A spec's story, scenarios and code, as its files stand at one moment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use xchecker_protocol::Failure;
use xchecker_protocol::location::STATE_DIR;
use xchecker_protocol::qa::Adapter;

use super::author::{self, Finding};
use super::folder::{self, EXPLORED, FEATURE, Meta, TESTS};
use super::scenario::{self, Scenario};
use super::story::Story;
use super::{Job, lint};
use crate::config::Project;
use crate::store::{Hash, SpecDir, files};

/// What the name of a shared file starts with, as in an import.
pub const SHARED: &str = "@shared/";
pub const PAGES: &str = "page-objects/";

/// Texts, by their paths in `qa/`.
pub type Files = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Suite {
    pub spec: SpecDir,
    pub meta: Meta,
    pub adapter: Adapter,
    pub story: Story,
    pub features: Files,
    /// The tests, their page objects, and all that are shared.
    pub code: Files,
}

pub fn shared_dir(project: &Project) -> PathBuf {
    project.state_dir.join("shared")
}

pub fn hash<'a>(texts: impl IntoIterator<Item = (&'a String, &'a String)>) -> Hash {
    Hash::of_bytes(
        texts
            .into_iter()
            .map(|(name, text)| format!("{name}{}", Hash::of_markdown(text)))
            .collect::<String>(),
    )
}

fn read(
    folder: &Path,
    names: impl IntoIterator<Item = String>,
    prefix: &str,
) -> Result<Files, Failure> {
    let mut texts = Files::new();
    for name in names {
        let text = files::read_text(&folder.join(&name))?.filter(|text| !text.trim().is_empty());
        texts.extend(text.map(|text| (format!("{prefix}{name}"), text)));
    }
    Ok(texts)
}

fn pages_in(folder: &Path) -> Result<impl Iterator<Item = String>, Failure> {
    files::unlinked(&folder.join(PAGES.trim_end_matches('/')))?;
    let names = files::names_in(&folder.join(PAGES))?.into_iter();
    Ok(names.filter(|name| name.ends_with(".page.ts")).map(|name| format!("{PAGES}{name}")))
}

impl Suite {
    pub fn of_job(job: &Job<'_>) -> Result<Self, Failure> {
        Self::read(job.project, job.spec, job.qa.adapter)
    }

    /// For what needs no application, and so no `xc qa init`.
    pub fn before_setup(job: &Job<'_>) -> Result<Self, Failure> {
        let unset = job.project.config.adapters().is_empty().then_some(Adapter::Web);
        Self::read(
            job.project,
            job.spec,
            job.qa.adapter.or(Meta::read(job.spec)?.adapter).or(unset),
        )
    }

    pub fn read(
        project: &Project,
        spec: &SpecDir,
        adapter: Option<Adapter>,
    ) -> Result<Self, Failure> {
        let (own, shared, meta) =
            (spec.path.join(folder::QA), shared_dir(project), Meta::read(spec)?);
        let mut code = read(&own, pages_in(&own)?.chain([TESTS.into()]), "")?;
        code.extend(read(&shared, pages_in(&shared)?, SHARED)?);
        Ok(Self {
            spec: spec.clone(),
            adapter: meta.adapter(project, adapter)?,
            story: Story::of(spec)?,
            features: read(&own, [FEATURE.into(), EXPLORED.into()], "")?,
            meta,
            code,
        })
    }

    pub fn roles<'a>(&self, project: &'a Project) -> Vec<&'a str> {
        project.config.target(self.adapter).auth.roles.keys().map(String::as_str).collect()
    }

    pub fn public_path(&self, name: &str) -> String {
        match name.strip_prefix(SHARED) {
            Some(shared) => format!("{STATE_DIR}/shared/{shared}"),
            None => self.spec.public_path(&folder::path(name)),
        }
    }

    /// Fails unless there is a feature, and it is sound.
    pub fn scenarios(&self, project: &Project) -> Result<Vec<Scenario>, Failure> {
        self.require(FEATURE, "feature")?;
        let parsed = self.features.iter().rev().map(|(name, text)| scenario::parse(name, text));
        let scenarios = parsed
            .collect::<Result<Vec<_>, _>>()
            .map_err(|finding| self.refusal(&[finding]))?
            .concat();
        self.unless_any(&scenario::check(&scenarios, &self.story, &self.roles(project)))?;
        Ok(scenarios)
    }

    /// As [`Self::scenarios`], and fails unless the code may be run.
    pub fn runnable(&self, project: &Project) -> Result<Vec<Scenario>, Failure> {
        let scenarios = self.scenarios(project)?;
        self.require(TESTS, "script")?;
        self.unless_any(&self.lint(project, &scenarios))?;
        Ok(scenarios)
    }

    pub fn lint(&self, project: &Project, scenarios: &[Scenario]) -> Vec<Finding> {
        let config = &project.config;
        let origins: Vec<String> = config
            .web
            .allowed_origins
            .iter()
            .chain(&config.http.allowed_origins)
            .map(|url| url.origin())
            .collect();
        lint::check(&self.used_code(), scenarios, &origins)
    }

    fn require(&self, name: &str, step: &str) -> Result<(), Failure> {
        match self.features.contains_key(name) || self.code.contains_key(name) {
            true => Ok(()),
            false => Err(Failure::usage(format!("{} has no {name} yet", self.spec.id))
                .hint(format!("xc qa {step} {}", self.spec.id))),
        }
    }

    pub fn unless_any(&self, findings: &[Finding]) -> Result<(), Failure> {
        if findings.is_empty() { Ok(()) } else { Err(self.refusal(findings)) }
    }

    pub fn refusal(&self, findings: &[Finding]) -> Failure {
        let (first, id) = (&findings[0], &self.spec.id);
        Failure::failed(author::listed(findings))
            .at(format!("{}:{}", self.public_path(&first.file), first.line))
            .hint(format!("correct that by hand; if the story or the scenarios have changed, `xc qa run {id}` carries that through"))
    }

    pub fn own_code(&self) -> Files {
        self.code
            .iter()
            .filter(|(name, _)| !name.starts_with(SHARED))
            .map(|(name, text)| (name.clone(), text.clone()))
            .collect()
    }

    /// Without the shared page objects that nothing imports.
    pub fn used_code(&self) -> Files {
        let mut used = self.own_code();
        let is_wanted = |used: &Files, name: &str| {
            used.iter().any(|(from, text)| lint::imports(from, text).any(|import| import == name))
        };
        while let Some((name, text)) =
            self.code.iter().find(|(name, _)| !used.contains_key(*name) && is_wanted(&used, name))
        {
            used.insert(name.clone(), text.clone());
        }
        used
    }

    /// It changes with anything that could change a verdict, but for the application.
    pub fn hash(&self) -> String {
        let criteria = self.story.criteria.iter().map(|criterion| (&criterion.id, &criterion.text));
        hash(criteria.chain(&self.features).chain(&self.used_code())).prefix(32)
    }

    pub fn features_text(&self) -> String {
        self.features.values().rev().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}
