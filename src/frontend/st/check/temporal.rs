//! Temporal operators, which are written as functions. Their formulas have a type of their own, so that they can be
//! combined with Boolean operators and asserted, but not stored or computed with.

use super::Checker;
use crate::diagnostic::Span;
use crate::frontend::st::syntax::ast::{self, Argument, Binary, Name};
use crate::frontend::st::tree::{Bounds, Expr, ExprKind, Operation, Tense};
use crate::frontend::st::types::{Family, Type};

/// Each with the number of its formulas, and the most bounds that may stand before them.
const OPERATORS: [(&str, Tense, usize, usize); 8] = [
    ("NEXT", Tense::Next, 1, 1),
    ("EVENTUALLY", Tense::Eventually, 1, 2),
    ("ALWAYS", Tense::Always, 1, 2),
    ("HOLDS_UNTIL", Tense::Until, 2, 2),
    ("PREVIOUS", Tense::Previous, 1, 0),
    ("ONCE", Tense::Once, 1, 1),
    ("HISTORICALLY", Tense::Historically, 1, 1),
    ("HOLDS_SINCE", Tense::Since, 2, 1),
];

pub(super) fn is_temporal(key: &str) -> bool {
    OPERATORS.iter().any(|(name, ..)| *name == key)
}

impl Checker<'_> {
    /// What an assertion may state.
    pub(super) fn formula(&mut self, syntax: &ast::Expr) -> Expr {
        let value = self.expression(syntax, Some(&Type::BOOL));
        self.as_formula(value)
    }

    fn as_formula(&mut self, value: Expr) -> Expr {
        if matches!(value.ty, Type::Temporal) { value } else { self.coerce(value, &Type::BOOL) }
    }

    /// A Boolean operator on formulas of which one is temporal.
    pub(super) fn connect(&mut self, operation: Operation, operands: Vec<Expr>, span: Span) -> Expr {
        if let Operation::Binary(operator) = &operation
            && !operator.is_logical()
            && !matches!(operator, Binary::Equal | Binary::Unequal)
        {
            return self.misapplied("this operator", &Type::Temporal, span);
        }
        let operands = operands.into_iter().map(|operand| self.as_formula(operand)).collect();
        self.apply(operation, operands, Type::Temporal, span)
    }

    pub(super) fn call_temporal(&mut self, name: &Name, arguments: &[Argument], span: Span) -> Option<Expr> {
        let (name, tense, formulas, most_bounds) = *OPERATORS.iter().find(|(known, ..)| *known == name.key())?;
        let count = arguments.len().checked_sub(formulas).filter(|count| *count <= most_bounds);
        let Some(count) = count.filter(|_| arguments.iter().all(|argument| argument.name.is_none())) else {
            let (bounds, operands) = (["", "[bound,] ", "[[from,] to,] "][most_bounds], ["p", "p, q"][formulas - 1]);
            return self.fail(span, format!("`{name}` is written `{name}({bounds}{operands})`"));
        };
        let bounds = self.bounds_of(&arguments[..count]);
        let operands = arguments[count..].iter().map(|argument| self.formula(&argument.value)).collect();
        Some(Expr { kind: ExprKind::Temporal(tense, bounds?, operands), ty: Type::Temporal, span })
    }

    fn bounds_of(&mut self, arguments: &[Argument]) -> Option<Option<Bounds>> {
        let mut bound = |argument: &Argument| {
            let value = self.integer(&argument.value, None)?;
            let is_time = value.ty.integer()?.family == Family::Time;
            match self.constant(&value)?.as_number()?.to_i64() {
                Some(amount @ 0..) => Some((i128::from(amount), is_time)),
                _ => self.fail(value.span, "a bound is a duration or a number of scans, from zero on"),
            }
        };
        match arguments.iter().map(&mut bound).collect::<Option<Vec<_>>>()?[..] {
            [] => Some(None),
            [(high, is_time)] => Some(Some(Bounds { low: 0, high, is_time })),
            [(low, one), (high, is_time)] if one == is_time && low <= high => Some(Some(Bounds { low, high, is_time })),
            _ => self.fail(
                arguments[0].value.span,
                "two bounds are both durations or both numbers of scans, the smaller first",
            ),
        }
    }
}
