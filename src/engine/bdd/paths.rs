//! Breadth-first layers, and the shortest paths and lassos that they give. A path is a list of single states.

use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::{Model, Part};

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn step(self, model: &Model, states: &Bdd, within: &Bdd) -> Bdd {
        match self {
            Direction::Forward => &model.image(states) & within,
            Direction::Backward => model.preimage(states, within),
        }
    }
}

pub(super) struct Layers {
    direction: Direction,
    /// Layer k holds the states at distance k.
    layers: Vec<Bdd>,
    within: Bdd,
    pub seen: Bdd,
    pub complete: bool,
}

impl Layers {
    /// Paths start in `start`, and go on through `within`.
    pub fn new(direction: Direction, start: Bdd, within: Bdd) -> Layers {
        Layers { direction, layers: vec![start.clone()], within, seen: start, complete: false }
    }

    pub fn step_by(&self, model: &Model, part: &Part, states: &Bdd) -> Bdd {
        match self.direction {
            Direction::Forward => &model.image_by(part, states) & &self.within,
            Direction::Backward => &part.preimage(states) & &self.within,
        }
    }

    pub fn depth(&self) -> usize {
        self.layers.len() - 1
    }

    pub fn start(&self) -> &Bdd {
        &self.layers[0]
    }

    pub fn last(&self) -> &Bdd {
        &self.layers[self.depth()]
    }

    /// Adds a layer. False if there is none left.
    pub fn advance(&mut self, model: &Model) -> Result<bool, Exhausted> {
        self.seen.manager().check()?;
        if !self.complete {
            let new = self.direction.step(model, self.last(), &self.within).without(&self.seen);
            self.complete = new.is_empty()?;
            if !self.complete {
                self.seen = &self.seen | &new;
                self.layers.push(new);
            }
        }
        Ok(!self.complete)
    }

    /// A shortest path to a state that is in each of `target`, adding layers as needed. The direction is forward.
    pub fn path_to(&mut self, model: &Model, target: &[Bdd]) -> Result<Option<Vec<Bdd>>, Exhausted> {
        let mut depth = 0;
        while depth <= self.depth() || self.advance(model)? {
            if let Some(end) = model.one_of(&among(&self.layers[depth], target))? {
                return self.back_from(model, end, depth).map(Some);
            }
            depth += 1;
        }
        Ok(None)
    }

    fn back_from(&self, model: &Model, end: Bdd, depth: usize) -> Result<Vec<Bdd>, Exhausted> {
        let mut path = vec![end];
        for layer in self.layers[..depth].iter().rev() {
            layer.manager().check()?;
            let after = &path[path.len() - 1];
            let before =
                model.parts().iter().find_map(|part| model.one_of(&(&part.preimage(after) & layer)).transpose());
            path.push(before.expect("a state has a predecessor in the layer before")?);
        }
        path.reverse();
        Ok(path)
    }
}

/// The states that are in each of `target`.
pub(super) fn among(states: &Bdd, target: &[Bdd]) -> Bdd {
    target.iter().fold(states.clone(), |states, condition| &states & condition)
}

pub(super) fn meets_all(states: &Bdd, target: &[Bdd]) -> Result<bool, Exhausted> {
    match target.split_last() {
        Some((last, others)) => among(states, others).meets(last),
        None => states.is_empty().map(|empty| !empty),
    }
}

/// A path, which for a lasso ends in the state at `loop_start`.
pub(super) struct Run {
    pub states: Vec<Bdd>,
    pub loop_start: Option<usize>,
}

impl Run {
    /// Goes on with a run that starts in the last state.
    pub fn extend(&mut self, rest: Run) {
        self.states.pop();
        self.loop_start = rest.loop_start.map(|start| self.states.len() + start);
        self.states.extend(rest.states);
    }
}

impl From<Vec<Bdd>> for Run {
    fn from(states: Vec<Bdd>) -> Run {
        Run { states, loop_start: None }
    }
}

/// A shortest path from `start` through `within` to `target`, which the caller knows to exist.
pub(super) fn connect(model: &Model, start: &Bdd, within: &Bdd, target: &Bdd) -> Result<Vec<Bdd>, Exhausted> {
    let path =
        Layers::new(Direction::Forward, start.clone(), within.clone()).path_to(model, std::slice::from_ref(target))?;
    Ok(path.expect("a fixpoint promised a path"))
}

/// A lasso from the single state `start` whose loop visits each `fair` set. `hull` is a backward `fair_hull`.
pub(super) fn lasso(model: &Model, start: &Bdd, hull: &Bdd, fair: &[Bdd]) -> Result<Run, Exhausted> {
    let mut anchor = start.clone();
    loop {
        let mut cycle = vec![anchor.clone()];
        for set in fair {
            if !cycle.iter().try_fold(false, |met, state| Ok::<_, Exhausted>(met || state.implies(set)?))? {
                let path = connect(model, &cycle[cycle.len() - 1], hull, set)?;
                cycle.extend(path.into_iter().skip(1));
            }
        }
        let mut onward = Layers::new(Direction::Forward, &model.image(&cycle[cycle.len() - 1]) & hull, hull.clone());
        if let Some(back) = onward.path_to(model, std::slice::from_ref(&anchor))? {
            cycle.extend(back);
            let mut run = Run::from(connect(model, start, hull, &anchor)?);
            run.extend(Run { states: cycle, loop_start: Some(0) });
            return Ok(run);
        }
        // There is no way back, so the anchor moves to a later component of the graph.
        anchor = model.one_of(onward.last())?.expect("a state of the hull has a successor in it");
    }
}
