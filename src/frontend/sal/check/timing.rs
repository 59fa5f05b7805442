//! Bounded and past operators. They are known by their shape, and only where the model gives the letter no meaning.
//!
//! `G[a](p)` would apply a truth value, and `O(p)` an unknown name, so no valid SAL model holds either.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::sal::syntax::ast;
use crate::frontend::sal::tree::{ExprKind, Ident, Timing};

const LETTERS: [(&str, Timing); 9] = [
    ("X", Timing::Next),
    ("G", Timing::Always),
    ("F", Timing::Eventually),
    ("U", Timing::Until),
    ("Y", Timing::Previous),
    ("Z", Timing::WeakPrevious),
    ("H", Timing::Historically),
    ("O", Timing::Once),
    ("S", Timing::Since),
];

impl Checker {
    /// `None` if `base(..)` is not such an operator.
    pub(super) fn timed(&mut self, base: &ast::Expr, step: &ast::Step) -> Option<ExprKind> {
        let ast::StepKind::Apply(operands) = &step.kind else { return None };
        let (head, bounds) = match &base.kind {
            ast::ExprKind::Access(head, ast::Step { kind: ast::StepKind::Apply(bounds), .. })
            | ast::ExprKind::Access(head, ast::Step { kind: ast::StepKind::Bounds(bounds), .. }) => {
                (&**head, &bounds[..])
            }
            _ => (base, &[][..]),
        };
        let ast::ExprKind::Name(ast::Name { instance: None, ident }) = &head.kind else { return None };
        let (_, operator) = *LETTERS.iter().find(|(letter, _)| **letter == *ident.name)?;
        if (bounds.is_empty() && !operator.looks_back()) || self.is_model_name(ident) {
            return None;
        }
        self.frame.logics.linear = true;
        let bounds: Vec<_> = bounds.iter().map(|bound| self.number(bound)).collect();
        let operands: Vec<_> = operands.iter().map(|operand| self.condition(operand)).collect();
        let fits = self.has_shape(operator, ident, bounds.len(), operands.len(), base.span.to(step.span));
        Some(if fits { ExprKind::Timed { operator, bounds, operands } } else { ExprKind::Invalid })
    }

    fn has_shape(&mut self, operator: Timing, letter: &Ident, bounds: usize, operands: usize, span: Span) -> bool {
        let amounts = if operator.has_window() { "low, high" } else { "delay" };
        let formulas = if matches!(operator, Timing::Until | Timing::Since) { "p, q" } else { "p" };
        let takes_clock = !matches!(operator, Timing::Previous | Timing::WeakPrevious);
        let wanted = amounts.split(',').count();
        let bounds_fit = bounds == 0 || bounds == wanted || (takes_clock && bounds == wanted + 1);
        let fits = bounds_fit && operands == formulas.split(',').count();
        if !fits {
            let name = &letter.name;
            let error = Diagnostic::error(span, format!("expected `{name}[{amounts}]({formulas})`"));
            let timed = format!("to measure time and not steps, write `{name}[{amounts}, clock]({formulas})`");
            self.report(if takes_clock { error.help(timed) } else { error });
        }
        fits
    }
}
