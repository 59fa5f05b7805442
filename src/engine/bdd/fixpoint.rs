//! Fixpoints over sets of states, forwards or backwards in time.

use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::{Model, Part};

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward,
    Backward,
}

impl Direction {
    fn step_by(self, model: &Model, part: &Part, states: &Bdd, within: &Bdd) -> Bdd {
        match self {
            Direction::Forward => &model.image_by(part, states) & within,
            Direction::Backward => &part.preimage(states) & within,
        }
    }

    pub fn step(self, model: &Model, states: &Bdd, within: &Bdd) -> Bdd {
        match self {
            Direction::Forward => &model.image(states) & within,
            Direction::Backward => model.preimage(states, within),
        }
    }
}

/// Grows a set by one part of the step after another, each working on what the last has added. Interleaved
/// processes so run far ahead of each other, and the set never has to tell how many steps they took in all.
pub(super) struct Chaining {
    direction: Direction,
    within: Bdd,
    pub states: Bdd,
    /// For each part, the set that it was last applied to.
    done: Vec<Bdd>,
    frontier: Bdd,
    turn: usize,
    /// How many parts in a row have added nothing.
    idle: usize,
}

impl Chaining {
    /// Adds only states of `within`.
    pub fn new(model: &Model, direction: Direction, start: Bdd, within: Bdd) -> Chaining {
        let done = vec![start.manager().constant(false); model.parts().len()];
        Chaining { direction, within, frontier: start.clone(), states: start, done, turn: 0, idle: 0 }
    }

    /// Applies the next part. False if the set is closed.
    pub fn advance(&mut self, model: &Model) -> Result<bool, Exhausted> {
        self.states.manager().check()?;
        let parts = model.parts();
        if self.idle == parts.len() {
            return Ok(false);
        }
        let source = if parts.len() == 1 {
            &self.frontier
        } else if crate::solver::tune("DIFF", 0.0) > 0.0 {
            &self.states.without(&self.done[self.turn])
        } else {
            &self.states
        };
        let step = self.direction.step_by(model, &parts[self.turn], source, &self.within);
        let grown = &self.states | &step;
        if parts.len() == 1 {
            self.frontier = frontier(&step, &self.states, &grown);
        }
        let same = grown.same_as(&self.states)?;
        self.idle = if same { self.idle + 1 } else { 0 };
        self.done[self.turn] = std::mem::replace(&mut self.states, grown);
        if same || crate::solver::tune("LOCAL", 0.0) == 0.0 {
            self.turn = (self.turn + 1) % parts.len();
        }
        Ok(true)
    }
}

/// A small set that holds the states of `image` that are not `old`, within `all`, the union of the two.
pub(super) fn frontier(image: &Bdd, old: &Bdd, all: &Bdd) -> Bdd {
    let new = image.without(old);
    match crate::solver::tune("FRONT", 1.0) as usize {
        0 => new,
        1 => [new, image.clone()].into_iter().min_by_key(Bdd::size).expect("two"),
        2 => image.simplified(&!old),
        _ => [new, all.clone()].into_iter().min_by_key(Bdd::size).expect("two"),
    }
}

/// `start`, and the states that paths through `within` connect to it.
pub(super) fn closure(model: &Model, direction: Direction, start: Bdd, within: &Bdd) -> Result<Bdd, Exhausted> {
    let mut chaining = Chaining::new(model, direction, start, within.clone());
    while chaining.advance(model)? {}
    Ok(chaining.states)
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
