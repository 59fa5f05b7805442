//! `induct --plain`: the textbook rule, for the least k up to a given depth.

use super::assertions::Attempt;
use super::bounded::bmc;
use super::problem::{Safety, WORTH_FORKING};
use super::{Failure, undecided};
use crate::engine::{Budget, Claim, Engine, Goal, Induction, Outline};
use crate::evidence::{Checked, PendingCheck};
use crate::ir::Proof;
use crate::report::{Outcome, TraceView, Verdict};
use crate::solver::{Deadline, Stop};

const STEP_PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

enum Finding {
    Claimed(Claim),
    Confirmed(Checked<Proof>),
}

pub fn induct(attempt: &mut Attempt, depth: usize, acyclic: bool) -> Result<Outcome, Failure> {
    let problem = attempt.problem;
    let Some(safety) = problem.safety().filter(|safety| safety.complete) else {
        return beyond_induction(attempt, depth);
    };
    let outcome = match textbook(attempt, &safety, depth, acyclic) {
        Ok(Finding::Confirmed(proof)) => attempt.publish(&safety, &proof, &[])?,
        Ok(Finding::Claimed(Claim::Holds(proof))) => {
            attempt.conclude(&safety, Outline { proof, stages: Vec::new() })?
        }
        Ok(Finding::Claimed(Claim::Fails { trace, shortest })) => problem.violated(attempt.session, trace, shortest)?,
        Ok(Finding::Claimed(Claim::NotInductive(trace))) => {
            let view = TraceView::new(&attempt.session.sources, &problem.model.system, &trace);
            not_inductive(view, depth)
                .advising("add a lemma with `-l`, raise `-d`, or drop `--plain` to have lemmas found")
        }
        Ok(Finding::Claimed(claim)) => return Err(Failure::Internal(format!("induction ended with {claim:?}"))),
        Err(stop) => undecided(stop),
    };
    Ok(outcome.by("induction"))
}

/// A slow proof would be paid for twice, by the engine and by the checker. So the checker is given the largest k,
/// which is the one that scripts expect to work, while the engine is still ruling out the smaller ones.
fn textbook(attempt: &Attempt, safety: &Safety, depth: usize, acyclic: bool) -> Result<Finding, Stop> {
    let budget = &attempt.budget;
    let mut induction = Induction::new(&Goal { max_depth: depth, ..safety.goal.clone() }, safety.distinct(acyclic)?);
    let mut claim = match induction.run(&budget.until(Deadline::after(WORTH_FORKING))) {
        Err(Stop::OutOfTime) => None,
        settled => Some(settled?),
    };
    let largest = Proof { lemmas: Vec::new(), k: depth, acyclic };
    let head_start =
        claim.is_none().then(|| PendingCheck::start(safety.obligation(), largest, attempt.session.jobs())).flatten();
    if let Some(check) = head_start.as_ref().filter(|_| induction.k() < depth) {
        check.lower_priority();
        induction.set_max_depth(depth - 1);
        claim = Some(run_with_base(&mut induction, depth, budget)?)
            .filter(|claim| !matches!(claim, Claim::NotInductive(_)));
        induction.set_max_depth(depth);
    }
    let head_start = head_start.filter(|_| claim.is_none());
    // Under a false assumption the step may succeed although a violation is within reach.
    if !attempt.problem.assumed.is_empty()
        && matches!(claim, None | Some(Claim::Holds(_)))
        && let Some(trace) = induction.base().search(depth, budget)?
    {
        return Ok(Finding::Claimed(Claim::Fails { trace, shortest: true }));
    }
    match head_start.and_then(PendingCheck::wait) {
        Some(proof) => Ok(Finding::Confirmed(proof)),
        None => claim.map_or_else(|| induction.run(budget), Ok).map(Finding::Claimed),
    }
}

/// A step that the solver cannot settle must not hide a violation that is within reach.
fn run_with_base(induction: &mut Induction, depth: usize, budget: &Budget) -> Result<Claim, Stop> {
    match induction.run(&budget.until(Deadline::after(STEP_PATIENCE))) {
        Err(Stop::OutOfTime) => match induction.base().search(depth, budget)? {
            Some(trace) => Ok(Claim::Fails { trace, shortest: true }),
            None => induction.run(budget),
        },
        settled => settled,
    }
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
