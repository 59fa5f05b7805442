//! The reachable states, explored only as far as the questions asked so far have needed.
//!
//! Breadth-first search gives shortest paths and the depth, but on interleaved processes chaining closes the set
//! far sooner. So the two share the work, and once chaining meets a bad state the layers go on alone.

use std::rc::Rc;

use super::fixpoint::{Chaining, Direction};
use super::paths::{Layers, among};
use crate::engine::Budget;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;
use crate::solver::tune;

pub(super) struct Reach {
    pub model: Rc<Model>,
    pub layers: Layers,
    chaining: Option<Chaining>,
    /// The work spent on layers, and on chaining.
    work: (u64, u64),
    /// All reachable states, once they are known.
    pub closed: Option<Bdd>,
    pub breadth_first: bool,
}

impl Reach {
    pub fn new(model: Rc<Model>) -> Reach {
        let layers = Layers::new(model.initial().clone(), model.space().manager().constant(true));
        Reach { breadth_first: model.parts().len() <= 1, model, layers, chaining: None, work: (0, 0), closed: None }
    }

    /// Explores a little, and returns the set that grew.
    fn advance(&mut self) -> Result<&Bdd, Exhausted> {
        let manager = self.model.space().manager();
        let before = manager.work();
        if self.breadth_first || self.work.0 < tune("BFS", 20000.0) as u64 + self.work.1 / tune("SHARE", 8.0) as u64 {
            if !self.layers.advance(&self.model)? {
                self.closed = Some(self.layers.seen.clone());
            }
            self.work.0 += manager.work() - before;
            return Ok(&self.layers.seen);
        }
        let start = || Chaining::new(&self.model, Direction::Forward, self.layers.seen.clone(), manager.constant(true));
        let chaining = self.chaining.get_or_insert_with(start);
        if !chaining.advance(&self.model)? {
            self.closed = Some(chaining.states.clone());
        }
        self.work.1 += manager.work() - before;
        Ok(&chaining.states)
    }

    pub fn all(&mut self) -> Result<Bdd, Exhausted> {
        loop {
            match &self.closed {
                Some(states) => return Ok(states.clone()),
                None => _ = self.advance()?,
            }
        }
    }

    /// A shortest path to a state that is in each of `target`. If there is none, `all` has no work left.
    pub fn path_to(&mut self, target: &[Bdd], budget: &Budget) -> Result<Option<Vec<Bdd>>, Exhausted> {
        let hits = |states: &Bdd| match target.split_last() {
            Some((last, others)) => among(states, others).meets(last),
            None => states.is_empty().map(|empty| !empty),
        };
        let mut met = hits(self.closed.as_ref().unwrap_or(&self.layers.seen))?;
        let mut checked = 0;
        while !met && self.closed.is_none() {
            let depth = self.layers.depth();
            budget.safe_up_to(depth);
            let grown = self.advance()?.clone();
            // Chaining is asked once a round.
            checked += 1;
            if self.layers.depth() > depth {
                met = hits(self.layers.last())?;
            } else if checked >= self.model.parts().len() || self.closed.is_some() {
                (met, checked) = (hits(&grown)?, 0);
            }
        }
        if met { self.layers.path_to(&self.model, target) } else { Ok(None) }
    }
}
