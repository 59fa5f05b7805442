//! Which formulas an induction step needs in order to carry another, as unsat cores tell it.

use std::rc::Rc;

use super::Unrolling;
use super::sets::closure;
use crate::ir::{Map, OrderedMap, OrderedSet, Term};
use crate::solver::{Deadline, Lit, Stop};
use crate::transform::Machine;

/// For each formula, those that its induction step assumes.
pub type Supports = OrderedMap<Term, Vec<Term>>;

/// The formulas, followed by all that they rely on.
pub fn with_supports(supports: &Supports, formulas: impl IntoIterator<Item = Term>) -> OrderedSet<Term> {
    closure(formulas, |formula| supports.get(&formula).map_or(&[], Vec::as_slice))
}

/// The step of k-induction.
pub struct Step {
    pub run: Unrolling,
    /// That a formula holds in the k states before the last.
    hypotheses: Map<Term, Lit>,
}

impl Step {
    /// `known` holds in all its states.
    pub fn new(machine: &Rc<Machine>, k: usize, known: &[Term]) -> Step {
        Step { run: Unrolling::from_anywhere(machine).extended(k).assuming(known), hypotheses: Map::default() }
    }

    /// That the formula holds in the last state.
    pub fn conclusion(&mut self, formula: Term) -> Lit {
        self.run.solver.lit(formula, self.run.steps())
    }

    /// The tags of a part of `available` that carries `formula` through the step. Cores favour those that come first.
    /// If all of them cannot, the solver's model shows why.
    pub fn support<T: Copy>(
        &mut self,
        formula: Term,
        available: impl IntoIterator<Item = (Term, T)>,
        deadline: Deadline,
    ) -> Result<Option<Vec<T>>, Stop> {
        let mut tags = OrderedMap::default();
        for (assumed, tag) in available {
            tags.entry(self.hypothesis(assumed)).or_insert(tag);
        }
        let assumptions: Vec<Lit> = [!self.conclusion(formula)].into_iter().chain(tags.keys().copied()).collect();
        let holds = !self.run.solver.check(&assumptions, deadline)?;
        Ok(holds.then(|| self.run.solver.core().filter_map(|lit| tags.get(&lit).copied()).collect()))
    }

    fn hypothesis(&mut self, formula: Term) -> Lit {
        let run = &mut self.run;
        *self.hypotheses.entry(formula).or_insert_with(|| {
            let frames: Vec<Lit> = (0..run.steps()).map(|frame| run.solver.lit(formula, frame)).collect();
            run.solver.all(frames)
        })
    }
}
