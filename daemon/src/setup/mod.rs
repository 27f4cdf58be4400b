//! Sets a project up, and makes and removes specs.

pub mod agents;

use xchecker_protocol::project::{CleanScope, Cleaned, ProjectSetup, SpecSetup};
use xchecker_protocol::{Failure, Phase, SpecId};

use crate::config::Project;
use crate::config::ProviderKind::{Anthropic, ClaudeCli, GeminiCli, OpenAiCompatible, OpenRouter};
use crate::llm::Provider;
use crate::spec::{Engine, Sent};
use crate::store::{SpecDir, SpecWriter, files};

/// OpenRouter has no default model, and this one lets it choose.
const ANY_OPENROUTER_MODEL: &str = "openrouter/auto";

/// Writes a config for the first provider that this caller can use, unless there is one.
pub fn project(engine: &Engine, project: &Project) -> Result<ProjectSetup, Failure> {
    let config_path = project.config_file();
    let created = !config_path.exists();
    let configured = project.config.llm.provider;
    let mut trial = project.clone();
    if created {
        trial.config.llm.openrouter.model.get_or_insert_with(|| ANY_OPENROUTER_MODEL.into());
    }
    let problem_with =
        |kind| Provider::new(&trial, &engine.clients, kind, Phase::Requirements.into()).err();

    let candidates = [configured, ClaudeCli, GeminiCli, Anthropic, OpenRouter, OpenAiCompatible];
    let usable = candidates.into_iter().find(|&kind| problem_with(kind).is_none());
    let provider =
        usable.filter(|_| created && !project.is_set("llm.provider")).unwrap_or(configured);
    if created {
        let mut text =
            include_str!("../config/starter.toml").replace("{provider}", &provider.to_string());
        if provider == OpenRouter && project.config.llm.openrouter.model.is_none() {
            text.push_str(&format!("\n[llm.openrouter]\nmodel = \"{ANY_OPENROUTER_MODEL}\"\n"));
        }
        files::write(&config_path, text.as_bytes())?;
    }
    let missing = problem_with(provider).map(|failure| project.redacted(failure).message);
    Ok(ProjectSetup {
        config_path,
        created,
        provider: provider.to_string(),
        missing,
        usable: usable.map(|kind| kind.to_string()),
    })
}

pub async fn spec(
    engine: &Engine,
    project: &Project,
    spec_id: SpecId,
    create_lock: bool,
) -> Result<SpecSetup, Failure> {
    let spec = SpecWriter::briefly(&project.state_dir, &spec_id, "xc init")?;
    let created = !spec.exists();
    let mut lock = None;
    if create_lock {
        project.require_consent()?;
        lock = Some(engine.create_lockfile(project, &spec).await?);
    }
    spec.create()?;
    Ok(SpecSetup { spec_id, spec_path: spec.path.clone(), created, lock })
}

pub fn clean(
    project: &Project,
    spec_id: SpecId,
    scope: CleanScope,
    dry_run: bool,
) -> Result<Cleaned, Failure> {
    let dir = SpecDir::existing(&project.state_dir, &spec_id)?;
    let removed = if dry_run {
        dir.folders_in(scope)
    } else {
        let spec = SpecWriter::briefly(&project.state_dir, &spec_id, "xc clean")?;
        Sent::forget(project, &spec_id);
        spec.clean(scope)?
    };
    Ok(Cleaned { spec_id, removed })
}
