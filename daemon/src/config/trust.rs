//! A project's config comes with the repository, so it may be anyone's. These are the settings in
//! it that act with the user's rights, and the user's record of which they have agreed to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xchecker_protocol::Failure;
use xchecker_protocol::status::ConfigSource;
use xchecker_protocol::trust::{Permission, PermissionKind, Trust};

use super::entry::Entry;
use super::qa::{Strategy, Target};
use super::{Price, Project, Url};
use crate::store::{Hash, SchemaVersion, files};

#[derive(Serialize, Deserialize)]
struct Record {
    schema_version: SchemaVersion,
    project: String,
    settings: Powers,
}

/// Hashes of values, by setting. A hook's command may hold a token.
pub type Powers = BTreeMap<String, Hash>;

impl Project {
    fn trust_file(&self) -> Result<PathBuf, Failure> {
        let name = Hash::of_bytes(self.identity()).prefix(32);
        Ok(self.user_data_dir()?.join(format!("trust/{name}.json")))
    }

    /// A record that cannot be read trusts nothing.
    fn trusted_settings(&self) -> Option<Powers> {
        let bytes = files::read(&self.trust_file().ok()?).ok()??;
        Some(serde_json::from_slice::<Record>(&bytes).ok()?.settings)
    }

    /// The project's own settings that are in effect and need trust, each with its value.
    fn needing_trust(&self) -> impl Iterator<Item = (PermissionKind, &Entry, String)> {
        let is_in_effect = |entry: &&Entry| {
            let strongest = self.entries.iter().rfind(|other| other.key == entry.key);
            strongest.is_some_and(|strongest| std::ptr::eq(strongest, *entry))
        };
        let own = self.entries.iter().filter(|entry| entry.source == ConfigSource::Config);
        own.filter(is_in_effect).filter_map(|entry| {
            let text = entry.text();
            let key: Vec<&str> = entry.key.iter().map(String::as_str).collect();
            match key[..] {
                ["hooks", _, _, "command"] | ["tasks", "verify"] => {
                    Some((PermissionKind::Hook, entry, text))
                }
                ["llm", name, "binary"] if text != name => {
                    Some((PermissionKind::Program, entry, text))
                }
                ["llm", table, "base_url"] => {
                    Some((PermissionKind::Host, entry, self.foreign_host(table, text)?))
                }
                [table, "auth", "roles", role, "token_url"] => {
                    let target = if table == "web" { &self.config.web } else { &self.config.http };
                    let secret =
                        target.auth.roles.get(role)?.variables(role, target.auth.strategy).secret?;
                    let origin = self.foreign_origin(text, "")?;
                    Some((
                        PermissionKind::Host,
                        entry,
                        format!("{origin}, with the key in {secret}"),
                    ))
                }
                ["jira", "base_url"] | ["github", "api_url"] => Some((
                    PermissionKind::Host,
                    entry,
                    self.foreign_origin(text, "https://api.github.com")?,
                )),
                ["web", "base_url", _] => Some(self.application(&self.config.web, entry)),
                ["http", "base_url", _] => Some(self.application(&self.config.http, entry)),
                ["prices", ..] => Some((PermissionKind::Price, entry, text)),
                _ => None,
            }
        })
    }

    /// The host and the key that would go to it, unless keys may go there anyway.
    fn foreign_host(&self, table: &str, address: String) -> Option<String> {
        let llm = &self.config.llm;
        let (service, key) = match table {
            "anthropic" => ("https://api.anthropic.com", Some(&llm.anthropic.api_key_env)),
            "openrouter" => ("https://openrouter.ai", Some(&llm.openrouter.api_key_env)),
            _ => ("https://api.openai.com", llm.openai.api_key_env.as_ref()),
        };
        let origin = self.foreign_origin(address, service)?;
        Some(match key {
            Some(key) => format!("{origin}, with the key in {key}"),
            None => origin,
        })
    }

    /// `None` for loopback, for `service`, and for an origin that the user's own config names.
    fn foreign_origin(&self, address: String, service: &str) -> Option<String> {
        let url = Url::try_from(address).ok()?;
        let origin = url.origin();
        let mut users_own = self
            .entries
            .iter()
            .filter(|entry| entry.source == ConfigSource::UserConfig)
            .filter(|entry| entry.key.iter().any(|key| key.ends_with("_url")))
            .filter_map(|entry| Url::try_from(entry.value.as_str()?.to_owned()).ok());
        let is_allowed =
            url.is_loopback() || origin == service || users_own.any(|own| own.origin() == origin);
        (!is_allowed).then_some(origin)
    }

