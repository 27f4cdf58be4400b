//! `xc qa init`.

use xchecker_protocol::Failure;
use xchecker_protocol::api::ApiClient;
use xchecker_protocol::qa::{HttpSetup, JiraSetup, QaSetup, Scaffold, WebSetup};

use crate::app::App;
use crate::commands::Exit;
use crate::commands::init::{Editor, agents};
use crate::{input, render};

const SHAPES: [&str; 3] = ["web", "api", "mixed"];
const TRACKERS: [&str; 3] = ["jira", "github", "none"];
const STRATEGIES: [&str; 7] =
    ["bearer", "apiKey", "basic", "oauth-cc", "webSession", "custom", "none"];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Take the default for whatever has no flag, instead of asking
    #[arg(short, long)]
    yes: bool,
    /// What is tested [default: web]
    #[arg(long, value_parser = SHAPES)]
    shape: Option<String>,
    /// Where tickets are [default: jira]
    #[arg(long, value_parser = TRACKERS)]
    tracker: Option<String>,
    /// The coding agents to tell of `xc mcp` [default: those that the project uses, or else all]
    #[arg(long, value_name = "NAME", value_enum, value_delimiter = ',')]
    editor: Vec<Editor>,
    /// Jira's address
    #[arg(long, visible_alias = "ju", value_name = "URL")]
    jira_base_url: Option<String>,
    /// Jira's project keys, such as PROJ,OPS
    #[arg(long, visible_alias = "pk", value_name = "KEYS")]
    project_keys: Option<String>,
    /// The field with the story [default: description]
    #[arg(long, visible_alias = "sf", value_name = "FIELD")]
    story_field: Option<String>,
    /// The field with the criteria, if they have their own
    #[arg(long, visible_alias = "ac", value_name = "FIELD")]
    ac_field: Option<String>,
    /// The repository whose issues are the tickets
    #[arg(long, visible_alias = "gr", value_name = "OWNER/REPO")]
    github_repo: Option<String>,
    /// The web application's address [default: http://localhost:3000]
    #[arg(long, visible_alias = "su", value_name = "URL")]
    staging_url: Option<String>,
    /// Its users log in, which is the default
    #[arg(long, overrides_with = "no_auth_enabled")]
    auth_enabled: bool,
    /// They do not
    #[arg(long)]
    no_auth_enabled: bool,
    /// Their roles [default: admin,regular]
    #[arg(long, visible_alias = "ro")]
    roles: Option<String>,
    /// The API's address [default: the web application's]
    #[arg(long, visible_alias = "au", value_name = "URL")]
    api_base_url: Option<String>,
    /// Its OpenAPI document's path or URL [default: ./openapi.yaml]
    #[arg(long, visible_alias = "op", value_name = "PATH")]
    openapi_path: Option<String>,
    /// How its clients authenticate [default: bearer]
    #[arg(long, visible_alias = "as", value_parser = STRATEGIES, value_name = "STRATEGY")]
    auth_strategy: Option<String>,
    /// Their roles [default: user]
    #[arg(long, visible_alias = "hr", value_name = "ROLES")]
    http_roles: Option<String>,
}

struct Interview {
    takes_defaults: bool,
}

impl Interview {
    /// With `choices`, it asks until it gets one of them.
    async fn ask(
        &self,
        given: Option<String>,
        (flag, question): (&str, &str),
        default: &str,
        choices: &[&str],
    ) -> Result<String, Failure> {
        if given.is_some() || self.takes_defaults {
            return Ok(given.unwrap_or_else(|| default.into()).trim().to_owned());
        } else if input::stdin_is_piped() {
            return Err(Failure::usage(format!("there is no terminal to ask: {question}"))
                .hint(format!("pass --{flag}, or --yes for the defaults")));
        }
        let listed =
            if choices.is_empty() { String::new() } else { format!(" ({})", choices.join(", ")) };
        let offered = if default.is_empty() { String::new() } else { format!(" [{default}]") };
        loop {
            let typed = input::line(&format!("{question}{listed}{offered}: "))
                .await
                .ok_or_else(Failure::cancelled)?;
            match choices
                .iter()
                .find(|choice| choice.to_lowercase().starts_with(&typed.to_lowercase()))
            {
                _ if typed.is_empty() => return Ok(default.into()),
                Some(&choice) => return Ok(choice.into()),
                None if choices.is_empty() => return Ok(typed),
                None => {}
            }
        }
    }
}

