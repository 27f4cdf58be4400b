//! Chooses the provider and the model for a phase, and makes them ready to call.

use std::path::Path;

use xchecker_protocol::status::ConfigSource;
use xchecker_protocol::{Failure, FailureKind, Stage};

use super::Request;
use super::anthropic::{self, Anthropic};
use super::call::{Call, CallError, Stop};
use super::claude_cli::ClaudeCli;
use super::gemini_cli::GeminiCli;
use super::openai::{ChatCompletions, Settings};
use super::program::Program;
use super::replay::Replay;
use crate::config::{Project, ProviderKind, Url};
use crate::net::Clients;
use crate::secrets::Scanned;

#[derive(Debug)]
pub struct Provider {
    pub kind: ProviderKind,
    /// The model as the user named it, which may be an alias.
    pub requested: String,
    /// The model as the provider is told it.
    pub model: String,
    /// Why the configured provider could not be used, if this is the fallback.
    pub stands_in: Option<String>,
    backend: Backend,
}

#[derive(Debug)]
enum Backend {
    Claude(ClaudeCli),
    Gemini(GeminiCli),
    Anthropic(Anthropic),
    Chat(ChatCompletions),
    Replay(Replay),
}

impl Provider {
    /// The configured provider, or the fallback if that one cannot even be set up. A call that
    /// fails never moves to the fallback.
    pub fn for_phase(project: &Project, clients: &Clients, phase: Stage) -> Result<Self, Failure> {
        let llm = &project.config.llm;
        let problem = match Self::new(project, clients, llm.provider, phase) {
            Ok(provider) => return Ok(provider),
            Err(problem) => problem,
        };
        let Some(fallback) = llm.fallback_provider else {
            return Err(problem);
        };
        match Self::new(project, clients, fallback, phase) {
            Ok(provider) => Ok(Self {
                stands_in: Some(format!("{}; using {fallback} instead", problem.message)),
                ..provider
            }),
            Err(second) => Err(Failure {
                message: format!("{}, and the fallback {}", problem.message, second.message),
                ..problem
            }),
        }
    }

    /// Settings that cannot work are usage failures; a missing program or key is a provider failure.
    pub fn new(
        project: &Project,
        clients: &Clients,
        kind: ProviderKind,
        phase: Stage,
    ) -> Result<Self, Failure> {
        let ready = choose_model(project, kind, phase)
            .and_then(|model| Ok((model, backend(project, clients, kind, phase)?)));
        let (requested, backend) =
            ready.map_err(|failure| failure.meaning(format!("{kind} cannot be used")))?;
        let model = match kind {
            ProviderKind::Anthropic => anthropic::model_id(&requested).to_owned(),
            _ => requested.clone(),
        };
        Ok(Self { kind, requested, model, stands_in: None, backend })
    }

    /// Fails only for what the user's settings get wrong. What this machine lacks gives `None`.
    pub fn if_available(
        project: &Project,
        clients: &Clients,
        phase: Stage,
    ) -> Result<Option<Self>, Failure> {
        match Self::for_phase(project, clients, phase) {
            Err(failure) if failure.kind == FailureKind::Usage => Err(failure),
            other => Ok(other.ok()),
        }
    }

    pub fn url(&self) -> Option<&Url> {
        match &self.backend {
            Backend::Anthropic(api) => Some(&api.service.url),
            Backend::Chat(api) => Some(&api.service.url),
            _ => None,
        }
    }

    pub fn program(&self) -> Option<&Program> {
        match &self.backend {
            Backend::Claude(cli) => Some(&cli.program),
            Backend::Gemini(cli) => Some(&cli.program),
            _ => None,
        }
    }

    pub fn recordings(&self) -> Option<&Path> {
        match &self.backend {
            Backend::Replay(replay) => Some(&replay.dir),
            _ => None,
        }
    }

    /// Fails if the project's config chose the program, and the user has not trusted it.
    pub fn require_trusted_program(&self, project: &Project) -> Result<(), Failure> {
        let table = if self.kind == ProviderKind::ClaudeCli { "claude" } else { "gemini" };
        project.require_trust(|asked| asked.setting == format!("llm.{table}.binary"))
    }

    pub(super) fn is_local(&self) -> bool {
        self.kind == ProviderKind::Replay || self.url().is_some_and(Url::is_loopback)
    }

    pub(super) async fn call(
        &self,
        request: &Scanned<Request>,
        call: &mut Call<'_>,
    ) -> Result<Stop, CallError> {
        match &self.backend {
            Backend::Claude(cli) => cli.call(&self.model, request, call).await,
            Backend::Gemini(cli) => cli.call(&self.model, request, call).await,
            Backend::Anthropic(api) => api.call(&self.model, request, call).await,
            Backend::Chat(api) => api.call(&self.model, request, call).await,
            Backend::Replay(recording) => recording.call(request, call),
        }
    }
}

