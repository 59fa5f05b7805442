//! Values for the inputs that a run's goals leave free.
//!
//! A solver would leave them at zero, which hides faults, or at the end of a range, as with a cycle time of 24 days.
//! So each is asked for a random value near the model's constants and, failing that, to be small.

use super::simulation::Dice;
use crate::ir::{Event, Interval, Role, Set, Sort, State, Term, Value, Var};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

const BOUNDS: [i64; 4] = [100, 10_000, 1_000_000, 100_000_000];

pub(super) struct Filler {
    inputs: Vec<Var>,
    dice: Dice,
    /// For an input, its frame and the wishes that have not failed yet, the best last.
    wishes: Vec<(usize, Vec<Term>)>,
}

impl Filler {
    pub fn new(machine: &Machine, events: &[Event]) -> Filler {
        let values = machine.variables().filter_map(|var| machine.next_values.get(&var).copied());
        let terms = events.iter().flat_map(|event| [event.state, event.step]).chain(values);
        let is_input = |var: &Var| machine.system.role(*var) == Some(Role::Input);
        let inputs = machine.variables().filter(is_input).filter(|var| !matches!(var.sort(), Sort::Array { .. }));
        // Each leg of a test has fewer events than the one before, and so gets other values.
        Filler { inputs: inputs.collect(), dice: Dice::new(events.len() as u64, terms), wishes: Vec::new() }
    }

    pub fn cover(&mut self, frame: usize) {
        for var in &self.inputs {
            let bounds = BOUNDS.iter().rev().filter(|_| var.sort() == Sort::Int);
            let mut wishes: Vec<Term> =
                bounds.map(|bound| Interval::new(-bound, *bound).holds_of(Term::var(*var))).collect();
            let value = self.dice.value(*var, &State::default(), &[]);
            let is_huge = matches!(&value, Value::Number(number) if number.abs() > BOUNDS[2].into());
            wishes.extend((!is_huge).then(|| Term::var(*var).equals(Term::constant(value))));
            self.wishes.push((frame, wishes));
        }
    }

    /// Finds a model of the assertions, and gives up the wishes that stand in the way of one or take too long.
    pub fn solve(&mut self, solver: &mut Solver, deadline: Deadline) -> Result<bool, Stop> {
        let share = deadline.share(4);
        loop {
            self.wishes.retain(|(_, wishes)| !wishes.is_empty());
            let best = self.wishes.iter().map(|(frame, wishes)| solver.lit(wishes[wishes.len() - 1], *frame));
            let lits: Vec<Lit> = best.collect();
            let core: Set<Lit> = match solver.check(&lits, share) {
                Ok(true) => return Ok(true),
                Ok(false) => solver.core().collect(),
                Err(_) => Set::default(),
            };
            if core.is_empty() {
                self.wishes.clear();
                return solver.check(&[], deadline);
            }
            let failed = self.wishes.iter_mut().zip(&lits).filter(|(_, lit)| core.contains(lit));
            failed.for_each(|((_, wishes), _)| _ = wishes.pop());
        }
    }
}
