//! `bmc` and `induct --plain`: one engine, in this process, up to a given depth.

use super::assertions::Attempt;
use super::problem::{Problem, Safety};
use super::{Failure, undecided};
use crate::engine::{Bmc, Budget, Claim, Engine, Goal, Induction, LassoSearch, Outline};
use crate::ir::Trace;
use crate::report::{Outcome, TraceView, Verdict};
use crate::solver::Stop;
use crate::transform::LassoMonitor;

pub fn needs_smc() -> Outcome {
    Outcome::unknown("only `smc` decides CTL").advising("run `saltus smc`, or state the property in LTL")
}

pub fn bmc(attempt: &Attempt, depth: usize) -> Result<Outcome, Failure> {
    let Some(safety) = attempt.problem.safety() else { return Ok(needs_smc()) };
    let outcome = match shortest_violation(attempt.problem, &safety, depth, &attempt.budget) {
        Ok(Some(trace)) => attempt.problem.violated(&attempt.session.sources, trace, true)?,
        Ok(None) => Outcome::bounded(Some(depth)),
        Err(stop) => undecided(stop),
    };
    Ok(outcome.by("bmc"))
}

/// A finite run or, for liveness, a lasso.
pub fn shortest_violation(
    problem: &Problem,
    safety: &Safety,
    depth: usize,
    budget: &Budget,
) -> Result<Option<Trace>, Stop> {
    let mut prefixes = Bmc::new(&safety.goal);
    if safety.complete {
        return prefixes.search(depth, budget);
    }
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

pub fn plain_induction(attempt: &mut Attempt, depth: usize, acyclic: bool) -> Result<Outcome, Failure> {
    let problem = attempt.problem;
    let Some(safety) = problem.safety().filter(|safety| safety.complete) else {
        return beyond_induction(attempt, depth);
    };
    let outcome = match textbook(attempt, &safety, depth, acyclic) {
        Ok(Claim::Holds(proof)) => attempt.conclude(&safety, Outline { proof, stages: Vec::new() })?,
        Ok(Claim::Fails { trace, shortest }) => problem.violated(&attempt.session.sources, trace, shortest)?,
        Ok(Claim::NotInductive(trace)) => {
            let view = TraceView::new(&attempt.session.sources, &problem.model.system, &trace);
            not_inductive(view, depth)
                .advising("add a lemma with `-l`, raise `-d`, or drop `--plain` to have lemmas found")
        }
        Ok(Claim::Exhausted) => return Err(Failure::Internal("induction has no set of states".into())),
        Ok(Claim::SafeUpTo(depth)) => Outcome::bounded(Some(depth)),
        Err(stop) => undecided(stop),
    };
    Ok(outcome.by("induction"))
}

pub fn textbook(attempt: &Attempt, safety: &Safety, depth: usize, acyclic: bool) -> Result<Claim, Stop> {
    let mut induction = Induction::new(&Goal { max_depth: depth, ..safety.goal.clone() }, acyclic);
    let claim = induction.run(&attempt.budget)?;
    // Under a false assumption the step may succeed although a violation is within reach.
    if matches!(claim, Claim::Holds(_))
        && !attempt.problem.assumed.is_empty()
        && let Some(trace) = induction.base().search(depth, &attempt.budget)?
    {
        return Ok(Claim::Fails { trace, shortest: true });
    }
    Ok(claim)
}

pub fn not_inductive(counterexample: TraceView, depth: usize) -> Outcome {
    let reason = format!("the induction step fails for every k up to {depth}");
    Outcome { counterexample_to_induction: Some(counterexample), depth: Some(depth), ..Outcome::unknown(reason) }
}

/// Liveness and CTL can only be refuted here.
pub fn beyond_induction(attempt: &Attempt, depth: usize) -> Result<Outcome, Failure> {
    let outcome = bmc(attempt, depth)?;
    if outcome.verdict != Verdict::Bounded {
        return Ok(outcome);
    }
    let unknown =
        Outcome::unknown("induction proves only safety properties").advising("run `saltus prove` or `saltus smc`");
    Ok(Outcome { depth: Some(depth), ..unknown })
}
