//! The settings in effect for one request: flag, environment, `.env`, project config, user config
//! and default, strongest first.

#[macro_use]
mod declare;
mod entry;
pub mod qa;
mod sources;
mod tables;
mod trust;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;
use xchecker_protocol::caller::{Env, UserDirs};
use xchecker_protocol::location::{Location, STATE_DIR};
use xchecker_protocol::status::{ConfigSource, ConfigValue};
use xchecker_protocol::{Caller, Failure};

use self::entry::{Entry, leaves, nest};
use self::sources::Dotenv;
pub use self::sources::toml_file;
pub use self::tables::*;
pub use self::trust::Powers;
pub use self::values::*;
use crate::secrets::Scanner;

const CONFIG_FILE: &str = "config.toml";

/// Keys that the provider programs read for themselves.
const PROGRAM_KEYS: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
];

/// What the engine knows of its process. It fills in what a request leaves out.
#[derive(Debug, Clone)]
pub struct Host {
    pub location: Location,
    pub user_dirs: Option<UserDirs>,
    pub temp_dir: PathBuf,
}

/// A project as one caller sees it at one moment. All that a job may depend on is here.
#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
    pub state_dir: PathBuf,
    pub temp_dir: PathBuf,
    pub cwd: PathBuf,
    pub env: Env,
    pub config: Config,
    /// The user's own `[budget]`, for all their projects together. `config.budget` is for this one.
    pub ceiling: Budget,
    /// Whether the user typed the command.
    pub attended: bool,
    /// The calls that a watch has made, if this is for one of its runs.
    pub watch_calls: Option<Arc<AtomicU32>>,
    pub scanner: Scanner,
    /// The variables that the config names, from the environment or `.env`.
    pub keys: Env,
    /// The files that settings are read from, whether or not they exist.
    pub config_files: Vec<PathBuf>,
    user_dirs: Option<UserDirs>,
    /// Weakest first.
    entries: Vec<Entry>,
}

impl Project {
    /// Reads the config afresh, so an edit counts from the next request.
    pub fn load(host: &Host, caller: Caller) -> Result<Self, Failure> {
        // An error quotes the bad value, which may be a key pasted in the wrong place.
        Self::read(host, caller).map_err(|failure| {
            failure.map_text(|text| Scanner::default().redact(text).into_owned())
        })
    }

    fn read(host: &Host, caller: Caller) -> Result<Self, Failure> {
        let root =
            caller.project_root.clone().unwrap_or_else(|| host.location.project_root.clone());
        let cwd = caller.cwd.clone().unwrap_or_else(|| root.clone());
        let state_dir = host.location.state_dir.clone();
        let user_dirs = caller.user_dirs.as_ref().or(host.user_dirs.as_ref());
        let dotenv = Dotenv::read(&root)?;

        let (mut entries, mut config_files) = (Vec::new(), vec![root.join(".env")]);
        let user_file =
            user_dirs.map(|dirs| (dirs.config.join(CONFIG_FILE), ConfigSource::UserConfig));
        let project_files =
            project_files(&root, &state_dir, caller.config.as_ref().map(|path| cwd.join(path)))?;
        for (path, source) in user_file
            .into_iter()
            .chain(project_files.into_iter().map(|path| (path, ConfigSource::Config)))
        {
            let name = path.strip_prefix(&root).unwrap_or(&path).to_string_lossy();
            entries.extend(sources::file(&path, &name, source)?);
            config_files.push(path);
        }
        let from_env = |name: &str| caller.env.get(name).map(str::to_owned);
        entries.extend(sources::variables(|name| dotenv.get(name), ConfigSource::Dotenv)?);
        entries.extend(sources::variables(|name| Ok(from_env(name)), ConfigSource::Env)?);
        entries.extend(sources::flags(&caller.settings));
        entries.iter().try_for_each(Entry::check)?;
        let mut config = merge(&entries)?;
        config.default_the_strategies(|key| entries.iter().any(|entry| entry.is(key)));
        if config.selectors.exclude.is_empty() {
            config.selectors.exclude = Selectors::default().exclude;
        }
        let ceiling =
            merge(entries.iter().filter(|entry| entry.source == ConfigSource::UserConfig))?.budget;

        let read = |names: Vec<String>| {
            let mut values = Env::default();
            for name in names {
                let value =
                    from_env(&name).map_or_else(|| dotenv.get(&name), |value| Ok(Some(value)))?;
                values.0.extend(value.map(|value| (name, value.trim().to_owned())));
            }
            Ok::<_, Failure>(values)
        };
        let mut keys = read(config.key_variables().map(str::to_owned).collect())?;
        let scanner = scanner(&config, &keys, &caller.env)?;
        keys.0.extend(read(config.logins().collect())?.0);
        let project = Self {
            scanner,
            temp_dir: caller
                .env
                .get("TMPDIR")
                .map_or_else(|| host.temp_dir.clone(), |dir| cwd.join(dir)),
            user_dirs: user_dirs.cloned(),
            env: caller.env,
            attended: caller.attended,
            watch_calls: None,
            ceiling,
            root,
            state_dir,
            cwd,
            config,
            keys,
            config_files,
            entries,
        };
        project.check_combinations()?;
        Ok(project)
    }

