//! Statements. One with an error is left out of the tree, after everything inside it has been checked.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::st::syntax::ast::{self, Binary, Jump, Name};
use crate::frontend::st::tree::{
    Arm, Assertion, Count, Expr, ExprKind, Operation, Place, Root, Statement, StatementKind, Target,
};
use crate::frontend::st::types::Type;
use crate::ir::Term;

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[ast::Statement]) -> Vec<Statement> {
        let mut checked = Vec::new();
        for statement in statements {
            let span = statement.span;
            let kinds = match &statement.kind {
                ast::StatementKind::Assign(targets, value) => self.assignments(targets, value),
                ast::StatementKind::Update(target, operator, change) => self.update(target, *operator, change, span),
                other => Vec::from_iter(self.statement(other, span)),
            };
            checked.extend(kinds.into_iter().map(|kind| Statement { kind, span }));
        }
        checked
    }

    fn statement(&mut self, statement: &ast::StatementKind, span: Span) -> Option<StatementKind> {
        Some(match statement {
            ast::StatementKind::Assign(..) | ast::StatementKind::Update(..) => unreachable!("each may give several"),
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
                let arms = arms.iter().map(|(labels, body)| self.arm(&selector, labels, body)).collect();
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
            ast::StatementKind::Assert(condition, name, is_at_end) => StatementKind::Assert(
                self.assertion(name.as_ref(), condition.span, *is_at_end)?,
                self.formula(condition),
            ),
        })
    }

    /// In `a := b := c`, `a` gets what `b` then holds.
    fn assignments(&mut self, targets: &[ast::Expr], value: &ast::Expr) -> Vec<StatementKind> {
        let mut kinds = Vec::new();
        for (position, (syntax, source)) in targets.iter().zip([value].into_iter().chain(targets)).enumerate() {
            let target = self.target(syntax);
            let mut value = self.expression(source, target.as_ref().map(|target| &target.ty));
            if position > 0 {
                read_located(&mut value);
            }
            kinds.extend(target.map(|target| self.store(target, syntax, value)));
        }
        kinds
    }

    fn update(&mut self, syntax: &ast::Expr, operator: Binary, change: &ast::Expr, span: Span) -> Vec<StatementKind> {
        let Some(mut target) = self.target(syntax) else { return Vec::new() };
        let (mut old, change) = (self.expression(syntax, None), self.expression(change, Some(&target.ty)));
        read_located(&mut old);
        let value = self.binary(operator, old, change, None, span);
        let located = Place::whole(Root::Located, target.place.ty.clone());
        vec![StatementKind::Locate(std::mem::replace(&mut target.place, located)), self.store(target, syntax, value)]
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

    fn arm(&mut self, selector: &Expr, labels: &[ast::Range], body: &[ast::Statement]) -> Arm {
        // A label need not lie in a subrange.
        let ty = if let Type::Subrange(base, ..) = &selector.ty { &(*base).into() } else { &selector.ty };
        let ends = labels.iter().map(|label| label.low.span.to(label.high.as_ref().unwrap_or(&label.low).span));
        let span = ends.reduce(Span::to).unwrap_or(selector.span);
        let mut range = |label: &ast::Range| {
            let low = self.integer_of_type(&label.low, ty)?;
            Some((low, label.high.as_ref().map_or(Some(low), |high| self.integer_of_type(high, ty))?))
        };
        Arm { labels: labels.iter().filter_map(&mut range).collect(), span, body: self.statements(body) }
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
    fn assertion(&mut self, name: Option<&Name>, span: Span, is_at_end: bool) -> Option<usize> {
        let unit = self.scope.unit?;
        let assertions = &self.project.assertions;
        let number = assertions.iter().rev().take_while(|other| other.unit == unit).count() + 1;
        let name =
            name.map_or_else(|| format!("{}_{number}", self.units[unit].0.name.text), |name| name.text.to_string());
        if let Some(first) = assertions.iter().find(|other| other.name.eq_ignore_ascii_case(&name)) {
            let error = Diagnostic::error(span, format!("two assertions are named `{name}`"));
            self.diagnostics.push(error.label(first.span, "the first one"));
        }
        self.project.assertions.push(Assertion { name, span, unit, is_at_end });
        Some(self.project.assertions.len() - 1)
    }
}

/// Makes the read of a target, or of some bits of it, use the place that is already located.
fn read_located(read: &mut Expr) {
    match &mut read.kind {
        ExprKind::Read(place) => *place = Place::whole(Root::Located, place.ty.clone()),
        ExprKind::Apply(_, operands) => read_located(&mut operands[0]),
        _ => {}
    }
}
