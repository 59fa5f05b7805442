//! `prove`, and `induct` with lemma discovery: the portfolio, and then a proof or a trace worth reading.

use std::time::{Duration, Instant};

use super::assertions::Attempt;
use super::problem::Safety;
use super::{Failure, liveness, plain, symbolic, undecided};
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Bmc, Budget, Claim, Engine, Goal, Induction, shrink};
use crate::evidence::{Obligation, check_proof};
use crate::ir::{Proof, System, Term, Trace, Var};
use crate::report::{Outcome, TraceView, Verdict, variables_that_matter};
use crate::solver::{Deadline, Stop};

/// Without `--timeout`, `induct` looks for lemmas this long before it shows why it fails.
const INDUCT_PATIENCE: Duration = Duration::from_secs(60);
/// Tidying may take this long, or a share of the time that the search took if that is longer.
const TIDYING: Duration = Duration::from_millis(60);
/// Likewise for a shorter trace, which is worth more to a reader.
pub const SHORTENING: Duration = Duration::from_millis(250);
/// A failed proof lists at most this many of the lemmas that were proved on the way.
const LEMMAS_SHOWN: usize = 30;
/// How much larger k may get in exchange for lemmas that do not mention a monitor.
const MONITOR_DEPTH: usize = 5;

pub fn prove(attempt: &mut Attempt) -> Result<Outcome, Failure> {
    match attempt.problem.safety() {
        Some(safety) if safety.complete => search(attempt, &safety, &mut safety.model.pool()),
        _ => liveness::prove(attempt),
    }
}

pub fn induct(attempt: &mut Attempt, depth: usize, acyclic: bool) -> Result<Outcome, Failure> {
    let Some(mut safety) = attempt.problem.safety().filter(|safety| safety.complete) else {
        return plain::beyond_induction(attempt, depth);
    };
    if depth == 0 {
        return plain::induct(attempt, depth, acyclic);
    }
    if acyclic {
        let outcome = plain::induct(attempt, depth, acyclic)?;
        if outcome.verdict != Verdict::Unknown {
            return Ok(outcome);
        }
    }
    safety.goal.max_depth = depth;
    let round = attempt.budget.clone();
    // Some time is kept back to explain a failure.
    let patience = attempt.session.deadline.remaining().map_or(INDUCT_PATIENCE, |left| left.mul_f32(0.9));
    attempt.budget = round.until(Deadline::after(patience));
    let mut pool = Some(safety.model.pool()).filter(|pool| pool.k <= depth).unwrap_or_default();
    let outcome = search(attempt, &safety, &mut pool)?;
    if outcome.verdict != Verdict::Unknown || round.deadline.check().is_err() {
        return Ok(outcome);
    }
    let left = attempt.session.deadline.remaining().map_or(Deadline::NEVER, |left| Deadline::after(left / 2));
    attempt.budget = round.until(left);
    Ok(explain_failure(attempt, &safety, &pool)?.unwrap_or(outcome))
}

/// Runs the portfolio on an invariant that implies the property.
pub fn search(attempt: &mut Attempt, safety: &Safety, pool: &mut Pool) -> Result<Outcome, Failure> {
    let start = Instant::now();
    let mut settings = attempt.session.portfolio(&attempt.options.engines);
    // A set of states gives no lemmas to write.
    let is_induction = safety.goal.max_depth < usize::MAX;
    if is_induction || attempt.options.certificate.is_some() || attempt.options.emit_lemmas.is_some() {
        settings.without("smc");
    }
    let decision = portfolio::decide(&safety.goal, pool, &settings, &attempt.budget);
    // What rests on a named lemma may not be true of the model as such.
    if attempt.problem.lemmas.is_empty() && !attempt.options.alone {
        safety.model.pool.replace(pool.clone());
    }
    settle(attempt, safety, decision, start.elapsed())
}

/// Checks what the portfolio has found in the time `spent`.
pub fn settle(attempt: &mut Attempt, safety: &Safety, decision: Decision, spent: Duration) -> Result<Outcome, Failure> {
    Ok(match decision {
        Decision::Claimed { claim: Claim::Exhausted, .. } => {
            attempt.budget.deadline = Deadline::NEVER;
            symbolic::safety(attempt, safety)?
        }
        Decision::Claimed { engine, claim: Claim::Holds(proof) } => {
            tidy_and_conclude(attempt, safety, proof, spent)?.by(engine)
        }
        Decision::Claimed { engine, claim: Claim::Fails { trace, shortest } } => {
            let (trace, shortest) =
                if shortest { (trace, true) } else { shorten(&safety.goal, trace, SHORTENING.max(spent / 4)) };
            attempt.problem.violated(attempt.session, trace, shortest)?.by(engine)
        }
        Decision::Claimed { claim, .. } => {
            return Err(Failure::Internal(format!("the portfolio ended with {claim:?}")));
        }
        Decision::Open(stop) => undecided(stop),
        Decision::Crashed(message) => return Err(Failure::Internal(message)),
    })
}