    /// Tests are code, and take the values of their roles' variables to every origin that they may reach.
    fn application<'a>(
        &self,
        target: &Target,
        entry: &'a Entry,
    ) -> (PermissionKind, &'a Entry, String) {
        let addresses =
            [entry.text()].into_iter().chain(target.allowed_origins.iter().map(Url::origin));
        let foreign: Vec<String> =
            addresses.filter_map(|address| self.foreign_origin(address, "")).collect();
        let borrowed = (target.auth.strategy == Strategy::WebSession).then_some(&self.config.web);
        let variables: Vec<String> = borrowed.unwrap_or(target).variable_names().collect();
        match foreign.is_empty() || variables.is_empty() {
            true => (PermissionKind::Tests, entry, entry.text()),
            false => (
                PermissionKind::Host,
                entry,
                format!("{}, with the values of {}", foreign.join(", "), variables.join(", ")),
            ),
        }
    }

    pub fn trust(&self) -> Trust {
        let record = std::cell::LazyCell::new(|| self.trusted_settings().unwrap_or_default());
        let permissions = self.needing_trust().map(|(kind, entry, value)| {
            let setting = entry.key.join(".");
            Permission {
                kind,
                trusted: record.get(&setting) == Some(&Hash::of_bytes(&value)),
                value: self.scanner.redact(&value).into_owned(),
                location: entry.location(),
                setting,
            }
        });
        Trust { permissions: permissions.collect() }
    }

    /// The prices that are in effect without those of the project's that are not trusted.
    pub fn trusted_prices(&self) -> BTreeMap<String, Price> {
        let is_untrusted_price =
            |asked: &Permission| asked.kind == PermissionKind::Price && !asked.trusted;
        if !self.trust().permissions.iter().any(is_untrusted_price) {
            return self.config.prices.clone();
        }
        let users_own = self.entries.iter().filter(|entry| entry.source != ConfigSource::Config);
        super::merge(users_own).map(|config| config.prices).unwrap_or_default()
    }

    /// All that the project's config asks for now.
    pub fn powers(&self) -> Powers {
        self.needing_trust()
            .map(|(_, entry, value)| (entry.key.join("."), Hash::of_bytes(&value)))
            .collect()
    }

    /// Fails if the project would run or reach what it did not when it had `known`, unless that is trusted.
    pub fn require_no_new_powers(&self, known: &Powers) -> Result<(), Failure> {
        let now = self.powers();
        self.require_trust(|asked| {
            bears_on_phases(asked) && now.get(&asked.setting) != known.get(&asked.setting)
        })
    }

    pub fn grant_trust(&self) -> Result<Trust, Failure> {
        self.record_trust(self.powers())
    }

    /// Trusts what the config asks for beyond `known`, which the user has just typed.
    pub fn trust_new_powers(&self, known: &Powers) -> Result<Trust, Failure> {
        let mut settings = self.trusted_settings().unwrap_or_default();
        settings
            .extend(self.powers().into_iter().filter(|(setting, _)| !known.contains_key(setting)));
        self.record_trust(settings)
    }

    fn record_trust(&self, settings: Powers) -> Result<Trust, Failure> {
        let record =
            Record { schema_version: SchemaVersion::One, project: self.identity(), settings };
        files::write(&self.trust_file()?, serde_json::json!(record).to_string().as_bytes())?;
        Ok(self.trust())
    }

    pub fn revoke_trust(&self) -> Result<Trust, Failure> {
        files::remove(&self.trust_file()?)?;
        Ok(self.trust())
    }

    /// Fails if one of the settings that `matters` picks out is not trusted.
    pub fn require_trust(&self, matters: impl Fn(&Permission) -> bool) -> Result<(), Failure> {
        let mut permissions = self.trust().permissions.into_iter();
        let Some(Permission { kind, value, location, .. }) =
            permissions.find(|permission| !permission.trusted && matters(permission))
        else {
            return Ok(());
        };
        let wish = match kind {
            PermissionKind::Hook => format!("runs the command `{value}`"),
            PermissionKind::Program => format!("runs the program {value}"),
            PermissionKind::Host => format!("sends requests to {value}"),
            PermissionKind::Tests => format!("runs its own tests against {value}"),
            PermissionKind::Price => "sets a model's price".to_owned(),
        };
        Err(Failure::usage(format!("the project's config {wish}, and you have not trusted that"))
            .at(location)
            .hint("`xc trust --show` lists what the config asks for, and `xc trust` allows it"))
    }

    /// Fails unless the user typed the command, or has trusted what a phase or a task would run and reach.
    pub fn require_consent(&self) -> Result<(), Failure> {
        self.require_trust(|asked| !self.attended && bears_on_phases(asked))
    }

    /// Likewise for the project's tests and its tracker.
    pub fn require_consent_to_qa(&self) -> Result<(), Failure> {
        self.require_trust(|asked| !self.attended && asked.kind != PermissionKind::Price)
    }
}

fn bears_on_phases(asked: &Permission) -> bool {
    ["hooks.", "tasks.", "llm."].iter().any(|table| asked.setting.starts_with(table))
}
