//! The rules for one file.

use oxc_ast::ast::{
    Argument, CallExpression, ExportAllDeclaration, ExportFromDeclaration, Expression,
    IdentifierReference, ImportDeclaration, ImportExpression, ImportMeta, MemberExpression,
    PropertyKey, StringLiteral, TSImportEqualsDeclaration,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::assertions::Assertions;
use crate::qa::author::Finding;
use crate::qa::folder::TESTS;
use crate::qa::suite::Files;

const HARNESS: &str = "@xchecker/qa";

/// Each leads to files, processes or other hosts.
const GLOBALS: [&str; 16] = [
    "EventSource",
    "Function",
    "Proxy",
    "Reflect",
    "WebAssembly",
    "WebSocket",
    "__dirname",
    "__filename",
    "arguments",
    "eval",
    "fetch",
    "global",
    "globalThis",
    "module",
    "process",
    "require",
];
/// Each leads to those globals, or into Playwright.
const PROPERTIES: [&str; 17] = [
    "__proto__",
    "_browser",
    "_channel",
    "_connection",
    "_innerFetch",
    "_parent",
    "_playwright",
    "browserType",
    "constructor",
    "defineProperty",
    "getOwnPropertyDescriptor",
    "getOwnPropertyDescriptors",
    "getPrototypeOf",
    "playwright",
    "prototype",
    "setPrototypeOf",
    "tracing",
];
/// Each reads or writes a file, or gets round the limit on origins.
const METHODS: [&str; 19] = [
    "addInitScript",
    "addScriptTag",
    "addStyleTag",
    "attach",
    "browser",
    "continue",
    "fetch",
    "newCDPSession",
    "newContext",
    "pdf",
    "routeFromHAR",
    "routeWebSocket",
    "saveAs",
    "screenshot",
    "storageState",
    "toHaveScreenshot",
    "toMatchSnapshot",
    "unroute",
    "unrouteAll",
];
const OF_TEST: [&str; 10] = [
    "afterAll",
    "afterEach",
    "beforeAll",
    "beforeEach",
    "describe",
    "info",
    "serial",
    "setTimeout",
    "slow",
    "step",
];
pub const REQUESTS: [&str; 7] = ["delete", "get", "goto", "head", "patch", "post", "put"];
const TAKE_A_SELECTOR: [&str; 12] = [
    "$",
    "$$",
    "$$eval",
    "$eval",
    "check",
    "click",
    "dblclick",
    "frameLocator",
    "hover",
    "locator",
    "uncheck",
    "waitForSelector",
];

pub struct Test {
    pub title: String,
    pub line: usize,
    pub asserts: bool,
}

pub struct Linter<'a> {
    file: &'a str,
    text: &'a str,
    code: &'a Files,
    origins: &'a [String],
    pub findings: Vec<Finding>,
    pub tests: Vec<Test>,
}

/// A string, or the start of a template.
fn literal(argument: &Argument<'_>) -> Option<String> {
    match argument.as_expression()?.get_inner_expression() {
        Expression::StringLiteral(string) => Some(string.value.display().to_string()),
        Expression::TemplateLiteral(template) => {
            Some(template.quasis.first()?.value.cooked?.display().to_string())
        }
        _ => None,
    }
}

/// The name that a chain of members and calls starts with.
pub fn root<'a>(expression: &'a Expression<'_>) -> Option<&'a str> {
    match expression.get_inner_expression() {
        Expression::Identifier(name) => Some(&name.name),
        Expression::CallExpression(call) => root(&call.callee),
        other => root(other.as_member_expression()?.object()),
    }
}

impl<'a> Linter<'a> {
    pub fn new(file: &'a str, text: &'a str, code: &'a Files, origins: &'a [String]) -> Self {
        Self { file, text, code, origins, findings: Vec::new(), tests: Vec::new() }
    }

