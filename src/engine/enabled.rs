//! "The state has a successor" as a state formula, so that any prover of invariants can rule out deadlocks.
//!
//! The choices and next values are eliminated separately for each group of conditions that share one.
//! Taken together, modules in lock step would multiply their numbers of cases.

use std::rc::Rc;

use petgraph::unionfind::UnionFind;

use super::projection;
use crate::ir::{Map, Op, OrderedMap, Rewriter, Role, Set, System, Term};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

pub fn has_successor(system: Rc<System>, deadline: Deadline) -> Result<Term, Stop> {
    let choices: Rc<Set<_>> = Rc::new(system.with_role(Role::Choice).collect());
    let eliminates = move |leaf: Term| match leaf.op() {
        Op::Var(var) => choices.contains(var),
        op => matches!(op, Op::Next(_)),
    };
    let machine = Machine::new(system);
    let mut functions = Rewriter::unfolding(&machine.next_values, Term::next);
    let conditions = machine.step.iter().copied().chain(machine.invariant.iter().map(|condition| condition.primed()));
    let conditions = conditions.flat_map(|condition| functions.rewrite(condition).conjuncts());
    let conditions: Vec<Term> = conditions.filter(|condition| !machine.invariant.contains(condition)).collect();

    let mut groups = UnionFind::new(conditions.len());
    let mut first_reader = Map::<Term, usize>::default();
    for (position, condition) in conditions.iter().enumerate() {
        Term::walk([*condition], |term| {
            if eliminates(term) {
                groups.union(position, *first_reader.entry(term).or_insert(position));
            }
            true
        });
    }
    let mut grouped = OrderedMap::<usize, Vec<Term>>::default();
    conditions
        .iter()
        .enumerate()
        .for_each(|(at, condition)| grouped.entry(groups.find(at)).or_default().push(*condition));
    let open: Set<usize> = first_reader.values().map(|position| groups.find(*position)).collect();
    let possible = grouped.into_iter().map(|(group, conditions)| {
        let formula = Term::all(conditions);
        if open.contains(&group) { projection::eliminate(formula, eliminates.clone(), deadline) } else { Ok(formula) }
    });
    Ok(Term::all(possible.collect::<Result<Vec<_>, _>>()?))
}
