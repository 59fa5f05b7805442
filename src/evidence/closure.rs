//! The recheck of a set of reachable states: it holds the initial states, no step leaves it, and none of it is bad.
//!
//! It trusts the BDDs of the step, but nothing of the search that found the set.

use super::{Checked, Rejection, require};
use crate::ir::{Term, Var};
use crate::solver::Stop;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

impl From<Exhausted> for Rejection {
    fn from(exhausted: Exhausted) -> Rejection {
        Stop::from(exhausted).into()
    }
}

/// `invariant` holds in every reachable state of the model.
pub fn check_closure(model: &Model, states: Bdd, invariant: Term) -> Result<Checked<Bdd>, Rejection> {
    require(states.implies(&model.space().formula(invariant))?, || "a state of the set breaks the property".into())?;
    closed(model, states)
}

/// Every reachable state of the model has a successor.
pub fn check_no_deadlock(model: &Model, states: Bdd) -> Result<Checked<Bdd>, Rejection> {
    require_successors(model, &states)?;
    closed(model, states)
}

/// Every state of the model has a successor, so none has to be explored.
pub fn check_total(model: &Model) -> Result<Checked<Bdd>, Rejection> {
    let states = model.states();
    require_successors(model, &states).map(|()| Checked(states))
}

fn require_successors(model: &Model, states: &Bdd) -> Result<(), Rejection> {
    let stuck = model.stuck()?.iter().fold(states.clone(), |stuck, condition| &stuck & condition);
    require(stuck.is_empty()?, || "a state of the set has no successor".into())
}

/// In no reachable state do any values of its variables meet one of the conditions.
pub fn check_no_fault(model: &Model, states: Bdd, conditions: &[(Term, Vec<Var>)]) -> Result<Checked<Bdd>, Rejection> {
    for (condition, free) in conditions {
        require(model.where_possible(*condition, free, &states)?.is_empty()?, || "a fault strikes in the set".into())?;
    }
    closed(model, states)
}

fn closed(model: &Model, states: Bdd) -> Result<Checked<Bdd>, Rejection> {
    require(model.initial().implies(&states)?, || "the set lacks an initial state".into())?;
    for image in model.images(&states) {
        require(image.implies(&states)?, || "a step leaves the set".into())?;
    }
    Ok(Checked(states))
}
