//! Splits a machine into parts that cannot influence each other, so that each can have a solver of its own.
//!
//! One solver takes time in the square of the number of parts, since each conflict in one undoes its decisions in all.
//! Runs of equal length, one of each part, make a run of the whole. So a dead end in one part stops them all.

use std::rc::Rc;

use petgraph::unionfind::UnionFind;

use super::Machine;
use crate::ir::{Event, Map, Op, OrderedSet, Term, Var};

/// Small parts are put together until they have this many variables.
const LEAST_VARIABLES: usize = 100;

/// Each part with the positions of the events that happen in it. Its `complete` is of no use.
pub fn independent_parts(machine: &Rc<Machine>, events: &[Event]) -> Vec<(Rc<Machine>, Vec<usize>)> {
    let whole = || vec![(machine.clone(), (0..events.len()).collect())];
    if machine.variables().count() < 2 * LEAST_VARIABLES {
        return whole();
    }
    let happenings = Vec::from_iter(events.iter().map(|event| event.initial | event.state | event.step));
    let (terms, classes) = classes(machine, &happenings);
    let class_of = |term: Term| terms.get_index_of(&term).map(|at| classes[at]);
    let mut sizes = Map::<Option<usize>, usize>::default();
    machine.variables().for_each(|var| *sizes.entry(class_of(Term::var(var))).or_default() += 1);
    let (mut parts, mut last, mut filled) = (Map::default(), 0, 0);
    for class in machine.variables().map(|var| class_of(Term::var(var))) {
        if let Some(size) = sizes.remove(&class) {
            (last, filled) = if filled < LEAST_VARIABLES { (last, filled + size) } else { (last + 1, size) };
            parts.insert(class, last);
        }
    }
    if last == 0 {
        return whole();
    }
    let part_of = |term: Term| parts.get(&class_of(term)).copied().unwrap_or(0);
    let mut shares = vec![Vec::new(); last + 1];
    happenings.iter().enumerate().for_each(|(at, happens)| shares[part_of(*happens)].push(at));
    machine.split(last + 1, part_of).into_iter().map(Rc::new).zip(shares).collect()
}

/// The terms whose values differ between runs, and a class for each. Those that bear on each other have the same.
fn classes(machine: &Machine, others: &[Term]) -> (OrderedSet<Term>, Vec<usize>) {
    let functions = |var: &Var| [machine.initial_values.get(var), machine.next_values.get(var)];
    let is_fixed = |var: &Var| {
        functions(var).iter().all(|value| value.is_some_and(|it| it.as_value().is_some() || it.as_var() == Some(*var)))
    };
    let values = machine.initial_values.values().chain(machine.next_values.values());
    let roots = values.chain(&machine.init).chain(&machine.invariant).chain(&machine.step).chain(others).copied();
    let mut all = Vec::new();
    Term::walk(roots.chain(machine.variables().map(Term::var)), |term| (all.push(term), true).1);
    all.sort_unstable();
    let mut terms = OrderedSet::default();
    for term in all {
        let varies = match term.op() {
            Op::Var(var) | Op::Next(var) => !is_fixed(var),
            _ => term.args().iter().any(|arg| terms.contains(arg)),
        };
        terms.extend(varies.then_some(term));
    }
    let mut classes = UnionFind::new(terms.len());
    for (at, term) in terms.iter().enumerate() {
        let own = match term.op() {
            Op::Var(var) => functions(var).map(Option::<&Term>::copied),
            Op::Next(var) => [Some(Term::var(*var)), None],
            _ => [None; 2],
        };
        let read = term.args().iter().chain(own.iter().flatten());
        read.filter_map(|read| terms.get_index_of(read)).for_each(|other| _ = classes.union(at, other));
    }
    (terms, classes.into_labeling())
}
