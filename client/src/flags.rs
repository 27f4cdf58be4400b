//! The flags that override config keys. The daemon checks their values, as it does the file's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use xchecker_protocol::Phase;

/// Unlike `FromStr`, it gives the names to help and to the shell's completion.
pub fn phases() -> impl TypedValueParser<Value = Phase> {
    PossibleValuesParser::new(Phase::ALL.map(Phase::name)).try_map(|name| name.parse::<Phase>())
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Flags {
    /// Say more about what is being done
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Read this file in place of .xchecker/config.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The environment that acceptance tests run against
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    env: Option<String>,
    /// The model for every phase
    #[arg(long, global = true, value_name = "NAME")]
    model: Option<String>,
    /// claude-cli, gemini-cli, anthropic, openrouter, openai-compatible or replay
    #[arg(long, global = true, value_name = "NAME")]
    llm_provider: Option<String>,
    /// The provider to use if the first cannot be set up
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    llm_fallback_provider: Option<String>,
    /// default, claude-optimized or openai-compatible
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    prompt_template: Option<String>,
    /// controlled: the model proposes, and xchecker applies
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    execution_strategy: Option<String>,
    /// The Claude CLI to run
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        value_name = "PATH",
        visible_alias = "llm-claude-binary"
    )]
    claude_path: Option<String>,
    /// The Gemini CLI to run
    #[arg(long, global = true, hide_short_help = true, value_name = "PATH")]
    llm_gemini_binary: Option<String>,
    /// The model for the Gemini CLI
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    llm_gemini_default_model: Option<String>,
    /// How many calls one reply may take, when it is cut off and continued
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    max_turns: Option<u64>,
    /// The Claude CLI's output: stream-json or text
    #[arg(long, global = true, hide_short_help = true, value_name = "FORMAT")]
    output_format: Option<String>,
    /// auto, native or wsl
    #[arg(long, global = true, hide_short_help = true, value_name = "MODE")]
    runner_mode: Option<String>,
    /// The WSL distribution
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    runner_distro: Option<String>,
    /// The most bytes in a packet
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    packet_max_bytes: Option<u64>,
    /// The most lines in a packet
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    packet_max_lines: Option<u64>,
    /// The time that a phase may take
    #[arg(long, global = true, hide_short_help = true, value_name = "SECONDS")]
    phase_timeout: Option<u64>,
    /// How long a spec's lock lasts unless it is renewed
    #[arg(long, global = true, hide_short_help = true, value_name = "SECONDS")]
    lock_ttl_seconds: Option<u64>,
    /// The longest reply that is accepted
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    stdout_cap_bytes: Option<u64>,
    /// The most that a provider's program may write to standard error
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    stderr_cap_bytes: Option<u64>,
    /// Also treat matches of this regular expression as secrets
    #[arg(long, global = true, hide_short_help = true, value_name = "REGEX")]
    extra_secret_pattern: Vec<String>,
    /// Let through a kind of secret, or secrets that match a regular expression
    #[arg(long, global = true, hide_short_help = true, value_name = "KIND|REGEX")]
    ignore_secret_pattern: Vec<String>,
    /// Fail a phase whose document does not pass validation, after two attempts at repair
    #[arg(long, global = true, hide_short_help = true, overrides_with = "no_strict_validation")]
    strict_validation: bool,
    /// Only warn about such a document
    #[arg(long, global = true, hide_short_help = true)]
    no_strict_validation: bool,
    /// Save each request in the spec's context folder
    #[arg(long, global = true, hide_short_help = true)]
    debug_packet: bool,
    /// Let patches and fixups change files that are reached through links inside the project
    #[arg(long, global = true, hide_short_help = true)]
    allow_links: bool,
}

impl Flags {
    /// The flags that were given, by the config key that each sets.
    pub fn settings(&self) -> BTreeMap<String, Value> {
        let switch = |given: bool| json!(given.then_some(true));
        let list = |items: &[String]| json!((!items.is_empty()).then_some(items));
        let strict =
            (self.strict_validation || self.no_strict_validation).then_some(self.strict_validation);
        let all = [
            ("defaults.allow_links", switch(self.allow_links)),
            ("defaults.debug_packet", switch(self.debug_packet)),
            ("defaults.lock_ttl_seconds", json!(self.lock_ttl_seconds)),
            ("defaults.max_turns", json!(self.max_turns)),
            ("defaults.model", json!(self.model)),
            ("defaults.output_format", json!(self.output_format)),
            ("defaults.packet_max_bytes", json!(self.packet_max_bytes)),
            ("defaults.packet_max_lines", json!(self.packet_max_lines)),
            ("defaults.phase_timeout", json!(self.phase_timeout)),
            ("defaults.stderr_cap_bytes", json!(self.stderr_cap_bytes)),
            ("defaults.stdout_cap_bytes", json!(self.stdout_cap_bytes)),
            ("defaults.strict_validation", json!(strict)),
            ("defaults.verbose", switch(self.verbose)),
            ("llm.claude.binary", json!(self.claude_path)),
            ("llm.execution_strategy", json!(self.execution_strategy)),
            ("llm.fallback_provider", json!(self.llm_fallback_provider)),
            ("llm.gemini.binary", json!(self.llm_gemini_binary)),
            ("llm.gemini.default_model", json!(self.llm_gemini_default_model)),
            ("llm.prompt_template", json!(self.prompt_template)),
            ("llm.provider", json!(self.llm_provider)),
            ("run.env", json!(self.env)),
            ("runner.distro", json!(self.runner_distro)),
            ("runner.mode", json!(self.runner_mode)),
            ("security.extra_secret_patterns", list(&self.extra_secret_pattern)),
            ("security.ignore_secret_patterns", list(&self.ignore_secret_pattern)),
        ];
        all.into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }
}
