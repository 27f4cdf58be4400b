//! Reads tickets from Jira and GitHub, and keeps one comment on each up to date.

mod adf;
mod api;
pub mod comment;
mod github;
mod jira;
mod wiki;

use xchecker_protocol::Failure;
use xchecker_protocol::ticket::Ticket;

use self::comment::Comment;
use self::github::GitHub;
use self::jira::Jira;
use crate::config::{Config, Project, Repository};
use crate::net::Clients;

pub enum Tracker<'a> {
    Jira(Jira<'a>),
    GitHub(GitHub<'a>),
}

/// The key, in capitals, if that is what `name` is in the project's tracker.
pub fn key_of(config: &Config, name: &str) -> Option<String> {
    let key = name.to_ascii_uppercase();
    let is_ours = match project_of(&key)? {
        "GH" if config.github.repo.is_some() => true,
        _ if config.jira.base_url.is_none() => false,
        // With no list to go by, `login-2` is a spec's name.
        _ if config.jira.project_keys.is_empty() => key == name,
        project => config.jira.project_keys.iter().any(|known| known.eq_ignore_ascii_case(project)),
    };
    is_ours.then_some(key)
}

/// The letters of a key such as `PROJ-123`.
pub fn project_of(key: &str) -> Option<&str> {
    let (project, number) = key.rsplit_once('-')?;
    let is_a_word = project.starts_with(|c: char| c.is_ascii_uppercase())
        && project.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    (is_a_word && !number.is_empty() && number.bytes().all(|b| b.is_ascii_digit()))
        .then_some(project)
}

/// The ticket, with any secret in it redacted: whoever reads it may have no right to change it.
pub async fn ticket(
    project: &Project,
    clients: &Clients,
    typed: &str,
    github_repo: Option<String>,
) -> Result<Ticket, Failure> {
    let mut project = project.clone();
    if let Some(repo) = github_repo {
        project.config.github.repo = Some(Repository::try_from(repo).map_err(Failure::usage)?);
        project.config.jira.base_url = None;
    }
    let (tracker, config) = (Tracker::of(&project, clients)?, &project.config);
    let numbered =
        typed.trim_start_matches('#').parse::<u64>().map(|number| format!("GH-{number}"));
    let key = key_of(config, numbered.as_deref().unwrap_or(typed.trim())).ok_or_else(|| {
        let form = match (&config.github.repo, &config.jira.project_keys[..]) {
            (Some(_), _) => "GH-42".into(),
            (None, []) => "PROJ-123".into(),
            (None, keys) => {
                format!("{}-123, in one of the project_keys {}", keys[0], keys.join(", "))
            }
        };
        Failure::usage(format!("{typed} is not a ticket of this project"))
            .hint(format!("a key looks like {form}"))
    })?;
    let mut ticket = match &tracker {
        Tracker::Jira(jira) => jira.ticket(&key).await,
        Tracker::GitHub(github) => github.ticket(&key).await,
    }
    .map_err(|failure| failure.meaning(format!("cannot read {key}")))?;
    for text in [&mut ticket.title, &mut ticket.body].into_iter().chain(&mut ticket.labels) {
        *text = without_logins(&project.scanner.redact(&text.replace("\r\n", "\n")));
    }
    ticket.title = ticket.title.replace('\n', " ");
    Ok(ticket)
}

/// Tickets often give an account to test with. A value of letters alone is taken for a word of the prose.
pub fn without_logins(text: &str) -> String {
    let labelled = pattern!(
        r#"(?i)\b((?:pass(?:word|code|phrase)?|pwd?|mật khẩu|token|secret|api[ _-]?key|cookie|authorization)[*`"']* *[:=|][*`"' ]*(?:bearer |basic )?)([^\s`"'|]{6,})"#
    );
    let masked = |found: &regex::Captures<'_>| {
        let is_a_word = found[2].starts_with("[REDACTED")
            || found[2]
                .trim_end_matches(['.', ',', ';', ')', '*'])
                .chars()
                .all(|c| c.is_alphabetic() || c == '-');
        if is_a_word { found[0].to_owned() } else { format!("{}[scrubbed]", &found[1]) }
    };
    labelled.replace_all(text, masked).into_owned()
}

impl<'a> Tracker<'a> {
    /// Fails if it lacks credentials or trust. It makes no call.
    pub fn of(project: &'a Project, clients: &Clients) -> Result<Self, Failure> {
        match (&project.config.jira.base_url, &project.config.github.repo) {
            (Some(address), _) => Jira::new(project, clients, address).map(Self::Jira),
            (_, Some(repo)) => GitHub::new(project, clients, repo).map(Self::GitHub),
            _ => Err(Failure::usage("the project has no tracker")
                .hint("set [jira] base_url or [github] repo in the config, as `xc qa init` does")),
        }
    }

    /// Replaces the comment that has the same mark, or adds one.
    pub async fn publish(&self, key: &str, comment: &Comment) -> Result<(), Failure> {
        let published = match self {
            Self::Jira(jira) => jira.publish(key, comment).await,
            Self::GitHub(github) => github.publish(key, comment).await,
        };
        published.map_err(|failure| failure.meaning(format!("cannot comment on {key}")))
    }

    /// False if nothing had to be done. GitHub has no transitions.
    pub async fn transition(&self, key: &str, name: &str) -> Result<bool, Failure> {
        let Self::Jira(jira) = self else { return Ok(false) };
        jira.transition(key, name)
            .await
            .map_err(|failure| failure.meaning(format!("cannot move {key} to {name}")))
    }
}
