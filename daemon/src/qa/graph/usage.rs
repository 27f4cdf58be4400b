//! The routes and page objects that each test uses, read from its code, so that no run is needed.

use std::collections::{BTreeSet, HashMap};

use oxc_ast::ast::{CallExpression, Expression, IdentifierReference, ImportDeclaration};
use oxc_ast_visit::{Visit, walk};

use crate::qa::lint::{self, REQUESTS};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// A page object, by its name in the suite.
    Page(String),
    Visit(String),
    Call {
        method: String,
        route: String,
    },
}

impl Use {
    pub fn route(&self) -> Option<&str> {
        match self {
            Self::Page(_) => None,
            Self::Visit(route) | Self::Call { route, .. } => Some(route),
        }
    }
}

#[derive(Default)]
pub struct Usage {
    /// By hooks and helpers, and so perhaps by any test.
    pub common: BTreeSet<Use>,
    /// Each title, or the start of one.
    pub tests: Vec<(String, BTreeSet<Use>)>,
}

/// Code that does not parse uses nothing.
pub fn of(file: &str, text: &str) -> Usage {
    let mut reader = Reader { file, usage: Usage::default(), imported: HashMap::new() };
    let _ = lint::parse(text, |program| reader.visit_program(program));
    reader.usage
}

struct Reader<'a> {
    file: &'a str,
    usage: Usage,
    /// The page object of each imported name.
    imported: HashMap<String, String>,
}

/// With `{}` for what is computed.
fn text_of(expression: &Expression<'_>) -> Option<String> {
    match expression.get_inner_expression() {
        Expression::StringLiteral(string) => Some(string.value.display().to_string()),
        Expression::TemplateLiteral(template) => {
            let parts = template
                .quasis
                .iter()
                .map(|part| part.value.cooked.and_then(|it| it.as_str()).unwrap_or_default());
            Some(parts.collect::<Vec<_>>().join("{}"))
        }
        Expression::BinaryExpression(sum) => {
            Some(text_of(&sum.left)? + &text_of(&sum.right).unwrap_or("{}".into()))
        }
        _ => None,
    }
}

/// Without its query, and with `{}` for each part that is an id.
fn route(address: &str) -> Option<String> {
    let path = address.strip_prefix('/')?.split(['?', '#']).next()?.trim_end_matches('/');
    let is_an_id =
        |part: &str| part.contains("{}") || part.starts_with(|c: char| c.is_ascii_digit());
    Some(
        path.split('/')
            .map(|part| format!("/{}", if is_an_id(part) { "{}" } else { part }))
            .collect(),
    )
}

impl<'a> Visit<'a> for Reader<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        if let Some(page) =
            lint::imported(self.file, import.source.value.as_str().unwrap_or_default())
        {
            let names = import.specifiers.iter().flatten().map(|it| it.local().name.to_string());
            self.imported.extend(names.map(|name| (name, page.clone())));
        }
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        self.usage.common.extend(self.imported.get(name.name.as_str()).cloned().map(Use::Page));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let first = call.arguments.first().and_then(|first| text_of(first.as_expression()?));
        if let Some(title) = first.as_ref().filter(|_| call.callee.is_specific_id("test")) {
            let outside = std::mem::take(&mut self.usage.common);
            walk::walk_call_expression(self, call);
            let own = std::mem::replace(&mut self.usage.common, outside);
            return self.usage.tests.push((title.clone(), own));
        }
        let method =
            call.callee.as_member_expression().and_then(|it| it.static_property_name()?.as_str());
        let request =
            method.filter(|it| REQUESTS.contains(it)).zip(first.as_deref().and_then(route));
        self.usage.common.extend(request.map(|(method, route)| match method {
            "goto" => Use::Visit(route),
            _ => Use::Call { method: method.to_uppercase(), route },
        }));
        walk::walk_call_expression(self, call);
    }
}