    /// The file that `xc init` writes.
    pub fn config_file(&self) -> PathBuf {
        self.state_dir.join(CONFIG_FILE)
    }

    /// The user's own config file.
    pub fn user_config_file(&self) -> PathBuf {
        self.user_dirs
            .as_ref()
            .map(|dirs| dirs.config.clone())
            .unwrap_or_default()
            .join(CONFIG_FILE)
    }

    /// Where the user's ledger and trust are kept, out of any project's reach.
    pub fn user_data_dir(&self) -> Result<&Path, Failure> {
        let dirs = self.user_dirs.as_ref().ok_or_else(|| {
            Failure::failed("there is no home directory to keep the budget and trust in")
                .hint("set HOME")
        })?;
        Ok(&dirs.data)
    }

    /// What the ledger and the record of trust call this project, by whichever path it is reached.
    pub fn identity(&self) -> String {
        self.root.canonicalize().as_ref().unwrap_or(&self.root).to_string_lossy().into_owned()
    }

    /// Whether this is for a watch that has made all the calls that it may.
    pub fn is_at_watch_cap(&self) -> bool {
        self.watch_calls
            .as_ref()
            .is_some_and(|made| made.load(Relaxed) >= self.config.watch.max_calls)
    }

    fn strongest(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.is(key))
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.strongest(key).is_some()
    }

    pub fn source_of(&self, key: &str) -> ConfigSource {
        self.strongest(key).map_or(ConfigSource::Default, |entry| entry.source)
    }

    /// Where `key` was set.
    pub fn location_of(&self, key: &str) -> Option<String> {
        self.strongest(key).map(Entry::location)
    }

    /// A usage failure that points at where `key` was set.
    pub fn objection(&self, key: &str, message: impl Into<String>) -> Failure {
        Failure { location: self.location_of(key), ..Failure::usage(message) }
    }

    fn check_combinations(&self) -> Result<(), Failure> {
        let Config { llm, hooks, .. } = &self.config;
        let template = llm.prompt_template;
        if let Some(provider) =
            [llm.provider].into_iter().chain(llm.fallback_provider).find(|&p| !template.suits(p))
        {
            let message =
                format!("the prompt template {template} does not suit the provider {provider}");
            return Err(self
                .objection("llm.prompt_template", message)
                .hint("the template \"default\" suits them all"));
        }
        for (when, table) in [("pre_phase", &hooks.pre_phase), ("post_phase", &hooks.post_phase)] {
            if let Some((phase, _)) = table.iter().find(|(_, hook)| hook.command.trim().is_empty())
            {
                return Err(Failure::usage(format!("[hooks.{when}.{phase}] has no command"))
                    .hint("give it one, or remove the table"));
            }
        }
        self.check_qa()
    }

    /// Settings that load but will not do what they say.
    pub fn warnings(&self) -> Vec<String> {
        let temperature = self.strongest("llm.anthropic.temperature").map(|entry| {
            format!(
                "{}: Anthropic's API refuses a temperature, so none is sent; remove the key",
                entry.location()
            )
        });
        let (own, ceiling) = (&self.config.budget, &self.ceiling);
        let raised = [
            ("daily_calls", own.daily_calls > ceiling.daily_calls),
            ("daily_usd", own.daily_usd.0 > ceiling.daily_usd.0),
            ("run_calls", ceiling.run_calls.is_some_and(|cap| own.run_calls > Some(cap))),
            ("run_usd", ceiling.run_usd.zip(own.run_usd).is_some_and(|(cap, own)| own.0 > cap.0)),
        ];
        let raised =
            raised.into_iter().filter(|(_, is_raised)| *is_raised).filter_map(|(key, _)| {
                Some(format!(
                    "{}: a project can only lower {key}; raise it in {}",
                    self.location_of(&format!("budget.{key}"))?,
                    self.user_config_file().display()
                ))
            });
        temperature.into_iter().chain(raised).collect()
    }

    pub fn redacted(&self, failure: Failure) -> Failure {
        failure.map_text(|text| self.scanner.redact(text).into_owned())
    }

    /// Text for a file that will be committed: no secrets, and none of this machine's paths.
    pub fn fit_to_commit(&self, text: &str) -> String {
        let home = self.env.home().map(Path::new);
        let places = [
            (Some(&*self.state_dir), STATE_DIR),
            (Some(&*self.root), "."),
            (home, "~"),
            (Some(&*self.temp_dir), "$TMPDIR"),
        ];
        places.into_iter().fold(self.scanner.redact(text).into_owned(), |text, (place, name)| {
            match place.filter(|place| place.parent().is_some()) {
                Some(place) => {
                    text.replace(&*place.join("").to_string_lossy(), &format!("{name}/"))
                }
                None => text,
            }
        })
    }

    /// The flags of this run, for its receipts. Paths and secret patterns are not for committing.
    pub fn portable_flags(&self) -> impl Iterator<Item = (String, String)> {
        let flags = self.entries.iter().filter(|entry| entry.source == ConfigSource::Cli);
        flags.filter(|entry| !entry.value.is_array()).filter_map(|entry| {
            let value = entry.text();
            (!Path::new(&value).is_absolute())
                .then(|| (entry.key.join("."), self.fit_to_commit(&value)))
        })
    }

    /// Every setting that has a value, with its source.
    pub fn effective(&self) -> BTreeMap<String, ConfigValue> {
        let mut effective = BTreeMap::new();
        for (key, value) in leaves(json!(self.config)) {
            let entry = self.entries.iter().rfind(|entry| entry.key == key);
            let source = entry.map_or(ConfigSource::Default, |entry| entry.source);
            let name = match key.as_slice() {
                _ if value.is_null() => continue,
                [table, name] if table == "defaults" || table == "llm" => name.clone(),
                _ => key.join("."),
            };
            let value = match value {
                serde_json::Value::String(text) if entry.is_some() => {
                    self.scanner.redact(&text).into()
                }
                other => other,
            };
            effective.insert(name, ConfigValue { value, source });
        }
        effective
    }
}

