//! Holds one response against its operation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

use super::har::Call;
use super::schema::{Direction, standalone};
use super::{Document, Operation};
use crate::qa::scrub::is_sensitive;

/// A page of a thousand items with one slip each says no more than its first few.
const MAX_FAULTS: usize = 100;
const MAX_QUOTED: usize = 60;

/// A JSON pointer, and what is wrong there.
type Fault = (String, String);

struct Compiled {
    validator: Option<Validator>,
    problems: Vec<String>,
}

pub struct Responses<'a> {
    document: &'a Document,
    /// By the address of the schema. Each is compiled when a call first needs it.
    compiled: Mutex<HashMap<usize, Arc<OnceLock<Compiled>>>>,
}

impl<'a> Responses<'a> {
    pub fn of(document: &'a Document) -> Self {
        Self { document, compiled: Mutex::default() }
    }

    /// Why some schemas could not be checked in full.
    pub fn unusable(&self) -> Vec<String> {
        let compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let mut problems: Vec<String> =
            compiled.values().flat_map(|it| it.get()).flat_map(|it| it.problems.clone()).collect();
        problems.sort();
        problems.dedup();
        problems
    }

    pub fn faults(&self, operation: &Operation<'a>, call: &Call) -> Vec<Fault> {
        let whole = |message| vec![(String::new(), message)];
        let names = [call.status.to_string(), format!("{}XX", call.status / 100), "default".into()];
        let named = |name: &String| {
            operation.responses().find(|(status, _)| status.eq_ignore_ascii_case(name))
        };
        let Some((_, response)) = names.iter().find_map(named) else {
            let known: Vec<&str> = operation.responses().map(|(status, _)| status).collect();
            // It answers a cache, and stands for the response that is kept there.
            let is_excused = call.status == 304 || known.is_empty();
            let message = format!(
                "the status {} is not documented; the document has {}",
                call.status,
                known.join(", ")
            );
            return if is_excused { Vec::new() } else { whole(message) };
        };
        let content = operation.content(response);
        if content.is_empty() || call.method == "HEAD" || matches!(call.status, 204 | 304) {
            return Vec::new();
        }
        let group = format!("{}/*", call.media_type.split('/').next().unwrap_or_default());
        let of_type = |wanted: &str| {
            content.iter().find(|(kind, _)| {
                kind.split(';').next().unwrap_or_default().trim().eq_ignore_ascii_case(wanted)
            })
        };
        let found = [&*call.media_type, &group, "*/*"].into_iter().find_map(of_type);
        // With no type on record, the body is all that there is to go by.
        let found = found.or_else(|| {
            content.iter().find(|(kind, _)| call.media_type.is_empty() && kind.contains("json"))
        });
        let (media_type, schema) = match found {
            Some(&found) => found,
            None if call.media_type.is_empty()
                || content.iter().any(|(_, schema)| schema["type"] == "file") =>
            {
                return Vec::new();
            }
            None => {
                let known: Vec<&str> = content.iter().map(|(kind, _)| *kind).collect();
                return whole(format!(
                    "the content type is {}; the document has {}",
                    call.media_type,
                    known.join(", ")
                ));
            }
        };
        let is_json = |kind: &str| {
            kind.split(';')
                .next()
                .is_some_and(|kind| kind.ends_with("json") && !kind.ends_with("ndjson"))
        };
        let is_checked = !schema.is_null() && (is_json(&call.media_type) || is_json(media_type));
        let Some(body) = call.body.as_deref().filter(|_| is_checked) else { return Vec::new() };
        match serde_json::from_str(body.trim_start_matches('\u{feff}')) {
            Ok(body) => self.validate(operation, schema, &body),
            Err(_) if body.is_empty() => whole("the body is empty".into()),
            Err(error) => whole(format!("the body is not JSON: {error}")),
        }
    }

    fn validate(&self, operation: &Operation<'_>, schema: &Value, body: &Value) -> Vec<Fault> {
        let key = std::ptr::from_ref(schema).addr();
        let slot = self
            .compiled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        let mut faults = Vec::new();
        if let Some(validator) = &slot.get_or_init(|| self.compile(operation, schema)).validator
            && !validator.is_valid(body)
        {
            validator
                .iter_errors(body)
                .take(MAX_FAULTS)
                .for_each(|error| explain(&error, &mut faults));
        }
        faults.sort();
        faults.dedup();
        faults
    }

    fn compile(&self, operation: &Operation<'_>, schema: &Value) -> Compiled {
        let (schema, broken) = standalone(self.document, schema, Direction::Response, usize::MAX);
        let mut problems: Vec<String> = broken
            .iter()
            .map(|to| format!("{to} leads nowhere, so anything passes for it"))
            .collect();
        let built = jsonschema::options()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(true)
            .with_number_format("int32", |number: &serde_json::Number| {
                number.as_f64().is_some_and(|it| it == f64::from(it as i32))
            })
            .build(&schema);
        let validator = built
            .map_err(|error| {
                problems.push(format!("a body of {} was not checked: {error}", operation.name()))
            })
            .ok();
        Compiled { validator, problems }
    }
}

fn explain(error: &ValidationError<'_>, faults: &mut Vec<Fault>) {
    let pointer = error.instance_path().as_str();
    let child = |name: &str| format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
    match error.kind() {
        Kind::Required { property } => {
            faults.push((
                child(property.as_str().unwrap_or_default()),
                format!("the required property {property} is missing"),
            ));
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            faults.extend(
                unexpected
                    .iter()
                    .map(|name| (child(name), "the document allows no such property".into())),
            );
        }
        // The choice that the value gets furthest into is the one that was meant.
        Kind::AnyOf { context } | Kind::OneOfNotValid { context }
            if let Some(nearest) = nearest(context, pointer) =>
        {
            nearest.iter().for_each(|error| explain(error, faults));
        }
        Kind::Type { .. } if error.instance().is_null() => {
            faults.push((pointer.into(), "it is null, which the document does not allow".into()))
        }
        _ => {
            let shown = match &**error.instance() {
                Value::Object(_) => "an object".into(),
                Value::Array(_) => "an array".into(),
                value
                    if pointer.split('/').any(is_sensitive)
                        || value.to_string().len() > MAX_QUOTED =>
                {
                    "the value".into()
                }
                value => value.to_string(),
            };
            faults.push((pointer.into(), error.masked_with(shown).to_string()));
        }
    }
}

fn nearest<'e>(
    choices: &'e [Vec<ValidationError<'static>>],
    pointer: &str,
) -> Option<&'e Vec<ValidationError<'static>>> {
    let is_another_type = |error: &ValidationError<'_>| {
        matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == pointer
    };
    let is_another_case = |error: &&ValidationError<'_>| {
        matches!(error.kind(), Kind::Constant { .. } | Kind::Enum { .. } | Kind::Required { .. })
    };
    let of_this_type = choices.iter().filter(|errors| !errors.iter().any(is_another_type));
    of_this_type.min_by_key(|errors| (errors.iter().filter(is_another_case).count(), errors.len()))
}
