//! One assertion with its lemmas, in the forms that engines take, and the checks that turn claims into outcomes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::session::Session;
use super::{Failure, blame, confirmed};
use crate::engine::Goal;
use crate::engine::bdd::Smc;
use crate::engine::portfolio::Pool;
use crate::evidence::{
    Checked, Obligation, PendingCheck, Rejection, check_proof, check_violation, distinguishing, has_initial_state,
};
use crate::ir::{Logic, Proof, Property, System, Term, Trace, Var};
use crate::report::{Outcome, Verdict};
use crate::solver::{Deadline, Stop};
use crate::transform::{Machine, PrefixMonitor};

/// Work that is over sooner than this is not worth a worker process.
pub const WORTH_FORKING: Duration = Duration::from_millis(15);

/// A system, with what its assertions can share.
pub struct Model {
    pub system: Rc<System>,
    /// The invariants that engines have claimed so far.
    pub pool: RefCell<Pool>,
    pub smc: RefCell<Option<Smc>>,
    machine: OnceCell<Rc<Machine>>,
    starts: OnceCell<Result<bool, Stop>>,
}

impl Model {
    pub fn new(system: Rc<System>) -> Rc<Model> {
        Rc::new(Model {
            system,
            pool: RefCell::default(),
            smc: RefCell::default(),
            machine: OnceCell::new(),
            starts: OnceCell::new(),
        })
    }

    /// The model itself if the observer adds nothing. What holds of the model holds of the product.
    pub fn observed_by(self: &Rc<Model>, observer: &System) -> Rc<Model> {
        let is_known = |var| self.system.variables.contains_key(var);
        if observer.variables.keys().all(is_known) && observer.constraints.is_empty() && observer.types.is_empty() {
            return self.clone();
        }
        let product = Model::new(Rc::new(self.system.observed_by(observer)));
        product.pool.replace(self.pool());
        product
    }

    pub fn pool(&self) -> Pool {
        self.pool.borrow().clone()
    }

    pub fn machine(&self) -> Rc<Machine> {
        self.machine.get_or_init(|| Rc::new(Machine::new(self.system.clone()))).clone()
    }

    /// Says `vacuous` instead if the model has no run at all. If that stays open, the verdict is true either way.
    pub fn unless_vacuous(&self, mut outcome: Outcome) -> Outcome {
        let is_open = matches!(outcome.verdict, Verdict::Proved | Verdict::Bounded) && outcome.engine != Some("smc");
        if is_open || outcome.counterexample_to_induction.is_some() {
            match self.starts.get_or_init(|| has_initial_state(&self.system, Deadline::NEVER)) {
                Ok(true) => {}
                Ok(false) => return no_initial_state(),
                Err(_) => outcome.notes.push(
                    "saltus could not tell whether the model has an initial state; with none, every assertion holds"
                        .into(),
                ),
            }
        }
        outcome
    }
}

pub fn no_initial_state() -> Outcome {
    Outcome::vacuous("the model has no initial state")
        .advising("look for an initial value outside its type, or for constraints that contradict each other")
}

pub struct Problem {
    /// As the command line would name it.
    pub target: String,
    pub property: Property,
    /// Includes the observers of the property and the lemmas.
    pub model: Rc<Model>,
    /// The invariants given by `-l` and `--assume`, by name.
    pub lemmas: Vec<(String, Term)>,
    /// The names of the unproved lemmas that those rest on.
    pub assumed: Vec<String>,
    /// The file's other invariants.
    pub hints: Vec<Term>,
}

/// An invariant that is broken exactly where a finite run violates the property.
pub struct Safety {
    /// Includes the monitor, if the property needs one.
    pub model: Rc<Model>,
    pub invariant: Term,
    pub goal: Goal,
    /// Whether the invariant implies the property, which it does not for liveness.
    pub complete: bool,
    /// The problem's lemmas, over the system.
    known: Vec<Term>,
}

impl Safety {
    pub fn new(problem: &Problem, model: Rc<Model>, invariant: Term, complete: bool) -> Safety {
        let mut goal = Goal::new(model.machine(), invariant, &problem.known());
        goal.hints = goal.machine.inline_all(&problem.hints);
        Safety { model, invariant, goal, complete, known: problem.known() }
    }

    pub fn obligation(&self) -> Obligation<'_> {
        Obligation { system: &self.model.system, invariant: self.invariant, known: &self.known }
    }

    /// The variables in which the states of an induction step must differ, if they must.
    pub fn distinct(&self, acyclic: bool) -> Result<Option<Vec<Var>>, Stop> {
        acyclic.then(|| distinguishing(&self.model.system)).transpose()
    }

    pub fn proved(&self, proof: Proof, jobs: usize) -> Result<Outcome, Failure> {
        confirmed(self.check(proof, jobs), |proof| Outcome { k: Some(proof.k), ..Outcome::proved(&proof) })
    }

    /// A check that is not over at once is shared out among `jobs` workers.
    pub fn check(&self, proof: Proof, jobs: usize) -> Result<Checked<Proof>, Rejection> {
        match check_proof(self.obligation(), proof.clone(), Deadline::after(WORTH_FORKING)) {
            Err(Rejection::Undecided(Stop::OutOfTime)) => {}
            settled => return settled,
        }
        let shared_out = PendingCheck::start(self.obligation(), proof.clone(), jobs).and_then(PendingCheck::wait);
        shared_out.map_or_else(|| check_proof(self.obligation(), proof, Deadline::NEVER), Ok)
    }
}

impl Problem {
    /// With no lemmas and no hints.
    pub fn new(target: String, property: Property, model: Rc<Model>) -> Problem {
        Problem { target, property, model, lemmas: Vec::new(), assumed: Vec::new(), hints: Vec::new() }
    }

    pub fn known(&self) -> Vec<Term> {
        self.lemmas.iter().map(|(_, lemma)| *lemma).collect()
    }

    /// `None` for CTL.
    pub fn safety(&self) -> Option<Safety> {
        match self.property.logic() {
            Logic::Invariant(body) => Some(Safety::new(self, self.model.clone(), body, true)),
            Logic::Ltl => {
                let monitor = PrefixMonitor::new(self.property.formula);
                Some(Safety::new(self, self.model.observed_by(&monitor.observer), !monitor.violated, monitor.complete))
            }
            Logic::Ctl => None,
        }
    }

    pub fn violated(&self, session: &Session, trace: Trace, shortest: bool) -> Result<Outcome, Failure> {
        let system = &self.model.system;
        // The search wants the monitor's timers to repeat too, so the model may have a shorter lasso.
        let shortest = shortest && !(trace.loop_start.is_some() && self.property.formula.is_timed());
        confirmed(check_violation(system, &self.property, trace), |trace| {
            let mut outcome = Outcome::violated(&session.sources, system, &trace, shortest);
            blame::explain(&mut outcome, session, &self.model.machine(), self.property.formula, &trace);
            outcome
        })
    }
}
