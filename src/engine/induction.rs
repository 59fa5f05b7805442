//! Textbook k-induction, for the least k that works.
//!
//! Base: no run of fewer than k steps ends in a state that breaks P. Step: after k consecutive states that satisfy
//! P, so does any next one. The known lemmas hold in all k + 1 states of the step, and play no part in the base.
//!
//! A step that fails for one k fails for all smaller ones. So a search up to a given depth strides, and goes back to
//! single steps once it has gone too far.

use super::{Bmc, Budget, Claim, Engine, Goal, Unrolling};
use crate::ir::{Proof, Term, Var};
use crate::solver::{Stop, pieces};

/// From this k on, a stride is half of it.
const STRIDES_FROM: usize = 10;

pub struct Induction {
    goal: Goal,
    base: Bmc,
    step: Unrolling,
    pieces: Vec<Term>,
    /// The variables that tell states apart, if the step's states must differ.
    distinct: Option<Vec<Var>>,
    /// The least k that has not failed.
    open: usize,
    strides: bool,
}

impl Induction {
    /// With `distinct`, no two states of the step agree on all of those variables.
    pub fn new(goal: &Goal, distinct: Option<Vec<Var>>) -> Induction {
        let (base, step, pieces) = (Bmc::new(goal), first_state(goal), pieces(goal.invariant));
        Induction { goal: goal.clone(), base, step, pieces, distinct, open: 0, strides: goal.max_depth < usize::MAX }
    }

    /// The base case, to search deeper than the proof needed.
    pub fn base(&mut self) -> &mut Bmc {
        &mut self.base
    }

    /// Every smaller k has failed.
    pub fn k(&self) -> usize {
        self.open
    }

    pub fn set_max_depth(&mut self, max_depth: usize) {
        self.goal.max_depth = max_depth;
    }

    fn take_in(&mut self, lemmas: Vec<Term>) {
        self.step.assume(&lemmas);
        self.goal.known.extend(lemmas);
    }

    fn deepen_to(&mut self, k: usize) {
        for frame in self.step.steps()..k {
            self.step.solver.assert(self.goal.invariant, frame);
            self.step.extend();
            self.step.solver.assert_all(&self.goal.known, frame + 1);
        }
    }
}

fn first_state(goal: &Goal) -> Unrolling {
    Unrolling::from_anywhere(&goal.machine).assuming(&goal.known)
}

impl Engine for Induction {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        loop {
            self.take_in(budget.received());
            let k = self.step.steps();
            if self.step.solver.implies(&self.pieces, k, self.distinct.as_deref(), budget.deadline)? {
                if k <= self.open {
                    return Ok(Claim::Holds(Proof { lemmas: Vec::new(), k, acyclic: self.distinct.is_some() }));
                }
                (self.step, self.strides) = (first_state(&self.goal), false);
                self.deepen_to(self.open);
                continue;
            }
            if let Some(trace) = self.base.search(k, budget)? {
                return Ok(Claim::Fails { trace, shortest: true });
            }
            if k >= self.goal.max_depth {
                // A call that goes on from here asks about this k again.
                self.open = k;
                return self.step.trace().map(Claim::NotInductive);
            }
            self.open = k + 1;
            // The last k is the likeliest to work, so the one before it is tried by itself.
            let stride = if self.strides && k >= STRIDES_FROM { k / 2 } else { 1 };
            self.deepen_to((k + stride).min(self.goal.max_depth - 1).max(k + 1));
        }
    }
}
