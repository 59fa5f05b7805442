//! Encoding a count of many flags that stands in a sum beside a counter, as in the invariant of a semaphore.
//!
//! Counted afresh at each frame, the solver sees that a step keeps the sum only by trying all subsets of the flags.
//! So the count at a later frame is the count before it, plus the changes. That matters only in a run from an arbitrary
//! state: from an initial one, constants fold.

use super::cases::Cases;
use super::encoder::{Encoded, Encoder};
use crate::ir::{Linear, Number, Op, Term};
use crate::solver::yices::Expr;

const MANY_FLAGS: usize = 6;

/// A test of one variable, and what it adds to the sum if it holds and if it fails.
struct Flag {
    test: Term,
    weights: [Number; 2],
}

impl Flag {
    fn of(summand: Term, factor: &Number) -> Option<Flag> {
        let (Op::Ite, &[test, then, otherwise]) = (summand.op(), summand.args()) else { return None };
        let weights = [then.as_number()? * factor, otherwise.as_number()? * factor];
        test.subject().as_var().map(|_| Flag { test, weights })
    }
}

impl Encoder {
    /// `None` unless the sum has that form.
    pub fn tally(&mut self, sum: Term, frame: usize) -> Option<Expr> {
        let sum = Some(sum).filter(|sum| sum.args().len() > MANY_FLAGS).map(Linear::from)?;
        let flags: Vec<Flag> = sum.monomials().iter().filter_map(|(part, factor)| Flag::of(*part, factor)).collect();
        if !(MANY_FLAGS..sum.monomials().len()).contains(&flags.len()) {
            return None;
        }
        let others = sum.monomials().iter().filter(|(part, factor)| Flag::of(*part, factor).is_none()).cloned();
        let mut parts = vec![self.plain(Linear::sum(others, sum.constant().clone()).to_term(), frame)];
        parts.extend(self.first_counts(&flags).iter().map(|count| self.flatten(&Encoded::Cases(count.clone()))));
        for before in 0..frame {
            parts.extend(flags.iter().map(|flag| self.change(flag, before)));
        }
        Some(self.yices.sum(&parts))
    }

    /// At frame 0, in as few parts as their numbers of values allow.
    fn first_counts(&mut self, flags: &[Flag]) -> Vec<Cases> {
        let mut counts = Vec::<Cases>::new();
        for Flag { test, weights } in flags {
            let (holds, [then, otherwise]) = (self.formula(*test, 0), weights.clone().map(Cases::constant));
            let own = Cases::ite(&self.yices, holds, &then, &otherwise);
            let joined = counts.last().and_then(|count| count.combine(&self.yices, &own, |a, b| a + b));
            counts.pop_if(|_| joined.is_some());
            counts.push(joined.unwrap_or(own));
        }
        counts
    }

    fn change(&mut self, Flag { test, weights }: &Flag, before: usize) -> Expr {
        let (held, holds, gain) =
            (self.formula(*test, before), self.formula(*test, before + 1), &weights[0] - &weights[1]);
        let [rise, fall, none] = [gain.clone(), -gain, Number::ZERO].map(|change| self.yices.number(&change));
        self.yices.ite(self.yices.eq(held, holds), none, self.yices.ite(holds, rise, fall))
    }
}
