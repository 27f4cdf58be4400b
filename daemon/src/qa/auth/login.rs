//! Logs one role in by its strategy, or takes its login from the vault.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::qa::Adapter;

use super::{Login, credentials, require_trusted, setup_script};
use crate::config::Project;
use crate::config::qa::{AUTH_KEY, Role, Strategy};
use crate::net;
use crate::qa::bench::Bench;
use crate::qa::step::Step;
use crate::qa::vault::Vault;
use crate::qa::{Job, classify};

pub async fn log_in(
    step: &mut Step<'_>,
    bench: &Bench,
    adapter: Adapter,
    role: &str,
    may_reuse: bool,
) -> Result<Login, Failure> {
    let project = step.job.project;
    require_trusted(project, adapter)?;
    let (auth, [name, secret]) =
        (&project.config.target(adapter).auth, credentials(project, adapter, role)?);
    match auth.strategy {
        Strategy::None | Strategy::WebSession => return Ok(Login::default()),
        Strategy::Bearer | Strategy::ApiToken => {
            return Ok(with_header("Authorization", format!("Bearer {secret}")));
        }
        Strategy::ApiKey => return Ok(with_header(&auth.api_key_header, secret.into())),
        Strategy::Basic => {
            return Ok(with_header(
                "Authorization",
                format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{secret}"))),
            ));
        }
        Strategy::StorageState | Strategy::Custom | Strategy::ClientCredentials => {}
    }
    let (vault, (env, address), now) =
        (Vault::of(project)?, project.environment(adapter)?, Timestamp::now());
    let script = std::fs::read_to_string(setup_script(project, adapter)).ok();
    // A change to any of these makes the cached login unreadable.
    let (slot, binding) = (
        format!("{adapter} {env} {role}"),
        json!([address, auth.strategy, auth.ttl, auth.roles[role], name, secret, script])
            .to_string(),
    );
    let cached = vault
        .as_ref()
        .filter(|_| may_reuse)
        .and_then(|vault| serde_json::from_slice::<Login>(&vault.open(&slot, &binding)?).ok());
    if let Some(cached) = cached
        .filter(|it| it.expires_at.is_some_and(|at| at.duration_since(now) > auth.refresh_buffer.0))
    {
        return Ok(Login { was_cached: true, ..cached });
    }
    step.doing(format!("logging in as {role}"));
    let logged_in = match auth.strategy {
        Strategy::ClientCredentials => {
            step.unless_cancelled(by_client_credentials(
                step.job,
                (adapter, role, &auth.roles[role]),
                [name, secret],
            ))
            .await
        }
        _ => by_script(step, bench, adapter, role, [name, secret]).await,
    };
    let mut login = logged_in.map_err(|failure| {
        failure
            .map_text(|text| step.job.scrubber.scrub(text))
            .meaning(format!("cannot log in as {role}"))
    })?;
    let of_token = login.headers.values().filter_map(|value| classify::expiry_of_token(value));
    login.expires_at = of_token.chain(login.expires_at).chain(now.checked_add(auth.ttl.0)).min();
    match vault {
        Some(vault) => vault.seal(&slot, &binding, json!(login).to_string().into_bytes())?,
        None => step.warn(format!("{AUTH_KEY} is not set, so logins are not cached")),
    }
    Ok(login)
}

fn with_header(name: &str, value: String) -> Login {
    Login {
        expires_at: classify::expiry_of_token(&value),
        headers: [(name.to_owned(), value)].into(),
        ..Login::default()
    }
}

pub fn with_csrf_header(project: &Project, mut login: Login) -> Login {
    let auth = &project.config.http.auth;
    let mut cookies =
        login.storage_state.iter().flat_map(|state| state["cookies"].as_array()).flatten();
    let token = cookies
        .find(|cookie| cookie["name"].as_str() == auth.csrf_cookie.as_deref())
        .and_then(|cookie| cookie["value"].as_str());
    let token = token.map(|token| percent_decode_str(token).decode_utf8_lossy().into_owned());
    login.headers.extend(token.map(|token| (auth.csrf_header.clone(), token)));
    login
}

async fn by_client_credentials(
    job: &Job<'_>,
    (adapter, name, role): (Adapter, &str, &Role),
    [id, secret]: [&str; 2],
) -> Result<Login, Failure> {
    let setting = format!("{adapter}.auth.roles.{name}.token_url");
    let url = role
        .token_url
        .as_ref()
        .ok_or_else(|| Failure::usage(format!("{setting} is not set")).hint("oauth-cc needs it"))?;
    job.project.require_trust(|asked| asked.setting == setting)?;
    let encoded = |value: &str| utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    let scope =
        role.scope.as_ref().map(|scope| format!("&scope={}", encoded(scope))).unwrap_or_default();
    let form = format!(
        "grant_type=client_credentials&client_id={}&client_secret={}{scope}",
        encoded(id),
        encoded(secret)
    );
    let request = job.engine.clients.get(url, &job.project.env)?.post(url.0.clone()).body(form);
    let response = net::send(
        request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(ACCEPT, "application/json"),
    )
    .await?;
    let status = response.status();
    let answer: Value = serde_json::from_str(&net::read_body(response).await).unwrap_or_default();
    let token = answer["access_token"].as_str().ok_or_else(|| {
        Failure::unavailable(format!(
            "the token endpoint answered {status} {}",
            answer["error"].as_str().unwrap_or_default()
        ))
        .hint("check the client's id, secret and scope")
    })?;
    let expires_at = answer["expires_in"]
        .as_i64()
        .and_then(|seconds| Timestamp::now().checked_add(SignedDuration::from_secs(seconds)).ok());
    Ok(Login { expires_at, ..with_header("Authorization", format!("Bearer {token}")) })
}

async fn by_script(
    step: &Step<'_>,
    bench: &Bench,
    adapter: Adapter,
    role: &str,
    [name, secret]: [&str; 2],
) -> Result<Login, Failure> {
    let (project, script) = (step.job.project, setup_script(step.job.project, adapter));
    if !script.is_file() {
        return Err(Failure::usage(format!("there is no script at {}", script.display()))
            .hint(format!("`xc qa init` writes one; or correct [{adapter}.auth] setup_script")));
    }
    let login = json!({"script": script, "adapter": adapter, "role": role, "name": name, "secret": secret, "baseURL": project.environment(adapter)?.1});
    let report = bench
        .playwright(
            step,
            "harness/login.ts",
            &json!({"login": login, "origins": [], "scenarios": []}),
            &[],
        )
        .await?;
    let found = report.cases.first().and_then(|case| serde_json::from_str(&case.seen.login).ok());
    found.ok_or_else(|| {
        let error = report.cases.first().map(|case| &case.error).or(report.errors.first());
        Failure::unavailable(classify::excerpt(
            error.map_or("", String::as_str),
            &step.job.scrubber,
        ))
        .at(script.display().to_string())
        .hint("check the role's variables, and that the script fits your login page")
    })
}
