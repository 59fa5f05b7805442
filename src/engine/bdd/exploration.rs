//! The reachable states of a model. The search runs on what the system remembers, and one more step gives the rest.
//!
//! A target that reads a bit which the search has left out starts it again. That happens at most once.

use std::rc::Rc;

use super::paths::meets_all;
use super::reach::Reach;
use crate::engine::Budget;
use crate::solver::cudd::{Bdd, Exhausted};
use crate::solver::symbolic::Model;

pub(super) struct Exploration {
    model: Rc<Model>,
    /// The model that is searched, which may be a narrowed one.
    search: Option<(Rc<Model>, Reach)>,
    /// All reachable states, once they are known.
    pub closed: Option<Closed>,
    pub breadth_first: bool,
}

pub(super) struct Closed {
    pub states: Bdd,
    pub depth: usize,
    pub depth_is_exact: bool,
}

impl Exploration {
    pub fn new(model: Rc<Model>) -> Exploration {
        Exploration { model, search: None, closed: None, breadth_first: false }
    }

    /// A search whose states tell whether they are in `target`.
    fn search(&mut self, target: &[Bdd]) -> Result<(&Model, &mut Reach), Exhausted> {
        let searched = match &self.search {
            None => Some(self.model.narrowed(target)?.map_or(self.model.clone(), Rc::new)),
            Some((searched, _)) if Rc::ptr_eq(searched, &self.model) || searched.can_tell(target)? => None,
            Some(_) => Some(self.model.clone()),
        };
        if let Some(searched) = searched {
            self.search = Some((searched.clone(), Reach::from_initial(&searched)));
        }
        let (searched, reach) = self.search.as_mut().expect("it has just been made");
        reach.breadth_first = self.breadth_first;
        Ok((searched, reach))
    }

    pub fn all(&mut self) -> Result<Bdd, Exhausted> {
        if let Some(closed) = &self.closed {
            return Ok(closed.states.clone());
        }
        let model = self.model.clone();
        let (searched, reach) = self.search(&[])?;
        let (mut states, layers) = (reach.all(searched)?, &reach.layers);
        let mut depth = layers.depth();
        if !std::ptr::eq(searched, &*model) {
            let (inner, last) = match layers.complete {
                true => (states.without(layers.last()), Some(layers.last())),
                false => (states, None),
            };
            states = model.initial() | &model.image(&inner);
            // A step out of the last layer may still give the other bits new values.
            if let Some(beyond) = last.map(|last| model.image(last)) {
                depth += usize::from(!beyond.implies(&states)?);
                states = &states | &beyond;
            }
        }
        self.closed = Some(Closed { states: states.clone(), depth, depth_is_exact: layers.complete });
        Ok(states)
    }

    /// A set that no step leaves, and that meets `target` only if the reachable states do. It is the smaller BDD of
    /// the search where that will do.
    pub fn closed_set(&mut self, target: &[Bdd]) -> Result<Bdd, Exhausted> {
        let all = self.all()?;
        let (searched, reach) = self.search.as_ref().expect("the states have been searched for");
        Ok(if searched.can_tell(target)? { reach.closed.clone().unwrap_or(all) } else { all })
    }

    /// At least the states of the layers so far, which hold any path that was found.
    pub fn seen(&mut self) -> Result<Bdd, Exhausted> {
        let seen = self.search(&[])?.1.layers.seen.clone();
        Ok(self.model.constrained(seen))
    }

    /// Whether a state that is in each of `target` is reachable. `None` if `work` is not enough to tell.
    pub fn meets(&mut self, target: &[Bdd], work: u64, budget: &Budget) -> Result<Option<bool>, Exhausted> {
        if let Some(closed) = &self.closed {
            return meets_all(&closed.states, target).map(Some);
        }
        let (searched, reach) = self.search(target)?;
        reach.meets(searched, target, work, budget)
    }

    /// A shortest path to such a state.
    pub fn path_to(&mut self, target: &[Bdd], budget: &Budget) -> Result<Option<Vec<Bdd>>, Exhausted> {
        if self.meets(target, u64::MAX, budget)? != Some(true) {
            return Ok(None);
        }
        let model = self.model.clone();
        let (searched, reach) = self.search(target)?;
        let path = reach.layers.path_to(searched, target)?.expect("the target is reachable");
        if std::ptr::eq(searched, &*model) { Ok(path) } else { model.widened(&path) }.map(Some)
    }
}
