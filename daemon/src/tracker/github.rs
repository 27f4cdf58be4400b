//! GitHub's issues, with a token or through the login of its `gh` program.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::ticket::{Link, Person, Ticket};

use super::api::{Api, Reply, items, not_a_ticket, text};
use super::comment::Comment;
use crate::config::qa::GITHUB_TOKENS;
use crate::config::{Project, Repository};
use crate::net::{Clients, MAX_BODY_BYTES};
use crate::process::{self, Running};

const MAX_PAGES: usize = 100;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct GitHub<'a> {
    project: &'a Project,
    issues: String,
    way: Way,
}

enum Way {
    Token(Api),
    Program(PathBuf),
}

impl<'a> GitHub<'a> {
    pub fn new(
        project: &'a Project,
        clients: &Clients,
        repo: &Repository,
    ) -> Result<Self, Failure> {
        let base = &project.config.github.api_url;
        let token =
            GITHUB_TOKENS.iter().find_map(|name| project.keys.get(name).or(project.env.get(name)));
        // Those tokens are for github.com, and `gh` knows the one for another host.
        let is_elsewhere = project.env.get("GH_HOST").is_some_and(|host| host != "github.com");
        let way = match token.filter(|_| !is_elsewhere || project.is_set("github.api_url")) {
            Some(token) => {
                project.require_trust(|asked| asked.setting == "github.api_url")?;
                let client = clients.get(base, &project.env)?;
                Way::Token(Api {
                    client,
                    base: base.clone(),
                    authorization: format!("Bearer {token}"),
                })
            }
            None if project.is_set("github.api_url") => {
                return Err(Failure::unavailable("[github] api_url needs a token")
                    .hint("set GITHUB_TOKEN, or remove api_url and let gh use GH_HOST"));
            }
            None => Way::Program(
                process::find("gh".as_ref(), &project.env, &project.temp_dir).ok_or_else(|| {
                    Failure::unavailable("there is no way in to GitHub")
                        .hint("set GITHUB_TOKEN, or install the gh program and run `gh auth login`")
                })?,
            ),
        };
        Ok(Self { project, issues: format!("repos/{}/issues", repo.0), way })
    }

    pub async fn ticket(&self, key: &str) -> Result<Ticket, Failure> {
        let issue = self.accepted(self.call(Method::GET, number(key), None).await?)?;
        if !issue["title"].is_string() {
            return Err(not_a_ticket());
        } else if issue["pull_request"].is_object() {
            return Err(Failure::usage("it is a pull request")
                .hint("give the number of the issue that it is for"));
        }
        Ok(Ticket {
            key: key.into(),
            title: text(&issue["title"]),
            body: text(&issue["body"]),
            url: text(&issue["html_url"]),
            assignee: issue["assignee"]["login"].as_str().map(|login| Person { id: login.into() }),
            labels: items(&issue["labels"])
                .map(|label| text(label.get("name").unwrap_or(label)))
                .collect(),
            links: links(&text(&issue["body"])),
        })
    }

    pub async fn publish(&self, key: &str, comment: &Comment) -> Result<(), Failure> {
        let (comments, body) =
            (format!("{}/comments", number(key)), json!({"body": comment.markdown()}));
        let mut earlier = None;
        for page in 1..=MAX_PAGES {
            let reply = self
                .call(Method::GET, &format!("{comments}?per_page=100&page={page}"), None)
                .await?;
            let (has_next_page, listed) = (reply.has_next_page, self.accepted(reply)?);
            let ours = items(&listed).rfind(|listed| comment.ends(&text(&listed["body"])));
            earlier = ours.and_then(|ours| ours["id"].as_u64()).or(earlier);
            if !has_next_page {
                break;
            }
        }
        if let Some(id) = earlier {
            let reply = self.call(Method::PATCH, &format!("comments/{id}"), Some(&body)).await?;
            if !reply.is_not_ours_to_edit() {
                return self.accepted(reply).map(drop);
            }
        }
        self.accepted(self.call(Method::POST, &comments, Some(&body)).await?).map(drop)
    }

    fn accepted(&self, reply: Reply) -> Result<Value, Failure> {
        reply.or_failure(if let Way::Token(_) = self.way {
            "the GitHub token"
        } else {
            "gh's login"
        })
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Failure> {
        let path = format!("{}/{path}", self.issues);
        let program = match &self.way {
            Way::Token(api) => return api.call(method, &path, body).await,
            Way::Program(program) => program,
        };
        let mut command = process::command(program, &self.project.env, &self.project.temp_dir);
        command.args(["api", "--method", method.as_str(), &path]);
        command.args(if body.is_some() { &["--input", "-"][..] } else { &["--paginate"] });
        let input = body.map(Value::to_string).unwrap_or_default();
        let run =
            async { Running::spawn(command, input, MAX_BODY_BYTES)?.finish(MAX_BODY_BYTES).await };
        let failed = |problem: String| {
            Failure::unavailable(format!("gh {problem}")).hint("see `gh auth status`")
        };
        let (printed, exit) = tokio::time::timeout(PATIENCE, run)
            .await
            .map_err(|_| failed("did not answer".into()))?
            .map_err(|error| failed(error.to_string()))?;
        let refused =
            exit.stderr.split_once("HTTP ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
        let status = if exit.status.success() { Some(200) } else { refused };
        let status =
            status.ok_or_else(|| failed(format!("failed{}", process::quote(&exit.stderr))))?;
        Ok(Reply {
            status,
            body: serde_json::from_str(&printed).unwrap_or_default(),
            has_next_page: false,
        })
    }
}

fn number(key: &str) -> &str {
    key.trim_start_matches("GH-")
}

/// An issue has no typed links, so people write them: "Blocked by #12".
fn links(body: &str) -> Vec<Link> {
    let written = pattern!(
        r"(?i)\b(block|duplicat|supersed|relat|depend)\w*(?: (?:by|of|to|on))?:? ((?:#\d+[, ]*(?:and )?)+)"
    );
    let mut links = Vec::new();
    for (_, [verb, issues]) in written.captures_iter(body).map(|found| found.extract()) {
        let kind = match &*verb.to_lowercase() {
            "block" | "depend" => "blocks".into(),
            stem => format!("{stem}es"),
        };
        let numbers = pattern!(r"\d+").find_iter(issues);
        links.extend(
            numbers.map(|it| Link { kind: kind.clone(), key: format!("GH-{}", it.as_str()) }),
        );
    }
    links
}