    fn line(&self, at: u32) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..self.text.len().min(at as usize)])
            .count()
            + 1
    }

    pub fn find(&mut self, at: u32, message: impl Into<String>) {
        self.findings.push(Finding::new(self.file, self.line(at), message));
    }

    fn import(&mut self, source: &StringLiteral<'_>) {
        let is_a_page = |name: String| name.ends_with(".page.ts") && self.code.contains_key(&name);
        let name = source.value.display().to_string();
        if name != HARNESS && !super::imported(self.file, &name).is_some_and(is_a_page) {
            self.find(source.span.start, format!("{name} cannot be imported; there is only {HARNESS}, and each page-objects/<name>.page"));
        }
    }

    fn property(&mut self, name: &str, at: u32) {
        if PROPERTIES.contains(&name) {
            self.find(at, format!("tests may not use `{name}`"));
        }
    }

    fn selector(&mut self, selector: &str, at: u32) {
        let lines = self.text.lines().skip(self.line(at).saturating_sub(2)).take(2);
        let is_justified = lines
            .into_iter()
            .any(|line| pattern!(r"(?:^|[\s;])(?://|/\*) *\w|^\s*\*").is_match(line));
        let problem = match selector.trim() {
            selector if pattern!(r"^\(*(?:\.{0,2}//?|\.\.$)|xpath=").is_match(selector) => {
                "XPath breaks with any change of layout"
            }
            selector
                if pattern!(
                    r"\.(?:(?:css|sc|svelte|emotion)-\w{4,}|jss\d+|[\w-]*_[a-zA-Z]*\d\w{3,})"
                )
                .is_match(selector) =>
            {
                "a generated class name changes with each build"
            }
            _ if !is_justified => "CSS needs a comment above it that says why nothing else will do",
            _ => return,
        };
        self.find(at, format!("{problem}; locate by role, label, text or test id"));
    }

    fn method(&mut self, name: &str, call: &CallExpression<'_>, at: u32) {
        let first = call.arguments.first().and_then(literal);
        let is_named_in_full = |url: &str| {
            pattern!(r"(?i)^\s*(?:[a-z][a-z0-9+.-]*:/|//|data:|javascript:)").is_match(url)
        };
        let is_allowed = |url: &str| {
            self.origins
                .iter()
                .any(|origin| url == origin || url.starts_with(&format!("{origin}/")))
        };
        let is_in_memory = |argument: &Argument<'_>| {
            matches!(argument, Argument::ObjectExpression(_) | Argument::ArrayExpression(_))
        };
        let span = &self.text[call.span.start as usize..call.span.end as usize];
        match (name, first.as_deref()) {
            ("waitForTimeout" | "pause", _) => {
                self.find(at, "a test may not sleep; wait for what it needs with `expect`")
            }
            ("setInputFiles" | "setFiles", _)
                if !call.arguments.last().is_some_and(is_in_memory) || !span.contains("buffer") =>
            {
                self.find(at, "tests may not read files; upload { name, mimeType, buffer }");
            }
            ("fulfill", _) if span.contains("path") => self.find(at, "tests may not read files"),
            _ if METHODS.contains(&name) => self.find(at, format!("tests may not call `{name}`")),
            (_, Some(url))
                if REQUESTS.contains(&name) && is_named_in_full(url) && !is_allowed(url) =>
            {
                self.find(
                    at,
                    format!("{url} is a whole address; give a path for the application, or add another origin to allowed_origins"),
                );
            }
            // A page object's own `check("Terms")` takes no selector.
            (_, Some(selector))
                if TAKE_A_SELECTOR.contains(&name)
                    && (name == "locator" || span.contains(&format!("page.{name}("))) =>
            {
                self.selector(selector, at);
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Linter<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        if !(import.import_kind.is_type() && import.source.value == "@playwright/test") {
            self.import(&import.source);
        }
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        self.import(&export.source);
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        self.import(&export.source);
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        self.find(import.span.start, "tests may not call `import`");
    }

    fn visit_ts_import_equals_declaration(&mut self, import: &TSImportEqualsDeclaration<'a>) {
        self.find(import.span.start, "tests may not use `import =`");
    }

    fn visit_import_meta(&mut self, meta: &ImportMeta) {
        self.find(meta.span.start, "tests may not use `import.meta`");
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        match &*name.name {
            "setTimeout" | "setInterval" => self.find(
                name.span.start,
                "a test may not sleep; wait for what it needs with `expect`",
            ),
            global if GLOBALS.contains(&global) => {
                self.find(name.span.start, format!("tests may not use the name `{global}`"))
            }
            _ => {}
        }
    }

    fn visit_property_key(&mut self, key: &PropertyKey<'a>) {
        // A class's own constructor is a key too, and a pattern's is caught at run time.
        if let Some(name) = key
            .static_name()
            .and_then(|name| name.into_cow_str())
            .filter(|name| name != "constructor")
        {
            self.property(&name, key.span().start);
        }
        walk::walk_property_key(self, key);
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let (name, at) =
            (member.static_property_name().and_then(|name| name.as_str()), member.span().end);
        name.inspect(|name| self.property(name, at));
        let is_of_test = root(member.object()) == Some("test")
            && !matches!(member.object(), Expression::CallExpression(_));
        if is_of_test && !name.is_some_and(|name| OF_TEST.contains(&name)) {
            self.find(
                at,
                format!(
                    "`test.{}` is not allowed; to leave a scenario out, tag it @skip",
                    name.unwrap_or("[…]")
                ),
            );
        }
        walk::walk_member_expression(self, member);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if let Some(member) = call.callee.get_member_expr() {
            self.method(
                member.static_property_name().and_then(|name| name.as_str()).unwrap_or_default(),
                call,
                member.span().end,
            );
        }
        walk::walk_call_expression(self, call);
        if call.callee.is_specific_id("test") {
            let Some(title) =
                call.arguments.first().and_then(literal).filter(|_| self.file == TESTS)
            else {
                return self.find(
                    call.span.start,
                    format!("a test stands in {TESTS}, with its scenario's title as a literal"),
                );
            };
            let Assertions { is_any_certain, faults, .. } = Assertions::of(call);
            faults.into_iter().for_each(|(at, fault)| self.find(at, fault));
            self.tests.push(Test {
                title,
                line: self.line(call.span.start),
                asserts: is_any_certain,
            });
        }
    }
}
