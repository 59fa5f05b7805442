//! A growing collection of states that no lemma may exclude.
//!
//! Runs start again from the states that first showed some combination of atoms, so they spread to rare corners.

use std::rc::Rc;

use super::simulator::{Sample, Simulator};
use super::table::Table;
use crate::ir::{OrderedSet, Term};
use crate::solver::{Deadline, Stop};

/// States that the atoms cannot tell apart still differ in their numbers, from which new atoms are guessed.
const KEPT_PER_ROW: u8 = 3;
const DEEPEST_RUN: usize = 2000;
/// A run ends after this many steps that show nothing new.
const PATIENCE: usize = 12;

#[derive(Clone)]
pub(super) struct Samples {
    pub table: Table,
    pub states: Vec<Rc<Sample>>,
    /// For each row of the table, how many states are kept.
    kept: Vec<u8>,
    property: Term,
    /// The first state met that breaks the property.
    pub violation: Option<Rc<Sample>>,
    /// Steps simulated so far.
    pub steps: usize,
    /// Rises when only the solver finds a step, and falls when it finds none either.
    solver_credit: i32,
}

impl Samples {
    pub fn new(atoms: OrderedSet<Term>, property: Term) -> Samples {
        let table = Table::new(atoms);
        Samples { table, states: Vec::new(), kept: Vec::new(), property, violation: None, steps: 0, solver_credit: 8 }
    }

    /// The same states, seen through other atoms.
    pub fn with_atoms(&self, atoms: OrderedSet<Term>, simulator: &mut Simulator) -> Samples {
        let mut samples = Samples::new(atoms, self.property);
        (samples.steps, samples.violation) = (self.steps, self.violation.clone());
        self.states.iter().for_each(|state| _ = samples.add(state, simulator));
        samples
    }

    pub fn ignore_property(&mut self) {
        self.property = Term::bool(true);
    }

    /// Whether the state shows something new.
    pub fn add(&mut self, state: &Rc<Sample>, simulator: &mut Simulator) -> bool {
        let valuation = simulator.load(state);
        if !valuation.holds(self.property) {
            self.violation.get_or_insert_with(|| state.clone());
        }
        let (row, new) = self.table.insert(self.table.row(valuation));
        self.kept.resize(self.table.row_count(), 0);
        if self.kept[row] < KEPT_PER_ROW {
            self.kept[row] += 1;
            self.states.push(state.clone());
        }
        new
    }

    /// Simulates until `steps` steps have been made in all, or the property is broken.
    pub fn explore(&mut self, steps: usize, simulator: &mut Simulator, deadline: Deadline) -> Result<(), Stop> {
        while self.steps < steps && self.violation.is_none() {
            self.steps += 1;
            let (rng, count) = (&mut simulator.dice.rng, self.states.len());
            let start = match rng.u8(..4) {
                1 if count > 0 => self.states[rng.usize(..count)].clone(),
                2 if count > 0 => self.states[rng.usize(count - count.div_ceil(8)..count)].clone(),
                _ => match simulator.start(deadline)? {
                    Some(initial) => Rc::new(initial),
                    None => {
                        self.steps += PATIENCE * PATIENCE;
                        continue;
                    }
                },
            };
            self.run_from(start, steps, simulator, deadline)?;
        }
        Ok(())
    }

    /// One random run, which ends at the latest when `steps` steps have been made in all.
    pub fn run_from(
        &mut self,
        mut state: Rc<Sample>,
        steps: usize,
        simulator: &mut Simulator,
        deadline: Deadline,
    ) -> Result<(), Stop> {
        let unrest = [1.0, 0.5, 0.5, 0.1][simulator.dice.rng.usize(..4)];
        let mut idle = 0;
        self.add(&state, simulator);
        while idle < PATIENCE && self.steps < steps && state.depth < DEEPEST_RUN && self.violation.is_none() {
            deadline.check()?;
            self.steps += 1;
            let Some(mut next) = self.successor(&state, unrest, simulator, deadline)?.map(Rc::new) else { break };
            idle = if self.add(&next, simulator) { 0 } else { idle + 1 };
            if idle % 4 == 3
                && let Some(later) = simulator.jump(&state, &next)
            {
                next = Rc::new(later);
                idle = 0;
                self.add(&next, simulator);
            }
            state = next;
        }
        Ok(())
    }

    fn successor(
        &mut self,
        state: &Rc<Sample>,
        unrest: f32,
        simulator: &mut Simulator,
        deadline: Deadline,
    ) -> Result<Option<Sample>, Stop> {
        if let Some(next) = simulator.advance(state, unrest, false, deadline)? {
            return Ok(Some(next));
        }
        if self.solver_credit <= 0 && simulator.dice.rng.u8(..16) != 0 {
            return Ok(None);
        }
        let next = simulator.advance(state, unrest, true, deadline)?;
        self.solver_credit = (self.solver_credit + if next.is_some() { 2 } else { -1 }).clamp(0, 16);
        self.steps += 4;
        Ok(next)
    }
}
