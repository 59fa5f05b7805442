//! The few shapes to which all temporal formulas reduce.

use super::{Modality, Op, Sort, Term};

/// `meanwhile` holds until `goal` does. Unless it is `strong`, the goal need never come.
#[derive(Clone, Copy, Debug)]
pub struct Until {
    pub meanwhile: Term,
    pub goal: Term,
    pub strong: bool,
}

impl Term {
    /// A temporal operator other than `Next` and the `Timed` ones, or its negation unless `positive`, as an until
    /// on the same run.
    pub fn as_until(self, positive: bool) -> Until {
        let (meanwhile, goal, strong) = match (self.op(), self.args()) {
            (Op::Temporal(_, Modality::Always), &[body]) => (body, Term::bool(false), false),
            (Op::Temporal(_, Modality::Eventually), &[body]) => (Term::bool(true), body, true),
            (Op::Temporal(_, Modality::Until), &[left, right]) => (left, right, true),
            (Op::Temporal(_, Modality::WeakUntil), &[left, right]) => (left, right, false),
            (Op::Temporal(_, modality @ (Modality::Release | Modality::StrongRelease)), &[left, right]) => {
                let strong = *modality == Modality::StrongRelease;
                if !positive {
                    return Until { meanwhile: !left, goal: !right, strong: !strong };
                }
                (right, left & right, strong)
            }
            _ => unreachable!("{self:?} is not an until"),
        };
        if positive {
            Until { meanwhile, goal, strong }
        } else if goal.is_false() {
            Until { meanwhile: Term::bool(true), goal: !meanwhile, strong: !strong }
        } else {
            Until { meanwhile: !goal, goal: !meanwhile & !goal, strong: !strong }
        }
    }

    /// A formula with temporal operators below `=`, `IF` or arithmetic, as `IF condition THEN .. ELSE ..`
    /// with simpler parts.
    pub fn split_on_temporal(self) -> (Term, Term, Term) {
        match (self.op(), self.args()) {
            (Op::Ite, &[condition, then, otherwise]) => return (condition, then, otherwise),
            (Op::Eq, &[left, right]) if left.sort() == Sort::Bool => return (left, right, !right),
            _ => {}
        }
        let mut found = None;
        Term::walk(self.args().iter().copied(), |term| {
            found = found.or((term.is_temporal() && term.sort() == Sort::Bool).then_some(term));
            term.is_temporal()
        });
        let condition = found.expect("the formula is temporal");
        let given = |truth| self.replace(condition, Term::bool(truth));
        (condition, given(true), given(false))
    }
}
