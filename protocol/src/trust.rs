//! The settings by which a project's own config gets power over the user's machine and money.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Trust {
    pub permissions: Vec<Permission>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Permission {
    pub kind: PermissionKind,
    /// The dotted key.
    pub setting: String,
    pub value: String,
    /// `path:line`.
    pub location: String,
    /// Whether the user has trusted this setting with this value.
    pub trusted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PermissionKind {
    /// A command to run around a phase, or before a task is ticked.
    Hook,
    /// A program to run as the provider.
    Program,
    /// A host to send requests to, with the key if there is one.
    Host,
    /// An application to run the project's acceptance tests against.
    Tests,
    /// A price to count against the budget. Until it is trusted, it can only raise a cost.
    Price,
}
