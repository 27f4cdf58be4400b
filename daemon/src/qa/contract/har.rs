//! HTTP calls, from an HTTP Archive.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use crate::qa::read_input;

#[derive(Debug, Clone, Default)]
pub struct Call {
    pub method: String,
    pub url: String,
    pub authorization: Option<String>,
    /// 0 if there was no answer.
    pub status: u16,
    /// In lower case, without parameters.
    pub media_type: String,
    /// `None` if it was not recorded.
    pub body: Option<String>,
    pub is_from_a_browser: bool,
}

impl Call {
    pub fn was_answered(&self) -> bool {
        self.status != 0
    }

    fn split(&self) -> (&str, &str) {
        let url = self.url.split(['?', '#']).next().unwrap_or_default();
        let host = url.find("://").map_or(0, |at| at + 3);
        url.split_at(url[host..].find('/').map_or(url.len(), |at| host + at))
    }

    pub fn origin(&self) -> &str {
        self.split().0
    }

    pub fn path(&self) -> &str {
        self.split().1
    }
}

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    response: Option<Response>,
    pageref: Option<String>,
    #[serde(rename = "_resourceType")]
    resource_type: Option<String>,
    /// Playwright's mark for a call that a test made itself.
    #[serde(default, rename = "_apiRequest")]
    is_an_api_request: bool,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
    #[serde(default)]
    headers: Vec<Header>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    status: i32,
    headers: Vec<Header>,
    content: Content,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    mime_type: Option<String>,
    text: Option<String>,
    encoding: Option<String>,
    size: Option<i64>,
    /// Playwright may keep a body beside the archive.
    #[serde(rename = "_file")]
    file: Option<PathBuf>,
}

fn header(headers: Vec<Header>, name: &str) -> Option<String> {
    headers
        .into_iter()
        .find(|header| header.name.eq_ignore_ascii_case(name))
        .map(|header| header.value)
}

/// `folder` is the archive's.
pub fn parse(text: &str, folder: &Path) -> serde_json::Result<Vec<Call>> {
    let call = |Entry { request, response, pageref, resource_type, is_an_api_request }| {
        let Response { status, headers, content } = response.unwrap_or_default();
        let media_type = header(headers, "content-type").or(content.mime_type).unwrap_or_default();
        let media_type =
            media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        // A browser that has dropped a body still gives its size.
        let text = content
            .text
            .filter(|text| !text.is_empty() || content.size.is_none_or(|size| size == 0));
        let body = match content.encoding.as_deref() {
            Some("base64") => {
                text.and_then(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok())
            }
            _ => text.or_else(|| {
                read_input(
                    &folder
                        .join(content.file.filter(|_| media_type.contains("json"))?.file_name()?),
                )
                .ok()
            }),
        };
        Call {
            method: request.method.to_ascii_uppercase(),
            url: request.url,
            authorization: header(request.headers, "authorization"),
            status: status.try_into().unwrap_or(0),
            media_type: media_type.replace("x-unknown", ""),
            body,
            is_from_a_browser: !is_an_api_request && (pageref.is_some() || resource_type.is_some()),
        }
    };
    Ok(serde_json::from_str::<Archive>(text)?.log.entries.into_iter().map(call).collect())
}
