//! The types of operators. Arithmetic is done at the width of its operands, and on bare numbers exactly.

use super::Checker;
use super::coercion::as_real;
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{Binary, Literal};
use crate::frontend::st::tree::{Expr, ExprKind, Operation};
use crate::frontend::st::types::{Family, Integer, Scalar, Type};
use crate::ir::Float;

impl Checker<'_> {
    pub(super) fn negation(&mut self, operand: Expr, span: Span) -> Expr {
        let ty = match (&operand.kind, operand.ty.scalar()) {
            (ExprKind::Literal(Literal::Real(single, double)), _) => {
                return bare(Literal::Real(-single, -double), span);
            }
            (ExprKind::Literal(Literal::Decimal(number) | Literal::Pattern(number)), _) => {
                return bare(Literal::Decimal(-number), span);
            }
            (_, Some(Scalar::Integer(integer))) if !integer.is_signed() => {
                Integer::signed((integer.width * 2).min(64)).into()
            }
            (_, Some(scalar)) if scalar != Scalar::Bool => Type::Scalar(scalar),
            _ => return self.misapplied("a sign", &operand.ty, span),
        };
        let operand = self.convert(operand, ty.clone());
        self.apply(Operation::Negate, vec![operand], ty, span)
    }

    pub(super) fn complement(&mut self, operand: Expr, span: Span) -> Expr {
        match (&operand.kind, operand.ty.scalar()) {
            (ExprKind::Literal(Literal::Decimal(bits) | Literal::Pattern(bits)), _) => {
                bare(Literal::Pattern(!bits), span)
            }
            (_, Some(scalar @ (Scalar::Bool | Scalar::Integer(_)))) => {
                self.apply(Operation::Not, vec![operand], Type::Scalar(scalar), span)
            }
            _ if matches!(operand.ty, Type::Temporal) => self.connect(Operation::Not, vec![operand], span),
            _ => self.misapplied("`NOT`", &operand.ty, span),
        }
    }

    pub(super) fn misapplied(&mut self, operator: &str, ty: &Type, span: Span) -> Expr {
        if ty.is_invalid() {
            Expr::invalid(span)
        } else {
            self.error(span, format!("{operator} does not apply to `{ty}`"))
        }
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: Expr,
        right: Expr,
        expected: Option<&Type>,
        span: Span,
    ) -> Expr {
        if let (ExprKind::Literal(left), ExprKind::Literal(right)) = (&left.kind, &right.kind)
            && let Some(folded) = fold(operator, *left, *right)
        {
            return bare(folded, span);
        }
        if matches!(left.ty, Type::Temporal) || matches!(right.ty, Type::Temporal) {
            return self.connect(Operation::Binary(operator), vec![left, right], span);
        }
        if operator == Binary::Power {
            return self.power(left, right, expected, span);
        }
        let is_time = |operand: &Expr| operand.ty.integer().is_some_and(|integer| integer.family == Family::Time);
        let scales_time = matches!(operator, Binary::Multiply | Binary::Divide) && is_time(&left) != is_time(&right);
        let Some((operands, common)) = self.unify(vec![left, right], expected) else { return Expr::invalid(span) };
        let Some(scalar) = common.scalar() else { return Expr::invalid(span) };
        let applies = match operator {
            Binary::Implies | Binary::AndThen | Binary::OrElse => scalar == Scalar::Bool,
            Binary::And | Binary::Or | Binary::Xor => !matches!(scalar, Scalar::Real(_)),
            Binary::Mod => matches!(scalar, Scalar::Integer(_)),
            _ => operator.is_comparison() || scalar != Scalar::Bool,
        };
        if !applies {
            return self.misapplied("this operator", &common, span);
        }
        let ty = if operator.is_comparison() { Type::BOOL } else { Type::Scalar(scalar) };
        let value = self.apply(Operation::Binary(operator), operands, ty, span);
        if scales_time { self.convert(value, Integer::TIME.into()) } else { value }
    }

    /// The value as a real: of its own precision if it has one, else of the one expected.
    pub(super) fn real(&mut self, value: Expr, expected: Option<&Type>) -> Expr {
        let precisions = [value.ty.scalar(), expected.and_then(Type::scalar)];
        let real = precisions
            .into_iter()
            .flatten()
            .find(|scalar| matches!(scalar, Scalar::Real(_)))
            .unwrap_or(Scalar::Real(Float::SINGLE));
        self.coerce(value, &Type::Scalar(real))
    }

    /// Only squares are exact: vendors round other powers as their libraries do.
    fn power(&mut self, base: Expr, exponent: Expr, expected: Option<&Type>, span: Span) -> Expr {
        let base = self.real(base, expected);
        let ty = base.ty.clone();
        let exponent = self.coerce(exponent, &ty);
        let is = |power: f64| match ty.scalar() {
            Some(Scalar::Real(float)) => exponent.as_constant() == Some(float.constant(power)),
            _ => false,
        };
        if is(2.0) {
            self.apply(Operation::Square, vec![base], ty, span)
        } else {
            self.apply(Operation::Inexact("EXPT"), vec![base, exponent], ty, span)
        }
    }
}

fn bare(literal: Literal, span: Span) -> Expr {
    Expr { kind: ExprKind::Literal(literal), ty: Type::Literal, span }
}

/// Gives up on what is left to typed arithmetic: comparisons, zero divisors and results beyond 64 bits.
fn fold(operator: Binary, left: Literal, right: Literal) -> Option<Literal> {
    let (Literal::Decimal(a) | Literal::Pattern(a), Literal::Decimal(b) | Literal::Pattern(b)) = (left, right) else {
        let ((a, x), (b, y)) = (as_real(left), as_real(right));
        return Some(match operator {
            Binary::Add => Literal::Real(a + b, x + y),
            Binary::Subtract => Literal::Real(a - b, x - y),
            Binary::Multiply => Literal::Real(a * b, x * y),
            Binary::Divide => Literal::Real(a / b, x / y),
            _ => return None,
        });
    };
    let number = match operator {
        Binary::And => return Some(Literal::Pattern(a & b)),
        Binary::Or => return Some(Literal::Pattern(a | b)),
        Binary::Xor => return Some(Literal::Pattern(a ^ b)),
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide => a.checked_div(b),
        Binary::Mod => a.checked_rem(b),
        Binary::Power => a.checked_pow(b.try_into().ok()?),
        _ => None,
    };
    number.filter(|number| number.unsigned_abs() <= u64::MAX.into()).map(Literal::Decimal)
}
