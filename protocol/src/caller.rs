//! The surroundings of whoever makes a request. A daemon serves many shells and editors, so it
//! takes these from each request and never from its own process.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a request comes from. Every field may be left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Caller {
    /// The repository to read. By default, the one that the daemon was started for.
    pub project_root: Option<PathBuf>,
    /// The caller's working directory. By default, the project root.
    pub cwd: Option<PathBuf>,
    pub env: Env,
    /// By default, those of the user who started the daemon.
    pub user_dirs: Option<UserDirs>,
    /// A config file to read in place of the project's.
    pub config: Option<PathBuf>,
    /// Config values that override all others, by dotted key: `{"defaults.model": "sonnet"}`.
    pub settings: BTreeMap<String, serde_json::Value>,
    /// Whether the user typed this command, and so lets the project's hooks and programs run, as
    /// with `make`. Editors and agents leave it false, and then those need `trust.grant`.
    pub attended: bool,
}

/// Environment variables. They hold keys, so they are never logged or stored.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Env(pub BTreeMap<String, String>);

impl Env {
    /// For entry points. Variables that are not Unicode are left out.
    pub fn of_this_process() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self(variables.collect())
    }

    /// A variable's value. An empty one counts as unset. On Windows, case does not count.
    pub fn get(&self, name: &str) -> Option<&str> {
        let in_any_case =
            || self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|it| it.1);
        let value = self.0.get(name).or_else(|| cfg!(windows).then(in_any_case)?)?;
        (!value.is_empty()).then_some(value)
    }

    pub fn home(&self) -> Option<&str> {
        self.get("HOME").or_else(|| self.get("USERPROFILE"))
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The folders that hold what belongs to the user rather than to a project.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct UserDirs {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl UserDirs {
    /// Reads the process's environment, so it is for entry points.
    pub fn of_this_process() -> Option<Self> {
        let dirs = directories::ProjectDirs::from("", "", "xchecker")?;
        Some(Self { config: dirs.config_dir().to_owned(), data: dirs.data_local_dir().to_owned() })
    }
}