fn list(typed: &str) -> Vec<String> {
    typed.split([',', ' ']).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn unless_empty(typed: String) -> Option<String> {
    Some(typed).filter(|typed| !typed.is_empty())
}

async fn answers(args: Args) -> Result<QaSetup, Failure> {
    const LOCAL: &str = "http://localhost:3000";
    let (user, mut setup) = (Interview { takes_defaults: args.yes }, QaSetup::default());
    let is_of_jira = args.jira_base_url.is_some()
        || args.project_keys.is_some()
        || args.story_field.is_some()
        || args.ac_field.is_some();
    let is_of_web = args.staging_url.is_some()
        || args.roles.is_some()
        || args.auth_enabled
        || args.no_auth_enabled;
    let is_of_http = args.api_base_url.is_some()
        || args.openapi_path.is_some()
        || args.auth_strategy.is_some()
        || args.http_roles.is_some();
    let shape = SHAPES[usize::from(is_of_http) + usize::from(is_of_http && is_of_web)];
    let shape = user.ask(args.shape, ("shape", "What is tested"), shape, &SHAPES).await?;
    let tracker = TRACKERS[usize::from(args.github_repo.is_some())];
    let tracker =
        user.ask(args.tracker, ("tracker", "Where tickets are"), tracker, &TRACKERS).await?;
    let strays = [
        (is_of_jira && tracker != "jira", "Jira's flags need --tracker jira"),
        (args.github_repo.is_some() && tracker != "github", "--github-repo needs --tracker github"),
        (is_of_web && shape == "api", "the web application's flags need --shape web or mixed"),
        (is_of_http && shape == "web", "the API's flags need --shape api or mixed"),
    ];
    if let Some((_, problem)) = strays.into_iter().find(|(is_so, _)| *is_so) {
        return Err(Failure::usage(problem).hint("change that, or leave them out"));
    }
    if tracker == "jira" {
        setup.jira = Some(JiraSetup {
            base_url: unless_empty(
                user.ask(args.jira_base_url, ("jira-base-url", "Jira's address"), "", &[]).await?,
            ),
            project_keys: list(
                &user
                    .ask(args.project_keys, ("project-keys", "Its project keys"), "", &[])
                    .await?
                    .to_uppercase(),
            ),
            story_field: user
                .ask(
                    args.story_field,
                    ("story-field", "The field with the story"),
                    "description",
                    &[],
                )
                .await?,
            criteria_field: unless_empty(
                user.ask(
                    args.ac_field,
                    ("ac-field", "The field with the criteria, if any"),
                    "",
                    &[],
                )
                .await?,
            ),
        });
    } else if tracker == "github" {
        setup.github_repo = Some(
            user.ask(args.github_repo, ("github-repo", "The repository, as owner/name"), "", &[])
                .await?,
        );
    }
    if shape != "api" {
        let base_url = user
            .ask(args.staging_url, ("staging-url", "The web application's address"), LOCAL, &[])
            .await?;
        let logs_in = (args.auth_enabled || args.no_auth_enabled || args.roles.is_some())
            .then(|| if args.no_auth_enabled { "no" } else { "yes" }.into());
        let roles = match &*user
            .ask(logs_in, ("auth-enabled", "Do its users log in"), "yes", &["yes", "no"])
            .await?
        {
            "yes" => {
                list(&user.ask(args.roles, ("roles", "Their roles"), "admin,regular", &[]).await?)
            }
            _ => Vec::new(),
        };
        setup.web = Some(WebSetup { base_url, roles });
    }
    if shape != "web" {
        let usual = setup.web.as_ref().map_or(LOCAL, |web| &web.base_url);
        let base_url =
            user.ask(args.api_base_url, ("api-base-url", "The API's address"), usual, &[]).await?;
        let openapi = user
            .ask(args.openapi_path, ("openapi-path", "Its OpenAPI document"), "./openapi.yaml", &[])
            .await?;
        let strategy = user
            .ask(
                args.auth_strategy,
                ("auth-strategy", "How its clients authenticate"),
                "bearer",
                &STRATEGIES,
            )
            .await?;
        let roles = if strategy == "none" {
            String::new()
        } else {
            user.ask(args.http_roles, ("http-roles", "Their roles"), "user", &[]).await?
        };
        setup.http = Some(HttpSetup { base_url, openapi, strategy, roles: list(&roles) });
    }
    Ok(setup)
}

pub async fn run(app: &App, mut args: Args) -> Exit {
    let mut editors = std::mem::take(&mut args.editor);
    if editors.is_empty() {
        let signs = [
            (Editor::Claude, ".claude"),
            (Editor::Claude, "CLAUDE.md"),
            (Editor::Cursor, ".cursor"),
            (Editor::Codex, ".codex"),
        ];
        editors.extend(
            signs
                .iter()
                .filter(|(_, name)| app.location.project_root.join(name).exists())
                .map(|(editor, _)| editor),
        );
        editors.extend(editors.is_empty().then_some(Editor::All));
    }
    let (setup, daemon) = (answers(args).await?, app.daemon().await?);
    let has_pages = setup.web.is_some();
    let mut done = daemon.init_qa(setup, app.caller()).await?;
    match daemon.register(agents(&editors), app.caller()).await {
        Ok(registered) => done.changed.extend(registered.changed),
        Err(error) => done.warnings.push(Failure::from(error).with_hint()),
    }
    done.warnings.iter().for_each(|warning| render::warn(warning));
    app.output.result("qa-init-json.v1", &done, || summary(app, &done, has_pages))
}

fn summary(app: &App, done: &Scaffold, has_pages: bool) -> String {
    let files = [("Wrote", &done.changed), ("Kept ", &done.kept)].into_iter();
    let files = files.flat_map(|(verb, paths)| {
        paths.iter().map(move |path| format!("{verb} {}\n", app.output.path(path)))
    });
    let script = done.changed.iter().find(|path| path.to_string_lossy().ends_with("auth-setup.ts"));
    let steps = [
        done.install_in.as_ref().map(|folder| {
            let browser = if has_pages { " && npx playwright install chromium" } else { "" };
            format!("(cd {} && npm install{browser})", app.output.path(folder))
        }),
        (!done.unset.is_empty()).then(|| format!("in .env, set {}", render::listed(&done.unset))),
        script.map(|script| format!("fit {} to your login", app.output.path(script))),
        Some("xc doctor --strict".into()),
        Some("xc qa run <ticket or spec>".into()),
    ];
    let steps =
        steps.into_iter().flatten().zip(1..).map(|(step, number)| format!("  {number}. {step}\n"));
    format!("{}Next:\n{}", files.collect::<String>(), steps.collect::<String>())
}
