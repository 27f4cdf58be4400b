//! Whether a test can fail.

use oxc_ast::AstKind;
use oxc_ast::ast::{Argument, CallExpression, Expression};
use oxc_ast_visit::Visit;

use super::rules::root;

#[derive(Default)]
pub struct Assertions {
    /// Whether one is of the application, and is reached on every path.
    pub is_any_certain: bool,
    /// Each with its offset.
    pub faults: Vec<(u32, &'static str)>,
    /// For each node that the walk is in, whether what it holds may never run.
    optional: Vec<bool>,
    /// How many `try` statements and functions it is in.
    trying: usize,
    functions: usize,
    may_have_returned: bool,
    constants: Vec<String>,
}

impl Assertions {
    pub fn of(test: &CallExpression<'_>) -> Self {
        let mut assertions = Self::default();
        assertions.visit_arguments(&test.arguments);
        assertions
    }

    fn matcher(&mut self, name: &str, call: &CallExpression<'_>) {
        let mut chain = std::iter::successors(Some(&call.callee), |link| {
            Some(link.get_member_expr()?.object())
        });
        let subject = chain.find_map(|link| match link.get_inner_expression() {
            Expression::CallExpression(expect) => {
                expect.arguments.first().and_then(Argument::as_expression)
            }
            _ => None,
        });
        let (is_constant, made_by) = match subject.map(Expression::get_inner_expression) {
            Some(Expression::Identifier(name)) => {
                (self.constants.iter().any(|constant| **constant == *name.name), "")
            }
            Some(Expression::CallExpression(inner)) => {
                (false, inner.callee_name().unwrap_or_default())
            }
            other => (other.is_none_or(Expression::is_literal), ""),
        };
        let is_an_object = pattern!(
            r"^(?:getBy\w+|locator|is(?:Visible|Hidden|Enabled|Disabled|Checked|Editable)|textContent|innerText|inputValue|count|json|text)$"
        );
        if is_an_object.is_match(made_by)
            && matches!(name, "toBeTruthy" | "toBeDefined" | "toBeNull" | "toBeUndefined")
        {
            self.faults.push((call.span.start, "a locator or a promise is always there; await it, or use a matcher such as toBeVisible"));
        } else if self.trying > 0 {
            self.faults.push((call.span.start, "a `catch` would swallow this assertion"));
        }
        self.is_any_certain |=
            !is_constant && !self.may_have_returned && !self.optional.contains(&true);
    }
}

impl<'a> Visit<'a> for Assertions {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let waits = pattern!(
            r"^to(?:Be(?:Attached|Checked|Disabled|Editable|Empty|Enabled|Focused|Hidden|InViewport|OK|Visible)|Contain(?:Text|Class)|Have(?:Accessible\w+|Attribute|CSS|Class|Count|Id|Role|Text|Title|URL|Values?)|MatchAriaSnapshot|Pass)$"
        );
        let of_expect = |call: &'a CallExpression<'a>| {
            call.callee_name().filter(|_| root(&call.callee) == Some("expect"))
        };
        match node {
            AstKind::CallExpression(call) => match of_expect(call) {
                Some("catch" | "then") => {
                    self.faults.push((call.span.start, "this would swallow the assertion"))
                }
                Some(name) if name.starts_with("to") => self.matcher(name, call),
                _ => {}
            },
            AstKind::ExpressionStatement(statement) => {
                if let Expression::CallExpression(call) = &statement.expression
                    && of_expect(call).is_some_and(|name| waits.is_match(name))
                {
                    self.faults.push((
                        call.span.start,
                        "this assertion checks nothing unless it is awaited",
                    ));
                }
            }
            AstKind::VariableDeclaration(declaration) if declaration.kind.is_const() => {
                let literal = declaration
                    .declarations
                    .iter()
                    .filter(|it| it.init.as_ref().is_some_and(Expression::is_literal));
                self.constants.extend(
                    literal.filter_map(|it| Some(it.id.get_identifier_name()?.to_string())),
                );
            }
            AstKind::ReturnStatement(_) => self.may_have_returned |= self.functions == 1,
            AstKind::TryStatement(statement) => {
                self.trying += usize::from(statement.handler.is_some())
            }
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions += 1,
            _ => {}
        }
        self.optional.push(match node {
            AstKind::ForOfStatement(each) => !matches!(each.right.get_inner_expression(), Expression::ArrayExpression(items) if !items.elements.is_empty()),
            AstKind::CallExpression(call) => matches!(call.callee_name(), Some("forEach" | "map" | "on" | "once")),
            AstKind::IfStatement(_) | AstKind::SwitchStatement(_) | AstKind::ConditionalExpression(_) | AstKind::LogicalExpression(_) => true,
            AstKind::ForStatement(_) | AstKind::ForInStatement(_) | AstKind::WhileStatement(_) => true,
            _ => false,
        });
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.optional.pop();
        match node {
            AstKind::TryStatement(statement) => {
                self.trying -= usize::from(statement.handler.is_some())
            }
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions -= 1,
            _ => {}
        }
    }
}
