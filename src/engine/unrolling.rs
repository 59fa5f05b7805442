//! A run of a machine, laid out frame by frame in one solver.

use std::rc::Rc;

use crate::ir::Trace;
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

    /// The run in the solver's model, with every variable of the system.
    pub fn trace(&mut self) -> Result<Trace, Stop> {
        let states = (0..=self.steps).map(|frame| self.solver.state(self.machine.variables(), frame));
        let mut states = states.collect::<Result<Vec<_>, _>>()?;
        self.machine.complete(&mut states, self.from_initial)?;
        Ok(Trace { states, ..Trace::default() })
    }
}
