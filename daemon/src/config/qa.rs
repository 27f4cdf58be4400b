//! The tables of `config.toml` for trackers and acceptance tests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xchecker_protocol::Failure;
use xchecker_protocol::qa::Adapter;
use xchecker_protocol::verdict::Confidence;

use super::values::{Bounded, Period, Repository, Url};
use super::{Config, Project};

pub const AUTH_KEY: &str = "XCHECKER_AUTH_KEY";
pub const JIRA_EMAIL: &str = "JIRA_EMAIL";
pub const JIRA_TOKEN: &str = "JIRA_API_TOKEN";
pub const GITHUB_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];

table!(Jira {
    base_url: Option<Url>,
    /// Empty means any.
    project_keys: Vec<String>,
    fields: JiraFields,
    /// Unset, it is Cloud if there is a `JIRA_EMAIL`.
    deployment: Option<Deployment>,
});

table!(JiraFields {
    story: String = "description".into(),
    acceptance_criteria: Option<String>,
});

table!(GitHub {
    repo: Option<Repository>,
    api_url: Url = Url::trusted("https://api.github.com"),
});

table!(
    /// `[web]` or `[http]`.
    Target {
        /// By environment.
        base_url: BTreeMap<String, Url>,
        default_env: Option<String>,
        /// An OpenAPI document's path or URL.
        spec: Option<String>,
        allowed_origins: Vec<Url>,
        auth: Auth,
        test_data: BTreeMap<String, Value>,
    }
);

table!(Auth {
    strategy: Strategy = Strategy::None,
    ttl: Period = Period(SignedDuration::from_hours(8)),
    refresh_buffer: Period = Period(SignedDuration::from_mins(30)),
    setup_script: Option<PathBuf>,
    api_key_header: String = "X-API-Key".into(),
    csrf_cookie: Option<String>,
    csrf_header: String = "X-CSRF-Token".into(),
    roles: BTreeMap<String, Role>,
});

table!(Role {
    env_email: Option<String>,
    env_password: Option<String>,
    token_env: Option<String>,
    user_env: Option<String>,
    pass_env: Option<String>,
    token_url: Option<Url>,
    client_id_env: Option<String>,
    client_secret_env: Option<String>,
    scope: Option<String>,
});

table!(Ai {
    live_page_snapshot: bool = true,
    confidence_threshold: Confidence = Confidence::Medium,
    max_retries: Repairs,
    heal: bool = true,
});

table!(Repairs {
    typecheck: Bounded<0, 5> = Bounded(2),
    lint: Bounded<0, 5> = Bounded(2),
    validate_feature: Bounded<0, 5> = Bounded(2),
});

table!(Run {
    /// It wins over each `default_env`.
    env: Option<String>,
    retries: Bounded<0, 10> = Bounded(2),
    timeout: Bounded<10, 86_400> = Bounded(1800),
    auto_impact: AutoImpact,
});

table!(AutoImpact { enabled: bool = true, threshold: f64 = 8.0 });

table!(Coverage {
    stale_after_days: Bounded<1, 3650> = Bounded(30),
    critical_areas: Vec<String>,
    auto_snapshot_on_coverage: bool = true,
});

table!(Graph {
    redaction_rules: Redaction = Redaction::Default,
    /// By the start of a route, which begins with `/`, or of a file's path.
    areas: BTreeMap<String, String>,
});

table!(Reporting {
    language: Language = Language::English,
    post_comment: bool = true,
    transition: Transitions,
    artifact_links: Links = Links::Git,
});

table!(Transitions {
    on_pass: Option<String>,
    on_fail: Option<String>,
});

words!(Deployment { Cloud = "cloud", DataCenter = "data-center" });
words!(Language { English = "en", Vietnamese = "vi" });
words!(Links { Git = "git", Local = "local" });
words!(Redaction { Default = "default", Strict = "strict", Off = "off" });
words!(Strategy {
    StorageState = "storageState" | "storage_state",
    ApiToken = "apiToken" | "api_token",
    Bearer = "bearer",
    ApiKey = "apiKey" | "api_key",
    Basic = "basic",
    ClientCredentials = "oauth-cc" | "oauth_cc",
    WebSession = "webSession" | "web_session",
    Custom = "custom",
    None = "none",
});

