//! Whether the project has what acceptance tests need.

use jiff::Timestamp;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::text::count;
use xchecker_protocol::{Failure, SpecId};

use super::bench::Tools;
use super::contract::Document;
use super::folder::Meta;
use super::story::Story;
use super::suite::Suite;
use super::vault::Vault;
use super::{auth, classify, feature, folder};
use crate::config::Project;
use crate::config::qa::{AUTH_KEY, Strategy};
use crate::net::{self, Clients};
use crate::store::SpecDir;
use crate::tracker::Tracker;

/// Any answer will do.
pub async fn reach(project: &Project, clients: &Clients, adapter: Adapter) -> Result<(), Failure> {
    let address = project.environment(adapter)?.1;
    match clients
        .get(address, &project.env)?
        .head(address.0.clone())
        .timeout(std::time::Duration::from_secs(30))
        .send()
        .await
    {
        // A browser may have been told to accept a certificate that we do not.
        Err(error) if !net::root_cause(&error).contains("certificate") => {
            Err(Failure::unavailable(format!(
                "cannot reach {}: {}",
                address.0,
                net::root_cause(&error)
            ))
            .hint(format!(
                "start the application, or with --env choose another address in [{adapter}] base_url"
            )))
        }
        _ => Ok(()),
    }
}

/// A role's variables are looked for when a scenario first needs them.
pub async fn require_ready(
    project: &Project,
    clients: &Clients,
    adapter: Adapter,
) -> Result<(), Failure> {
    auth::require_trusted(project, adapter)?;
    Vault::of(project)?;
    let roles = project
        .config
        .target(adapter)
        .auth
        .roles
        .keys()
        .map(|role| auth::credentials(project, adapter, role));
    roles.reduce(Result::or).transpose()?;
    reach(project, clients, adapter).await
}

/// Each check by name, for `xc doctor`. Only `thoroughly` does it call anyone.
pub async fn examine(
    project: &Project,
    clients: &Clients,
    thoroughly: bool,
    id: Option<&SpecId>,
) -> Vec<(String, Result<String, Failure>)> {
    let (config, mut checks) = (&project.config, Vec::new());
    let mut add = |name: &str, outcome| checks.push((format!("qa_{name}"), outcome));
    if config.jira.base_url.is_some() || config.github.repo.is_some() {
        add("tracker", Tracker::of(project, clients).map(|_| "it has credentials".into()));
    }
    if config.adapters().is_empty() {
        if thoroughly {
            add("setup", Meta::default().adapter(project, None).map(|it| it.to_string()));
        }
    } else {
        add(
            "playwright",
            Tools::find(project).map(|_| "Node.js, Playwright and TypeScript are installed".into()),
        );
        let unset = || {
            Failure::usage(format!("{AUTH_KEY} is not set, so logins are not cached"))
                .hint("`xc qa init` makes one")
        };
        add(
            "auth_key",
            Vault::of(project)
                .and_then(|vault| vault.ok_or_else(unset))
                .map(|_| "logins are cached, encrypted".into()),
        );
    }
    for adapter in config.adapters() {
        add(&format!("{adapter}_roles"), roles(project, adapter));
        let reached = if thoroughly { reach(project, clients, adapter).await } else { Ok(()) };
        let address =
            project.environment(adapter).map(|(env, address)| format!("{env} is {}", address.0));
        add(
            &format!("{adapter}_target"),
            reached.and(auth::require_trusted(project, adapter)).and(address),
        );
    }
    match config.openapi() {
        Some(place) if thoroughly || !place.contains("://") => {
            let document = Document::required(project, clients).await;
            add(
                "openapi",
                document.map(|it| {
                    format!("{place} has {}", count(it.operations().count(), "operation"))
                }),
            );
        }
        // An API can be tested without one.
        None if config.http.is_configured() && !thoroughly => {
            add("openapi", Document::required(project, clients).await.map(|_| String::new()))
        }
        _ => {}
    }
    id.into_iter().for_each(|id| add("story", story(project, id)));
    checks
}

fn roles(project: &Project, adapter: Adapter) -> Result<String, Failure> {
    let auth = &project.config.target(adapter).auth;
    for role in auth.roles.keys() {
        let [_, secret] = auth::credentials(project, adapter, role)?;
        if let Some(at) = classify::expiry_of_token(secret).filter(|&at| at < Timestamp::now()) {
            return Err(Failure::unavailable(format!("the token of {role} ran out at {at:.0}"))
                .hint("get a new one"));
        }
    }
    let script = auth::setup_script(project, adapter);
    if matches!(auth.strategy, Strategy::StorageState | Strategy::Custom) && !script.is_file() {
        return Err(Failure::usage(format!("there is no script at {}", script.display()))
            .hint("`xc qa init` writes one"));
    }
    Ok(format!("{} by {}", count(auth.roles.len(), "role"), auth.strategy))
}

fn story(project: &Project, id: &SpecId) -> Result<String, Failure> {
    let spec = SpecDir::existing(&project.state_dir, id)?;
    let criteria = Story::of(&spec)?.criteria.len();
    let suite = Suite::read(project, &spec, None)?;
    feature::require_current(&suite)?;
    let scenarios = match (suite.code.contains_key(folder::TESTS), suite.features.is_empty()) {
        (true, _) => suite.runnable(project)?,
        (false, false) => suite.scenarios(project)?,
        (false, true) => Vec::new(),
    };
    Ok(format!("{id} has {criteria} criteria and {}", count(scenarios.len(), "scenario")))
}
