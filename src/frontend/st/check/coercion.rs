//! Implicit conversions, as loose as the vendors' compilers: any integer goes into any other, and into a real.
//!
//! A number with no type of its own takes that of its neighbour if it fits, and otherwise widens both.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::st::syntax::ast::Literal;
use crate::frontend::st::tree::{Expr, ExprKind, Operation};
use crate::frontend::st::types::{Family, Integer, Scalar, Type};
use crate::ir::{Float, Term};

impl Checker<'_> {
    /// The operation on typed operands, folded if they are constants and nothing goes wrong.
    pub(super) fn apply(&mut self, operation: Operation, operands: Vec<Expr>, ty: Type, span: Span) -> Expr {
        if operands.iter().any(|operand| operand.ty.is_invalid()) {
            return Expr::invalid(span);
        }
        let constants: Option<Vec<_>> =
            operands.iter().map(|operand| operand.as_constant().zip(operand.ty.scalar())).collect();
        if let Some((constants, result)) = constants.zip(ty.scalar()) {
            let value = self.arithmetic.apply(&operation, &constants, result);
            if self.arithmetic.faults.drain(..).count() + self.arithmetic.guesses.drain(..).count() == 0 {
                return Expr::constant(value, ty, span);
            }
        }
        Expr { kind: ExprKind::Apply(operation, operands), ty, span }
    }

    /// An explicit conversion between any two scalars.
    pub(super) fn convert(&mut self, value: Expr, to: Type) -> Expr {
        let span = value.span;
        if value.ty.scalar() == to.scalar() {
            Expr { ty: to, ..value }
        } else {
            self.apply(Operation::Convert, vec![value], to, span)
        }
    }

    /// Gives a bare number the type that it has when nothing asks for another.
    pub(super) fn settle(&mut self, value: Expr, expected: Option<&Type>) -> Expr {
        let ExprKind::Literal(literal) = value.kind else { return value };
        let fitting = expected.and_then(Type::scalar).filter(|scalar| value_in(literal, *scalar).is_some());
        self.coerce(value, &Type::Scalar(fitting.unwrap_or_else(|| widened(Integer::DINT, literal))))
    }

    pub(super) fn coerce(&mut self, value: Expr, to: &Type) -> Expr {
        let span = value.span;
        if value.ty.is_invalid() || to.is_invalid() {
            return Expr::invalid(span);
        }
        if let Type::Subrange(base, low, high) = to {
            let value = self.coerce(value, &(*base).into());
            return self.apply(Operation::Confine(*low, *high, to.to_string().into()), vec![value], to.clone(), span);
        }
        if let (ExprKind::Literal(literal), Some(scalar)) = (&value.kind, to.scalar()) {
            return match value_in(*literal, scalar) {
                Some(constant) => Expr::constant(constant, to.clone(), span),
                None => self.error(span, format!("`{to}` cannot hold this number")),
            };
        }
        let two_enumerations = matches!((&value.ty, to), (Type::Enumeration(_), Type::Enumeration(_)));
        match (value.ty.scalar(), to.scalar()) {
            _ if value.ty.same(to) => value,
            (Some(Scalar::Integer(_)), Some(Scalar::Integer(_))) if !two_enumerations => {
                self.convert(value, to.clone())
            }
            (Some(Scalar::Integer(_) | Scalar::Real(_)), Some(Scalar::Real(_))) => self.convert(value, to.clone()),
            (from, into) => {
                let found =
                    if matches!(value.ty, Type::Literal) { "a number".into() } else { format!("`{}`", value.ty) };
                let error = Diagnostic::error(span, format!("expected `{to}`, found {found}"));
                let conversion = from.zip(into).filter(|_| !two_enumerations);
                let advice =
                    conversion.map(|(from, into)| format!("convert it with `{}_TO_{}`", from.name(), into.name()));
                self.report(Diagnostic { help: advice, ..error }, span)
            }
        }
    }

    /// Brings operands to one scalar type. `expected` counts only if all are bare numbers.
    pub(super) fn unify(&mut self, operands: Vec<Expr>, expected: Option<&Type>) -> Option<(Vec<Expr>, Type)> {
        if operands.iter().any(|operand| operand.ty.is_invalid()) {
            return None;
        }
        let mut common: Option<Type> = None;
        for operand in operands.iter().filter(|operand| !matches!(operand.ty, Type::Literal)) {
            let so_far = common.as_ref().unwrap_or(&operand.ty);
            let Some(joined) = join(so_far, &operand.ty) else {
                return match (common, operand.ty.scalar()) {
                    (Some(common), Some(_)) => {
                        self.fail(operand.span, format!("`{}` cannot be combined with `{common}`", operand.ty))
                    }
                    _ => self.fail(operand.span, format!("expected a single value, found `{}`", operand.ty)),
                };
            };
            common = Some(joined);
        }
        let mut common =
            common.or_else(|| expected.and_then(Type::scalar).map(Type::Scalar)).unwrap_or(Integer::DINT.into());
        for operand in &operands {
            if let (ExprKind::Literal(literal), Some(Scalar::Integer(integer))) = (&operand.kind, common.scalar())
                && value_in(*literal, Scalar::Integer(integer)).is_none()
            {
                common = Type::Scalar(widened(integer, *literal));
            }
        }
        let operands: Vec<Expr> = operands.into_iter().map(|operand| self.coerce(operand, &common)).collect();
        Some((operands, common))
    }
}

