//! Where an unspecified value makes a difference.
//!
//! Such a value is a hidden input. That is right for "on all runs", but "on some run" would pick it in its own favour.

use crate::ir::{Role, System, Taint, Term};

/// A formula on steps that holds at least wherever an unspecified value can affect the state, the step or `formula`.
pub fn rests_on_unspecified(system: &System, formula: Term) -> Term {
    let is_unspecified = |var| system.variables.get(&var).is_some_and(|own| own.role == Role::Input && own.is_hidden());
    let mut taint = Taint::new(system, |var| Some(is_unspecified(var).into()));
    let in_actions = taint.of_action(&system.init) | taint.of_action(&system.step);
    let in_states = system.definitions().map(|(_, value)| value).chain(system.constraints.iter().copied());
    in_actions | Term::any(in_states.chain([formula]).map(|term| taint.of(term)))
}
