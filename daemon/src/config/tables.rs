//! The tables and keys of `config.toml`, with their defaults.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xchecker_protocol::check::Rule;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::{Phase, Stage};

use super::qa::{Ai, Coverage, GitHub, Graph, Jira, Reporting, Run, Target};
use super::values::{Bounded, Dollars, Glob, Temperature, Url};

type Turns = Bounded<1, 50>;
type Timeout = Bounded<5, 7200>;
type Tokens = Bounded<1, 1_000_000>;

table!(Config {
    defaults: Defaults,
    phases: BTreeMap<Stage, PhaseOverrides>,
    selectors: Selectors,
    llm: Llm,
    runner: Runner,
    hooks: Hooks,
    security: Security,
    daemon: Daemon,
    watch: Watch,
    check: Check,
    tasks: Tasks,
    budget: Budget,
    prices: BTreeMap<String, Price>,
    jira: Jira,
    github: GitHub,
    /// Unset, those that have a table.
    adapters: Vec<Adapter>,
    web: Target,
    http: Target,
    ai: Ai,
    run: Run,
    reporting: Reporting,
    coverage: Coverage,
    graph: Graph,
});

table!(Defaults {
    model: Option<String>,
    max_turns: Turns = Bounded(6),
    output_format: OutputFormat = OutputFormat::StreamJson,
    /// Unset, the limits grow by the size of the spec's own documents.
    packet_max_bytes: Option<Bounded<1, 10_000_000>>,
    packet_max_lines: Option<Bounded<1, 100_000>>,
    phase_timeout: Timeout = Bounded(600),
    lock_ttl_seconds: Bounded<60, 86_400> = Bounded(900),
    stdout_cap_bytes: Bounded<1024, 100_000_000> = Bounded(2 << 20),
    stderr_cap_bytes: Bounded<1024, 10_000_000> = Bounded(256 << 10),
    strict_validation: bool,
    require_approval: bool,
    allow_links: bool,
    debug_packet: bool,
    verbose: bool,
});

table!(PhaseOverrides {
    model: Option<String>,
    max_turns: Option<Turns>,
    phase_timeout: Option<Timeout>,
});

table!(Selectors {
    /// Empty means every text file that git does not ignore.
    include: Vec<Glob>,
    exclude: Vec<Glob> = ["target/**", "node_modules/**", ".git/**"].map(Glob::trusted).into(),
});

table!(Llm {
    provider: ProviderKind = ProviderKind::ClaudeCli,
    fallback_provider: Option<ProviderKind>,
    execution_strategy: ExecutionStrategy = ExecutionStrategy::Controlled,
    prompt_template: PromptTemplate = PromptTemplate::Default,
    max_retries: Bounded<0, 10> = Bounded(3),
    claude: Claude,
    gemini: Gemini,
    anthropic: Anthropic,
    openrouter: OpenRouter,
    openai: OpenAi,
    replay: Replay,
});

table!(Claude { binary: PathBuf = "claude".into() });

table!(Gemini {
    binary: PathBuf = "gemini".into(),
    default_model: Option<String>,
    profiles: BTreeMap<Stage, GeminiProfile>,
});

table!(GeminiProfile {
    model: Option<String>,
    max_tokens: Option<Tokens>,
});

table!(Anthropic {
    api_key_env: String = "ANTHROPIC_API_KEY".into(),
    base_url: Url = Url::trusted("https://api.anthropic.com/v1/messages"),
    model: Option<String>,
    /// Thinking counts against this, so it is several times the size of a document.
    max_tokens: Tokens = Bounded(32_000),
    effort: Option<Effort>,
    /// The API refuses it. It is read only to tell the user so.
    temperature: Option<Temperature>,
});

table!(OpenRouter {
    api_key_env: String = "OPENROUTER_API_KEY".into(),
    base_url: Url = Url::trusted("https://openrouter.ai/api/v1/chat/completions"),
    model: Option<String>,
    max_tokens: Tokens = Bounded(16_384),
    max_tokens_field: Option<TokenLimitField>,
    temperature: Temperature = Temperature(0.2),
    budget: u32 = 20,
});

table!(OpenAi {
    api_key_env: Option<String>,
    base_url: Option<Url>,
    model: Option<String>,
    max_tokens: Tokens = Bounded(16_384),
    max_tokens_field: Option<TokenLimitField>,
    temperature: Option<Temperature>,
});

table!(Replay { dir: PathBuf = ".xchecker/replay".into() });

table!(Runner {
    mode: RunnerMode = RunnerMode::Auto,
    distro: Option<String>,
});

