//! Numbers and enumeration elements with few possible values, as one Boolean condition for each value.
//!
//! This keeps control state, small counters and array indices away from the simplex solver, and lets the constants
//! of an initial state fold through an unrolling.

use std::rc::Rc;

use crate::ir::{Number, Sort};
use crate::solver::yices::{Expr, Yices};

/// With more values than this, arithmetic is the better encoding.
pub(super) const MOST_CASES: usize = 64;
const MOST_PAIRS: usize = 512;

/// Sorted by value. In every model exactly one condition holds.
#[derive(Clone, Debug)]
pub(super) struct Cases(Rc<[(Number, Expr)]>);

impl Cases {
    pub fn constant(value: Number) -> Cases {
        Cases(Rc::new([(value, Expr::TRUE)]))
    }

    /// Any one of `values`. The constraints that it needs are added to `axioms`.
    pub fn unknown(yices: &Yices, values: Vec<Number>, axioms: &mut Vec<Expr>) -> Cases {
        let conditions = exactly_one(yices, values.len(), axioms);
        Cases::from_sorted(values.into_iter().zip(conditions).collect())
    }

    /// From exclusive and exhaustive alternatives, in which a value may repeat.
    pub fn merge(yices: &Yices, mut alternatives: Vec<(Number, Expr)>) -> Cases {
        alternatives.retain(|(_, condition)| *condition != Expr::FALSE);
        alternatives.sort_by(|a, b| a.0.cmp(&b.0));
        let groups = alternatives.chunk_by(|a, b| a.0 == b.0);
        Cases::from_sorted(
            groups.map(|group| (group[0].0.clone(), yices.or(group.iter().map(|case| case.1)))).collect(),
        )
    }

    fn from_sorted(mut cases: Vec<(Number, Expr)>) -> Cases {
        match &mut cases[..] {
            // No value is left only where the constraints have no model.
            [] => return Cases::constant(Number::ZERO),
            [only] => only.1 = Expr::TRUE,
            [first, second] => second.1 = !first.1,
            _ => {}
        }
        Cases(cases.into())
    }

    pub fn entries(&self) -> &[(Number, Expr)] {
        &self.0
    }

    fn condition(&self, value: &Number) -> Expr {
        self.0.binary_search_by(|case| case.0.cmp(value)).map_or(Expr::FALSE, |at| self.0[at].1)
    }

    /// Drops values that other constraints exclude.
    pub fn restricted(self, keep: impl Fn(&Number) -> bool) -> Cases {
        if self.0.iter().all(|case| keep(&case.0)) {
            return self;
        }
        Cases::from_sorted(self.0.iter().filter(|case| keep(&case.0)).cloned().collect())
    }

    pub fn satisfies(&self, yices: &Yices, test: impl Fn(&Number) -> bool) -> Expr {
        let side =
            |truth: bool| self.0.iter().filter(|case| test(&case.0) == truth).map(|case| case.1).collect::<Vec<_>>();
        let (passing, failing) = (side(true), side(false));
        if passing.len() <= failing.len() { yices.or(passing) } else { !yices.or(failing) }
    }

    pub fn map(&self, yices: &Yices, function: impl Fn(&Number) -> Number) -> Cases {
        Cases::merge(yices, self.0.iter().map(|(value, condition)| (function(value), *condition)).collect())
    }

    pub fn ite(yices: &Yices, condition: Expr, then: &Cases, otherwise: &Cases) -> Cases {
        let mut values: Vec<&Number> = then.0.iter().chain(otherwise.0.iter()).map(|case| &case.0).collect();
        values.sort();
        values.dedup();
        let case =
            |value: &Number| (value.clone(), yices.ite(condition, then.condition(value), otherwise.condition(value)));
        Cases::from_sorted(values.into_iter().map(case).filter(|case| case.1 != Expr::FALSE).collect())
    }

    /// `None` if the result would be too large.
    pub fn combine(
        &self,
        yices: &Yices,
        other: &Cases,
        function: impl Fn(&Number, &Number) -> Number,
    ) -> Option<Cases> {
        if self.0.len() * other.0.len() > MOST_PAIRS {
            return None;
        }
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        let cases = Cases::merge(yices, pairs.map(|(a, b)| (function(&a.0, &b.0), yices.and([a.1, b.1]))).collect());
        (cases.0.len() <= MOST_CASES).then_some(cases)
    }

    pub fn related(&self, yices: &Yices, other: &Cases, test: impl Fn(&Number, &Number) -> bool) -> Expr {
        let partner = |value: &Number| other.satisfies(yices, |candidate| test(value, candidate));
        yices.and(self.0.iter().map(|(value, condition)| yices.or([!*condition, partner(value)])))
    }

    /// The term that is `branch` of whichever value holds.
    pub fn choose(&self, yices: &Yices, mut branch: impl FnMut(&Number) -> Expr) -> Expr {
        let (last, others) = self.0.split_last().expect("there is at least one case");
        others.iter().rfold(branch(&last.0), |rest, (value, condition)| yices.ite(*condition, branch(value), rest))
    }
}

/// A Boolean for each of `count` values, pairwise exclusive. Many values are laid out in rows and columns,
/// which needs far fewer exclusions.
fn exactly_one(yices: &Yices, count: usize, axioms: &mut Vec<Expr>) -> Vec<Expr> {
    match count {
        1 => vec![Expr::TRUE],
        2 => {
            let second = yices.unknown(Sort::Bool);
            vec![!second, second]
        }
        0 | 3..=10 => {
            let bits: Vec<Expr> = (0..count).map(|_| yices.unknown(Sort::Bool)).collect();
            axioms.push(yices.or(bits.iter().copied()));
            for (position, bit) in bits.iter().enumerate() {
                axioms.extend(bits[..position].iter().map(|earlier| yices.or([!*earlier, !*bit])));
            }
            bits
        }
        _ => {
            let width = count.isqrt();
            let (rows, columns) =
                (exactly_one(yices, count.div_ceil(width), axioms), exactly_one(yices, width, axioms));
            let mut cells: Vec<Expr> =
                rows.iter().flat_map(|row| columns.iter().map(|column| yices.and([*row, *column]))).collect();
            axioms.extend(cells.drain(count..).map(|unused| !unused));
            cells
        }
    }
}
