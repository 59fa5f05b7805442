//! Whether a system has an initial state.
//!
//! The solver only samples a quantifier over an infinite type, so its "yes" counts once the evaluator agrees.

use super::check_run;
use super::relation::{definitions, effects, state_conditions};
use crate::ir::{EvalError, Linear, Number, Op, Sort, System, Term, Trace, Var};
use crate::solver::{Deadline, Solver, Stop, Workload};

const MOST_INSTANCES: usize = 24;

pub fn has_initial_state(system: &System, deadline: Deadline) -> Result<bool, Stop> {
    let starts = Term::all(definitions(system).chain(state_conditions(system)).chain(effects(system, true)));
    let mut solver = Solver::new(Workload::Fresh);
    solver.assert(starts.rewrite(with_instances), 0);
    let is_possible = solver.check(&[], deadline)?;
    if is_possible && starts.has_quantifier() {
        let states = vec![solver.state(system.variables.keys().copied(), 0)?];
        check_run(system, Trace { states, ..Trace::default() }).map_err(|_| EvalError::Quantifier)?;
    }
    Ok(is_possible)
}

/// A quantifier together with its instances at and beside the points where its comparisons flip.
fn with_instances(term: Term) -> Option<Term> {
    let (&Op::Forall(bound), &[body]) = (term.op(), term.args()) else {
        return (!term.has_quantifier()).then_some(term);
    };
    let points = flips(bound, body).into_iter().flat_map(|point| [-1, 0, 1].map(|offset| point + Term::number(offset)));
    let instances = points.take(MOST_INSTANCES).map(|point| body.replace(Term::var(bound), point));
    Some(term & Term::all(instances))
}

fn flips(bound: Var, body: Term) -> Vec<Term> {
    let (variable, mut points) = (Term::var(bound), Vec::new());
    Term::walk([body], |term| {
        if let Op::Compare(_, limit) = term.op()
            && let slope = Linear::from(term.args()[0]).coefficient(variable)
            && !slope.is_zero()
        {
            let point = variable + (Term::number(limit.clone()) - term.args()[0]).scaled(Number::ONE / slope);
            let point = if variable.sort() == Sort::Int { point.floor() } else { point };
            points.extend(Some(point).filter(|point| !point.current_vars().contains(&bound)));
        }
        !matches!(term.op(), Op::Forall(_))
    });
    points
}
