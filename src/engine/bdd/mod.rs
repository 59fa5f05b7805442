//! Symbolic model checking of finite systems: invariants, deadlocks, faults, LTL and CTL.
//!
//! One `Smc` answers many questions about a system, and keeps the states that it has explored.

mod ctl;
mod faults;
mod fixpoint;
mod ltl;
mod paths;
mod reach;

use std::cell::Cell;
use std::rc::Rc;

use num_bigint::BigUint;

use super::{Budget, Claim, Engine, Goal};
use crate::ir::{Logic, System, Term, Trace};
use crate::solver::cudd::{Bdd, Exhausted, Manager};
use crate::solver::symbolic::{Model, require_finite};
use crate::solver::{Deadline, Stop};
use paths::{Run, among};
use reach::Reach;

/// In bytes, for the first try.
const FIRST_MEMORY: usize = 500 << 20;
/// A step that takes this many nodes to build has a bad order.
const LARGE_STEP: u32 = 100_000;

pub struct Smc {
    model: Rc<Model>,
    reach: Reach,
    /// That of the question at hand, which the manager polls.
    deadline: Rc<Cell<Deadline>>,
    has_dead_end: Option<bool>,
}

/// BDDs as one of the portfolio's engines. They cannot resume after a time-out, and start again.
pub struct Exhaustive(Goal);

impl Exhaustive {
    /// `None` unless the model is finite and any proof will do.
    pub fn new(goal: &Goal) -> Option<Exhaustive> {
        let applies = goal.max_depth == usize::MAX && require_finite(&goal.machine.system, goal.invariant).is_ok();
        applies.then(|| Exhaustive(goal.clone()))
    }
}

