//! Textbook k-induction, for the least k that works.
//!
//! Base: no run of fewer than k steps ends in a state that breaks P. Step: after k consecutive states that satisfy
//! P, so does any next one. The known lemmas hold in all k + 1 states of the step, and play no part in the base.

use super::{Bmc, Budget, Claim, Engine, Goal, Unrolling};
use crate::ir::{Proof, Term, Var};
use crate::solver::{Stop, pieces};

pub struct Induction {
    goal: Goal,
    base: Bmc,
    step: Unrolling,
    pieces: Vec<Term>,
    /// The variables that tell states apart, if the step's states must differ.
    distinct: Option<Vec<Var>>,
}

impl Induction {
    /// With `distinct`, no two states of the step agree on all of those variables.
    pub fn new(goal: &Goal, distinct: Option<Vec<Var>>) -> Induction {
        let step = Unrolling::from_anywhere(&goal.machine).assuming(&goal.known);
        Induction { goal: goal.clone(), base: Bmc::new(goal), step, pieces: pieces(goal.invariant), distinct }
    }

    /// The base case, to search deeper than the proof needed.
    pub fn base(&mut self) -> &mut Bmc {
        &mut self.base
    }

    /// The k that is being tried. Every smaller one has failed.
    pub fn k(&self) -> usize {
        self.step.steps()
    }

    pub fn set_max_depth(&mut self, max_depth: usize) {
        self.goal.max_depth = max_depth;
    }

    fn take_in(&mut self, lemmas: Vec<Term>) {
        self.step.assume(&lemmas);
        self.goal.known.extend(lemmas);
    }

    fn deepen(&mut self) {
        self.step.solver.assert(self.goal.invariant, self.step.steps());
        self.step.extend();
        let last = self.step.steps();
        self.step.solver.assert_all(&self.goal.known, last);
    }
}

impl Engine for Induction {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        loop {
            self.take_in(budget.received());
            let k = self.step.steps();
            if self.step.solver.implies(&self.pieces, k, self.distinct.as_deref(), budget.deadline)? {
                return Ok(Claim::Holds(Proof { lemmas: Vec::new(), k, acyclic: self.distinct.is_some() }));
            }
            if let Some(trace) = self.base.search(k, budget)? {
                return Ok(Claim::Fails { trace, shortest: true });
            }
            if k >= self.goal.max_depth {
                return self.step.trace().map(Claim::NotInductive);
            }
            self.deepen();
        }
    }
}
