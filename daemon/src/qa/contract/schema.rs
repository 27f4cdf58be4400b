//! Turns a schema of any version of OpenAPI into a JSON Schema 2020-12 that stands alone.
//!
//! Only keywords that constrain are kept, and only where they are well formed: real documents are
//! full of slips such as `required: true`, and one slip must not cost the whole check.

use serde_json::{Map, Value, json};

use super::Document;

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];
const NUMBERS: [&str; 13] = [
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxContains",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minContains",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
];
const SCHEMAS: [&str; 10] = [
    "additionalProperties",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Request,
    Response,
}

/// The schema, followed `depth` references deep, and the references that lead nowhere.
pub fn standalone(
    document: &Document,
    schema: &Value,
    direction: Direction,
    depth: usize,
) -> (Value, Vec<String>) {
    let mut translation = Translation { document, direction, referred: Vec::new() };
    let mut root = translation.of(schema);
    let (mut definitions, mut broken) = (Map::new(), Vec::new());
    let (mut level, mut level_ends) = (0, 0);
    while let Some(reference) = translation.referred.get(definitions.len()).cloned() {
        if definitions.len() == level_ends {
            (level, level_ends) = (level + 1, translation.referred.len());
        }
        let target = document.target(&reference);
        broken.extend(target.is_none().then_some(reference));
        let target = target
            .filter(|_| level <= depth)
            .map_or_else(|| json!({}), |target| translation.of(target));
        definitions.insert(definitions.len().to_string(), target);
    }
    if !definitions.is_empty() {
        root["$defs"] = definitions.into();
    }
    (root, broken)
}

struct Translation<'a> {
    document: &'a Document,
    direction: Direction,
    /// Each is defined under its place here.
    referred: Vec<String>,
}

impl Translation<'_> {
    fn refer(&mut self, reference: &str) -> Value {
        let place =
            self.referred.iter().position(|known| known == reference).unwrap_or_else(|| {
                self.referred.push(reference.into());
                self.referred.len() - 1
            });
        format!("#/$defs/{place}").into()
    }

    fn of(&mut self, schema: &Value) -> Value {
        let Some(keywords) = schema.as_object() else { return json!(*schema != false) };
        let mut new = match keywords.get("$ref").and_then(Value::as_str) {
            Some(reference) if !self.document.is_modern() => json!({"$ref": self.refer(reference)}),
            _ => keywords
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), self.keyword(key, value, schema)?)))
                .collect(),
        };
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if schema[flag] == true && schema[bound].is_number() {
                new[flag] = schema[bound].clone();
            }
        }
        self.discriminate(schema, &mut new);
        match schema["nullable"] == true || schema["x-nullable"] == true {
            true => json!({"if": {"type": "null"}, "else": new}),
            false => new,
        }
    }

    fn keyword(&mut self, key: &str, value: &Value, schema: &Value) -> Option<Value> {
        let is_a_type = |name: &Value| TYPES.iter().any(|known| name == known);
        Some(match (key, value) {
            ("$ref", Value::String(reference)) => self.refer(reference),
            ("type", Value::Array(names)) if !names.is_empty() && names.iter().all(is_a_type) => {
                value.clone()
            }
            ("type", name) if is_a_type(name) => value.clone(),
            ("const", _) | ("enum", Value::Array(_)) | ("uniqueItems", Value::Bool(_)) => {
                value.clone()
            }
            ("format" | "pattern", Value::String(_)) | ("dependentRequired", Value::Object(_)) => {
                value.clone()
            }
            ("required", Value::Array(names)) => {
                let absent =
                    if self.direction == Direction::Response { "writeOnly" } else { "readOnly" };
                let is_sent = |name: &&str| {
                    self.document.resolved(&schema["properties"][name])[absent] != true
                };
                let names: std::collections::BTreeSet<&str> =
                    names.iter().filter_map(Value::as_str).filter(is_sent).collect();
                json!(names)
            }
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(members)) => {
                members.iter().map(|(name, member)| (name.clone(), self.of(member))).collect()
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(parts))
                if !parts.is_empty() =>
            {
                parts.iter().map(|part| self.of(part)).collect()
            }
            (_, Value::Number(_)) if NUMBERS.contains(&key) => value.clone(),
            (_, Value::Object(_) | Value::Bool(_)) if SCHEMAS.contains(&key) => self.of(value),
            _ => return None,
        })
    }

    /// The references of the schemas that build on `parent`.
    fn heirs(&self, parent: &Value) -> Vec<String> {
        let folder =
            if self.document.is_swagger() { "#/definitions" } else { "#/components/schemas" };
        let builds_on_it = |schema: &Value| {
            schema["allOf"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|part| std::ptr::eq(self.document.resolved(part), parent))
        };
        let named = self.document.target(folder).and_then(Value::as_object).into_iter().flatten();
        named
            .filter(|(_, schema)| builds_on_it(schema))
            .map(|(name, _)| format!("{folder}/{name}"))
            .collect()
    }

    /// A discriminator says which one of the choices applies, though a value may fit several.
    fn discriminate(&mut self, schema: &Value, new: &mut Value) {
        let discriminator = &schema["discriminator"];
        let Some(property) = discriminator["propertyName"].as_str().or(discriminator.as_str())
        else {
            return;
        };
        let key = ["oneOf", "anyOf"].into_iter().find(|key| new.get(key).is_some());
        let listed = key.map(|key| {
            schema[key]
                .as_array()
                .into_iter()
                .flatten()
                .map(|choice| choice["$ref"].as_str().map(str::to_owned))
                .collect()
        });
        let Some(choices): Option<Vec<String>> = listed.unwrap_or_else(|| Some(self.heirs(schema)))
        else {
            return;
        };
        let mapping = discriminator["mapping"].as_object().into_iter().flatten();
        let (mut cases, mut all_names) = (Vec::new(), Vec::new());
        for choice in choices.iter().map(String::as_str) {
            let own = choice.rsplit('/').next().unwrap_or_default();
            let mapped = mapping.clone().filter(|(_, target)| *target == choice || *target == own);
            let fixed =
                &self.document.target(choice).unwrap_or(&Value::Null)["properties"][property];
            let fixed =
                fixed["enum"].as_array().into_iter().flatten().chain(fixed.get("const")).cloned();
            let names: Vec<Value> =
                mapped.map(|(name, _)| json!(name)).chain(fixed).chain([own.into()]).collect();
            let test = json!({"required": [property], "properties": {property: {"enum": names}}});
            cases.push(json!({"if": test, "then": {"$ref": self.refer(choice)}}));
            all_names.extend(names);
        }
        if let Some(key) = key {
            cases.push(json!({"type": "object", "required": [property], "properties": {property: {"enum": all_names}}}));
            new.as_object_mut().and_then(|keywords| keywords.remove(key));
        }
        cases.push(new.take());
        *new = json!({"allOf": cases});
    }
}
