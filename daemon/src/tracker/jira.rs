//! Jira Cloud, whose text is ADF, and Data Center, whose text is wiki markup.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::{Value, json};
use xchecker_protocol::Failure;
use xchecker_protocol::ticket::{Link, Person, Ticket};

use super::api::{Api, items, not_a_ticket, text};
use super::comment::Comment;
use super::{adf, wiki};
use crate::config::qa::{Deployment, JIRA_EMAIL, JIRA_TOKEN, JiraFields};
use crate::config::{Project, Url};
use crate::net::Clients;

const CREDENTIALS: &str = "JIRA_API_TOKEN";
/// Jira allows a ticket no more.
const MAX_COMMENTS: usize = 5000;

pub struct Jira<'a> {
    api: Api,
    is_cloud: bool,
    fields: &'a JiraFields,
}

impl<'a> Jira<'a> {
    pub fn new(project: &'a Project, clients: &Clients, base: &Url) -> Result<Self, Failure> {
        let (config, email) = (&project.config.jira, project.keys.get(JIRA_EMAIL));
        let is_hosted =
            base.host().ends_with(".atlassian.net") || base.host() == "api.atlassian.com";
        let is_cloud = config
            .deployment
            .map_or(is_hosted || email.is_some(), |kind| kind == Deployment::Cloud);
        let unset = |name| {
            Failure::unavailable(format!("{name} is not set"))
                .hint("export it, or put it in the project's .env")
        };
        let token = project.keys.get(JIRA_TOKEN).ok_or_else(|| unset(JIRA_TOKEN))?;
        let authorization = match email {
            Some(email) => format!("Basic {}", BASE64_STANDARD.encode(format!("{email}:{token}"))),
            None if is_cloud => return Err(unset(JIRA_EMAIL)),
            None => format!("Bearer {token}"),
        };
        project.require_trust(|asked| asked.setting == "jira.base_url")?;
        let api =
            Api { client: clients.get(base, &project.env)?, base: base.clone(), authorization };
        Ok(Self { api, is_cloud, fields: &config.fields })
    }

    fn path(&self, key: &str, rest: &str) -> String {
        format!("rest/api/{}/issue/{key}{rest}", if self.is_cloud { 3 } else { 2 })
    }

    async fn call(
        &self,
        method: Method,
        key: &str,
        rest: &str,
        body: Option<&Value>,
    ) -> Result<Value, Failure> {
        self.api.call(method, &self.path(key, rest), body).await?.or_failure(CREDENTIALS)
    }

    pub async fn ticket(&self, key: &str) -> Result<Ticket, Failure> {
        let JiraFields { story, acceptance_criteria } = self.fields;
        let own = [story].into_iter().chain(acceptance_criteria);
        let own: String = own
            .map(|name| {
                format!(",{}", utf8_percent_encode(name, NON_ALPHANUMERIC)).replace("%5F", "_")
            })
            .collect();
        let query = format!("?fields=summary,assignee,labels,components,issuelinks{own}");
        let issue = self.call(Method::GET, key, &query, None).await?;
        let fields = Some(&issue["fields"])
            .filter(|fields| fields["summary"].is_string())
            .ok_or_else(not_a_ticket)?;
        let mut body = markdown(&fields[story]);
        let criteria = acceptance_criteria.as_ref().map(|name| markdown(&fields[name]));
        if let Some(criteria) = criteria.filter(|criteria| !criteria.trim().is_empty()) {
            body = format!("{}\n\n## Acceptance Criteria\n\n{criteria}", body.trim());
        }
        let link = |link: &Value| {
            let other = link.get("outwardIssue").or(link.get("inwardIssue"))?;
            Some(Link {
                kind: text(&link["type"]["name"]).to_lowercase(),
                key: text(&other["key"]),
            })
        };
        let assignee =
            fields["assignee"][if self.is_cloud { "accountId" } else { "name" }].as_str();
        let components = items(&fields["components"]).map(|component| &component["name"]);
        Ok(Ticket {
            key: key.into(),
            title: text(&fields["summary"]),
            body,
            url: self.api.base.and(&format!("browse/{key}")),
            assignee: assignee.map(|id| Person { id: id.into() }),
            labels: items(&fields["labels"]).chain(components).map(text).collect(),
            links: items(&fields["issuelinks"]).filter_map(link).collect(),
        })
    }

    pub async fn publish(&self, key: &str, comment: &Comment) -> Result<(), Failure> {
        let body =
            json!({"body": if self.is_cloud { comment.adf() } else { comment.wiki().into() }});
        let (mut seen, mut earlier) = (0, None);
        while seen < MAX_COMMENTS {
            let page = self
                .call(Method::GET, key, &format!("/comment?startAt={seen}&maxResults=100"), None)
                .await?;
            let listed = items(&page["comments"]);
            let ours = listed.clone().rfind(|listed| comment.ends(&markdown(&listed["body"])));
            earlier = ours.and_then(|ours| text(&ours["id"]).parse::<u64>().ok()).or(earlier);
            seen += listed.len();
            if listed.len() == 0 || page["total"].as_u64().is_none_or(|total| seen as u64 >= total)
            {
                break;
            }
        }
        if let Some(id) = earlier {
            let reply = self
                .api
                .call(Method::PUT, &self.path(key, &format!("/comment/{id}")), Some(&body))
                .await?;
            if !reply.is_not_ours_to_edit() {
                return reply.or_failure(CREDENTIALS).map(drop);
            }
        }
        self.call(Method::POST, key, "/comment", Some(&body)).await.map(drop)
    }

    /// `name` is that of a transition, or of the status that it leads to.
    pub async fn transition(&self, key: &str, name: &str) -> Result<bool, Failure> {
        let is_meant = |named: &Value| text(&named["name"]).to_lowercase() == name.to_lowercase();
        let offered = self.call(Method::GET, key, "/transitions", None).await?;
        let offered = items(&offered["transitions"]);
        if let Some(meant) = offered.clone().find(|offer| is_meant(offer) || is_meant(&offer["to"]))
        {
            let body = json!({"transition": {"id": meant["id"]}});
            return self.call(Method::POST, key, "/transitions", Some(&body)).await.map(|_| true);
        } else if is_meant(
            &self.call(Method::GET, key, "?fields=status", None).await?["fields"]["status"],
        ) {
            return Ok(false);
        }
        let names: Vec<String> = offered.map(|offer| text(&offer["name"])).collect();
        Err(Failure::unavailable(format!(
            "from where it is, it has only these transitions: {}",
            names.join(", ")
        )))
    }
}

/// A field of any type: a document, wiki markup, a checklist or an option.
fn markdown(field: &Value) -> String {
    match field {
        Value::String(markup) => wiki::to_markdown(markup),
        Value::Array(entries) => {
            entries.iter().map(|entry| format!("- {}\n", markdown(entry).trim())).collect()
        }
        _ if field["type"] == "doc" => adf::to_markdown(field),
        _ => text(field.get("value").unwrap_or(&field["name"])),
    }
}
