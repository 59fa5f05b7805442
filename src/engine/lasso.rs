//! Bounded search for a run that ends in a loop on which every fairness condition holds somewhere.
//!
//! The last state must equal an earlier one in every variable, inputs included. A rigid copy of the state marks the
//! loop's start, which keeps the encoding linear in the depth.

use std::rc::Rc;

use super::{Budget, Unrolling};
use crate::ir::{Term, Trace};
use crate::solver::{Lit, Stop};
use crate::transform::Machine;

pub struct LassoSearch {
    run: Unrolling,
    fairness: Vec<Term>,
    /// Says that the state is the marked one.
    marked: Term,
    /// For each frame before the last: it is the marked state.
    starts: Vec<Lit>,
    /// For each fairness condition: it held between a marked state and the last frame.
    met: Vec<Lit>,
    cleared: usize,
}

impl LassoSearch {
    pub fn new(machine: &Rc<Machine>, fairness: &[Term]) -> LassoSearch {
        let marked = Term::all(machine.system.state_vars().map(|var| Term::var(var).equals(Term::var(var.twin(true)))));
        // `TRUE` stands for the loop itself.
        let fairness: Vec<Term> = fairness.iter().map(|fair| machine.inline(*fair)).chain([Term::bool(true)]).collect();
        let mut run = Unrolling::from_initial(machine);
        let met = vec![run.solver.any([]); fairness.len()];
        LassoSearch { run, fairness, marked, starts: Vec::new(), met, cleared: 0 }
    }

    /// A shortest lasso, if one takes at most `depth` steps.
    pub fn search(&mut self, depth: usize, budget: &Budget) -> Result<Option<Trace>, Stop> {
        while self.cleared < depth {
            if self.run.steps() == self.cleared {
                self.extend();
            }
            let closed = self.run.solver.lit(self.marked, self.cleared + 1);
            if self.run.solver.check(&[&self.met[..], &[closed]].concat(), budget.deadline)? {
                return self.lasso().map(Some);
            }
            self.cleared += 1;
        }
        Ok(None)
    }

    fn extend(&mut self) {
        let (frame, solver) = (self.run.steps(), &mut self.run.solver);
        let (start, marked) = (solver.fresh_lit(), solver.lit(self.marked, frame));
        let meaning = solver.any([!start, marked]);
        solver.assert_lit(meaning);
        self.starts.push(start);
        let inside = solver.any(self.starts.iter().copied());
        for (met, fair) in self.met.iter_mut().zip(&self.fairness) {
            let here = [inside, solver.lit(*fair, frame)];
            let here = solver.all(here);
            *met = solver.any([*met, here]);
        }
        self.run.extend();
    }

    fn lasso(&mut self) -> Result<Trace, Stop> {
        let mut trace = self.run.trace()?;
        for (frame, start) in self.starts.iter().enumerate().rev() {
            if self.run.solver.is_true(*start)? {
                trace.loop_start = Some(frame);
            }
        }
        Ok(trace)
    }
}
