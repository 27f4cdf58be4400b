//! The logins of a suite's roles, and of no others.

mod login;
mod test_data;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::trust::PermissionKind;

use self::login::{log_in, with_csrf_header};
pub use self::test_data::shape_of;
use self::test_data::with_credentials;
use super::Job;
use super::bench::Bench;
use super::scenario::Scenario;
use super::scrub::Scrubber;
use super::step::Step;
use super::suite::{self, Suite};
use crate::config::Project;
use crate::config::qa::Strategy;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Login {
    headers: BTreeMap<String, String>,
    storage_state: Option<Value>,
    pub expires_at: Option<Timestamp>,
    /// Where the browser was sent to log in.
    pub login_path: Option<String>,
    #[serde(skip)]
    was_cached: bool,
}

/// By role.
#[derive(Default)]
pub struct Logins {
    web: BTreeMap<String, Login>,
    http: BTreeMap<String, Login>,
}

/// A role's name or email, and its password or token.
pub fn credentials<'a>(
    project: &'a Project,
    adapter: Adapter,
    role: &str,
) -> Result<[&'a str; 2], Failure> {
    let auth = &project.config.target(adapter).auth;
    let Some(variables) = auth.roles.get(role).map(|it| it.variables(role, auth.strategy)) else {
        return Err(Failure::usage(format!("[{adapter}.auth.roles] has no {role}")).hint("add it"));
    };
    let value = |variable: Option<String>| {
        variable.map_or(Ok(""), |name| {
            project.keys.get(&name).ok_or_else(|| {
                Failure::unavailable(format!("{name} is not set, and the role {role} needs it"))
                    .hint("export it, or put it in the project's .env")
            })
        })
    };
    Ok([value(variables.name)?, value(variables.secret)?])
}

/// Fails unless the credentials may go to the adapter's address.
pub fn require_trusted(project: &Project, adapter: Adapter) -> Result<(), Failure> {
    let setting = format!("{adapter}.base_url.{}", project.environment(adapter)?.0);
    project.require_trust(|asked| asked.setting == setting && asked.kind == PermissionKind::Host)
}

pub fn setup_script(project: &Project, adapter: Adapter) -> PathBuf {
    let usual = suite::shared_dir(project).join(if adapter == Adapter::Web {
        "auth-setup.ts"
    } else {
        "http-auth-setup.ts"
    });
    project
        .config
        .target(adapter)
        .auth
        .setup_script
        .as_ref()
        .map_or(usual, |script| project.root.join(script))
}

impl Logins {
    pub async fn of(
        step: &mut Step<'_>,
        bench: &Bench,
        suite: &Suite,
        scenarios: &[Scenario],
    ) -> Result<Self, Failure> {
        Self::gather(step, bench, suite, scenarios, true).await
    }

    /// For when the application has refused a login that was cached.
    pub async fn afresh(
        step: &mut Step<'_>,
        bench: &Bench,
        suite: &Suite,
        scenarios: &[Scenario],
    ) -> Result<Self, Failure> {
        Self::gather(step, bench, suite, scenarios, false).await
    }

    async fn gather(
        step: &mut Step<'_>,
        bench: &Bench,
        suite: &Suite,
        scenarios: &[Scenario],
        may_reuse: bool,
    ) -> Result<Self, Failure> {
        let (project, mut logins) = (step.job.project, Self::default());
        let signed_in = scenarios
            .iter()
            .filter(|it| !it.has("skip"))
            .flat_map(|it| it.values("role").skip(it.has("signed-out").into()));
        for role in signed_in.collect::<BTreeSet<_>>() {
            for adapter in adapters(project, suite)
                .filter(|&it| project.config.target(it).auth.roles.contains_key(role))
            {
                require_trusted(project, adapter)?;
                let login = match project.config.target(adapter).auth.strategy {
                    Strategy::WebSession => {
                        let web = match logins.web.get(role) {
                            Some(web) => web.clone(),
                            None => log_in(step, bench, Adapter::Web, role, may_reuse).await?,
                        };
                        with_csrf_header(project, web)
                    }
                    _ => log_in(step, bench, adapter, role, may_reuse).await?,
                };
                if adapter == Adapter::Web { &mut logins.web } else { &mut logins.http }
                    .insert(role.into(), login);
            }
        }
        Ok(logins)
    }

    /// Those that a scenario starts with.
    pub fn of_scenario<'a>(&'a self, scenario: &'a Scenario) -> impl Iterator<Item = &'a Login> {
        let role = scenario.values("role").next().filter(|_| !scenario.has("signed-out"));
        [&self.web, &self.http].into_iter().filter_map(move |logins| logins.get(role?))
    }

    pub fn were_any_cached(&self) -> bool {
        self.web.values().chain(self.http.values()).any(|login| login.was_cached)
    }

    pub fn scrubber(&self, job: &Job<'_>) -> Scrubber {
        let mut scrubber = job.scrubber.clone();
        for Login { headers, storage_state, .. } in self.web.values().chain(self.http.values()) {
            scrubber.learn(headers.values().filter_map(|value| value.rsplit(' ').next()));
            let stored = storage_state.as_ref().map(Value::to_string).unwrap_or_default();
            // Shorter values are settings such as a language.
            scrubber.learn(
                pattern!(r#""value":"([^"\\]{12,})""#)
                    .captures_iter(&stored)
                    .map(|found| found[1].to_owned()),
            );
        }
        scrubber
    }

    /// What `harness/session.ts` describes.
    pub fn session(
        &self,
        project: &Project,
        suite: &Suite,
        scenarios: &[Scenario],
    ) -> Result<Value, Failure> {
        let mut session = json!({"origins": []});
        let mut origins = Vec::new();
        for adapter in adapters(project, suite) {
            require_trusted(project, adapter)?;
            let (address, roles) = (
                project.environment(adapter)?.1,
                if adapter == Adapter::Web { &self.web } else { &self.http },
            );
            origins.extend(
                [address]
                    .into_iter()
                    .chain(&project.config.target(adapter).allowed_origins)
                    .map(|url| url.origin()),
            );
            session[adapter.to_string()] = json!({"baseURL": address, "roles": roles});
        }
        session["origins"] = origins.into();
        let data = json!(project.config.target(suite.adapter).test_data);
        let part = |scenario: &Scenario| {
            let roles: Vec<&str> = scenario.values("role").collect();
            Ok(json!({
                "title": scenario.stem(),
                "isOutline": scenario.is_an_outline(),
                "isSignedOut": scenario.has("signed-out"),
                "isSkipped": scenario.has("skip"),
                "data": with_credentials(&data, &|role| roles.contains(&role).then(|| credentials(project, suite.adapter, role)))?,
                "roles": roles,
            }))
        };
        session["scenarios"] = scenarios.iter().map(part).collect::<Result<_, Failure>>()?;
        Ok(session)
    }
}

/// Its own, and the API for browser tests that call it.
fn adapters(project: &Project, suite: &Suite) -> impl Iterator<Item = Adapter> {
    let calls_the_api = suite.adapter == Adapter::Web
        && project.environment(Adapter::Http).is_ok()
        && suite.code.values().any(|text| pattern!(r"\brequest(?:As)?\b").is_match(text));
    [suite.adapter].into_iter().chain(calls_the_api.then_some(Adapter::Http))
}