table!(Hooks {
    pre_phase: BTreeMap<Phase, Hook>,
    post_phase: BTreeMap<Phase, Hook>,
});

table!(Hook {
    command: String,
    on_fail: OnFail = OnFail::Warn,
    timeout: Bounded<1, 7200> = Bounded(60),
});

table!(Security {
    extra_secret_patterns: Vec<String>,
    ignore_secret_patterns: Vec<String>,
});

table!(Daemon {
    max_jobs: Bounded<1, 256> = Bounded(4),
    /// A provider that is not named has no limit of its own.
    max_jobs_per_provider: BTreeMap<ProviderKind, Bounded<1, 256>>,
    idle_timeout: Bounded<1, 31_536_000> = Bounded(1800),
});

table!(Check { disable: Vec<Rule> });

table!(Tasks {
    verify: Option<String>,
    timeout: Bounded<1, 86_400> = Bounded(1800),
});

table!(Watch {
    settle_ms: Bounded<10, 600_000> = Bounded(500),
    min_interval: Bounded<0, 31_536_000> = Bounded(300),
    max_calls: u32 = 50,
});

table!(#[derive(PartialEq)] Budget {
    daily_calls: u32 = 500,
    daily_usd: Dollars = Dollars(20.0),
    run_calls: Option<u32>,
    run_usd: Option<Dollars>,
});

table!(
    /// US dollars for a million tokens.
    Price {
        input: Dollars,
        output: Dollars,
        cache_write: Option<Dollars>,
        cache_read: Option<Dollars>,
    }
);

words!(ProviderKind {
    ClaudeCli = "claude-cli",
    GeminiCli = "gemini-cli",
    Anthropic = "anthropic",
    OpenRouter = "openrouter",
    OpenAiCompatible = "openai-compatible",
    Replay = "replay",
});
words!(PromptTemplate {
    Default = "default",
    ClaudeOptimized = "claude-optimized",
    OpenAiCompatible = "openai-compatible",
});
words!(OutputFormat { StreamJson = "stream-json", Text = "text" });
words!(ExecutionStrategy { Controlled = "controlled" });
words!(RunnerMode { Auto = "auto", Native = "native", Wsl = "wsl" });
words!(OnFail { Warn = "warn", Fail = "fail" });
words!(Effort { Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh", Max = "max" });
words!(TokenLimitField { MaxTokens = "max_tokens", MaxCompletionTokens = "max_completion_tokens" });

impl PromptTemplate {
    pub fn suits(self, provider: ProviderKind) -> bool {
        let is_claude = matches!(provider, ProviderKind::ClaudeCli | ProviderKind::Anthropic);
        match self {
            _ if provider == ProviderKind::Replay => true,
            Self::Default => true,
            Self::ClaudeOptimized => is_claude,
            Self::OpenAiCompatible => !is_claude,
        }
    }
}

impl Config {
    pub fn max_turns(&self, phase: Stage) -> usize {
        let own = self.phases.get(&phase).and_then(|phase| phase.max_turns);
        own.unwrap_or(self.defaults.max_turns).0
    }

    pub fn phase_timeout(&self, phase: Stage) -> Duration {
        let own = self.phases.get(&phase).and_then(|phase| phase.phase_timeout);
        own.unwrap_or(self.defaults.phase_timeout).seconds()
    }

    /// The variables that hold the keys of the HTTP providers and the tracker.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        let llm = &self.llm;
        [&llm.anthropic.api_key_env, &llm.openrouter.api_key_env]
            .into_iter()
            .chain(&llm.openai.api_key_env)
            .map(String::as_str)
            .chain(self.qa_keys().map(|name| name as &str))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::entry::leaves;

    #[test]
    fn the_manual_names_every_key() {
        let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
        let manual: String =
            pages.flatten().flat_map(|page| std::fs::read_to_string(page.path())).collect();
        let one_of_each = "phases.design = {}\nprices.a = { input = 1, output = 1 }\n\
                           hooks.pre_phase.design.command = 'a'\nweb.auth.roles.a = {}";
        let config: Config = toml::from_str(one_of_each).unwrap();
        let keys = leaves(serde_json::json!(config)).into_iter().flat_map(|(mut key, _)| key.pop());
        let is_named =
            |key: &String| ["`", " ="].iter().any(|end| manual.contains(&format!("{key}{end}")));
        assert_eq!(keys.filter(|key| !is_named(key)).collect::<Vec<_>>(), [""; 0]);
    }
}
