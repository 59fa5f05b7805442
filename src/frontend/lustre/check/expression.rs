//! Names and operators. Both sides of an operator are checked before an error in either ends the check.

use super::{Checker, Typed};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::lustre::syntax::ast::{Binary, Expr, ExprKind, Ident, Unary};
use crate::frontend::lustre::types::Type;
use crate::ir::{FaultKind, Hazard, Term};

fn truth(formula: Term) -> Typed {
    Typed::scalar(Type::Bool, formula)
}

/// Leaf by leaf.
pub fn choose(condition: Term, then: &[Term], otherwise: &[Term]) -> Vec<Term> {
    then.iter().zip(otherwise).map(|(then, otherwise)| condition.ite(*then, *otherwise)).collect()
}

impl Checker<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Option<Typed> {
        self.spend(1, expr.span)?;
        let entered = self.recorder.enter(expr);
        let value = self.compute(expr);
        let truth = value.as_ref().filter(|value| matches!(value.ty, Type::Bool)).map(|value| value.leaves[0]);
        self.recorder.leave(entered, truth, self.reach);
        value.filter(|value| self.spend(value.leaves.len() / 4, expr.span).is_some())
    }

    fn compute(&mut self, expr: &Expr) -> Option<Typed> {
        match &expr.kind {
            ExprKind::Invalid => None,
            ExprKind::Name(name) => self.name(name),
            ExprKind::Bool(value) => Some(truth(Term::bool(*value))),
            ExprKind::Integer(value) => Some(Typed::scalar(Type::int(), Term::number(value.clone()))),
            ExprKind::Real(value) => Some(Typed::scalar(Type::Real, Term::number(value.clone()))),
            ExprKind::Unary(Unary::Not, operand) => Some(truth(!self.formula(operand)?)),
            ExprKind::Unary(Unary::Minus, operand) => {
                let value = self.number(operand)?;
                Some(Typed::scalar(value.ty, -value.leaves[0]))
            }
            ExprKind::Unary(Unary::Pre, operand) => self.pre(operand, expr.span),
            ExprKind::Binary(op, operands) => self.binary(*op, &operands[0], &operands[1], expr.span),
            ExprKind::If(parts) => {
                let condition = self.formula(&parts[0]);
                let arms = [Some(parts[1].span), Some(parts[2].span)];
                self.recorder.test(parts[0].span, self.reach, Term::all(condition), arms);
                self.branches(condition, &parts[1], &parts[2])
            }
            ExprKind::Call(callee, args) => self.call(callee, args, expr.span),
            ExprKind::Tuple(parts) => self.tuple(parts),
            ExprKind::Array(elements) => self.array(elements, expr.span),
            ExprKind::Record(ty, fields) => self.record(ty, fields),
            ExprKind::Select(whole, selector) => self.select(whole, selector),
            ExprKind::Update(whole, selector, part) => self.update(whole, selector, part),
        }
    }

    pub(super) fn require(&mut self, found: &Typed, expected: &Type, span: Span) -> Option<()> {
        if found.ty.matches(expected) {
            return Some(());
        }
        let error = Diagnostic::error(span, format!("expected `{expected}`, found `{}`", found.ty));
        self.report(match (expected, &found.ty) {
            (Type::Real, Type::Int(_)) => error.help("write a literal with a point, as in `1.0`, or use `real(...)`"),
            (Type::Int(_), Type::Real) => error.help("`floor(...)` makes an integer of a real"),
            _ => error,
        })
    }

    pub(super) fn expect(&mut self, expr: &Expr, expected: &Type) -> Option<Typed> {
        let found = self.expr(expr)?;
        self.require(&found, expected, expr.span).map(|()| found)
    }

    pub(super) fn formula(&mut self, expr: &Expr) -> Option<Term> {
        Some(self.expect(expr, &Type::Bool)?.leaves[0])
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Option<Typed> {
        let found = self.expr(expr)?;
        match found.ty {
            Type::Int(_) | Type::Real => Some(found),
            _ => self.error(expr.span, format!("expected a number, found `{}`", found.ty)),
        }
    }

    pub(super) fn hazard_count(&self) -> usize {
        self.scope.as_ref().map_or(0, |scope| scope.hazards.len())
    }

    /// Checks an operand whose value only matters if `condition` holds, so that a fault in it is harmless otherwise.
    pub(super) fn used_if<T>(&mut self, condition: Option<Term>, check: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.hazard_count();
        let result = self.reached(|outer| outer & Term::all(condition), check);
        for hazard in self.scope.iter_mut().flat_map(|scope| &mut scope.hazards[known..]) {
            hazard.condition = hazard.condition & Term::all(condition);
        }
        result
    }

    /// Puts the hazards from `first` on beyond the reach of enclosing conditions: their values may be remembered.
    pub(super) fn settle_hazards(&mut self, first: usize) {
        self.scope.iter_mut().for_each(|scope| scope.template.hazards.extend(scope.hazards.drain(first..)));
    }

    pub(super) fn hazard(&mut self, kind: FaultKind, condition: Term, span: Span) -> Option<()> {
        match &mut self.scope {
            _ if condition.is_false() => {}
            Some(scope) if !scope.in_constant => scope.hazards.push(Hazard { kind, span, condition }),
            _ if kind == FaultKind::DivisionByZero => return self.error(span, "this constant can divide by zero"),
            _ => return self.error(span, "this constant can have an index outside its array"),
        }
        Some(())
    }

    pub(super) fn name(&mut self, name: &Ident) -> Option<Typed> {
        if let Some(scope) = &self.scope {
            if let Some(constant) = scope.constants.get(&name.name) {
                return constant.clone();
            }
            match scope.template.streams.get(&name.name) {
                Some(stream) if !scope.in_constant => return Some(Typed::of_variables(&stream.ty, &stream.leaves)),
                Some(_) => return self.error(name.span, format!("the stream `{}` is not a constant", name.name)),
                None => {}
            }
        }
        if self.globals.has_constant(&name.name) {
            return self.global_constant(name);
        }
        let local = self.scope.iter().flat_map(|scope| scope.template.streams.keys().chain(scope.constants.keys()));
        let known = self.is_helping().then(|| local.cloned().chain(self.globals.constant_names()).collect());
        self.unknown("name", name, known.unwrap_or_default())
    }

    fn pre(&mut self, operand: &Expr, span: Span) -> Option<Typed> {
        let known = self.hazard_count();
        let value = self.reached(|_| Term::bool(true), |checker| checker.expr(operand))?;
        self.settle_hazards(known);
        let scope = self.memory("`pre`", span)?;
        let sorts = value.ty.leaves("").into_iter().map(|(_, sort, _)| sort);
        // What never changes had the same value before the first step.
        let earlier =
            |(leaf, sort): (&Term, _)| if leaf.has_current() { scope.previous(*leaf, sort, span) } else { *leaf };
        let leaves = value.leaves.iter().zip(sorts).map(earlier).collect();
        Some(Typed { ty: value.ty, leaves })
    }

    fn branches(&mut self, condition: Option<Term>, then: &Expr, otherwise: &Expr) -> Option<Typed> {
        let first = self.used_if(condition, |checker| checker.expr(then));
        let second = self.used_if(condition.map(|holds| !holds), |checker| checker.expr(otherwise));
        let (first, second) = first.zip(second)?;
        self.require(&second, &first.ty, otherwise.span)?;
        Some(Typed { leaves: choose(condition?, &first.leaves, &second.leaves), ty: first.ty })
    }

    fn binary(&mut self, op: Binary, left: &Expr, right: &Expr, span: Span) -> Option<Typed> {
        match op {
            Binary::Arrow => {
                let first = self.memory("`->`", span).map(|scope| scope.first(span));
                self.branches(first, left, right)
            }
            _ if op.is_logical() => self.connective(op, left, right, span).map(truth),
            Binary::Equal | Binary::Unequal => {
                let (first, second) = self.expr(left).zip(self.expr(right))?;
                self.require(&second, &first.ty, right.span)?;
                let same = Term::all(first.leaves.iter().zip(&second.leaves).map(|(a, b)| a.equals(*b)));
                Some(truth(same.negated_if(op == Binary::Unequal)))
            }
            Binary::Repeat => self.repeat(left, right),
            _ => self.arithmetic(op, left, right, span),
        }
    }

    fn connective(&mut self, op: Binary, left: &Expr, right: &Expr, span: Span) -> Option<Term> {
        let first = self.formula(left);
        if let (Binary::Implies, Some(premise), Some(scope)) = (op, first, &mut self.scope) {
            scope.template.premises.insert(span, (premise, left.span));
        }
        let undecided = first.filter(|_| op != Binary::Xor).map(|first| first.negated_if(op == Binary::Or));
        let second = self.used_if(undecided, |checker| checker.formula(right));
        Some(op.exactly(first?, second?))
    }

    fn arithmetic(&mut self, op: Binary, left: &Expr, right: &Expr, span: Span) -> Option<Typed> {
        let (first, second) = self.number(left).zip(self.number(right))?;
        if matches!(op, Binary::Div | Binary::Mod) {
            self.require(&first, &Type::int(), left.span)?;
        }
        self.require(&second, &first.ty, right.span)?;
        let (a, b, real) = (first.leaves[0], second.leaves[0], matches!(first.ty, Type::Real));
        if op.divides() {
            self.hazard(FaultKind::DivisionByZero, b.equals(Term::number(0)), span)?;
        }
        let value = if op == Binary::Divide && !real { Binary::Div } else { op }.exactly(a, b);
        Some(if op.is_comparison() {
            truth(value)
        } else {
            Typed::scalar(if real { Type::Real } else { Type::int() }, value)
        })
    }
}
