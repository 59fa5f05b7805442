//! The meaning of a system as formulas, read straight off its commands.
//!
//! It repeats part of `transform::Machine` on purpose: a fault there must not reach the checks too.

use std::rc::Rc;

use super::functions::Functions;
use crate::ir::{Action, OrderedMap, Role, System, Term, Var};

pub struct Relation {
    /// Each behind those that it reads.
    pub definitions: Rc<OrderedMap<Var, Term>>,
    /// What holds in every state, besides the ranges of the variables.
    pub state: Vec<Term>,
    pub init: Vec<Term>,
    pub step: Vec<Term>,
}

impl Relation {
    pub fn of(system: &System) -> Relation {
        Relation::except(system, &Functions::default(), &Functions::default())
    }

    /// Says only that these initial and next values are in range.
    pub(super) fn except(system: &System, initial: &Functions, next: &Functions) -> Relation {
        let mut state = state_conditions(system);
        let mut definitions = OrderedMap::default();
        for (var, value) in system.definitions() {
            if var.always_admits(value) {
                definitions.insert(var, value);
            } else {
                state.push(Term::var(var).equals(value));
            }
        }
        let (init, step) = (effects_except(system, true, initial), effects_except(system, false, next));
        Relation { definitions: Rc::new(definitions), state, init, step }
    }
}

/// Every definition as an equation, for a solver that applies none.
pub(super) fn definitions(system: &System) -> impl Iterator<Item = Term> {
    system.definitions().map(|(var, value)| Term::var(var).equals(value))
}

/// What holds in every state, besides the definitions and the ranges of the variables.
pub(super) fn state_conditions(system: &System) -> Vec<Term> {
    let inhabited = system.variables.keys().all(|var| var.value_count().is_none_or(|count| !count.is_zero()));
    system.types.iter().chain(&system.constraints).copied().chain([Term::bool(inhabited)]).collect()
}

/// What the initialisation, or else a step, says of the state that it enters.
pub(super) fn effects(system: &System, initial: bool) -> Vec<Term> {
    effects_except(system, initial, &Functions::default())
}

fn effects_except(system: &System, initial: bool, applied: &Functions) -> Vec<Term> {
    let action = if initial { &system.init } else { &system.step };
    let writers = action.writers();
    let of_var = |var| Action::effects(var, writers.get(&var).map_or(&[], Vec::as_slice), initial);
    let others = system.with_role(Role::State).filter(|var| !applied.values.contains_key(var));
    action.conditions().into_iter().chain(others.flat_map(of_var)).chain(applied.in_range.iter().copied()).collect()
}
