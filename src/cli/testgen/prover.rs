//! Asks the portfolio of `prove` whether any of some events can happen. A latch turns them into one invariant.

use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::cli::discovery::shorten;
use crate::cli::{Failure, Halt};
use crate::engine::bdd::{Closure, Finding, Smc};
use crate::engine::portfolio::{self, Decision, Pool, Settings};
use crate::engine::{Budget, Claim, Goal};
use crate::evidence::{Checked, Obligation, Rejection, check_closure, check_proof};
use crate::ir::{Action, Command, Event, Proof, Role, Set, Sort, System, Term, Trace, Var};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

/// Past this many, lemmas slow the engines more than they help them.
const MOST_KNOWN: usize = 500;
/// Unrolling looks for a shorter way for this long, or as long as the search took, unless a run is beyond it.
const SHORTENING: Duration = Duration::from_millis(150);
const MOST_SHORTENED: usize = 200;
const MOST_LATCHES: usize = 128;
/// To check the lemmas of a search that proved nothing else.
const SALVAGING: Duration = Duration::from_millis(300);

/// Shows that the checker has confirmed a proof.
#[derive(Clone, Copy)]
pub struct Unreachable(());

impl Unreachable {
    fn by<T>(_: &Checked<T>) -> Unreachable {
        Unreachable(())
    }
}

pub enum Answer {
    Never(Unreachable),
    /// It ends in the state in which, or on the step into which, one of the events happens.
    Run(Trace),
    Open(Stop),
}

pub struct Prover {
    pub settings: Settings,
    /// By when checks must be over.
    pub deadline: Deadline,
    /// The checked lemmas of earlier proofs. They hold on every run of the model.
    pub known: Vec<Term>,
    /// A question stayed open after an engine was killed or ran out of memory.
    pub has_lost_worker: bool,
}

struct Question {
    system: Rc<System>,
    latches: Set<Var>,
    invariant: Term,
}

impl Question {
    /// One latch suits the engines. The checker asks about several in turn, which is quicker if each is easy.
    fn new(system: &System, events: &[Event], most_latches: usize) -> Question {
        let (mut observer, mut init, mut step) = (System::default(), Vec::new(), Vec::new());
        for share in events.chunks(events.len().div_ceil(most_latches).max(1)) {
            let any = |part: fn(&Event) -> Term| Term::any(share.iter().map(part));
            let (initially, on_step) = (any(|event| event.initial), any(|event| event.step));
            if !(initially | on_step).is_false() {
                let latch = Var::new("\"a goal was met\"", Sort::Bool);
                observer.declare(latch, Role::State, None);
                init.push((latch, Some(initially)));
                step.push((latch, Some(on_step)));
            }
        }
        [observer.init, observer.step] =
            [init, step].map(|updates| Action::Command(Command::assigning(updates, Term::bool(true))));
        let latches = observer.variables.keys().copied();
        let invariant =
            Term::all(events.iter().map(|event| event.state).chain(latches.clone().map(Term::var)).map(|met| !met));
        Question { system: Rc::new(system.observed_by(&observer)), latches: latches.collect(), invariant }
    }

    fn of_model<'t>(&self, lemmas: impl IntoIterator<Item = &'t Term>) -> impl Iterator<Item = Term> {
        lemmas.into_iter().copied().filter(|lemma| !lemma.current_vars().iter().any(|var| self.latches.contains(var)))
    }
}

