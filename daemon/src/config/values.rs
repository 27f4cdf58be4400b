//! Config values that are checked as they are read.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A whole number from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Bounded<const MIN: usize, const MAX: usize>(pub usize);

impl<const MIN: usize, const MAX: usize> Bounded<MIN, MAX> {
    pub fn seconds(self) -> Duration {
        Duration::from_secs(self.0 as u64)
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<Value> for Bounded<MIN, MAX> {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let number = value.as_u64().and_then(|number| usize::try_from(number).ok());
        number
            .filter(|number| (MIN..=MAX).contains(number))
            .map(Self)
            .ok_or_else(|| format!("{value} is not a whole number from {MIN} to {MAX}"))
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Temperature(pub f64);

impl TryFrom<f64> for Temperature {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let in_range = (0.0..=2.0).contains(&value);
        in_range.then_some(Self(value)).ok_or_else(|| format!("{value} is not from 0 to 2"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        (value >= 0.0).then_some(Self(value)).ok_or_else(|| format!("{value} is below zero"))
    }
}

/// A path pattern in which `*` stops at `/`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Glob(pub globset::Glob);

impl Glob {
    /// For patterns written in this program.
    pub fn trusted(pattern: &str) -> Self {
        Self::try_from(pattern.to_owned()).expect("a built-in pattern is valid")
    }
}

impl TryFrom<String> for Glob {
    type Error = globset::Error;

    fn try_from(typed: String) -> Result<Self, globset::Error> {
        // `./docs/` and `/docs/**`, as people type them, mean `docs/**`.
        let mut pattern = typed.trim_start_matches("./").trim_start_matches('/').to_owned();
        if pattern.ends_with('/') {
            pattern.push_str("**");
        }
        globset::GlobBuilder::new(&pattern).literal_separator(true).build().map(Self)
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.glob().to_owned()
    }
}

/// An `http` or `https` address that holds no credentials.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Url(pub reqwest::Url);

impl Url {
    /// For addresses written in this program.
    pub fn trusted(address: &str) -> Self {
        Self::try_from(address.to_owned()).expect("a built-in address is valid")
    }

    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    /// The scheme, host and port.
    pub fn origin(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    /// `path` is put after this address's own, and may have a query.
    pub fn and(&self, path: &str) -> String {
        format!("{}/{path}", self.0.as_str().trim_end_matches('/'))
    }

    pub fn is_loopback(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse::<std::net::IpAddr>();
        self.host() == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }
}

impl TryFrom<String> for Url {
    type Error = &'static str;

    fn try_from(address: String) -> Result<Self, Self::Error> {
        match reqwest::Url::parse(&address) {
            Ok(url) if !url.username().is_empty() || url.password().is_some() => {
                Err("credentials do not belong in the address; name their variable in api_key_env")
            }
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err("expected an address that starts with http:// or https://"),
        }
    }
}

impl From<Url> for String {
    fn from(url: Url) -> Self {
        url.0.into()
    }
}

/// A length of time, such as `8h`, `30m` or `2d`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Period(pub jiff::SignedDuration);

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        xchecker_protocol::text::period(&typed).map(Self)
    }
}

/// `owner/name`, on GitHub. It becomes part of a path and of a command.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Repository(pub String);

impl TryFrom<String> for Repository {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let name = typed
            .trim()
            .trim_start_matches("https://github.com/")
            .trim_end_matches('/')
            .trim_end_matches(".git");
        let is_a_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        match name.split_once('/') {
            Some((owner, repository)) if is_a_name(owner) && is_a_name(repository) => {
                Ok(Self(name.into()))
            }
            _ => Err(format!("{typed:?} is not owner/repository")),
        }
    }
}
