//! Makes the remembered streams themselves the state.
//!
//! As `expansion` builds it, a state holds `pre x`, which means nothing at the first step: every lemma would have to
//! exempt that step, and be about the one before. Here `x` becomes a state variable with an initial value and a next
//! value. `pre x` stays as its shadow, for the few streams, asserts and properties that still read it.
//! The runs are exactly the same.

use super::expansion::preference;
use crate::ir::{Action, Command, Map, OrderedMap, Rewriter, Role, Sort, System, Term, Update, Var};

/// `memories` has, for each remembered leaf, the variable that holds its last value. `flags` are those that start true.
/// `values` are the definitions, inlined.
pub fn retime(system: &mut System, memories: &[(Var, Var)], flags: &[Var], values: &OrderedMap<Var, Term>) {
    let mut equals = Map::<(Term, Sort), Vec<Var>>::default();
    values.iter().for_each(|(var, value)| equals.entry((*value, var.sort())).or_default().push(*var));

    let (mut starting, mut stepping) = (Rewriter::substitution(), Rewriter::priming());
    flags.iter().for_each(|flag| starting.bind(Term::var(*flag), Term::bool(true)));
    let mut promoted = OrderedMap::<Var, &[Var]>::default();
    for (leaf, memory) in memories {
        let value = values.get(leaf).copied().unwrap_or(Term::var(*leaf));
        let is_at_hand =
            !value.has_current() || value.as_var().is_some_and(|var| system.variables[&var].role == Role::Input);
        let same = equals.get(&(value, leaf.sort())).filter(|_| !is_at_hand).map_or(&[][..], Vec::as_slice);
        let best = same.iter().min_by_key(|var| (var.range().ends().is_none(), preference(**var)));
        promoted.extend(best.map(|best| (*best, same)));
        stepping.bind(Term::var(*memory), best.map_or(value, |best| Term::var(*best)));
    }

    let [mut init, mut step] = [(); 2].map(|()| Command::assigning([], Term::bool(true)));
    for (var, same) in promoted {
        same.iter().for_each(|other| system.variables[other].role = Role::Defined(Term::var(var)));
        system.variables[&var].role = Role::State;
        let span = system.variables[&var].span;
        init.updates.push(Update { var, value: Some(starting.rewrite(values[&var])), span });
        step.updates.push(Update { var, value: Some(stepping.rewrite(values[&var])), span });
    }
    for (action, command) in [(&mut system.init, init), (&mut system.step, step)] {
        *action = Action::All(vec![Action::Command(command), std::mem::take(action)]);
    }
}
