//! Names of specs and jobs.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_ID_BYTES: usize = 128;

/// A spec's name: Unicode letters and digits, `.`, `_` and `-`, in NFC. It is safe as a file name
/// on every platform.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct SpecId(String);

impl SpecId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SpecId {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let id: String = typed.nfc().collect();
        let allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "._-".contains(c);
        if id.is_empty() || id.len() > MAX_ID_BYTES {
            Err(format!("a spec id has 1 to {MAX_ID_BYTES} bytes"))
        } else if let Some(c) = id.chars().find(|&c| !allowed(c)) {
            Err(format!(
                "a spec id cannot hold {c:?}; use letters, digits, '.', '_' and '-', as in csv-export"
            ))
        } else if id.starts_with(['.', '-']) || id.ends_with('.') {
            Err("a spec id cannot start with '.' or '-', or end with '.'".into())
        } else if names_a_windows_device(&id) {
            Err("Windows cannot check out a folder of this name; choose another id".into())
        } else {
            Ok(Self(id))
        }
    }
}

fn names_a_windows_device(id: &str) -> bool {
    let stem = id.split('.').next().unwrap_or(id).to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

impl TryFrom<String> for SpecId {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}

impl fmt::Display for SpecId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A job's number within its project.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct JobId(pub u64);

impl FromStr for JobId {
    type Err = ParseIntError;

    fn from_str(number: &str) -> Result<Self, ParseIntError> {
        number.parse().map(Self)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_in_any_script_are_kept_as_typed() {
        for id in ["csv-export", "v1.2_beta", "café", "認証-1", "हिन्दी"] {
            assert_eq!(id.parse::<SpecId>().unwrap().as_str(), id);
        }
    }

    #[test]
    fn composed_and_decomposed_accents_name_the_same_spec() {
        assert_eq!("cafe\u{301}".parse::<SpecId>(), "café".parse());
    }

    #[test]
    fn ids_that_are_unsafe_as_folder_names_are_refused() {
        let long = "x".repeat(MAX_ID_BYTES + 1);
        for id in ["", ".", "..", "a/b", "a\\b", "a b", "-a", "a.", "NUL", "com1.x", &long] {
            assert!(id.parse::<SpecId>().is_err(), "{id:?} was accepted");
        }
    }
}