fn join(left: &Type, right: &Type) -> Option<Type> {
    if let (Type::Enumeration(_), Type::Enumeration(_)) = (left, right) {
        return left.same(right).then(|| left.clone());
    }
    Some(Type::Scalar(match (left.scalar()?, right.scalar()?) {
        (left, right) if left == right => left,
        (Scalar::Integer(left), Scalar::Integer(right)) => Scalar::Integer(wider(left, right)),
        (Scalar::Integer(_), real @ Scalar::Real(_)) | (real @ Scalar::Real(_), Scalar::Integer(_)) => real,
        (Scalar::Real(_), Scalar::Real(_)) => Scalar::Real(Float::DOUBLE),
        _ => return None,
    }))
}

/// A type that holds the values of both, if 64 bits allow it.
fn wider(left: Integer, right: Integer) -> Integer {
    let [preferred, other] = if right.family == Family::Time { [right, left] } else { [left, right] };
    let candidates = [preferred, other, Integer::INT, Integer::DINT];
    candidates.into_iter().find(|ty| ty.includes(left) && ty.includes(right)).unwrap_or(Integer::signed(64))
}

/// A type that holds the values of `ty` and the number, or else one of 64 bits that holds the number.
fn widened(ty: Integer, literal: Literal) -> Scalar {
    let (Literal::Decimal(number) | Literal::Pattern(number)) = literal else { return Scalar::Real(Float::SINGLE) };
    let candidates = [ty, Integer::INT, Integer::DINT, Integer::signed(64)];
    let found = candidates.into_iter().find(|wide| wide.includes(ty) && wide.holds(number));
    Scalar::Integer(found.unwrap_or(if number < 0 { Integer::signed(64) } else { Integer::unsigned(64) }))
}

/// The number as a constant of the type, if it can be one.
pub(super) fn value_in(literal: Literal, ty: Scalar) -> Option<Term> {
    match (literal, ty) {
        (Literal::Decimal(number @ (0 | 1)) | Literal::Pattern(number @ -2..=1), Scalar::Bool) => {
            Some(Term::bool(number & 1 == 1))
        }
        (Literal::Decimal(number), Scalar::Integer(integer)) => integer.holds(number).then(|| Term::number(number)),
        (Literal::Pattern(bits), Scalar::Integer(integer)) => {
            matches!(bits >> integer.width, 0 | -1).then(|| Term::number(integer.wrap(bits)))
        }
        (_, Scalar::Real(float)) => {
            let (single, double) = as_real(literal);
            let rounded = if float == Float::SINGLE { single.into() } else { double };
            (rounded.is_finite() || !double.is_finite()).then(|| float.constant(rounded))
        }
        _ => None,
    }
}

pub(super) fn as_real(literal: Literal) -> (f32, f64) {
    match literal {
        Literal::Decimal(number) | Literal::Pattern(number) => (number as f32, number as f64),
        Literal::Real(single, double) => (single, double),
    }
}
