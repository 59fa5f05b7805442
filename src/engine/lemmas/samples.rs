//! A growing collection of states that no lemma may exclude.
//!
//! Runs start again from the states that first showed some combination of atoms, so they spread to rare corners.

use std::rc::Rc;

use super::bits::Bits;
use super::simulator::{Sample, Simulator};
use super::table::Table;
use crate::ir::{OrderedSet, Term, Var};
use crate::solver::{Deadline, Stop};

/// States that the atoms cannot tell apart still differ in their numbers, from which new atoms are guessed.
const KEPT_PER_ROW: u8 = 3;
/// Where every step looks new, one run would use up all the steps. So a run is cut off at this length, which is
/// doubled for as long as a coin says so.
const SHORTEST_RUN: usize = 32;
const DEEPEST_RUN: usize = 2000;
/// A run ends after this many steps that show nothing new.
const PATIENCE: usize = 12;

#[derive(Clone)]
pub(super) struct Samples {
    pub table: Table,
    pub states: Vec<Rc<Sample>>,
    /// For each row of the table, how many states are kept.
    kept: Vec<u8>,
    /// For each of the simulator's variables, the atoms that read it.
    readers: Rc<[Bits]>,
    /// The state last looked at, and its row. The next one seldom differs in much.
    last: Option<(Rc<Sample>, Bits)>,
    property: Term,
    /// The first state met that breaks the property.
    pub violation: Option<Rc<Sample>>,
    /// Steps simulated so far.
    pub steps: usize,
    /// How many it took to see the newest row.
    last_news: usize,
    /// Rises when only the solver finds a step, and falls when it finds none either.
    solver_credit: i32,
}

impl Samples {
    pub fn new(atoms: OrderedSet<Term>, property: Term, vars: &[Var]) -> Samples {
        let supports: Vec<OrderedSet<Var>> = atoms.iter().map(|atom| atom.current_vars()).collect();
        let readers = vars.iter().map(|var| supports.iter().map(|vars| vars.contains(var)).collect()).collect();
        let (states, kept, last, violation) = Default::default();
        Samples {
            table: Table::new(atoms),
            states,
            kept,
            readers,
            last,
            property,
            violation,
            steps: 0,
            last_news: 0,
            solver_credit: 8,
        }
    }

    /// The atoms that read any variable at a position that passes the test.
    pub fn atoms_reading(&self, mut test: impl FnMut(usize) -> bool) -> Bits {
        let mut atoms = Bits::filled(self.table.atoms.len(), false);
        self.readers.iter().enumerate().filter(|(at, _)| test(*at)).for_each(|(_, readers)| atoms.include(readers));
        atoms
    }

    /// The truth of each atom in a state, which it leaves loaded.
    pub fn row(&mut self, state: &Rc<Sample>, simulator: &mut Simulator) -> Bits {
        let valuation = simulator.load(state);
        let row = match self.last.take() {
            None => self.table.atoms.iter().map(|atom| valuation.holds(*atom)).collect(),
            Some((last, mut row)) => {
                let changed = self.atoms_reading(|at| last.values[at] != state.values[at]);
                changed.ones().for_each(|atom| row.set(atom, valuation.holds(self.table.atoms[atom])));
                row
            }
        };
        self.last = Some((state.clone(), Bits::clone(&row)));
        row
    }

    /// The same states, seen through other atoms.
    pub fn with_atoms(&self, atoms: OrderedSet<Term>, simulator: &mut Simulator) -> Samples {
        let mut samples = Samples::new(atoms, self.property, &simulator.vars);
        (samples.steps, samples.violation) = (self.steps, self.violation.clone());
        self.states.iter().for_each(|state| _ = samples.add(state, simulator));
        samples
    }

    pub fn ignore_property(&mut self) {
        self.property = Term::bool(true);
    }

    /// Whether the state shows something new.
    pub fn add(&mut self, state: &Rc<Sample>, simulator: &mut Simulator) -> bool {
        let row = self.row(state, simulator);
        if !simulator.holds(self.property) {
            self.violation.get_or_insert_with(|| state.clone());
        }
        let (row, new) = self.table.insert(row);
        self.kept.resize(self.table.row_count(), 0);
        self.last_news = if new { self.steps } else { self.last_news };
        if self.kept[row] < KEPT_PER_ROW {
            self.kept[row] += 1;
            self.states.push(state.clone());
        }
        new
    }

    /// Simulates until there are `steps` steps in all, they have long shown nothing new, or the property is broken.
    pub fn explore(&mut self, steps: usize, simulator: &mut Simulator, deadline: Deadline) -> Result<(), Stop> {
        while self.steps < steps && self.steps < 2 * self.last_news + steps / 8 && self.violation.is_none() {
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
            let length = SHORTEST_RUN << simulator.dice.rng.u32(1..=64).trailing_zeros();
            self.run_from(start, steps.min(self.steps + length), simulator, deadline)?;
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
            idle = if self.add(&next, simulator) && simulator.has_moved(&state, &next) { 0 } else { idle + 1 };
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
