//! Statements. One with an error is left out of the tree, after everything inside it has been checked.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::st::syntax::ast::{self, Jump, Name};
use crate::frontend::st::tree::{Arm, Assertion, Count, Expr, ExprKind, Operation, Statement, StatementKind, Target};
use crate::frontend::st::types::Type;
use crate::ir::Term;

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[ast::Statement]) -> Vec<Statement> {
        let mut checked = Vec::new();
        for statement in statements {
            let span = statement.span;
            if let ast::StatementKind::Assign(targets, value) = &statement.kind {
                // In `a := b := c`, `a` gets what `b` then holds.
                let sources = [value].into_iter().chain(targets);
                let kinds = targets.iter().zip(sources).filter_map(|(target, source)| self.assignment(target, source));
                checked.extend(kinds.map(|kind| Statement { kind, span }));
            } else {
                checked.extend(self.statement(&statement.kind, span).map(|kind| Statement { kind, span }));
            }
        }
        checked
    }

    fn statement(&mut self, statement: &ast::StatementKind, span: Span) -> Option<StatementKind> {
        Some(match statement {
            ast::StatementKind::Assign(targets, value) => self.assignment(&targets[0], value)?,
            ast::StatementKind::Update(syntax, operator, change) => {
                let target = self.target(syntax)?;
                let (old, change) = (self.expression(syntax, None), self.expression(change, Some(&target.ty)));
                let value = self.binary(*operator, old, change, None, span);
                self.store(target, syntax, value)
            }
            ast::StatementKind::Call(call) => {
                let ast::ExprKind::Call(callee, arguments) = &call.kind else { return None };
                let value = self.call(callee, arguments, None, call.span);
                if matches!(value.ty, Type::Temporal) {
                    return self.fail(span, "a temporal formula can only be asserted");
                }
                StatementKind::Evaluate(self.settle(value, None))
            }
            ast::StatementKind::If(arms, otherwise) => {
                let arms =
                    arms.iter().map(|(condition, body)| (self.condition(condition), self.statements(body))).collect();
                StatementKind::If(arms, self.statements(otherwise))
            }
            ast::StatementKind::Case(selector, arms, otherwise) => {
                let selector = self.integer(selector, None).unwrap_or(Expr::invalid(span));
                let arms = arms.iter().map(|(labels, body)| self.arm(&selector.ty, labels, body)).collect();
                StatementKind::Case(selector, arms, self.statements(otherwise))
            }
            ast::StatementKind::For(count, body) => {
                let (count, body) = (self.count(count), self.loop_body(body));
                StatementKind::For(Box::new(count?), body)
            }
            ast::StatementKind::While(condition, body) => {
                StatementKind::While(self.condition(condition), self.loop_body(body))
            }
            ast::StatementKind::Repeat(body, condition) => {
                StatementKind::Repeat(self.loop_body(body), self.condition(condition))
            }
            ast::StatementKind::Jump(jump) if *jump != Jump::Return && self.loop_depth == 0 => {
                return self.fail(span, "this is not inside a loop");
            }
            ast::StatementKind::Jump(jump) => StatementKind::Jump(*jump),
            ast::StatementKind::Assert(condition, name) => {
                StatementKind::Assert(self.assertion(name.as_ref(), condition.span)?, self.formula(condition))
            }
        })
    }

    fn assignment(&mut self, syntax: &ast::Expr, value: &ast::Expr) -> Option<StatementKind> {
        let target = self.target(syntax);
        let value = self.expression(value, target.as_ref().map(|target| &target.ty));
        Some(self.store(target?, syntax, value))
    }

    fn store(&mut self, target: Target, syntax: &ast::Expr, value: Expr) -> StatementKind {
        let mut value = self.coerce(value, &target.ty);
        if let (
            ExprKind::Apply(Operation::Confine(.., variable), _),
            ast::ExprKind::Name(name) | ast::ExprKind::Field(_, name),
        ) = (&mut value.kind, &syntax.kind)
        {
            *variable = name.text.clone();
        }
        StatementKind::Assign(target, value)
    }

    fn arm(&mut self, selector: &Type, labels: &[ast::Range], body: &[ast::Statement]) -> Arm {
        // A label need not lie in a subrange.
        let ty = if let Type::Subrange(base, ..) = selector { &(*base).into() } else { selector };
        let mut range = |label: &ast::Range| {
            let low = self.integer_of_type(&label.low, ty)?;
            Some((low, label.high.as_ref().map_or(Some(low), |high| self.integer_of_type(high, ty))?))
        };
        Arm { labels: labels.iter().filter_map(&mut range).collect(), body: self.statements(body) }
    }

    fn count(&mut self, count: &ast::Count) -> Option<Count> {
        let counter = self.writable(&count.counter)?;
        let Some(integer) = counter.ty.integer() else {
            return self.fail(count.counter.span, format!("a counter is an integer, not `{}`", counter.ty));
        };
        let (from, to) = (self.typed(&count.from, &integer.into()), self.typed(&count.to, &integer.into()));
        let by = match &count.by {
            Some(by) => self.typed(by, &integer.into()),
            None => Expr::constant(Term::number(1), integer.into(), count.counter.span),
        };
        Some(Count { counter, from, to, by })
    }

    fn loop_body(&mut self, body: &[ast::Statement]) -> Vec<Statement> {
        self.loop_depth += 1;
        let body = self.statements(body);
        self.loop_depth -= 1;
        body
    }

    /// One with no name is called after its unit and its number there, as in `Main_2`.
    fn assertion(&mut self, name: Option<&Name>, span: Span) -> Option<usize> {
        let unit = self.scope.unit?;
        let assertions = &self.project.assertions;
        let number = assertions.iter().rev().take_while(|other| other.unit == unit).count() + 1;
        let name =
            name.map_or_else(|| format!("{}_{number}", self.units[unit].0.name.text), |name| name.text.to_string());
        if let Some(first) = assertions.iter().find(|other| other.name.eq_ignore_ascii_case(&name)) {
            let error = Diagnostic::error(span, format!("two assertions are named `{name}`"));
            self.diagnostics.push(error.label(first.span, "the first one"));
        }
        self.project.assertions.push(Assertion { name, span, unit });
        Some(self.project.assertions.len() - 1)
    }
}
