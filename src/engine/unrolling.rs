//! A run of a machine, laid out frame by frame in one solver.

use std::rc::Rc;

use crate::ir::{State, Term, Trace, Var};
use crate::solver::{Solver, Stop, Substitution, Workload};
use crate::transform::Machine;

pub struct Unrolling {
    pub solver: Solver,
    machine: Rc<Machine>,
    from_initial: bool,
    steps: usize,
}

impl Unrolling {
    /// Frame 0 is an initial state.
    pub fn from_initial(machine: &Rc<Machine>) -> Unrolling {
        let mut unrolling = Unrolling::new(machine, true);
        unrolling.solver.assert_all(&machine.init, 0);
        unrolling
    }

    /// Frame 0 is any state.
    pub fn from_anywhere(machine: &Rc<Machine>) -> Unrolling {
        Unrolling::new(machine, false)
    }

    fn new(machine: &Rc<Machine>, from_initial: bool) -> Unrolling {
        let initial = if from_initial { machine.initial_values.clone() } else { Rc::default() };
        let substitution = Substitution {
            initial,
            next: machine.next_values.clone(),
            data: machine.data.clone(),
            ..Substitution::default()
        };
        let mut solver = Solver::substituting(Workload::Incremental, substitution);
        solver.assert_all(&machine.invariant, 0);
        Unrolling { solver, machine: machine.clone(), from_initial, steps: 0 }
    }

    /// The last frame. Formulas must not be read past it.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Demands one more step, which rules out the runs that end here.
    pub fn extend(&mut self) {
        self.solver.assert_all(&self.machine.step, self.steps);
        self.steps += 1;
        self.solver.assert_all(&self.machine.invariant, self.steps);
    }

    pub fn extended(mut self, steps: usize) -> Unrolling {
        (0..steps).for_each(|_| self.extend());
        self
    }

    /// Asserts state formulas in each frame that there is so far.
    pub fn assume(&mut self, formulas: &[Term]) {
        (0..=self.steps).for_each(|frame| self.solver.assert_all(formulas, frame));
    }

    pub fn assuming(mut self, formulas: &[Term]) -> Unrolling {
        self.assume(formulas);
        self
    }

    /// The values in the solver's model from which `Machine::complete` computes all others.
    pub fn free_values(&mut self) -> Result<Vec<State>, Stop> {
        let Unrolling { solver, machine, from_initial, steps } = self;
        let is_computed = |var: &Var, frame| match frame {
            0 => *from_initial && machine.initial_values.contains_key(var),
            _ => machine.next_values.contains_key(var),
        };
        (0..=*steps)
            .map(|frame| solver.state(machine.variables().filter(|var| !is_computed(var, frame)), frame))
            .collect()
    }

    /// The run in the solver's model, with every variable of the system.
    pub fn trace(&mut self) -> Result<Trace, Stop> {
        let mut states = self.free_values()?;
        self.machine.complete(&mut states, self.from_initial)?;
        Ok(Trace { states, ..Trace::default() })
    }
}
