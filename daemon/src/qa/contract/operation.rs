//! The operations of a document, alike for each version of OpenAPI.

use serde_json::{Value, json};
use xchecker_protocol::qa::OperationFilter;

use super::Document;
use super::schema::{Direction, standalone};

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

#[derive(Debug, Clone, Copy)]
pub struct Operation<'a> {
    /// In lower case.
    pub method: &'static str,
    pub path: &'a str,
    pub definition: &'a Value,
    /// What it shares with the other operations of its path.
    pub item: &'a Value,
    document: &'a Document,
}

impl Document {
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        self.root["paths"].as_object().into_iter().flatten().flat_map(move |(path, item)| {
            let item = self.resolved(item);
            METHODS.into_iter().filter_map(move |method| {
                Some(Operation {
                    method,
                    path,
                    definition: item.get(method)?,
                    item,
                    document: self,
                })
            })
        })
    }
}

impl<'a> Operation<'a> {
    /// "GET /pets/{id}".
    pub fn name(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), self.path)
    }

    pub fn text(&self, key: &str) -> &'a str {
        self.definition[key].as_str().unwrap_or_default()
    }

    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.definition["tags"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn is_in(&self, OperationFilter { tags, operations, paths }: &OperationFilter) -> bool {
        let any = |list: &[String], matches: &dyn Fn(&str) -> bool| {
            list.is_empty() || list.iter().any(|entry| matches(entry))
        };
        any(tags, &|tag| self.tags().any(|own| own.eq_ignore_ascii_case(tag)))
            && any(operations, &|id| self.text("operationId") == id)
            && any(paths, &|path| {
                let rest = self.path.strip_prefix(path.trim_end_matches(['/', '*']));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
    }

    /// By status, such as `200`, `2XX` or `default`.
    pub fn responses(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let (all, document) =
            (self.definition["responses"].as_object().into_iter().flatten(), self.document);
        all.filter(|(status, _)| !status.starts_with("x-"))
            .map(move |(status, response)| (status.as_str(), document.resolved(response)))
    }

    /// The media types of a response or a request's body, each with its schema or null.
    pub fn content(&self, carrier: &'a Value) -> Vec<(&'a str, &'a Value)> {
        if !self.document.is_swagger() {
            let content = carrier["content"].as_object().into_iter().flatten();
            return content
                .map(|(media_type, content)| (media_type.as_str(), &content["schema"]))
                .collect();
        }
        let Some(schema) = carrier.get("schema") else { return Vec::new() };
        let produced = self
            .definition
            .get("produces")
            .or(self.document.root.get("produces"))
            .and_then(Value::as_array);
        let types: Vec<_> = produced
            .into_iter()
            .flatten()
            .filter_map(|kind| Some((kind.as_str()?, schema)))
            .collect();
        if types.is_empty() { vec![("*/*", schema)] } else { types }
    }

    fn parameters(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let (lists, document) = (
            [self.item, self.definition].map(|owner| owner["parameters"].as_array()),
            self.document,
        );
        lists.into_iter().flatten().flatten().map(move |parameter| document.resolved(parameter))
    }

    fn schema_of(&self, carrier: &'a Value) -> Option<&'a Value> {
        let content = self.content(carrier);
        let json = content.iter().find(|(media_type, _)| media_type.contains("json"));
        json.or(content.first()).map(|&(_, schema)| schema).filter(|schema| !schema.is_null())
    }

    fn body(&self) -> Option<&'a Value> {
        let parameter = self.parameters().find(|parameter| parameter["in"] == "body");
        self.schema_of(
            parameter.unwrap_or_else(|| self.document.resolved(&self.definition["requestBody"])),
        )
    }

    /// The properties that a request's body must have.
    pub fn required_fields(&self) -> Vec<&'a str> {
        let required =
            self.body().and_then(|body| self.document.resolved(body)["required"].as_array());
        required.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// What a model needs in order to call it. Schemas are followed `depth` references deep.
    pub fn describe(&self, depth: usize) -> Value {
        let schema = |schema, direction| standalone(self.document, schema, direction, depth).0;
        let parameter = |parameter: &'a Value| {
            let own = schema(parameter.get("schema").unwrap_or(parameter), Direction::Request);
            json!({"name": parameter["name"], "in": parameter["in"], "required": parameter["required"] == true, "schema": own})
        };
        let response = |(status, response): (&str, &'a Value)| {
            let body = self.schema_of(response).map(|body| schema(body, Direction::Response));
            (status.to_owned(), body.unwrap_or_else(|| response["description"].clone()))
        };
        json!({
            "operation": self.name(),
            "summary": self.text("summary"),
            "parameters": self.parameters().filter(|it| it["in"] != "body").map(parameter).collect::<Vec<_>>(),
            "body": self.body().map(|body| schema(body, Direction::Request)),
            "responses": self.responses().map(response).collect::<Value>(),
        })
    }
}
