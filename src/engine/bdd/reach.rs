//! The states connected to a set, explored only as far as the questions asked so far have needed.
//!
//! Two searches share the work. Breadth-first layers give shortest paths and the depth, and keep the symmetry of
//! tightly coupled processes. Chaining applies one part of the step after another, so loosely coupled processes run
//! far ahead of each other and the set never has to tell how many steps they took. Whichever has the smaller BDD gets
//! most of the work, and once a bad state is met the layers go on alone.

use super::paths::{Direction, Layers, among};
use crate::engine::Budget;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

/// The work that the layers get first, in which most small models are finished with their exact depth.
const HEAD_START: u64 = 20_000;
/// The leading search does this many times the work of the other.
const LEAD: u64 = 12;

pub(super) struct Reach {
    pub layers: Layers,
    chain: Option<Chain>,
    layer_work: u64,
    /// All the states, once they are known.
    pub closed: Option<Bdd>,
    pub breadth_first: bool,
}

struct Chain {
    states: Bdd,
    work: u64,
    leads: bool,
}

impl Reach {
    /// Adds only states of `within`.
    pub fn new(direction: Direction, start: Bdd, within: Bdd) -> Reach {
        let layers = Layers::new(direction, start, within);
        Reach { layers, chain: None, layer_work: 0, closed: None, breadth_first: false }
    }

    pub fn from_initial(model: &Model) -> Reach {
        Reach::new(Direction::Forward, model.initial().clone(), model.space().manager().constant(true))
    }

    /// Explores a little, and returns a set that holds the states just found.
    pub fn advance(&mut self, model: &Model) -> Result<Bdd, Exhausted> {
        let manager = model.space().manager();
        let before = manager.work();
        let chain_is_due = match &self.chain {
            _ if self.breadth_first || model.parts().len() <= 1 => false,
            None => self.layer_work > HEAD_START,
            Some(chain) if chain.leads => chain.work < self.layer_work * LEAD,
            Some(chain) => chain.work * LEAD < self.layer_work,
        };
        let found = if chain_is_due {
            // Not from the layers: their sets tell the number of steps, and the chain would never be rid of that.
            let chain =
                self.chain.get_or_insert_with(|| Chain { states: self.layers.start().clone(), work: 0, leads: true });
            let old = chain.states.clone();
            chain.states = model
                .parts()
                .iter()
                .fold(old.clone(), |states, part| &states | &self.layers.step_by(model, part, &states));
            chain.work += manager.work() - before;
            self.closed = chain.states.same_as(&old)?.then_some(old);
            chain.states.clone()
        } else {
            self.closed = (!self.layers.advance(model)?).then(|| self.layers.seen.clone());
            self.layer_work += manager.work() - before;
            self.layers.last().clone()
        };
        if let Some(chain) = &mut self.chain {
            chain.leads = chain.states.size() <= self.layers.seen.size();
        }
        manager.check().map(|()| found)
    }

    pub fn all(&mut self, model: &Model) -> Result<Bdd, Exhausted> {
        loop {
            match &self.closed {
                Some(states) => return Ok(states.clone()),
                None => _ = self.advance(model)?,
            }
        }
    }

    /// What has been found so far.
    pub fn found(&self) -> Bdd {
        self.chain.as_ref().map_or(self.layers.seen.clone(), |chain| &chain.states | &self.layers.seen)
    }

    /// A shortest path to a state that is in each of `target`. If there is none, `all` has no work left.
    pub fn path_to(&mut self, model: &Model, target: &[Bdd], budget: &Budget) -> Result<Option<Vec<Bdd>>, Exhausted> {
        let hits = |states: &Bdd| match target.split_last() {
            Some((last, others)) => among(states, others).meets(last),
            None => states.is_empty().map(|empty| !empty),
        };
        let mut met = hits(&self.found())?;
        while !met && self.closed.is_none() {
            budget.safe_up_to(self.layers.depth());
            met = hits(&self.advance(model)?)?;
        }
        if met { self.layers.path_to(model, target) } else { Ok(None) }
    }
}
