//! Invariants that keep a backward search with a limit away from states that no run reaches in time.
//!
//! The most useful say that a counter has not outrun the steps taken so far. They end most searches after a few cubes.

use std::rc::Rc;

use super::dynamics::Dynamics;
use super::path::Path;
use crate::ir::{Evaluator, Linear, Number, OrderedSet, Sort, Term, Trace, Var};
use crate::solver::{Deadline, Stop};

/// Pairs of at most this many counters and Booleans are fitted to a trace.
const MOST_FITTED: usize = 12;
const MOST_ATOMS: usize = 16;

/// Guesses that no counter moves faster than one of its slopes, in `elapsed` steps from its initial value.
pub fn speed_limits(whole: &Dynamics, elapsed: Term) -> Vec<Term> {
    let mut limits = Vec::new();
    for (var, slopes) in &whole.slopes {
        let Some(start) = whole.machine.initial_values.get(var).filter(|start| !start.has_current()) else { continue };
        limits
            .extend(slopes.iter().map(|slope| (Term::var(*var) - *start).scaled(Number::ONE / slope).at_most(elapsed)));
    }
    limits
}

/// Guesses that no run is quicker than `trace`: planes through three of its states give `elapsed` from two variables,
/// such as `ticks + 60 * minutes`.
pub fn fitted_limits(part: &Dynamics, trace: &Trace, elapsed: Term) -> Vec<Term> {
    let flags = part.carried.iter().filter(|var| var.sort() == Sort::Bool);
    let flags = flags.map(|flag| Term::var(*flag).ite(Term::number(1), Term::number(0)));
    let axes = part.slopes.keys().map(|var| Term::var(*var)).chain(flags).take(MOST_FITTED);
    let column = |axis: Term| {
        let values = trace.states.iter().map(|state| Evaluator::new(state, None).number(axis).ok());
        Some((axis, values.collect::<Option<_>>()?))
    };
    let columns: Vec<(Term, Vec<Number>)> = axes.filter_map(column).collect();
    let times: Vec<Number> = (0..trace.states.len()).map(|position| trace.step_of(position).into()).collect();
    let mut limits = OrderedSet::default();
    for (position, (x, xs)) in columns.iter().enumerate() {
        for ((y, ys), at) in columns[..position].iter().flat_map(|column| (2..times.len()).map(move |at| (column, at)))
        {
            let [(x1, y1, t1), (x2, y2, t2)] =
                [at - 2, at - 1].map(|other| (&xs[other] - &xs[at], &ys[other] - &ys[at], &times[other] - &times[at]));
            let determinant = &x1 * &y2 - &x2 * &y1;
            if determinant.is_zero() {
                continue;
            }
            let (a, b) = ((&t1 * y2 - &t2 * y1) / &determinant, (x1 * t2 - x2 * t1) / determinant);
            let offset = |at: usize| &times[at] - &a * &xs[at] - &b * &ys[at];
            if (0..times.len()).all(|other| offset(at) <= offset(other)) {
                let plane = Linear::sum([(*x, a.clone()), (*y, b.clone())], offset(at));
                limits.insert(plane.to_term().at_most(elapsed));
            }
        }
    }
    limits.into_iter().collect()
}

/// Guesses that what `trace` never shows together cannot be: two modes, or a mode and a timer that has started.
pub fn exclusions(part: &Dynamics, trace: &Trace) -> Vec<Term> {
    let mut atoms = OrderedSet::default();
    for var in part.carried.iter().filter(|var| !matches!(var.sort(), Sort::Array { .. })) {
        let shown = if matches!(var.sort(), Sort::Enum(_)) { &trace.states[..] } else { &trace.states[..1] };
        atoms.extend(shown.iter().map(|state| Term::var(*var).equals(Term::constant(state[var].clone()))));
    }
    let column = |literal: Term| {
        (literal, trace.states.iter().map(|state| Evaluator::new(state, None).holds(literal) == Ok(true)).collect())
    };
    let literals: Vec<(Term, Vec<bool>)> =
        atoms.into_iter().take(MOST_ATOMS).flat_map(|atom| [atom, !atom]).map(column).collect();
    let mut clauses = Vec::new();
    for (position, (one, ones)) in literals.iter().enumerate() {
        let fills_gaps = |(_, others): &&(Term, Vec<bool>)| ones.iter().zip(others).all(|(one, other)| *one || *other);
        clauses.extend(literals[..position].iter().filter(fills_gaps).map(|(other, _)| *one | *other));
    }
    clauses
}

/// Those of `facts` that are together inductive, when `allowance` counts down from `limit`.
pub fn confirmed(
    whole: &Rc<Dynamics>,
    mut facts: Vec<Term>,
    allowance: Var,
    limit: usize,
    deadline: Deadline,
) -> Result<Term, Stop> {
    let (left, limit) = (Term::var(allowance), Term::number(limit));
    let (mut base, mut step) = (Path::from_initial(whole), Path::from_anywhere(whole));
    step.extend([]);
    step.require(vec![Term::number(0).less_than(left), left.at_most(limit)]);
    for (path, left_at_end) in [(&mut base, limit), (&mut step, left - Term::number(1))] {
        let mut open: Vec<(Term, Term)> =
            facts.iter().map(|fact| (*fact, path.at_end(*fact).replace(left, left_at_end))).collect();
        loop {
            let before = Term::all(open.iter().map(|(fact, _)| *fact).filter(|_| path.depth() > 0));
            let after = Term::all(open.iter().map(|(_, at_end)| *at_end));
            let Some(model) = path.solve(before & !after, &[allowance], deadline)? else { break };
            let (mut model, count) = (Evaluator::new(&model, None), open.len());
            open.retain(|(_, at_end)| model.holds(*at_end) == Ok(true));
            if open.len() == count {
                return Ok(Term::bool(true));
            }
        }
        facts = open.into_iter().map(|(fact, _)| fact).collect();
    }
    Ok(Term::all(facts))
}
