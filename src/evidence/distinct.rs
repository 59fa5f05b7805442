//! The variables that tell two states of an acyclic path apart.
//!
//! A loop can be cut out of a run only if the later state can be entered wherever the earlier one can. So hidden
//! inputs are left out only after the solver has shown that entering a state never depends on them.

use super::relation::{definitions, effects, state_conditions};
use crate::ir::{Rewriter, System, Term, Var};
use crate::solver::{Deadline, Solver, Stop, Workload};

pub fn distinguishing(system: &System) -> Result<Vec<Var>, Stop> {
    let (hidden, named): (Vec<Var>, Vec<Var>) = system.state_vars().partition(|var| system.variables[var].is_hidden());
    let matters = !hidden.is_empty() && (decide_entry(system, &hidden, true)? || decide_entry(system, &hidden, false)?);
    Ok(if matters { system.state_vars().collect() } else { named })
}

/// Whether, of two states that differ only in `hidden` and in what is defined, just one can be entered.
fn decide_entry(system: &System, hidden: &[Var], initial: bool) -> Result<bool, Stop> {
    let target = if initial { Term::var } else { Term::next };
    let mut twin = Rewriter::substitution();
    for var in hidden.iter().copied().chain(system.definitions().map(|(var, _)| var)) {
        twin.bind(target(var), target(var.twin(false)));
    }
    let is_state = Term::all(definitions(system).chain(state_conditions(system)));
    let (is_new_state, enters) =
        (if initial { is_state } else { is_state.primed() }, Term::all(effects(system, initial)));
    let mut solver = Solver::new(Workload::Fresh);
    solver.assert_all(&[is_state, is_new_state, twin.rewrite(is_new_state), enters, !twin.rewrite(enters)], 0);
    solver.check(&[], Deadline::NEVER)
}
