//! Expressions. `expected` is only a hint, for bare numbers and for values that several enumerations share.

use super::Checker;
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{self, ExprKind, Name};
use crate::frontend::st::tree::{self, Expr, Operation};
use crate::frontend::st::types::{Integer, Type};
use crate::ir::Term;

impl Checker<'_> {
    pub(super) fn typed(&mut self, syntax: &ast::Expr, ty: &Type) -> Expr {
        let value = self.expression(syntax, Some(ty));
        self.coerce(value, ty)
    }

    pub(super) fn condition(&mut self, syntax: &ast::Expr) -> Expr {
        self.typed(syntax, &Type::BOOL)
    }

    /// With a type, even if it is a bare number.
    pub(super) fn settled(&mut self, syntax: &ast::Expr) -> Expr {
        let value = self.expression(syntax, None);
        self.settle(value, None)
    }

    pub(super) fn expression(&mut self, syntax: &ast::Expr, expected: Option<&Type>) -> Expr {
        let span = syntax.span;
        match &syntax.kind {
            ExprKind::Literal(literal) => Expr { kind: tree::ExprKind::Literal(*literal), ty: Type::Literal, span },
            ExprKind::Bool(truth) => Expr::constant(Term::bool(*truth), Type::BOOL, span),
            ExprKind::Milliseconds(count) => Expr::constant(Term::number(*count), Integer::TIME.into(), span),
            ExprKind::Typed(ty, value) => match &value.kind {
                ExprKind::Name(name) => self.qualified_value(ty, name, span),
                _ => self.typed_literal(ty, value, span),
            },
            ExprKind::Name(_) | ExprKind::Field(..) | ExprKind::Index(..) => self.named(syntax, expected),
            ExprKind::Part(whole, width, number) => {
                let whole = self.settled(whole);
                match self.part(&whole.ty, *width, *number, span) {
                    Some((low, ty)) => self.apply(Operation::Part(low), vec![whole], ty, span),
                    None => Expr::invalid(span),
                }
            }
            ExprKind::Call(callee, arguments) => match self.call(callee, arguments, expected, span) {
                Expr { ty: Type::Void, .. } => self.error(span, "this call has no value"),
                value => value,
            },
            ExprKind::Negate(operand) => {
                let operand = self.expression(operand, expected);
                self.negation(operand, span)
            }
            ExprKind::Not(operand) => {
                let operand = self.expression(operand, expected);
                self.complement(operand, span)
            }
            ExprKind::Binary(operator, left, right) => {
                let expected = expected.filter(|_| !operator.is_comparison());
                let left = self.expression(left, expected);
                let right = self.expression(right, if left.ty.scalar().is_some() { Some(&left.ty) } else { expected });
                self.binary(*operator, left, right, expected, span)
            }
            ExprKind::Elements(_) | ExprKind::Repeated(..) => {
                self.error(span, "a list of elements can only be the initial value of an array")
            }
            ExprKind::Fields(_) => self.error(span, "a list of fields can only be the initial value of a structure"),
            ExprKind::Invalid => Expr::invalid(span),
        }
    }

    fn named(&mut self, syntax: &ast::Expr, expected: Option<&Type>) -> Expr {
        let span = syntax.span;
        let enumerator = match &syntax.kind {
            ExprKind::Name(name) if !self.is_variable(name) => self.enumerator(name, expected),
            ExprKind::Field(whole, name) => self.qualifier(whole).map(|ty| self.qualified_value(ty, name, span)),
            _ => None,
        };
        enumerator.or_else(|| Some(Checker::read(self.place(syntax)?, span))).unwrap_or(Expr::invalid(span))
    }

    fn qualified_value(&mut self, ty: &Name, name: &Name, span: Span) -> Expr {
        match self.named_type(ty).map(|declared| declared.ty) {
            Some(Type::Enumeration(enumerated)) => self.value_of(&enumerated, name, span),
            None | Some(Type::Invalid) => Expr::invalid(span),
            Some(_) => self.error(ty.span, format!("`{}` is not an enumeration", ty.text)),
        }
    }

    fn typed_literal(&mut self, prefix: &Name, value: &ast::Expr, span: Span) -> Expr {
        // The short prefixes are Siemens'.
        let ty = match &*prefix.key() {
            "B" => Some(Integer::bit_string(8).into()),
            "W" => Some(Integer::bit_string(16).into()),
            "DW" => Some(Integer::bit_string(32).into()),
            "L" => Some(Integer::DINT.into()),
            _ => self.named_type(prefix).map(|declared| declared.ty),
        };
        Expr { span, ..self.typed(value, &ty.unwrap_or(Type::Invalid)) }
    }
}
