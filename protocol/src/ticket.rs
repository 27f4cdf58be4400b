//! A ticket of Jira or GitHub.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    /// `PROJ-123` or `GH-42`.
    pub key: String,
    pub title: String,
    /// Markdown. Criteria that have a field of their own come last, under a heading.
    pub body: String,
    /// Its page.
    pub url: String,
    pub assignee: Option<Person>,
    /// Its labels and components.
    pub labels: Vec<String>,
    pub links: Vec<Link>,
}

impl Ticket {
    /// All of it, as the idea of a spec.
    pub fn to_markdown(&self) -> String {
        format!("# {}\n\n{}\n", self.title, self.body.trim())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    /// What the tracker mentions them by.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// The link's type, in lower case, such as `blocks` or `relates`.
    pub kind: String,
    pub key: String,
}