impl Prover {
    fn search(&self, question: &Question, pool: &mut Pool, deadline: Deadline) -> Decision {
        let goal = Goal::new(Rc::new(Machine::new(question.system.clone())), question.invariant, &self.known);
        let (goal, start) = (Goal { is_hasty: true, ..goal }, Instant::now());
        match portfolio::decide(&goal, pool, &self.settings, &Budget::default().until(deadline)) {
            Decision::Claimed { engine, claim: Claim::Fails { trace, shortest: false } }
                if trace.steps() <= MOST_SHORTENED =>
            {
                let patience =
                    SHORTENING.max(start.elapsed()).min(self.deadline.remaining().unwrap_or(Duration::MAX) / 4);
                let (trace, shortest) = shorten(&goal, trace, patience);
                Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } }
            }
            decision => decision,
        }
    }

    /// `system` may have fewer runs than the model, or start later. So an error of `None` only says that it has none.
    pub fn find(&self, system: &System, events: &[Event], deadline: Deadline) -> Result<Trace, Option<Stop>> {
        match self.search(&Question::new(system, events, 1), &mut Pool::default(), deadline) {
            Decision::Claimed { claim: Claim::Fails { trace, .. }, .. } => Ok(trace),
            Decision::Open(stop) => Err(Some(stop)),
            _ => Err(None),
        }
    }

    /// Puts it to the checker at once that the events are ruled out by `k`-induction. That is only a guess.
    pub fn confirm(&self, model: &System, events: &[Event], k: usize, deadline: Deadline) -> Option<Unreachable> {
        let Question { system, invariant, .. } = &Question::new(model, events, MOST_LATCHES);
        let (obligation, proof) = (
            Obligation { system, invariant: *invariant, known: &self.known },
            Proof { lemmas: Vec::new(), k, acyclic: false },
        );
        check_proof(obligation, proof, deadline).ok().as_ref().map(Unreachable::by)
    }

    pub fn decide(&mut self, model: &System, events: &[Event], deadline: Deadline) -> Result<Answer, Failure> {
        let (question, mut pool) = (Question::new(model, events, 1), Pool::default());
        let decision = self.search(&question, &mut pool, deadline);
        if !matches!(decision, Decision::Claimed { claim: Claim::Holds(_), .. }) && !pool.lemmas.is_empty() {
            let proof = Proof { lemmas: question.of_model(&pool.lemmas).collect(), k: pool.k, acyclic: false };
            let obligation = Obligation { system: model, invariant: Term::bool(true), known: &self.known };
            // They may have leant on a lemma about the latch, and are then of no use.
            if let Ok(proof) = check_proof(obligation, proof, self.deadline.earlier(Deadline::after(SALVAGING))) {
                self.learn(&question, &proof);
            }
        }
        let checked = match decision {
            Decision::Claimed { claim: Claim::Fails { trace, .. }, .. } => return Ok(Answer::Run(trace)),
            Decision::Claimed { claim: Claim::Holds(proof), .. } => {
                let obligation =
                    Obligation { system: &question.system, invariant: question.invariant, known: &self.known };
                check_proof(obligation, proof, self.deadline).map(|proof| {
                    self.learn(&question, &proof);
                    Unreachable::by(&proof)
                })
            }
            Decision::Claimed { .. } => self.exhaust(&question),
            Decision::Open(stop) => {
                self.has_lost_worker |= pool.has_lost_worker;
                return Ok(Answer::Open(stop));
            }
            Decision::Crashed(message) => return Err(Failure::Internal(message)),
        };
        match checked.map_err(Halt::from) {
            Ok(proof) => Ok(Answer::Never(proof)),
            Err(Halt::Stopped(stop)) => Ok(Answer::Open(stop)),
            Err(Halt::Failed(failure)) => Err(failure),
        }
    }

    fn learn(&mut self, question: &Question, proof: &Checked<Proof>) {
        let new: Vec<Term> = question.of_model(&proof.lemmas).filter(|lemma| !self.known.contains(lemma)).collect();
        self.known.extend(new.into_iter().take(MOST_KNOWN - self.known.len()));
    }

    /// Repeats what a worker's BDDs have found, and checks it.
    fn exhaust(&self, Question { system, invariant, .. }: &Question) -> Result<Unreachable, Rejection> {
        let formula = invariant.invariantly();
        let (budget, memory) = (Budget::default().until(self.deadline), self.settings.memory as usize);
        let Finding::Closed(closures) =
            Smc::ask(&mut None, (system, formula), memory, &budget, |smc| smc.check(formula, &budget))?
        else {
            return Err(Rejection::Wrong("the BDDs do not repeat their proof".into()));
        };
        let check = |Closure { model, states, invariant }| check_closure(&model, states, invariant);
        let checked = closures.into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
        Ok(Unreachable::by(&checked[0]))
    }
}
