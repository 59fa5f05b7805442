//! Equations that say what a counter counts: a semaphore the processes that hold it, a size the slots that are filled.
//!
//! Clauses can say the same only by listing the subsets of what is counted.

use std::rc::Rc;

use super::affine;
use super::atoms::Vocabulary;
use super::simulator::{Origin, Sample, Simulator};
use crate::ir::{Linear, Number, OrderedSet, Set, Sort, Term, Var};

const MOST_FLAGS: usize = 400;
const MOST_POINTS: usize = 2000;
const MOST_TALLIES: usize = 16;
/// With fewer flags, a few clauses do.
const FEWEST_FLAGS: usize = 3;
const POINTS_PER_TERM: usize = 2;
const LARGEST_WEIGHT: i64 = 4;

pub(super) fn guess(vocabulary: &Vocabulary, states: &[Rc<Sample>], simulator: &mut Simulator) -> Vec<Term> {
    let moved = moved_with(&vocabulary.counters, states, &simulator.vars);
    let is_flag = |flag: &&Term| flag.current_vars().iter().all(|var| moved.contains(var));
    let flags = vocabulary.locations.iter().chain(&vocabulary.untouched).filter(is_flag).take(MOST_FLAGS);
    let mut axes: Vec<Term> = flags.map(|flag| flag.ite(Term::number(1), Term::number(0))).collect();
    let flags = axes.len();
    if flags < FEWEST_FLAGS {
        return Vec::new();
    }
    let sizes = vocabulary.numbers.iter().filter(|var| var.is_rigid() && var.sort() == Sort::Int);
    axes.extend(vocabulary.counters.iter().chain(sizes).map(|var| Term::var(*var)));
    let mut points = OrderedSet::<Vec<i64>>::default();
    for state in states.iter().step_by(1 + states.len() / MOST_POINTS) {
        let valuation = simulator.load(state);
        points.extend(axes.iter().map(|axis| affine::residue(&valuation.number(*axis))).collect::<Option<_>>());
    }
    let mut forms = affine::constant_forms(&points.iter().map(Vec::as_slice).collect::<Vec<_>>());
    forms.retain(|form| {
        (FEWEST_FLAGS..form.len()).contains(&form.iter().filter(|(at, _)| *at < flags).count())
            && form.len() * POINTS_PER_TERM <= points.len()
            && form.iter().all(|(_, weight)| weight.is_integer() && weight.abs() <= LARGEST_WEIGHT.into())
    });
    forms.sort_by_key(Vec::len);
    let equation = |form: Vec<(usize, Number)>| {
        let sum = Linear::sum(form.into_iter().map(|(at, weight)| (axes[at], weight)), Number::ZERO).to_term();
        sum.equals(Term::number(simulator.load(&states[0]).number(sum)))
    };
    forms.into_iter().take(MOST_TALLIES).map(equation).collect()
}

/// The other variables that some sampled step changes together with a counter.
fn moved_with(counters: &OrderedSet<Var>, states: &[Rc<Sample>], vars: &[Var]) -> Set<Var> {
    let mut moved = Set::default();
    for state in states.iter().filter(|_| !counters.is_empty()) {
        let Origin::After(before) = &state.origin else { continue };
        let changed = (0..vars.len()).filter(|at| before.values[*at] != state.values[*at]).map(|at| vars[at]);
        if changed.clone().any(|var| counters.contains(&var)) {
            moved.extend(changed.filter(|var| !counters.contains(var)));
        }
    }
    moved
}
