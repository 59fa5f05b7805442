//! `bmc`: a shortest counterexample of at most a given depth.

use super::assertions::Attempt;
use super::problem::{Problem, Safety};
use super::{Failure, rejected, undecided};
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Bmc, Budget, Claim, Goal, LassoSearch, shrink};
use crate::ir::Trace;
use crate::report::Outcome;
use crate::solver::{Deadline, Stop};
use crate::transform::LassoMonitor;

pub fn needs_smc() -> Outcome {
    Outcome::unknown("CTL is decided only on finite models, by BDDs")
        .advising("run `saltus smc` or `saltus prove`, or state the property in LTL")
}

pub fn bmc(attempt: &Attempt, depth: usize) -> Result<Outcome, Failure> {
    let Some(safety) = attempt.problem.safety() else { return Ok(needs_smc()) };
    if safety.complete {
        return finite_runs(attempt, &safety, depth);
    }
    let outcome = match prefix_or_lasso(attempt.problem, &safety, depth, &attempt.budget) {
        Ok(Some(trace)) => attempt.problem.violated(attempt.session, trace, true)?,
        Ok(None) => Outcome::bounded(Some(depth)),
        Err(stop) => undecided(stop),
    };
    Ok(outcome.by("bmc"))
}

/// Unrolling costs ever more with the depth, so the other engines join in on the spare cores:
/// a proof answers for every depth at once.
fn finite_runs(attempt: &Attempt, safety: &Safety, depth: usize) -> Result<Outcome, Failure> {
    let goal = Goal { max_depth: depth, bounded: true, known: Vec::new(), ..safety.goal.clone() };
    let settings = attempt.session.portfolio(&attempt.options.engines);
    let bounded = |engine| Outcome::bounded(Some(depth)).by(engine);
    match portfolio::decide(&goal, &mut Pool::default(), &settings, &attempt.budget) {
        Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } } => {
            Ok(attempt.problem.violated(attempt.session, trace, shortest)?.by(engine))
        }
        Decision::Claimed { engine, claim: Claim::Holds(proof) } => {
            let needed = shrink(&goal, proof, Deadline::NEVER, || Deadline::after(std::time::Duration::ZERO)).proof;
            safety.check(needed, settings.jobs).map_or_else(rejected, |_| Ok(bounded(engine)))
        }
        Decision::Claimed { engine, .. } => Ok(bounded(engine)),
        Decision::Open(stop) => Ok(undecided(stop)),
        Decision::Crashed(message) => Err(Failure::Internal(message)),
    }
}

fn prefix_or_lasso(problem: &Problem, safety: &Safety, depth: usize, budget: &Budget) -> Result<Option<Trace>, Stop> {
    let mut prefixes = Bmc::new(&safety.goal);
    let monitor = LassoMonitor::new(problem.property.formula);
    let mut lassos = LassoSearch::new(&problem.model.observed_by(&monitor.observer).machine(), &monitor.fairness);
    let silent = Budget::default().until(budget.deadline);
    for steps in 0..=depth {
        let prefix = if safety.goal.invariant.is_true() { None } else { prefixes.search(steps, &silent)? };
        if let Some(trace) = prefix.map_or_else(|| lassos.search(steps, &silent), |trace| Ok(Some(trace)))? {
            return Ok(Some(trace));
        }
        budget.safe_up_to(steps);
    }
    Ok(None)
}