impl Engine for Exhaustive {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        let formula = self.0.invariant.invariantly();
        // The portfolio watches the memory of its workers.
        let asked = (&self.0.machine.system, formula);
        Ok(match Smc::ask(&mut None, asked, usize::MAX, budget, |smc| smc.check(formula, budget))? {
            Finding::Fails { trace, shortest } => Claim::Fails { trace, shortest },
            _ => Claim::Exhausted,
        })
    }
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
    /// Puts a question about `formula` to the BDDs in `kept`, or to new ones if those do not cover it.
    /// `system` has passed `require_finite` with the formula. `memory` is in bytes.
    ///
    /// Sifting usually costs more than it saves, so the first try trusts the initial order. If that outgrows a
    /// fraction of the memory, the second sifts from the start.
    pub fn ask<T>(
        kept: &mut Option<Smc>,
        (system, formula): (&Rc<System>, Term),
        memory: usize,
        budget: &Budget,
        question: impl Fn(&mut Smc) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let mut attempt = |eager: bool| {
            let mut smc = match kept.take().filter(|smc| smc.model.covers(formula)) {
                Some(smc) => smc,
                None => {
                    Smc::new(system, formula, if eager { memory } else { memory.min(FIRST_MEMORY) }, eager, budget)?
                }
            };
            smc.deadline.set(budget.deadline);
            let answer = question(&mut smc)?;
            *kept = Some(smc);
            Ok(answer)
        };
        match attempt(false) {
            Err(stop) if stop == Exhausted::Memory.into() => attempt(true),
            answer => answer,
        }
    }

    fn new(system: &Rc<System>, formula: Term, memory: usize, eager: bool, budget: &Budget) -> Result<Smc, Stop> {
        let deadline = Rc::new(Cell::new(budget.deadline));
        let polled = deadline.clone();
        // CUDD checks only before it adds nodes, and does not count what growing a table takes.
        let manager = Manager::new(memory / 8 * 7, move || polled.get().check().is_err())?;
        manager.sift_eagerly_from(if eager { 0 } else { LARGE_STEP });
        let model = Rc::new(Model::new(manager.clone(), system.clone(), formula, budget.deadline)?);
        manager.sift_eagerly_from(if eager { 0 } else { u32::MAX });
        Ok(Smc { reach: Reach::from_initial(&model), model, deadline, has_dead_end: None })
    }

    pub fn model(&self) -> &Rc<Model> {
        &self.model
    }

    fn reached(&mut self) -> Result<Bdd, Exhausted> {
        self.reach.all(&self.model)
    }

    /// Gives up the faster search that loses the exact depth.
    pub fn stay_breadth_first(&mut self) {
        self.reach.breadth_first = true;
    }

    pub fn check(&mut self, formula: Term, budget: &Budget) -> Result<Finding, Stop> {
        let finding = match Logic::of(formula) {
            _ if self.model().initial().is_empty()? => Finding::NoInitialState,
            Logic::Invariant(invariant) => {
                self.avoids(&[!&self.model().space().formula(invariant)], invariant, budget)?
            }
            Logic::Ltl => self.ltl(formula)?,
            Logic::Ctl => self.ctl(formula)?,
        };
        self.if_exact(finding, formula)
    }

    /// A `Finding::Closed` here is for `evidence::check_no_deadlock`.
    pub fn deadlock(&mut self, budget: &Budget) -> Result<Finding, Stop> {
        let always = Term::bool(true);
        if self.model().initial().is_empty()? {
            return self.if_exact(Finding::NoInitialState, always);
        }
        match self.avoids(&self.model().stuck()?, always, budget)? {
            // A value outside the window might let the state move on.
            Finding::Fails { .. } if self.model().inexact(&self.reach.layers.seen, always)? => Err(unspecified()),
            finding => self.if_exact(finding, always),
        }
    }

    /// How many reachable states have no successor.
    pub fn count_deadlocks(&mut self) -> Result<BigUint, Stop> {
        let (stuck, reached) = (self.model.stuck()?, self.reached()?);
        Ok(self.model.count(&among(&reached, &stuck))?)
    }

    /// Absent unless some question has needed all reachable states.
    pub fn statistics(&self) -> Option<Statistics> {
        let states = self.model.count(self.reach.closed.as_ref()?).ok()?;
        Some(Statistics { states, depth: self.reach.layers.depth(), depth_is_exact: self.reach.layers.complete })
    }

    fn avoids(&mut self, bad: &[Bdd], invariant: Term, budget: &Budget) -> Result<Finding, Exhausted> {
        self.model.space().forget_terms();
        match self.reach.path_to(&self.model, bad, budget)? {
            Some(path) => self.fails(path.into(), true),
            None => {
                Ok(Finding::Closed(vec![Closure { model: self.model.clone(), states: self.reached()?, invariant }]))
            }
        }
    }

    fn fails(&self, run: Run, shortest: bool) -> Result<Finding, Exhausted> {
        Ok(Finding::Fails { trace: self.model.trace(&run.states, run.loop_start)?, shortest })
    }

    fn has_dead_end(&mut self) -> Result<bool, Exhausted> {
        if self.has_dead_end.is_none() {
            self.has_dead_end = Some(!among(&self.reached()?, &self.model.stuck()?).is_empty()?);
        }
        Ok(self.has_dead_end == Some(true))
    }

    /// Where an unspecified value counts, the model lacks runs: only a violating run can be trusted.
    fn if_exact(&mut self, finding: Finding, formula: Term) -> Result<Finding, Stop> {
        let model = self.model.clone();
        let explored =
            if matches!(finding, Finding::Fails { .. }) { self.reach.layers.seen.clone() } else { self.reached()? };
        match finding {
            _ if !model.inexact(&explored, formula)? => Ok(finding),
            Finding::Fails { trace, .. } => Ok(Finding::Fails { trace, shortest: false }),
            _ => Err(unspecified()),
        }
    }
}

fn unspecified() -> Stop {
    Stop::GaveUp("BDDs cannot try every value of an unspecified number, such as that of a division by zero".into())
}
