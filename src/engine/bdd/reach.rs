//! The states connected to a set, explored only as far as the questions asked so far have needed.
//!
//! Two searches share the work. Breadth-first layers give shortest paths and the depth, and keep the symmetry of
//! tightly coupled processes. Chaining applies one part of the step until it adds nothing, then the next, so loosely
//! coupled processes run far ahead of each other and the set never has to tell how many steps they took. The chain gets
//! most of the work while its BDD is clearly the smaller, and once a bad state is met the layers go on alone.

use super::paths::{Direction, Layers, meets_all};
use crate::engine::Budget;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

/// The work that the layers get first, in which most small models are finished with their exact depth.
const HEAD_START: u64 = 20_000;
/// The leading search does this many times the work of the other.
const LEAD: u64 = 6;

pub(super) struct Reach {
    pub layers: Layers,
    chain: Option<Chain>,
    layer_work: u64,
    layer_nodes: usize,
    /// All the states, once they are known.
    pub closed: Option<Bdd>,
    pub breadth_first: bool,
}

struct Chain {
    states: Bdd,
    /// The part whose turn it is, and how many in a row have added nothing.
    part: usize,
    idle: usize,
    work: u64,
    leads: bool,
}

impl Reach {
    /// Adds only states of `within`.
    pub fn new(direction: Direction, start: Bdd, within: Bdd) -> Reach {
        let layers = Layers::new(direction, start, within);
        Reach { layers, chain: None, layer_work: 0, layer_nodes: 0, closed: None, breadth_first: false }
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
            let start = || Chain { states: self.layers.start().clone(), part: 0, idle: 0, work: 0, leads: true };
            let chain = self.chain.get_or_insert_with(start);
            let grown = &chain.states | &self.layers.step_by(model, &model.parts()[chain.part], &chain.states);
            let is_idle = grown.same_as(&chain.states)?;
            chain.idle = if is_idle { chain.idle + 1 } else { 0 };
            if is_idle {
                chain.part = (chain.part + 1) % model.parts().len();
            }
            chain.states = grown.clone();
            chain.work += manager.work() - before;
            self.closed = (chain.idle == model.parts().len()).then(|| grown.clone());
            grown
        } else {
            self.closed = (!self.layers.advance(model)?).then(|| self.layers.seen.clone());
            self.layer_work += manager.work() - before;
            if model.parts().len() > 1 && self.layer_work > HEAD_START {
                self.layer_nodes = self.layers.seen.size();
            }
            self.layers.last().clone()
        };
        if let Some(chain) = &mut self.chain {
            chain.leads = chain.states.size() * 3 <= self.layer_nodes * 2;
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

    /// Whether a state that is in each of `target` is connected. `None` if `work` is not enough to tell.
    pub fn meets(
        &mut self,
        model: &Model,
        target: &[Bdd],
        work: u64,
        budget: &Budget,
    ) -> Result<Option<bool>, Exhausted> {
        let manager = model.space().manager();
        let end = manager.work().saturating_add(work);
        let mut met = meets_all(&self.found(), target)?;
        while !met && self.closed.is_none() {
            if manager.work() > end {
                return Ok(None);
            }
            budget.safe_up_to(self.layers.depth());
            met = meets_all(&self.advance(model)?, target)?;
        }
        Ok(Some(met))
    }
}
