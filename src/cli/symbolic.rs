//! `smc`: a finite model's BDDs, which its assertions share, and the checks of what they show.

use std::rc::Rc;

use super::assertions::Attempt;
use super::problem::{Model, Safety};
use super::session::Session;
use super::{Failure, confirmed, undecided};
use crate::diagnostic::Diagnostic;
use crate::engine::Budget;
use crate::engine::bdd::{Closure, Finding, Smc, Statistics};
use crate::evidence::{check_closure, check_run, check_violation};
use crate::ir::{Assertion, Logic, Term, Trace};
use crate::report::{Outcome, Verdict};
use crate::solver::Stop;
use crate::solver::symbolic::require_finite;
use crate::transform::rests_on_unspecified;

pub const TOO_LARGE: &str = "try `saltus prove`, which needs no set of all reachable states, or smaller parameters";

pub fn refuse_infinite(assertion: &Assertion) -> Result<(), Diagnostic> {
    let Assertion { system, property } = assertion;
    let finite = if property.observer.variables.is_empty() {
        require_finite(system, property.formula)
    } else {
        require_finite(&system.observed_by(&property.observer), property.formula)
    };
    finite.map_err(|culprit| {
        let (name, span) = (culprit.var.name(), culprit.span.filter(|_| !culprit.in_timing));
        let message = match culprit.in_timing {
            true => {
                format!("`smc` needs bounds and clocks that are bounded integers, but one that reads `{name}` is not")
            }
            false => format!("`smc` needs a finite model, but `{name}` has infinitely many values"),
        };
        let error = Diagnostic { span: span.or(property.span), ..Diagnostic::usage(message) };
        error.help("run `saltus prove`, which handles infinite types")
    })
}

impl Model {
    /// Asks the BDDs, which are built at the first question.
    pub fn ask<T>(
        &self,
        session: &Session,
        formula: Term,
        budget: &Budget,
        question: impl Fn(&mut Smc) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        // The BDDs should give up on one question before the supervisor ends the whole run.
        let memory = session.common.memory_bytes() as usize / 8 * 7;
        Smc::ask(&mut self.smc.borrow_mut(), (&self.system, formula), memory, budget, question)
    }
}

/// Decides the assertion on a model that is finite.
pub fn smc(attempt: &Attempt, exact_depth: bool) -> Result<Outcome, Failure> {
    let (model, formula) = (&attempt.problem.model, attempt.problem.property.formula);
    let outcome = decide(attempt, model, formula, exact_depth)?;
    if outcome.verdict == Verdict::Proved && Logic::of(formula) == Logic::Ctl {
        let unspecified = rests_on_unspecified(&model.system, formula);
        if model.ask(attempt.session, formula, &attempt.budget, |smc| smc.may_hold(unspecified)) != Ok(false) {
            return Ok(Outcome::unknown("it may hold only by a lucky choice of an unspecified value")
                .advising("guard each accessor, index and division, or state the property in LTL"));
        }
    }
    Ok(outcome)
}

/// Likewise, for an invariant that implies it.
pub fn safety(attempt: &Attempt, safety: &Safety) -> Result<Outcome, Failure> {
    decide(attempt, &safety.model, safety.invariant.invariantly(), false)
}

fn decide(attempt: &Attempt, model: &Rc<Model>, formula: Term, exact_depth: bool) -> Result<Outcome, Failure> {
    let answer = model.ask(attempt.session, formula, &attempt.budget, |smc| {
        if exact_depth {
            smc.stay_breadth_first();
        }
        Ok((smc.check(formula, &attempt.budget)?, smc.statistics()))
    });
    let (finding, statistics) = match answer {
        Ok(answer) => answer,
        Err(stop) => return Ok(undecided(stop).advising(TOO_LARGE).by("smc")),
    };
    let outcome = match finding {
        Finding::Closed(closures) => {
            let check = |Closure { model, states, invariant }| check_closure(&model, states, invariant);
            let checked: Result<Vec<_>, _> = closures.into_iter().map(check).collect();
            confirmed(checked, |checked| Outcome::proved(&checked[0]))?
        }
        Finding::Total => unreachable!("only `deadlock` finds that"),
        Finding::Holds => Outcome::unchecked(true),
        Finding::Fails { trace, shortest } => attempt.problem.violated(attempt.session, trace, shortest)?,
        Finding::Refuted(trace) => refuted(attempt, trace)?,
        Finding::NoInitialState => super::problem::no_initial_state(),
        Finding::NoInfiniteRun => no_infinite_run(),
    };
    Ok(with_statistics(outcome, statistics).by("smc"))
}

pub fn no_infinite_run() -> Outcome {
    Outcome::vacuous("every run of the model ends, and only an endless run could violate this")
        .advising("run `saltus deadlock` to see where")
}

/// The verdict on a CTL formula counts as checked if the trace alone refutes it.
fn refuted(attempt: &Attempt, trace: Trace) -> Result<Outcome, Failure> {
    let (system, sources) = (&attempt.problem.model.system, &attempt.session.sources);
    if let Ok(trace) = check_violation(system, &attempt.problem.property, trace.clone()) {
        return Ok(Outcome::violated(sources, system, &trace, false));
    }
    confirmed(check_run(system, trace), |trace| Outcome {
        checked: false,
        notes: vec!["no single run refutes this formula; the trace goes as far as one run can show".into()],
        ..Outcome::violated(sources, system, &trace, false)
    })
}

pub fn with_statistics(mut outcome: Outcome, statistics: Option<Statistics>) -> Outcome {
    if let Some(Statistics { states, depth, depth_is_exact }) =
        statistics.filter(|_| outcome.verdict != Verdict::Vacuous)
    {
        let noun = if states == 1u8.into() { "state" } else { "states" };
        let bound = if depth_is_exact { "" } else { "at least " };
        outcome.notes.push(format!("{states} reachable {noun}, depth {bound}{depth}"));
        let reachable =
            serde_json::json!({ "states": states.to_string(), "depth": depth, "exact_depth": depth_is_exact });
        outcome.extra.insert("reachable".into(), reachable);
    }
    outcome
}
