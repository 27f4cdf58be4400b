//! Sets a project up for acceptance tests. It adds to files, and replaces nothing in them.

use std::path::Path;

use minijinja::context;
use minijinja::value::Serde;
use xchecker_protocol::Failure;
use xchecker_protocol::qa::{QaSetup, Scaffold};

use super::bench::{TSCONFIG, TYPES, Tools};
use super::{auth, vault};
use crate::config::qa::{AUTH_KEY, JIRA_TOKEN, Strategy, variable_prefix};
use crate::config::{Project, toml_file};
use crate::store::{StoreError, files};

/// `load` reads the config as it then is.
pub fn init(
    project: &Project,
    setup: &QaSetup,
    load: impl Fn() -> Result<Project, Failure>,
) -> Result<Scaffold, Failure> {
    let (mut done, config) = (Scaffold::default(), project.config_file());
    let has_tracker =
        project.config.jira.base_url.is_some() || project.config.github.repo.is_some();
    let before = files::read(&config)?;
    let written = toml_file::<toml::Table>(&config, "config.toml", "config")?.unwrap_or_default().1;
    let has = |table: &str| written.contains_key(table);
    let is_trackerless = !has_tracker && !has("jira") && !has("github");
    let new = QaSetup {
        jira: setup.jira.clone().filter(|_| is_trackerless),
        github_repo: setup.github_repo.clone().filter(|_| is_trackerless),
        web: setup.web.clone().filter(|_| !has("web")),
        http: setup.http.clone().filter(|_| !has("http")),
    };
    let is_missing = |place: &&String| !place.contains("://") && !project.root.join(place).exists();
    let missing = new.http.as_ref().map(|http| &http.openapi).filter(is_missing);
    done.warnings.extend(missing.map(|place| {
        format!("there is no OpenAPI document at {place}; if you have one, name it in [http] spec")
    }));
    if new.jira.as_ref().is_some_and(|jira| jira.base_url.is_none()) {
        done.warnings.push("tickets cannot be fetched until [jira] has a base_url".into());
    }
    append(&config, &tables(&new, missing.is_none())?, &mut done)?;
    let configured = load().map_err(|failure| {
        let _ = files::write(&config, before.as_deref().unwrap_or_default());
        Failure { location: None, ..failure }.hint("correct that answer; the config is as it was")
    })?;
    if project.attended {
        configured.trust_new_powers(&project.powers())?;
    }
    playwright_project(&configured, &mut done)?;
    variables(&configured, &mut done)?;
    let workflow = project.root.join(".github/workflows/xchecker-graph.yml");
    append(
        &workflow,
        if workflow.exists() { "" } else { include_str!("scaffold/graph.yml") },
        &mut done,
    )?;
    done.install_in = Tools::find(&configured).is_err().then(|| project.state_dir.clone());
    Ok(done)
}

fn tables(setup: &QaSetup, has_openapi: bool) -> Result<String, Failure> {
    let mut templates =
        crate::spec::templates(&[("config", include_str!("scaffold/config.toml.j2"))]);
    templates.add_filter("toml", |text: &str| toml::Value::from(text).to_string());
    templates.add_filter("key", |text: &str| {
        if pattern!(r"^[A-Za-z0-9_-]+$").is_match(text) {
            text.into()
        } else {
            toml::Value::from(text).to_string()
        }
    });
    templates.add_filter("variable", variable_prefix);
    let rendered = templates
        .get_template("config")
        .and_then(|template| template.render(context! { setup => Serde(setup), has_openapi }));
    rendered
        .map(|text| text.trim_start().to_owned())
        .map_err(|error| Failure::failed(error.to_string()))
}

fn playwright_project(project: &Project, done: &mut Scaffold) -> Result<(), Failure> {
    let own = [
        ("package.json", include_str!("scaffold/package.json")),
        ("playwright.config.ts", include_str!("scaffold/playwright.config.ts")),
        ("tsconfig.json", TSCONFIG),
        ("shared/qa.d.ts", TYPES),
    ];
    let scripted = project.config.adapters().into_iter().filter(|&it| {
        matches!(project.config.target(it).auth.strategy, Strategy::StorageState | Strategy::Custom)
    });
    let scripts = scripted.map(|adapter| match adapter {
        xchecker_protocol::qa::Adapter::Web => {
            (auth::setup_script(project, adapter), include_str!("scaffold/auth-setup.ts"))
        }
        xchecker_protocol::qa::Adapter::Http => {
            (auth::setup_script(project, adapter), include_str!("scaffold/http-auth-setup.ts"))
        }
    });
    for (path, text) in
        own.map(|(name, text)| (project.state_dir.join(name), text)).into_iter().chain(scripts)
    {
        let is_ours_to_make = !path.exists()
            && path.starts_with(&project.state_dir)
            && path.components().all(|part| part.as_os_str() != "..");
        append(&path, if is_ours_to_make { text } else { "" }, done)?;
    }
    add_lines(&project.state_dir.join(".gitignore"), ["node_modules/".into()], done)
}

fn variables(project: &Project, done: &mut Scaffold) -> Result<(), Failure> {
    let jira = project.config.jira.base_url.as_ref().map(|_| JIRA_TOKEN.to_owned());
    let names: Vec<String> = project.config.logins().chain(jira).collect();
    add_lines(
        &project.root.join(".env.example"),
        names.iter().map(String::as_str).chain([AUTH_KEY]).map(|name| format!("{name}=")),
        done,
    )?;
    add_lines(&project.root.join(".gitignore"), [".env".into()], done)?;
    let dotenv = project.root.join(".env");
    if project.keys.get(AUTH_KEY).is_none() {
        if !dotenv.exists() {
            files::stage(&dotenv, b"", Some(0o600))?;
            files::publish(&dotenv, None)?;
        }
        append(&dotenv, &format!("{AUTH_KEY}={}\n", vault::new_key()?), done)?;
    }
    done.unset = names.into_iter().filter(|name| project.keys.get(name).is_none()).collect();
    Ok(())
}

/// Adds those that no line of the file has, or for `NAME=` begins with.
fn add_lines(
    path: &Path,
    lines: impl IntoIterator<Item = String>,
    done: &mut Scaffold,
) -> Result<(), Failure> {
    let text = files::read_text(path)?.unwrap_or_default();
    let has = |line: &str| {
        text.lines()
            .map(|own| own.trim().trim_start_matches('/'))
            .any(|own| own == line || line.ends_with('=') && own.starts_with(line))
    };
    append(
        path,
        &lines.into_iter().filter(|line| !has(line)).map(|line| line + "\n").collect::<String>(),
        done,
    )
}

fn append(path: &Path, added: &str, done: &mut Scaffold) -> Result<(), Failure> {
    if added.trim().is_empty() {
        done.kept.extend(path.exists().then(|| path.to_owned()));
        return Ok(());
    }
    let old = files::read(path)?;
    let text = str::from_utf8(old.as_deref().unwrap_or_default())
        .map_err(|_| StoreError::NotText(path.to_owned()))?;
    files::write_seen(
        path,
        old.as_deref(),
        crate::store::additions::appended(text, added).as_bytes(),
    )?;
    done.changed.push(path.to_owned());
    Ok(())
}