pub fn problem_with_area(area: &str) -> Option<String> {
    let is_a_slug = pattern!(r"^[a-z0-9]+(?:-[a-z0-9]+)*$").is_match(area);
    (!is_a_slug).then(|| format!("the area {area:?} is not a slug such as user-settings"))
}

/// The variables of one role.
pub struct Variables {
    /// Who it is: an email, a user or a client's id.
    pub name: Option<String>,
    pub secret: Option<String>,
}

/// `TEST_<ROLE>`.
pub fn variable_prefix(role: &str) -> String {
    format!("TEST_{}", role.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

impl Role {
    /// Those that the config does not name are `TEST_<ROLE>_…`.
    pub fn variables(&self, role: &str, strategy: Strategy) -> Variables {
        let prefix = variable_prefix(role);
        let named = |given: &[&Option<String>], suffix: &str| {
            given
                .iter()
                .find_map(|&name| name.clone())
                .or_else(|| Some(format!("{prefix}_{suffix}")))
        };
        let (user, password) =
            ([&self.user_env, &self.env_email], [&self.pass_env, &self.env_password]);
        let (name, secret) = match strategy {
            Strategy::StorageState => (named(&user, "EMAIL"), named(&password, "PWD")),
            Strategy::Custom if self.token_env.is_some() => {
                (self.user_env.clone(), self.token_env.clone())
            }
            Strategy::Basic | Strategy::Custom => (named(&user, "USER"), named(&password, "PWD")),
            Strategy::ApiToken | Strategy::Bearer | Strategy::ApiKey => {
                (None, named(&[&self.token_env], "TOKEN"))
            }
            Strategy::ClientCredentials => (
                named(&[&self.client_id_env], "CLIENT_ID"),
                named(&[&self.client_secret_env], "CLIENT_SECRET"),
            ),
            Strategy::WebSession | Strategy::None => (None, None),
        };
        Variables { name, secret }
    }
}

impl Target {
    pub fn is_configured(&self) -> bool {
        !self.base_url.is_empty()
    }

    pub fn all_variables(&self) -> impl Iterator<Item = Variables> {
        self.auth.roles.iter().map(|(name, role)| role.variables(name, self.auth.strategy))
    }

    pub fn variable_names(&self) -> impl Iterator<Item = String> {
        self.all_variables()
            .flat_map(|variables| variables.name.into_iter().chain(variables.secret))
    }
}

impl Config {
    pub fn target(&self, adapter: Adapter) -> &Target {
        if adapter == Adapter::Web { &self.web } else { &self.http }
    }

    /// Roles are there to be logged in.
    pub(super) fn default_the_strategies(&mut self, is_set: impl Fn(&str) -> bool) {
        let usual = [
            (&mut self.web, "web.auth.strategy", Strategy::StorageState),
            (&mut self.http, "http.auth.strategy", Strategy::Bearer),
        ];
        for (target, key, strategy) in usual {
            if !target.auth.roles.is_empty() && !is_set(key) {
                target.auth.strategy = strategy;
            }
        }
    }

    /// The default one first.
    pub fn adapters(&self) -> Vec<Adapter> {
        let configured = [Adapter::Web, Adapter::Http]
            .into_iter()
            .filter(|&adapter| self.target(adapter).is_configured());
        if self.adapters.is_empty() { configured.collect() } else { self.adapters.clone() }
    }

    pub fn openapi(&self) -> Option<&str> {
        self.http.spec.as_deref().or(self.web.spec.as_deref())
    }

    /// The variables that hold the tracker's token and the key of the auth cache.
    pub fn qa_keys(&self) -> impl Iterator<Item = &'static str> {
        let jira = self.jira.base_url.as_ref().map(|_| JIRA_TOKEN);
        let github = self.github.repo.iter().flat_map(|_| GITHUB_TOKENS);
        github.chain(jira).chain([AUTH_KEY])
    }

    /// The variables of who logs in. Test passwords are often words, so only `xc qa` scans for them.
    pub fn logins(&self) -> impl Iterator<Item = String> {
        let jira = self.jira.base_url.as_ref().map(|_| JIRA_EMAIL.to_owned());
        self.web.variable_names().chain(self.http.variable_names()).chain(jira)
    }
}

impl Project {
    /// The name of the environment in effect, and the adapter's address there.
    pub fn environment(&self, adapter: Adapter) -> Result<(&str, &Url), Failure> {
        let target = self.config.target(adapter);
        if !self.config.adapters().contains(&adapter) {
            return Err(Failure::usage(format!("the project has no {adapter} adapter"))
                .hint(format!("`xc qa init` sets one up; it needs a [{adapter}] base_url, and its name in any `adapters`")));
        }
        let only = target.base_url.keys().next().filter(|_| target.base_url.len() == 1);
        let name = self.config.run.env.as_ref().or(target.default_env.as_ref()).or(only);
        let found = name.and_then(|name| target.base_url.get_key_value(name));
        found.map(|(name, url)| (name.as_str(), url)).ok_or_else(|| {
            let known: Vec<&str> = target.base_url.keys().map(String::as_str).collect();
            let problem = name.map_or_else(
                || format!("[{adapter}] has no default_env"),
                |name| format!("[{adapter}] base_url has no environment named {name}"),
            );
            self.objection("run.env", problem)
                .hint(format!("pass --env with one of {}", known.join(", ")))
        })
    }

    /// Fails for a chosen environment that no adapter has.
    pub fn check_environment(&self) -> Result<(), Failure> {
        let adapters = self.config.adapters().into_iter().filter(|_| self.config.run.env.is_some());
        adapters
            .map(|adapter| self.environment(adapter).map(drop))
            .reduce(Result::or)
            .unwrap_or(Ok(()))
    }

    /// The environment whose verdicts count. With none, any does.
    pub fn counted_environment(&self, adapter: Option<Adapter>) -> Option<&str> {
        let configured =
            || Some(self.environment(adapter.or(self.config.adapters().first().copied())?).ok()?.0);
        self.config.run.env.as_deref().or_else(configured)
    }

    pub(super) fn check_qa(&self) -> Result<(), Failure> {
        let config = &self.config;
        if config.jira.base_url.is_some() && config.github.repo.is_some() {
            return Err(self
                .objection("github.repo", "both [jira] and [github] are configured")
                .hint("keep one"));
        }
        if let Some(adapter) =
            config.adapters.iter().find(|&&adapter| !config.target(adapter).is_configured())
        {
            return Err(self
                .objection(
                    "adapters",
                    format!("adapters has {adapter}, but [{adapter}] has no base_url"),
                )
                .hint("give it one, as in base_url.staging = \"https://…\""));
        }
        let critical =
            config.coverage.critical_areas.iter().map(|it| ("coverage.critical_areas", it));
        for (key, area) in critical.chain(config.graph.areas.values().map(|it| ("graph.areas", it)))
        {
            if let Some(problem) = problem_with_area(area) {
                return Err(self
                    .objection(key, problem)
                    .hint("write it in lower case, with hyphens"));
            }
        }
        for (table, target, unfit) in [
            ("web", &config.web, Strategy::WebSession),
            ("http", &config.http, Strategy::StorageState),
        ] {
            if let Some(name) =
                target.default_env.as_ref().filter(|name| !target.base_url.contains_key(*name))
            {
                return Err(self
                    .objection(
                        &format!("{table}.default_env"),
                        format!("[{table}] base_url has no environment named {name}"),
                    )
                    .hint(format!("add base_url.{name}, or name another")));
            }
            if target.auth.strategy == unfit {
                return Err(self.objection(&format!("{table}.auth.strategy"), format!("{unfit} is not a strategy of [{table}]"))
                    .hint("[web] logs in with storageState, and [http] borrows that login with webSession"));
            }
        }
        Ok(())
    }
}
