//! Many rounds of a cycle at once, so that following a long wait costs no more than a short one.
//!
//! The last two rounds show how the numbers drift. That the drift goes on is a guess, which the caller confirms.

use super::Simulation;
use crate::ir::{Number, Role, State, Stretch, System, Trace, Value, Var};
use crate::solver::Stop;

/// Fewer rounds are quicker to walk.
const LEAST_ROUNDS: usize = 16;

impl Simulation {
    /// Repeats the last `period` steps at most `most` times, as far as `is_run` accepts that as a run of a system in
    /// which nothing that is watched goes wrong. Says whether it has.
    pub fn leap(&mut self, period: usize, most: usize, is_run: impl Fn(&System, Trace) -> bool) -> Result<bool, Stop> {
        let (Some(current), Some(left)) = (&self.current, self.history.latest(2 * period)) else { return Ok(false) };
        let (earlier, round) = left.split_at(period);
        let drift: Vec<_> = earlier.iter().zip(round).map(|(old, new)| self.drift(old, new)).collect();
        let Some(system) = self.undisturbed(&round[0]).filter(|_| most >= LEAST_ROUNDS) else { return Ok(false) };
        // Doubling keeps the one check that fails small, and a check of a wrong guess can be slow.
        let mut longest = None;
        for more in
            std::iter::successors(Some(LEAST_ROUNDS), |more| (*more < most).then(|| most.min(more.saturating_mul(2))))
        {
            let mut end = current.clone();
            for (var, by) in &drift[0] {
                end.extend(current[var].as_number().map(|value| (*var, (value + by * Number::from(more)).into())));
            }
            self.stepper.machine.complete(std::slice::from_mut(&mut end), false)?;
            let mut states = [round, std::slice::from_ref(&end)].concat();
            (1..states.len()).for_each(|at| self.copy_choices(&mut states, at, at - 1));
            let stretch = Stretch { start: 0, rounds: more + 1, drift: drift.clone() };
            if !is_run(&system, Trace { states, loop_start: None, stretches: vec![stretch.clone()] }) {
                break;
            }
            longest = Some((stretch, end));
        }
        let Some((stretch, end)) = longest else { return Ok(false) };
        self.history.stretch(stretch);
        self.current = Some(end);
        Ok(true)
    }

    /// Of the variables that the model itself moves.
    fn drift(&self, old: &State, new: &State) -> Vec<(Var, Number)> {
        let change = |var: Var| match (old.get(&var)?, new.get(&var)?) {
            (Value::Number(old), Value::Number(new)) if old != new => Some((var, new - old)),
            _ => None,
        };
        self.stepper.machine.system.with_role(Role::State).filter_map(change).collect()
    }

    /// The runs from a state that break no invariant and have no fault.
    fn undisturbed(&self, from: &State) -> Option<System> {
        let mut system = self.stepper.machine.system.starting_in(from)?;
        system
            .constraints
            .extend(self.invariants.iter().map(|(_, invariant)| *invariant).chain([!self.hazards.in_state]));
        system.step = system.step.requiring(!self.hazards.on_step);
        Some(system)
    }
}
