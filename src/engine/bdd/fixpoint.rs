//! Fixpoints over sets of states, forwards or backwards in time.

use super::paths::Direction;
use super::reach::Reach;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

/// `start`, and the states that paths through `within` connect to it.
pub(super) fn closure(model: &Model, direction: Direction, start: Bdd, within: &Bdd) -> Result<Bdd, Exhausted> {
    Reach::new(direction, start, within.clone()).all(model)
}

/// The states with an endless path through the set: after them if `Backward`, before them if `Forward`.
pub(super) fn endless(model: &Model, direction: Direction, mut states: Bdd) -> Result<Bdd, Exhausted> {
    loop {
        states.manager().check()?;
        let kept = direction.step(model, &states, &states);
        if kept.same_as(&states)? {
            return Ok(states);
        }
        states = kept;
    }
}

/// Likewise, for paths that visit each of the `fair` sets again and again (Emerson and Lei).
pub(super) fn fair_hull(model: &Model, direction: Direction, mut states: Bdd, fair: &[Bdd]) -> Result<Bdd, Exhausted> {
    loop {
        let before = states.clone();
        for set in fair {
            states = closure(model, direction, &states & set, &states)?;
        }
        states = endless(model, direction, states)?;
        if fair.is_empty() || states.is_empty()? || states.same_as(&before)? {
            return Ok(states);
        }
    }
}
