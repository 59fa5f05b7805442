//! Variables that matter to nothing, and so get one value and no place in a set of states: unused constants of
//! infinite types, and unspecified values that every guard keeps out of reach.

use super::support::Supports;
use super::{Space, finite};
use crate::ir::{Set, Sort, State, System, Term, Var};
use crate::solver::cudd::{Bdd, Exhausted, Pair};
use crate::solver::{Deadline, Solver, Stop, Workload};

/// Values for the constants of infinite types. `None` if their types allow none.
pub(super) fn spare_constants(system: &System, deadline: Deadline) -> Result<Option<State>, Stop> {
    let spare = finite::infinite(system);
    let typed = Term::all(finite::conditions(system).filter(|condition| finite::is_only_about(*condition, &spare)));
    if typed.is_true() {
        return Ok(Some(spare.iter().map(|var| (*var, var.any_value())).collect()));
    }
    let mut solver = Solver::new(Workload::Fresh);
    solver.assert(typed, 0);
    solver.check(&[], deadline)?.then(|| solver.state(spare, 0)).transpose()
}

/// The hidden inputs and constants that neither `users` nor `formula` depend on, with values that meet their
/// `constraints`. Those constraints are removed.
pub(super) fn inert_inputs<'a>(
    space: &Space,
    system: &System,
    users: impl Iterator<Item = &'a Bdd>,
    formula: Term,
    constraints: &mut Vec<Bdd>,
) -> Result<State, Exhausted> {
    let infinite = finite::infinite(system);
    let hidden = system.variables.iter().filter(|(var, variable)| variable.is_hidden() && !infinite.contains(*var));
    let mut inert: Vec<Var> = hidden.map(|(var, _)| *var).collect();
    if inert.is_empty() {
        return Ok(State::default());
    }
    let mut used = pairs_that_matter(space, system, formula)?;
    for user in users {
        used.extend(user.pairs()?);
    }
    let mut own =
        std::mem::take(constraints).into_iter().map(|bdd| Ok((bdd.pairs()?, bdd))).collect::<Result<Vec<_>, _>>()?;
    loop {
        inert.retain(|var| space.slot(*var).pairs.iter().all(|pair| !used.contains(pair)));
        let free: Set<Pair> = space.pairs(inert.iter().copied()).into_iter().collect();
        let before = constraints.len();
        for (pairs, constraint) in own.extract_if(.., |(pairs, _)| pairs.iter().any(|pair| !free.contains(pair))) {
            used.extend(pairs);
            constraints.push(constraint);
        }
        if constraints.len() == before {
            break;
        }
    }
    let mut values = State::default();
    // Together, the constraints of interleaved numbers could be large.
    while let Some((mut pairs, mut group)) = own.pop() {
        while let Some(at) = own.iter().position(|(other, _)| other.iter().any(|pair| pairs.contains(pair))) {
            let (more, constraint) = own.swap_remove(at);
            pairs.extend(more);
            group = &group & &constraint;
        }
        let Some(solution) = group.pick()? else {
            constraints.push(group);
            continue;
        };
        let members = inert.iter().filter(|var| space.slot(**var).pairs.iter().any(|pair| pairs.contains(pair)));
        values.extend(members.map(|var| (*var, space.value(*var, &solution))));
    }
    let zeros = vec![false; space.manager.pair_count()];
    inert.iter().for_each(|var| _ = values.entry(*var).or_insert_with(|| space.value(*var, &zeros)));
    Ok(values)
}

/// The bits that the state formulas below temporal operators depend on, and all those that any other part reads.
fn pairs_that_matter(space: &Space, system: &System, formula: Term) -> Result<Set<Pair>, Exhausted> {
    let mut parts = Vec::new();
    Term::walk([formula], |term| {
        parts.extend(Some(term).filter(|term| !term.is_temporal()));
        term.is_temporal()
    });
    let (mut pairs, mut supports) = (Set::default(), Supports::new(system));
    for part in parts {
        if formula.is_temporal() && part.sort() == Sort::Bool {
            pairs.extend(space.formula(part).pairs()?);
        } else {
            let read = supports.of(part);
            pairs.extend(space.pairs(read.ones().filter_map(|at| Some(*system.variables.get_index(at)?.0))));
        }
    }
    Ok(pairs)
}