fn backend(
    project: &Project,
    clients: &Clients,
    kind: ProviderKind,
    phase: Stage,
) -> Result<Backend, Failure> {
    let llm = &project.config.llm;
    let key = |table: &str, variable: &str| {
        let key = project.keys.get(variable).ok_or_else(|| {
            Failure::provider(format!("{variable} is not set"))
                .hint("export it, or put it in the project's .env")
        })?;
        project.require_trust(|asked| asked.setting == format!("llm.{table}.base_url"))?;
        Ok::<_, Failure>(key.to_owned())
    };
    let chat = |settings| ChatCompletions::new(project, clients, settings).map(Backend::Chat);
    match kind {
        ProviderKind::ClaudeCli => ClaudeCli::new(project, phase).map(Backend::Claude),
        ProviderKind::GeminiCli => GeminiCli::new(project, phase).map(Backend::Gemini),
        ProviderKind::Anthropic => {
            Anthropic::new(project, clients, key("anthropic", &llm.anthropic.api_key_env)?)
                .map(Backend::Anthropic)
        }
        ProviderKind::OpenRouter => chat(Settings {
            base_url: &llm.openrouter.base_url,
            key: Some(key("openrouter", &llm.openrouter.api_key_env)?),
            max_tokens: llm.openrouter.max_tokens.0,
            max_tokens_field: llm.openrouter.max_tokens_field,
            temperature: Some(llm.openrouter.temperature),
        }),
        ProviderKind::OpenAiCompatible => chat(Settings {
            base_url: llm.openai.base_url.as_ref().ok_or_else(|| {
                Failure::usage("[llm.openai] has no base_url")
                    .hint("for Ollama, base_url = \"http://localhost:11434/v1\"")
            })?,
            key: llm.openai.api_key_env.as_deref().map(|name| key("openai", name)).transpose()?,
            max_tokens: llm.openai.max_tokens.0,
            max_tokens_field: llm.openai.max_tokens_field,
            temperature: llm.openai.temperature,
        }),
        ProviderKind::Replay => Ok(Backend::Replay(Replay::new(project))),
    }
}

/// `--model`, else `[phases.<phase>]`, else the provider's table, else `[defaults]`. The first two
/// were meant for the configured provider, so for the fallback its own table comes first.
pub fn choose_model(
    project: &Project,
    kind: ProviderKind,
    phase: Stage,
) -> Result<String, Failure> {
    let config = &project.config;
    let llm = &config.llm;
    let gemini_profile =
        llm.gemini.profiles.get(&phase).and_then(|profile| profile.model.as_deref());
    let (table, own, built_in) = match kind {
        ProviderKind::ClaudeCli => ("claude", None, Some("haiku")),
        ProviderKind::GeminiCli => {
            ("gemini", gemini_profile.or(llm.gemini.default_model.as_deref()), Some("flash"))
        }
        ProviderKind::Anthropic => ("anthropic", llm.anthropic.model.as_deref(), Some("haiku")),
        ProviderKind::OpenRouter => ("openrouter", llm.openrouter.model.as_deref(), None),
        ProviderKind::OpenAiCompatible => ("openai", llm.openai.model.as_deref(), None),
        ProviderKind::Replay => return Ok("recorded".into()),
    };
    let default = config.defaults.model.as_deref();
    let flag = default.filter(|_| project.source_of("defaults.model") == ConfigSource::Cli);
    let of_phase = config.phases.get(&phase).and_then(|phase| phase.model.as_deref());
    let of_fallback = own.filter(|_| kind != llm.provider);
    let [of_phase, default] =
        [of_phase, default].map(|model| model.filter(|model| suits(model, kind, llm.provider)));
    match of_fallback.or(flag).or(of_phase).or(own).or(default).or(built_in) {
        // It becomes an argument of the provider's program.
        Some(model) if model.starts_with('-') || model.trim().is_empty() => {
            Err(Failure::usage(format!("{model:?} is not a model's name"))
                .hint("`xc status` shows where it is set"))
        }
        Some(model) => Ok(model.to_owned()),
        None => Err(Failure::usage("no model is set")
            .hint(format!("set model in [llm.{table}], or pass --model"))),
    }
}

/// False for a model that the config has named with another provider in mind.
fn suits(model: &str, kind: ProviderKind, first_choice: ProviderKind) -> bool {
    let is_claudes_alias = ["haiku", "sonnet", "opus"].contains(&model);
    match kind {
        ProviderKind::GeminiCli | ProviderKind::OpenRouter => !is_claudes_alias,
        ProviderKind::ClaudeCli | ProviderKind::Anthropic => {
            kind == first_choice || is_claudes_alias || model.starts_with("claude")
        }
        ProviderKind::OpenAiCompatible | ProviderKind::Replay => true,
    }
}