fn tidy_and_conclude(
    attempt: &mut Attempt,
    safety: &Safety,
    proof: Proof,
    spent: Duration,
) -> Result<Outcome, Failure> {
    // The check still has to fit before the time-out.
    let most = attempt.session.deadline.remaining().map_or(Duration::MAX, |left| left / 3);
    let deadline = Deadline::after((TIDYING * 10).max(spent).min(most));
    let tidy = |proof| shrink(&safety.goal, proof, deadline, || Deadline::after(TIDYING.max(spent / 8).min(most)));
    let outline = tidy(proof);
    let outline =
        without_monitor(&attempt.problem.model.system, &safety.goal, &outline.proof, deadline).map_or(outline, tidy);
    attempt.conclude(safety, outline)
}

/// A proof whose lemmas speak of the model alone, if this one's mention a monitor and need not. What they say of
/// a monitor that is still waiting holds of the model, and a larger k can often do the rest.
fn without_monitor(model: &System, goal: &Goal, proof: &Proof, deadline: Deadline) -> Option<Proof> {
    let is_monitor = |var: &Var| !model.variables.contains_key(var);
    let mentions_monitor = |lemma: &Term| lemma.current_vars().iter().any(is_monitor);
    if !proof.lemmas.iter().any(mentions_monitor) {
        return None;
    }
    let start = |term: Term| goal.machine.initial_values.get(&term.as_var().filter(is_monitor)?).copied();
    let lemmas = proof.lemmas.iter().map(|lemma| lemma.rewrite(start)).filter(|lemma| !mentions_monitor(lemma));
    let lemmas = Term::all(lemmas);
    let both = Goal {
        invariant: goal.invariant & lemmas,
        max_depth: goal.max_depth.min(proof.k + MONITOR_DEPTH),
        ..goal.clone()
    };
    match Induction::new(&both, None).run(&Budget::default().until(deadline)) {
        Ok(Claim::Holds(Proof { k, .. })) => Some(Proof { lemmas: lemmas.conjuncts(), k, acyclic: false }),
        _ => None,
    }
}

/// Also says whether the trace is then known to be a shortest.
pub fn shorten(goal: &Goal, trace: Trace, patience: Duration) -> (Trace, bool) {
    let Some(fewer) = trace.steps().checked_sub(1) else { return (trace, true) };
    match Bmc::new(goal).search(fewer, &Budget::default().until(Deadline::after(patience))) {
        Ok(shorter) => (shorter.unwrap_or(trace), true),
        Err(_) => (trace, false),
    }
}

/// Textbook induction with all that was proved, for its counterexample.
fn explain_failure(attempt: &mut Attempt, safety: &Safety, pool: &Pool) -> Result<Option<Outcome>, Failure> {
    let (problem, lemmas) = (attempt.problem, Vec::from_iter(pool.lemmas.iter().copied()));
    let goal = Goal { known: [&safety.goal.known[..], &lemmas].concat(), ..safety.goal.clone() };
    let claim: Result<Claim, Stop> = Induction::new(&goal, None).run(&attempt.budget);
    let mut outcome = match claim {
        Ok(Claim::NotInductive(trace)) => {
            let vars = variables_that_matter(&safety.model.system, &trace, safety.invariant);
            let view = TraceView::restricted(&attempt.session.sources, &problem.model.system, &trace, &vars);
            plain::not_inductive(view, goal.max_depth)
        }
        Ok(Claim::Holds(proof)) => {
            let proof = Proof { lemmas, k: proof.k.max(pool.k), acyclic: false };
            return tidy_and_conclude(attempt, safety, proof, Duration::ZERO)
                .map(|outcome| Some(outcome.by("induction")));
        }
        Ok(Claim::Fails { trace, shortest }) => {
            return problem.violated(attempt.session, trace, shortest).map(|outcome| Some(outcome.by("bmc")));
        }
        Ok(Claim::SafeUpTo(_) | Claim::Exhausted) | Err(_) => return Ok(None),
    };
    outcome.lemmas = proved_lemmas(attempt, safety, lemmas, pool.k);
    Ok(Some(outcome.advising("add a lemma that excludes the first state with `-l`, or let `prove` search for longer")))
}

/// The shortest of the pool's lemmas, once the checker has confirmed them all.
fn proved_lemmas(attempt: &Attempt, safety: &Safety, mut lemmas: Vec<Term>, k: usize) -> Vec<String> {
    let obligation = Obligation { invariant: Term::bool(true), ..safety.obligation() };
    let proof = Proof { lemmas: lemmas.clone(), k, acyclic: false };
    if check_proof(obligation, proof, attempt.budget.deadline).is_err() {
        return Vec::new();
    }
    lemmas.sort_by_cached_key(|lemma| lemma.current_vars().len());
    lemmas.iter().take(LEMMAS_SHOWN).map(|lemma| attempt.session.program.show(obligation.system, *lemma)).collect()
}
