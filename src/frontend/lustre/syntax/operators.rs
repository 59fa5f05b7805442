//! The precedence of operators, as in JKind: `not` and `pre` bind tighter than any operator between two operands.

use super::MAX_NESTING;
use super::ast::{Binary, Expr, ExprKind, Unary};
use crate::diagnostic::Span;
use crate::frontend::precedence::Tree;

pub enum Prefix {
    Unary(Unary),
    /// Up to and with the `else`.
    If(Box<[Expr; 2]>),
}

impl Expr {
    /// A tree that is too deep is cut off at once, so that nothing ever recurses through it. It keeps its depth.
    pub(super) fn new(kind: ExprKind, span: Span) -> Expr {
        let depth = kind.inner_depth() + 1;
        Expr { kind: if depth > MAX_NESTING { ExprKind::Invalid } else { kind }, span, depth }
    }
}

impl Tree for Expr {
    type Prefix = Prefix;
    type Infix = Binary;

    fn prefix_level(prefix: &Prefix) -> u8 {
        if let Prefix::If(_) = prefix { 1 } else { 10 }
    }

    fn infix_levels(infix: &Binary) -> (u8, u8) {
        use Binary::*;
        match infix {
            Arrow => (2, 2),
            Implies => (3, 3),
            Or | Xor => (4, 5),
            And => (5, 6),
            Equal | Unequal | Less | AtMost | Greater | AtLeast => (6, 7),
            Add | Subtract => (7, 8),
            Multiply | Divide | Div | Mod => (8, 9),
            _ => (9, 10),
        }
    }

    fn prefixed(prefix: Prefix, span: Span, operand: Expr) -> Expr {
        let span = span.to(operand.span);
        match prefix {
            Prefix::Unary(unary) => Expr::new(ExprKind::Unary(unary, Box::new(operand)), span),
            Prefix::If(parts) => {
                let [condition, then] = *parts;
                Expr::new(ExprKind::If(Box::new([condition, then, operand])), span)
            }
        }
    }

    fn infixed(infix: Binary, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        Expr::new(ExprKind::Binary(infix, Box::new([left, right])), span)
    }
}
