//! Visits to the sites of a node. A statement is an equation; properties and `assert`s are no code.
//!
//! Only the chosen arm of an `if` counts as evaluated, but the operand of a `pre` and the arguments of a call always
//! do.

use super::Checker;
use crate::diagnostic::Span;
use crate::frontend::lustre::syntax::ast::{Expr, ExprKind, Ident, Node, Selector, Statement, Unary};
use crate::frontend::recorder::{Form, Logical};
use crate::ir::{SiteKind, Term};

impl Logical for Expr {
    fn span(&self) -> Span {
        self.span
    }

    fn skips(&self) -> bool {
        matches!(&self.kind, ExprKind::Binary(_, operands) if may_fault(&operands[1]))
    }

    fn form(&self) -> Form<'_, Expr> {
        match &self.kind {
            ExprKind::Bool(truth) => Form::Constant(*truth),
            ExprKind::Unary(Unary::Not, operand) => Form::Not(operand),
            ExprKind::Binary(operator, operands) => Form::Binary(*operator, &operands[0], &operands[1]),
            _ => Form::Other,
        }
    }
}

/// Whether it has a divisor or an index that is not a literal.
fn may_fault(expr: &Expr) -> bool {
    let is_computed = |operand: &Expr| !matches!(operand.kind, ExprKind::Integer(_) | ExprKind::Real(_));
    let is_risky = |selector: &Selector| matches!(selector, Selector::Index(index) if is_computed(index));
    match &expr.kind {
        ExprKind::Binary(operator, operands) if operator.divides() && is_computed(&operands[1]) => true,
        ExprKind::Binary(_, operands) => operands.iter().any(may_fault),
        ExprKind::Unary(Unary::Not | Unary::Minus, operand) => may_fault(operand),
        ExprKind::If(parts) => parts.iter().any(may_fault),
        ExprKind::Call(_, parts) | ExprKind::Tuple(parts) | ExprKind::Array(parts) => parts.iter().any(may_fault),
        ExprKind::Record(_, fields) => fields.iter().any(|(_, value)| may_fault(value)),
        ExprKind::Select(whole, selector) => is_risky(selector) || may_fault(whole),
        ExprKind::Update(whole, selector, part) => is_risky(selector) || may_fault(whole) || may_fault(part),
        _ => false,
    }
}

fn is_property(node: &Node, stream: &Ident) -> bool {
    node.statements().any(|statement| match statement {
        Statement::Property(_, Expr { kind: ExprKind::Name(name), .. }) => name.name == stream.name,
        _ => false,
    })
}

impl Checker<'_> {
    /// Checks an equation with the recorder on, unless it only defines properties.
    pub(super) fn recording(&mut self, node: &Node, targets: &[Ident], value: &Expr, check: impl FnOnce(&mut Self)) {
        self.recorder.is_on = self.records_visits && !targets.iter().all(|target| is_property(node, target));
        let span = targets.first().map_or(value.span, |first| first.span.to(value.span));
        self.recorder.note(span, SiteKind::Statement, None, Term::bool(true));
        check(self);
        let visits = std::mem::take(&mut self.recorder).visits;
        self.node_scope().template.visits.extend(visits);
    }

    /// Checks what is evaluated exactly when `reach` holds.
    pub(super) fn reached<T>(&mut self, reach: impl FnOnce(Term) -> Term, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.reach;
        if self.recorder.is_on {
            self.reach = reach(outer);
        }
        let result = check(self);
        self.reach = outer;
        result
    }
}
