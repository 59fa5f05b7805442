//! Evaluating a quantifier over an infinite sort at finitely many points.
//!
//! If the variable is only compared and used as an index, the body is constant between the points at which a
//! comparison flips or a table has an entry. Otherwise the points can still refute the formula, but not confirm it.

use std::collections::BTreeSet;

use super::{EvalError, Evaluator, Linear, Number, Op, Sort, Term, Value, Var};

impl Evaluator<'_> {
    pub(super) fn forall(&mut self, bound: Var, body: Term) -> Result<bool, EvalError> {
        let mut breaks = Breaks { bound, points: BTreeSet::from([Number::ZERO]), decisive: true };
        let points = match bound.sort() {
            Sort::Bool => vec![false.into(), true.into()],
            Sort::Enum(sort) => (0..sort.elements().len()).map(|position| Value::Enum(sort, position)).collect(),
            Sort::Bits(_) | Sort::Array { .. } => return Err(EvalError::Quantifier),
            sort => {
                Term::walk([body], |term| breaks.visit(self, term));
                breaks.samples(sort == Sort::Real).into_iter().map(Value::Number).collect()
            }
        };
        for point in points {
            if !self.with_bound(bound, point).holds(body)? {
                return Ok(false);
            }
        }
        if breaks.decisive { Ok(true) } else { Err(EvalError::Quantifier) }
    }
}

struct Breaks {
    bound: Var,
    points: BTreeSet<Number>,
    decisive: bool,
}

impl Breaks {
    fn visit(&mut self, evaluator: &mut Evaluator, term: Term) -> bool {
        let variable = Term::var(self.bound);
        let is_linear_in_it = |arg: Term| !Linear::from(arg).coefficient(variable).is_zero();
        let found = match (term.op(), term.args()) {
            (Op::Sum { .. } | Op::Forall(_), _) => return true,
            (_, args) if !args.iter().any(|arg| is_linear_in_it(*arg)) => return true,
            (Op::Compare(_, limit), &[argument]) => self.solve(evaluator, argument, [limit.clone()]),
            (Op::Eq, &[left, right]) => {
                let other = evaluator.value(if left == variable { right } else { left });
                other.ok().and_then(|value| self.solve(evaluator, variable, value.as_number().cloned()))
            }
            (Op::Select, &[array, index]) => {
                self.indices(evaluator, array).and_then(|keys| self.solve(evaluator, index, keys))
            }
            _ => None,
        };
        self.decisive &= found.is_some();
        true
    }

    /// All indices, at any level of nesting, at which the array that is read has an entry.
    fn indices(&self, evaluator: &mut Evaluator, mut array: Term) -> Option<Vec<Number>> {
        while *array.op() == Op::Select {
            array = array.args()[0];
        }
        let mut keys = Vec::new();
        let mut pending = vec![evaluator.value(array).ok()?];
        while let Some(value) = pending.pop() {
            if let Value::Array(table) = value {
                keys.extend(table.entries().keys().filter_map(Value::as_number).cloned());
                pending.extend(table.entries().values().chain([table.default_element()]).cloned());
            }
        }
        Some(keys)
    }

    /// Adds the values of the variable at which `term` meets one of `targets`.
    fn solve(
        &mut self,
        evaluator: &mut Evaluator,
        term: Term,
        targets: impl IntoIterator<Item = Number>,
    ) -> Option<()> {
        let (linear, variable) = (Linear::from(term), Term::var(self.bound));
        let slope = linear.coefficient(variable);
        let rest = evaluator.number(linear.plus_multiple(&-&slope, &variable.into()).to_term()).ok()?;
        self.points.extend(targets.into_iter().map(|target| (target - &rest) / &slope));
        Some(())
    }

    fn samples(&self, dense: bool) -> BTreeSet<Number> {
        let near = |point: &Number| [point.floor() - Number::ONE, point.floor(), point.floor() + Number::ONE];
        let mut samples: BTreeSet<Number> = self.points.iter().flat_map(near).collect();
        if dense {
            let pairs = self.points.iter().zip(self.points.iter().skip(1));
            samples.extend(pairs.map(|(low, high)| (low + high) / Number::from(2)).chain(self.points.iter().cloned()));
        }
        samples
    }
}
