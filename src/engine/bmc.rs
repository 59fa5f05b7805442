//! Bounded model checking: is the invariant broken after 0, 1, 2, ... steps?
//!
//! Each depth is asked before the next step is asserted. A bad state may have no successor, and a longer
//! unrolling would hide it.

use super::{Budget, Claim, Engine, Goal, Unrolling};
use crate::ir::{Term, Trace};
use crate::solver::Stop;

pub struct Bmc {
    run: Unrolling,
    invariant: Term,
    /// How many depths, from 0, have no violation.
    cleared: usize,
    limit: usize,
}

impl Bmc {
    /// Does not rely on `goal.known`, which may hold a false assumption.
    pub fn new(goal: &Goal) -> Bmc {
        Bmc {
            run: Unrolling::from_initial(&goal.machine),
            invariant: goal.invariant,
            cleared: 0,
            limit: goal.max_depth,
        }
    }

    /// A shortest violation, if one takes at most `depth` steps.
    pub fn search(&mut self, depth: usize, budget: &Budget) -> Result<Option<Trace>, Stop> {
        while self.cleared <= depth {
            if self.run.steps() < self.cleared {
                self.run.extend();
            }
            let holds = self.run.solver.lit(self.invariant, self.cleared);
            if self.run.solver.check(&[!holds], budget.deadline)? {
                return self.run.trace().map(Some);
            }
            self.run.solver.assert_lit(holds);
            budget.safe_up_to(self.cleared);
            self.cleared += 1;
        }
        Ok(None)
    }

    /// The greatest depth up to which there is no violation.
    #[cfg(test)]
    pub fn depth(&self) -> Option<usize> {
        self.cleared.checked_sub(1)
    }

    /// Goes on, at the depth reached, with an invariant that the old one implies.
    pub fn weaken(&mut self, invariant: Term) {
        self.invariant = invariant;
    }
}

impl Engine for Bmc {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        let violation = self.search(self.limit, budget)?;
        Ok(violation.map_or(Claim::SafeUpTo(self.limit), |trace| Claim::Fails { trace, shortest: true }))
    }
}
