//! Symbolic model checking of finite systems: invariants, deadlocks, faults, LTL and CTL.
//!
//! One `Smc` answers many questions about a system, and keeps the states that it has explored.

mod ctl;
mod exploration;
mod faults;
mod fixpoint;
mod ltl;
mod paths;
mod reach;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use num_bigint::BigUint;

use super::{Budget, Claim, Engine, Goal};
use crate::ir::{Logic, System, Term, Trace};
use crate::solver::cudd::{Bdd, Exhausted, Manager};
use crate::solver::symbolic::{Layout, Model, require_finite};
use crate::solver::{Deadline, Stop};
use exploration::Exploration;
use paths::{Run, among, meets_all};

/// How one try at a question orders its variables. The next is made when it runs out of room.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    /// The usual order. A synchronous model gives it up if it is large at once, as when a few steps compute a lot.
    First,
    /// The order of the data flow, for as long as it stays moderate.
    DataFlow,
    /// The usual order after all.
    Patient,
    /// Sifting usually costs more than it saves, so it comes last.
    Sifting,
}

/// The growth in nodes that ends a tactic, and the work after which it no longer does.
const FIRST_TRIAL: (u32, u64) = (200_000, 3_000_000);
const DATA_FLOW_TRIAL: (u32, u64) = (1_000_000, u64::MAX);
/// In bytes.
const UNSIFTED_MEMORY: usize = 500 << 20;
/// A step that takes this many nodes to build has a bad order.
const LARGE_STEP: u32 = 100_000;
/// The work after which `deadlock` asks whether any state is stuck at all. Small models are done by then, and have their states counted.
const FIRST_TURN: u64 = 50_000;

pub struct Smc {
    model: Rc<Model>,
    exploration: Exploration,
    /// That of the question at hand, which the manager polls.
    deadline: Rc<Cell<Deadline>>,
    has_dead_end: Option<bool>,
    count: OnceCell<Option<BigUint>>,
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
    /// Every state has a successor, reachable or not, if the model passes `evidence::check_total`.
    Total,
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
    pub fn ask<T>(
        kept: &mut Option<Smc>,
        (system, formula): (&Rc<System>, Term),
        memory: usize,
        budget: &Budget,
        question: impl Fn(&mut Smc) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let on_trial = Cell::new(false);
        let mut attempt = |tactic: Tactic| {
            let mut smc = match kept.take().filter(|smc| smc.model.covers(formula)) {
                Some(smc) => smc,
                None => Smc::new(system, formula, memory, tactic, budget)?,
            };
            smc.deadline.set(budget.deadline);
            let manager = smc.model.space().manager().clone();
            let answer = question(&mut smc).inspect_err(|_| on_trial.set(manager.is_on_trial()))?;
            manager.set_trial(None);
            *kept = Some(smc);
            Ok(answer)
        };
        let is_cramped =
            |answer: &Result<T, Stop>| answer.as_ref().is_err_and(|stop| *stop == Exhausted::Memory.into());
        let mut answer = attempt(Tactic::First);
        let later = [Tactic::DataFlow, Tactic::Patient].into_iter().take(if on_trial.get() { 2 } else { 0 });
        for tactic in later.chain([Tactic::Sifting]) {
            if is_cramped(&answer) {
                answer = attempt(tactic);
            }
        }
        answer
    }

    fn new(system: &Rc<System>, formula: Term, memory: usize, tactic: Tactic, budget: &Budget) -> Result<Smc, Stop> {
        let deadline = Rc::new(Cell::new(budget.deadline));
        let polled = deadline.clone();
        let sifts = tactic == Tactic::Sifting;
        let layout = if tactic == Tactic::DataFlow { Layout::DataFlow } else { Layout::Neighbours };
        let memory = if sifts { memory } else { memory.min(UNSIFTED_MEMORY) };
        // CUDD checks only before it adds nodes, and does not count what growing a table takes.
        let manager = Manager::new(memory / 8 * 7, move || polled.get().check().is_err())?;
        manager.sift_eagerly_from(if sifts { 0 } else { LARGE_STEP });
        manager.set_trial((tactic == Tactic::DataFlow).then_some(DATA_FLOW_TRIAL));
        let model = Rc::new(Model::new(manager.clone(), system.clone(), formula, layout, budget.deadline)?);
        manager.sift_eagerly_from(if sifts { 0 } else { u32::MAX });
        if tactic == Tactic::First && model.parts().len() == 1 {
            manager.set_trial(Some(FIRST_TRIAL));
        }
        Ok(Smc {
            exploration: Exploration::new(model.clone()),
            model,
            deadline,
            has_dead_end: None,
            count: OnceCell::new(),
        })
    }

    pub fn model(&self) -> &Rc<Model> {
        &self.model
    }

    fn reached(&mut self) -> Result<Bdd, Exhausted> {
        self.exploration.all()
    }

    /// Gives up the faster search that loses the exact depth.
    pub fn stay_breadth_first(&mut self) {
        self.exploration.breadth_first = true;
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
        let stuck = self.model.stuck()?;
        if self.exploration.meets(&stuck, FIRST_TURN, budget)?.is_none() {
            let states = self.model.states();
            if !meets_all(&states, &stuck)? && !self.model.inexact(&states, always)? {
                return Ok(Finding::Total);
            }
        }
        match self.avoids(&stuck, always, budget)? {
            // A value outside the window might let the state move on.
            Finding::Fails { .. } if self.model.clone().inexact(&self.exploration.seen()?, always)? => {
                Err(unspecified())
            }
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
        let closed = self.exploration.closed.as_ref()?;
        let states = self.count.get_or_init(|| self.model.count(&closed.states).ok()).clone()?;
        Some(Statistics { states, depth: closed.depth, depth_is_exact: closed.depth_is_exact })
    }

    /// Whether a formula on steps may hold in a step from a reachable state.
    pub fn may_hold(&mut self, formula: Term) -> Result<bool, Stop> {
        Ok(!formula.is_false() && self.reached()?.meets(&self.model.formula_on_steps(formula)?)?)
    }

    fn avoids(&mut self, bad: &[Bdd], invariant: Term, budget: &Budget) -> Result<Finding, Exhausted> {
        self.model.space().forget_terms();
        match self.exploration.path_to(bad, budget)? {
            Some(path) => self.fails(path.into(), true),
            None => {
                let states = self.exploration.closed_set(bad)?;
                Ok(Finding::Closed(vec![Closure { model: self.model.clone(), states, invariant }]))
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
            if matches!(finding, Finding::Fails { .. }) { self.exploration.seen()? } else { self.reached()? };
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
