//! `prove` on liveness and CTL. BDDs decide a finite model. Otherwise a search for lassos takes turns with
//! k-liveness, which proves a bound on how far any run gets towards being a violation.

use std::rc::Rc;
use std::time::Duration;

use super::assertions::Attempt;
use super::problem::{Model, Safety};
use super::{Failure, bounded, symbolic, undecided};
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Budget, Claim, LassoSearch, Unrolling, has_successor};
use crate::ir::{Proof, Term};
use crate::report::{Outcome, Verdict};
use crate::solver::symbolic::require_finite;
use crate::solver::{Deadline, Stop};
use crate::transform::{FairnessCounter, LassoMonitor};

/// Each method gets this long, then four times as long, and so on.
const FIRST_TURN: Duration = Duration::from_millis(250);
/// How long a proof waits to learn whether the model has an endless run.
const VACUITY_PATIENCE: Duration = Duration::from_millis(500);
const DEAD_END_PATIENCE: Duration = Duration::from_secs(10);

pub fn prove(attempt: &mut Attempt) -> Result<Outcome, Failure> {
    let (problem, whole) = (attempt.problem, attempt.budget.clone());
    let wanted = attempt.options.engines.is_empty() || attempt.options.engines.iter().any(|name| name == "smc");
    let mut bdds = wanted && require_finite(&problem.model.system, problem.property.formula).is_ok();
    let Some(prefixes) = problem.safety() else {
        return if bdds { symbolic::smc(attempt, false) } else { Ok(needs_finite()) };
    };
    let mut counting = None;
    let mut turn = FIRST_TURN;
    while whole.deadline.check().is_ok() {
        if bdds {
            attempt.budget = whole.until(Deadline::after(turn * 4));
            let outcome = symbolic::smc(attempt, false)?;
            if outcome.verdict != Verdict::Unknown {
                return Ok(outcome);
            }
            bdds = attempt.budget.deadline.check().is_err();
        }
        attempt.budget = whole.until(Deadline::after(turn / 4));
        let outcome = bounded::bmc(attempt, usize::MAX)?;
        if outcome.verdict != Verdict::Unknown || attempt.budget.deadline.check().is_ok() {
            return Ok(outcome);
        }
        attempt.budget = whole.until(Deadline::after(turn));
        if let Some(outcome) = counting.get_or_insert_with(|| Counting::new(attempt)).run(attempt, &prefixes)? {
            return Ok(outcome.by("k-liveness"));
        }
        turn *= 4;
    }
    Ok(undecided(Stop::OutOfTime))
}

fn needs_finite() -> Outcome {
    Outcome::unknown("CTL is decided only on finite models, by BDDs").advising("state the property in LTL")
}

struct Counting {
    product: Rc<Model>,
    rounds: Term,
    bound: usize,
    pool: Pool,
    /// The proof that no finite run is a violation.
    prefix_proof: Option<Proof>,
}

impl Counting {
    fn new(attempt: &Attempt) -> Counting {
        let monitor = LassoMonitor::new(attempt.problem.property.formula);
        let FairnessCounter { observer, rounds } = FairnessCounter::new(&monitor.fairness);
        let product = attempt.problem.model.observed_by(&monitor.observer).observed_by(&observer);
        let pool = product.pool.borrow().clone();
        Counting { product, rounds, bound: 1, pool, prefix_proof: None }
    }

    /// Goes on until the attempt's deadline.
    fn run(&mut self, attempt: &Attempt, prefixes: &Safety) -> Result<Option<Outcome>, Failure> {
        let problem = attempt.problem;
        let mut settings = attempt.session.portfolio(&attempt.options.engines);
        settings.without("smc");
        let silent = Budget::default().until(attempt.budget.deadline);
        loop {
            let bounded = self.rounds.at_most(Term::number(self.bound));
            let counted = Safety::new(problem, self.product.clone(), bounded, true);
            let decision = match self.prefix_proof {
                None => {
                    portfolio::decide(&prefixes.goal, &mut prefixes.model.pool.borrow().clone(), &settings, &silent)
                }
                Some(_) => portfolio::decide(&counted.goal, &mut self.pool, &settings, &silent),
            };
            match (decision, self.prefix_proof.clone()) {
                (Decision::Crashed(message), _) => return Err(Failure::Internal(message)),
                (Decision::Claimed { claim: Claim::Holds(proof), .. }, None) => self.prefix_proof = Some(proof),
                (Decision::Claimed { claim: Claim::Fails { trace, .. }, .. }, None) => {
                    return problem.violated(attempt.session, trace, false).map(Some);
                }
                (Decision::Claimed { claim: Claim::Holds(proof), .. }, Some(prefix_proof)) => {
                    let jobs = attempt.session.jobs();
                    let on_prefixes = prefixes.proved(prefix_proof, jobs)?;
                    let outcome = if on_prefixes.checked { counted.proved(proof, jobs)? } else { on_prefixes };
                    return Ok(Some(unless_all_runs_end(attempt, outcome)));
                }
                (Decision::Claimed { .. }, _) => self.bound *= 2,
                (Decision::Open(_), _) => return Ok(None),
            }
        }
    }
}

fn unless_all_runs_end(attempt: &Attempt, outcome: Outcome) -> Outcome {
    let machine = attempt.problem.model.machine();
    let budget = Budget::default().until(Deadline::after(VACUITY_PATIENCE));
    let (mut runs, mut lassos) = (Unrolling::from_initial(&machine), LassoSearch::new(&machine, &[]));
    let mut has_endless_run = || {
        while runs.solver.check(&[], budget.deadline)? {
            runs.extend();
            if lassos.search(runs.steps(), &budget)?.is_some() {
                return Ok(true);
            }
        }
        Ok::<_, Stop>(false)
    };
    match has_endless_run() {
        Ok(true) => {}
        Ok(false) => return symbolic::no_infinite_run(),
        Err(_) if never_sticks(attempt) => {}
        Err(_) => {
            return Outcome::unknown("it holds on every endless run, but the model may have none")
                .advising("run `saltus deadlock` to see how its runs end");
        }
    }
    outcome
}

/// A run that never repeats, as when time only grows, is endless if no reachable state is a dead end.
fn never_sticks(attempt: &Attempt) -> bool {
    let (model, settings) = (&attempt.problem.model, attempt.session.portfolio(&[]));
    let budget = Budget::default().until(Deadline::after(DEAD_END_PATIENCE));
    let Ok(enabled) = has_successor(model.system.clone(), budget.deadline) else { return false };
    let goal = Safety::new(attempt.problem, model.clone(), enabled, true).goal;
    let decision = portfolio::decide(&goal, &mut model.pool(), &settings, &budget);
    matches!(decision, Decision::Claimed { claim: Claim::Holds(_) | Claim::Exhausted, .. })
}