/// With `XCHECKER_HOME` elsewhere, its config goes on top of the one that the project commits.
fn project_files(
    root: &Path,
    state_dir: &Path,
    chosen: Option<PathBuf>,
) -> Result<Vec<PathBuf>, Failure> {
    match chosen {
        Some(path) if path.is_file() => Ok(vec![path]),
        Some(path) => Err(Failure::usage(format!("there is no config file at {}", path.display()))
            .hint("check the path given to --config")),
        None => {
            let mut files =
                vec![root.join(STATE_DIR).join(CONFIG_FILE), state_dir.join(CONFIG_FILE)];
            files.dedup();
            Ok(files)
        }
    }
}

fn merge<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Config, Failure> {
    serde_json::from_value(nest(entries))
        .map_err(|error| Failure::usage(format!("bad config: {error}")))
}

fn scanner(config: &Config, keys: &Env, env: &Env) -> Result<Scanner, Failure> {
    // Local servers are given a word such as "not-needed", which a README may well repeat.
    let is_a_word =
        |key: &str| key.len() < 16 && key.bytes().all(|b| b.is_ascii_lowercase() || b == b'-');
    let of_programs = PROGRAM_KEYS
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), env.get(name)?.to_owned())));
    let in_use: Vec<_> =
        keys.0.clone().into_iter().chain(of_programs).filter(|(_, key)| !is_a_word(key)).collect();
    let Security { extra_secret_patterns, ignore_secret_patterns } = &config.security;
    Scanner::new(extra_secret_patterns, ignore_secret_patterns, &in_use).map_err(|error| {
        Failure::usage(error.to_string()).hint("secret patterns are regular expressions")
    })
}
