//! Symbolic model checking of finite systems: invariants, deadlocks, faults, LTL and CTL.
//!
//! One `Smc` answers many questions about a system, and keeps the states that it has explored.

mod ctl;
mod faults;
mod fixpoint;
mod ltl;
mod paths;
mod reach;

use std::rc::Rc;

use num_bigint::BigUint;

use super::Budget;
use crate::ir::{Logic, Property, System, Term, Trace};
use crate::solver::Stop;
use crate::solver::cudd::{Bdd, Exhausted, Manager};
use crate::solver::symbolic::Model;
use paths::{Run, among};
use reach::Reach;

/// CUDD's own count of its memory. The process stays under 2 GB.
const MEMORY_LIMIT: usize = 1600 << 20;

pub struct Smc {
    reach: Reach,
    budget: Budget,
    has_dead_end: Option<bool>,
}

pub enum Finding {
    /// Holds, if each of these passes `evidence::check_closure`.
    Closed(Vec<Closure>),
    /// Holds by a fixpoint that nothing rechecks: liveness, or CTL.
    Holds,
    Fails {
        trace: Trace,
        shortest: bool,
    },
    /// A CTL formula fails. The trace shows as much of why as one run can, which may be just its initial state.
    Refuted(Trace),
    NoInitialState,
    /// A liveness formula holds because every run ends.
    NoInfiniteRun,
}

/// A set that is claimed to hold all reachable states of a model, and to satisfy an invariant.
pub struct Closure {
    pub model: Rc<Model>,
    pub states: Bdd,
    pub invariant: Term,
}

pub struct Statistics {
    pub states: BigUint,
    /// The most steps that a reachable state needs.
    pub depth: usize,
    /// Otherwise `depth` is a lower bound.
    pub depth_is_exact: bool,
}

impl Smc {
    /// `system` includes the observers of the properties to come, and has passed `symbolic::require_finite` with each.
    /// Their `formulas` guide the order of the variables. After a `Stop`, every further call stops too.
    pub fn new(system: Rc<System>, formulas: &[Term], budget: &Budget) -> Result<Smc, Stop> {
        let deadline = budget.deadline;
        let manager = Manager::new(MEMORY_LIMIT, move || deadline.check().is_err())?;
        let model = Rc::new(Model::new(manager, system, formulas)?);
        Ok(Smc { reach: Reach::new(model), budget: budget.clone(), has_dead_end: None })
    }

    /// Gives up the faster search that loses the exact depth.
    pub fn stay_breadth_first(&mut self) {
        self.reach.breadth_first = true;
    }

    pub fn check(&mut self, property: &Property) -> Result<Finding, Stop> {
        let finding = match property.logic() {
            _ if self.reach.model.initial().is_empty()? => Finding::NoInitialState,
            Logic::Invariant(invariant) => {
                let bad = !&self.reach.model.space().formula(invariant);
                self.avoids(&[bad], invariant)?
            }
            Logic::Ltl => self.ltl(property.formula)?,
            Logic::Ctl => self.ctl(property.formula)?,
        };
        self.if_exact(finding, property.formula)
    }

    /// A `Finding::Closed` here is for `evidence::check_no_deadlock`.
    pub fn deadlock(&mut self) -> Result<Finding, Stop> {
        let model = self.reach.model.clone();
        let always = Term::bool(true);
        let finding =
            if model.initial().is_empty()? { Finding::NoInitialState } else { self.avoids(&model.stuck()?, always)? };
        self.if_exact(finding, always)
    }

    /// Absent unless some question has needed all reachable states.
    pub fn statistics(&self) -> Option<Statistics> {
        let states = self.reach.model.count(self.reach.closed.as_ref()?).ok()?;
        Some(Statistics { states, depth: self.reach.layers.depth(), depth_is_exact: self.reach.layers.complete })
    }

    fn avoids(&mut self, bad: &[Bdd], invariant: Term) -> Result<Finding, Exhausted> {
        self.reach.model.space().forget_terms();
        match self.reach.path_to(bad, &self.budget)? {
            Some(path) => self.fails(path.into(), true),
            None => Ok(Finding::Closed(vec![Closure {
                model: self.reach.model.clone(),
                states: self.reach.all()?,
                invariant,
            }])),
        }
    }

    fn fails(&self, run: Run, shortest: bool) -> Result<Finding, Exhausted> {
        Ok(Finding::Fails { trace: self.reach.model.trace(&run.states, run.loop_start)?, shortest })
    }

    fn has_dead_end(&mut self) -> Result<bool, Exhausted> {
        if self.has_dead_end.is_none() {
            self.has_dead_end = Some(!among(&self.reach.all()?, &self.reach.model.stuck()?).is_empty()?);
        }
        Ok(self.has_dead_end == Some(true))
    }

    /// Where an unspecified value counts, the model lacks runs: only a violating run can be trusted.
    fn if_exact(&mut self, finding: Finding, formula: Term) -> Result<Finding, Stop> {
        let model = self.reach.model.clone();
        let explored =
            if matches!(finding, Finding::Fails { .. }) { self.reach.layers.seen.clone() } else { self.reach.all()? };
        match finding {
            _ if !model.inexact(&explored, formula)? => Ok(finding),
            Finding::Fails { trace, .. } => Ok(Finding::Fails { trace, shortest: false }),
            _ => Err(Stop::GaveUp(
                "the model uses an unspecified number, such as the result of a division by zero, and BDDs cannot try \
                 all its values; remove the fault, or try `prove`"
                    .into(),
            )),
        }
    }
}
