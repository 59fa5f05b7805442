//! Temporal formulas over the ends of scans. The past operators do not see the state before the first scan.
//!
//! With a fixed cycle time a duration is a number of scans. Otherwise it is read on a clock that never wraps.

use super::execute::Executor;
use crate::frontend::st::tree::{Bounds, Expr, ExprKind, Tense};
use crate::frontend::st::types::{Scalar, Type};
use crate::ir::{Modality, Path, Term, Var, Window};

#[derive(Clone, Copy)]
pub struct Timeline {
    /// False only before the first scan.
    pub started: Var,
    /// The sum of the cycle times so far.
    pub now: Var,
    pub fixed_cycle: Option<i128>,
}

impl Timeline {
    pub fn formula(self, executor: &mut Executor, expr: &Expr) -> Term {
        match &expr.kind {
            ExprKind::Temporal(tense, bounds, operands) => {
                let operands: Vec<Term> = operands.iter().map(|operand| self.formula(executor, operand)).collect();
                self.operator(*tense, *bounds, &operands)
            }
            ExprKind::Apply(operation, operands) if matches!(expr.ty, Type::Temporal) => {
                let operands: Vec<_> =
                    operands.iter().map(|operand| (self.formula(executor, operand), Scalar::Bool)).collect();
                executor.arithmetic.apply(operation, &operands, Scalar::Bool)
            }
            _ => executor.observe(expr),
        }
    }

    fn operator(self, tense: Tense, bounds: Option<Bounds>, operands: &[Term]) -> Term {
        let (first, last, started) = (operands[0], operands[operands.len() - 1], Term::var(self.started));
        let unbounded = |modality| Term::temporal(Path::This, modality, operands);
        match (tense, bounds.map(|bounds| self.window(bounds))) {
            (Tense::Next, _) => {
                let delay = bounds
                    .map_or(Bounds { low: 1, high: 1, is_time: false }, |bounds| Bounds { low: bounds.high, ..bounds });
                let Window { low, clock, .. } = self.window(delay);
                first.after(low, clock)
            }
            (Tense::Eventually, None) => unbounded(Modality::Eventually),
            (Tense::Always, None) => unbounded(Modality::Always),
            (Tense::Until, None) => unbounded(Modality::Until),
            (Tense::Eventually, Some(window)) => first.eventually_within(window),
            (Tense::Always, Some(window)) => first.always_within(window),
            (Tense::Until, Some(window)) => first.until_within(last, window),
            (Tense::Previous, _) => (started & first).before(Term::number(1)),
            (Tense::Once, window) => (started & first).once(window),
            (Tense::Historically, window) => started.implies(first).historically(window),
            (Tense::Since, window) => first.since(started & last, window),
        }
    }

    /// A window opens at the first scan that is late enough, and includes it even if it is too late.
    fn window(self, Bounds { low, high, is_time }: Bounds) -> Window {
        let (low, high, clock) = match self.fixed_cycle {
            _ if !is_time => (low, high, None),
            Some(cycle) => {
                let first = (low + cycle - 1) / cycle;
                (first, first.max(high / cycle), None)
            }
            None => (low, high, Some(Term::var(self.now))),
        };
        Window { low: Term::number(low), high: Term::number(high), clock }
    }
}
