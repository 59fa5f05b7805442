//! `induct --explain`: the base case and the step for each k, and what is wrong with each counterexample to induction.

use std::time::Duration;

use super::assertions::Attempt;
use super::problem::Safety;
use crate::engine::portfolio::{self, Decision, Pool};
use crate::engine::{Budget, Claim, Engine, Goal, Induction, shrink};
use crate::evidence::check_run;
use crate::ir::{Evaluator, Proof, Role, Sort, State, Term, Trace, Value};
use crate::report::{TraceView, render_trace};
use crate::solver::Deadline;

/// For each side question: why the assertion holds, or whether a state is reachable.
const PATIENCE: Duration = Duration::from_secs(5);

enum Answer {
    /// With these lemmas.
    Holds(Vec<Term>),
    FailsAfter(usize),
    Open,
}

pub fn explain(attempt: &Attempt, depth: usize, acyclic: bool) {
    let Some(safety) = attempt.problem.safety().filter(|safety| safety.complete) else { return };
    let say = |text: String| attempt.session.say(text);
    say(format!("Induction on {}\n", attempt.problem.property.name));
    let Ok(distinct) = safety.distinct(acyclic) else { return };
    let mut induction = Induction::new(&safety.goal, distinct);
    let mut truth = None;
    for k in 0..=depth {
        induction.set_max_depth(k);
        let Ok(claim) = induction.run(&attempt.budget) else { break };
        say(format!("\nk = {k}\n"));
        say(match k {
            0 => "  base case: nothing to show\n".into(),
            1 => "  base case holds: the assertion is true in every initial state\n".into(),
            _ => format!("  base case holds: the assertion is true in the first {k} states of every run\n"),
        });
        let premise = match k {
            0 => "any state at all".into(),
            1 => "a state that follows one good state".into(),
            _ => format!("a state that follows {k} good states"),
        };
        match claim {
            Claim::NotInductive(trace) => {
                say(format!("  step fails: {premise} can be bad\n"));
                say(render_trace(
                    &TraceView::new(&attempt.session.sources, &attempt.problem.model.system, &trace),
                    "any state",
                ));
                let truth = truth.get_or_insert_with(|| ask(attempt, &safety));
                say(format!("  {}\n", diagnose(attempt, &safety, truth, &trace)));
            }
            Claim::Holds(_) => {
                say(format!("  step holds: {premise} is good\n"));
                break;
            }
            _ => {
                say(format!("  step fails, and so does the next base case: a real run is bad at step {k}\n"));
                break;
            }
        }
    }
    say("\n".into());
}

/// Only checked answers are given.
fn ask(attempt: &Attempt, safety: &Safety) -> Answer {
    let mut settings = attempt.session.portfolio(&[]);
    settings.without("smc");
    let goal = Goal { max_depth: usize::MAX, ..safety.goal.clone() };
    let budget = Budget::default().until(Deadline::after(PATIENCE));
    match portfolio::decide(&goal, &mut Pool::default(), &settings, &budget) {
        Decision::Claimed { claim: Claim::Holds(proof), .. } => {
            let proof: Proof = shrink(&goal, proof, budget.deadline, || Deadline::after(PATIENCE / 10)).proof;
            safety.check(proof, settings.jobs).map_or(Answer::Open, |proof| Answer::Holds(proof.lemmas.clone()))
        }
        Decision::Claimed { claim: Claim::Fails { trace, .. }, .. } => match check_run(&safety.model.system, trace) {
            Ok(run) if Evaluator::new(run.last(), None).holds(safety.invariant) == Ok(false) => {
                Answer::FailsAfter(run.steps())
            }
            _ => Answer::Open,
        },
        _ => Answer::Open,
    }
}

/// Whether the first state is reachable and, if not, which lemma says so.
fn diagnose(attempt: &Attempt, safety: &Safety, truth: &Answer, trace: &Trace) -> String {
    let own_answer;
    let answer = if let Answer::Holds(_) = truth {
        truth
    } else {
        let elsewhere = !is_state(safety, &trace.states[0]);
        own_answer = ask(attempt, &Safety::new(attempt.problem, safety.model.clone(), elsewhere, true));
        &own_answer
    };
    let lemmas = match answer {
        Answer::Holds(lemmas) => lemmas,
        Answer::FailsAfter(steps) => {
            return format!("step 0 is reachable, in {steps} steps, so the assertion is false");
        }
        Answer::Open => return "whether step 0 is reachable was not found out in time".into(),
    };
    let breaks = |(step, state): (usize, &State)| {
        lemmas.iter().find(|lemma| Evaluator::new(state, None).holds(**lemma) == Ok(false)).map(|lemma| (step, *lemma))
    };
    match trace.states.iter().enumerate().find_map(breaks) {
        Some((step, lemma)) => {
            let (which, lemma) = (
                if step == 0 { "it".into() } else { format!("step {step}") },
                attempt.session.program.show(&safety.model.system, lemma),
            );
            format!("step 0 is unreachable: {which} breaks the lemma\n    {lemma}")
        }
        None => "step 0 is unreachable: the assertion is true, and this run would break it".into(),
    }
}

/// Arrays with an infinite index are left open, since no term writes them down.
fn is_state(safety: &Safety, state: &State) -> Term {
    let system = &safety.model.system;
    let has_value = |var| match (&state[&var], var.sort()) {
        (Value::Array(_), _) | (_, Sort::Opaque(_)) => Term::bool(true),
        (value, _) => Term::var(var).equals(Term::constant(value.clone())),
    };
    Term::all(system.state_vars().chain(system.with_role(Role::Constant)).map(has_value))
}
