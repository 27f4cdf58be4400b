//! Finds the operation that a call is to.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::har::Call;
use super::{Document, Operation};

/// A last parameter of such a name takes the rest of the path, though OpenAPI cannot say so.
const NAMES_OF_PATHS: [&str; 5] = ["path", "file", "ref", "branch", "archive"];

pub enum Found<'a> {
    Operation(Operation<'a>),
    /// It has no such method.
    Path(&'a str),
    Nothing,
}

pub struct Routes<'a> {
    /// The most literal first.
    routes: Vec<Route<'a>>,
    bases: Vec<Vec<String>>,
}

struct Route<'a> {
    segments: Vec<String>,
    operation: Operation<'a>,
    /// False for the path without its base, as a server behind no gateway has it.
    is_based: bool,
}

fn segments(path: &str) -> Vec<String> {
    let named = path.split('/').filter(|segment| !segment.is_empty());
    named.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect()
}

/// The paths of the servers that are nearest to the operation.
fn bases(document: &Document, operation: &Operation<'_>) -> Vec<Vec<String>> {
    let path_of = |server: &Value| {
        let variables = server["variables"].as_object().into_iter().flatten();
        let url = variables.fold(server["url"].as_str()?.to_owned(), |url, (name, variable)| {
            // Any value of a variable in the path is one of the document's.
            let is_in_the_host =
                url.split('/').take(3).any(|part| part.contains(&format!("{{{name}}}")))
                    && !url.starts_with('/');
            if is_in_the_host {
                url.replace(
                    &format!("{{{name}}}"),
                    variable["default"].as_str().unwrap_or_default(),
                )
            } else {
                url
            }
        });
        Some(segments(
            url.split_once("//")
                .map_or(&*url, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path)),
        ))
    };
    let owners = [operation.definition, operation.item, &document.root];
    let servers = owners
        .into_iter()
        .find_map(|owner| owner["servers"].as_array().filter(|list| !list.is_empty()));
    let mut bases: Vec<_> = match servers {
        Some(servers) => servers.iter().filter_map(path_of).collect(),
        None => vec![segments(document.root["basePath"].as_str().unwrap_or_default())],
    };
    bases.sort();
    bases.dedup();
    bases
}

impl<'a> Routes<'a> {
    pub fn of(document: &'a Document) -> Self {
        let (mut routes, mut all_bases) = (Vec::new(), Vec::new());
        for operation in document.operations() {
            let (own, bases) = (segments(operation.path), bases(document, &operation));
            let based = bases.iter().map(|base| Route {
                segments: [&base[..], &own].concat(),
                operation,
                is_based: true,
            });
            routes.extend(based.chain([Route {
                segments: own.clone(),
                operation,
                is_based: false,
            }]));
            all_bases.extend(bases);
        }
        let vagueness = |segment: &String| {
            (
                segment.contains('{'),
                segment.starts_with('{')
                    && segment.matches('{').count() == 1
                    && segment.ends_with('}'),
            )
        };
        routes.sort_by_cached_key(|route| {
            (!route.is_based, route.segments.iter().map(vagueness).collect::<Vec<_>>())
        });
        all_bases.sort();
        all_bases.dedup();
        Self { routes, bases: all_bases }
    }

    /// `None` for a call outside the API's base paths, and for a browser's preflight.
    pub fn find(&self, call: &Call) -> Option<Found<'a>> {
        let path = segments(call.path());
        let is_based =
            self.bases.iter().any(|base| path.len() >= base.len() && all_match(base, &path));
        // A site's pages often have the same paths as its API.
        let may_be_bare = !is_based && !call.is_from_a_browser && call.media_type.contains("json");
        let routes =
            self.routes.iter().filter(|route| if route.is_based { is_based } else { may_be_bare });
        let exact = routes.clone().filter(|route| route.segments.len() == path.len());
        let open_ended =
            routes.filter(|route| route.segments.len() < path.len() && route.is_open_ended());
        let matching: Vec<_> =
            exact.chain(open_ended).filter(|route| all_match(&route.segments, &path)).collect();
        let with = |method: &str| {
            matching.iter().find(|route| route.operation.method.eq_ignore_ascii_case(method))
        };
        let route = with(&call.method).or_else(|| with("get").filter(|_| call.method == "HEAD"));
        match (route, matching.first()) {
            _ if call.is_from_a_browser
                && call.media_type == "text/html"
                && call.method == "GET"
                && call.status < 400
                && !is_under_a_base(&self.bases) =>
            {
                None
            }
            (Some(route), _) => Some(Found::Operation(route.operation)),
            _ if call.method == "OPTIONS" => None,
            (None, Some(route)) => Some(Found::Path(route.operation.path)),
            (None, None) => is_based.then_some(Found::Nothing),
        }
    }
}

/// Whether the API has a base path that tells it from the site's pages.
fn is_under_a_base(bases: &[Vec<String>]) -> bool {
    bases.iter().all(|base| !base.is_empty())
}

impl Route<'_> {
    fn is_open_ended(&self) -> bool {
        let last = self.segments.last().and_then(|last| last.strip_prefix('{')?.strip_suffix('}'));
        last.is_some_and(|name| {
            NAMES_OF_PATHS.iter().any(|word| name.to_lowercase().ends_with(word))
        })
    }
}

fn all_match(templates: &[String], path: &[String]) -> bool {
    templates.iter().zip(path).all(|(template, segment)| matches(template, segment))
}

/// Each parameter takes one character or more, up to the first place where the next literal fits.
fn matches(template: &str, segment: &str) -> bool {
    let Some((first, rest)) = template.split_once('{') else { return template == segment };
    let mut literals =
        rest.split('{').map(|part| part.split_once('}').map_or("", |(_, literal)| literal));
    let last = literals.next_back().unwrap_or_default();
    let inner = segment.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let left = inner.and_then(|inner| {
        literals.try_fold(inner, |text, literal| {
            Some(text.get(text.ceil_char_boundary(1)..)?.split_once(literal)?.1)
        })
    });
    left.is_some_and(|left| !left.is_empty())
}
