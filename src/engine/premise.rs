//! A goal as `premise => property`, where a premise that has failed never holds again.
//!
//! Assumptions on faults or on the environment have this form. A run is of no interest from the state that breaks
//! them on, so a search may demand the premise in every state, and then put it in front of each lemma that it finds.

use std::time::Duration;

use super::{Goal, Unrolling};
use crate::ir::{Op, Term};
use crate::solver::{Deadline, Stop};

/// Past this, only conditions on values that never change count.
const EFFORT: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct Premised {
    pub premise: Term,
    pub property: Term,
}

impl Premised {
    pub fn of(goal: &Goal) -> Premised {
        let ways_out = disjuncts(goal.invariant);
        let never_changes = |part: &Term| part.current_vars().iter().all(|var| goal.machine.is_frozen(*var));
        let frozen: Vec<Term> = ways_out.iter().copied().filter(never_changes).collect();
        let is_settled = ways_out.len() < frozen.len() + 2;
        let lasting = if is_settled { frozen } else { lasting(goal, ways_out.clone()).unwrap_or(frozen) };
        let others = Term::any(ways_out.into_iter().filter(|part| !lasting.contains(part)));
        let property = if lasting.is_empty() { goal.invariant } else { others };
        Premised { premise: Term::all(lasting.into_iter().map(|part| !part)), property }
    }
}

pub(super) fn disjuncts(formula: Term) -> Vec<Term> {
    match formula.op() {
        Op::Or => formula.args().iter().flat_map(|part| disjuncts(*part)).collect(),
        Op::Not if *formula.args()[0].op() == Op::And => {
            formula.args()[0].args().iter().flat_map(|part| disjuncts(!*part)).collect()
        }
        _ => vec![formula],
    }
}

/// The most of the formulas whose disjunction, once true, stays true.
fn lasting(goal: &Goal, mut formulas: Vec<Term>) -> Result<Vec<Term>, Stop> {
    let deadline = Deadline::after(EFFORT);
    let solver = &mut Unrolling::from_anywhere(&goal.machine).extended(1).solver;
    loop {
        let before: Vec<_> = formulas.iter().map(|formula| solver.lit(*formula, 0)).collect();
        let ends = [solver.any(before.clone()), !solver.lit(Term::any(formulas.clone()), 1)];
        if !solver.check(&ends, deadline)? {
            return Ok(formulas);
        }
        let held = before.into_iter().map(|lit| solver.is_true(lit)).collect::<Result<Vec<_>, _>>()?;
        formulas = formulas.into_iter().zip(held).filter(|(_, held)| !held).map(|(formula, _)| formula).collect();
    }
}
