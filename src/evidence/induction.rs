//! The proof checker: a set of formulas is k-inductive, by queries to fresh solver contexts.
//!
//! The base asks about runs of each length below k separately. One longer run would hide a violation in a state
//! with no successor.

use std::rc::Rc;

use super::{Checked, Rejection, require};
use crate::ir::{Action, OrderedMap, Proof, Role, Sort, System, Term, Var};
use crate::solver::{Deadline, Solver, Stop, Substitution, Workload};

/// What a proof must show.
#[derive(Clone, Copy)]
pub struct Obligation<'a> {
    pub system: &'a System,
    pub invariant: Term,
    /// Invariants that were proved before, or that the verdict names as assumptions.
    pub known: &'a [Term],
}

pub fn check_proof(obligation: Obligation, proof: Proof, deadline: Deadline) -> Result<Checked<Proof>, Rejection> {
    let Obligation { system, invariant, known } = obligation;
    let claim = Term::all(proof.lemmas.iter().copied().chain([invariant]));
    let is_state_formula = !claim.has_next()
        && !claim.is_temporal()
        && claim.current_vars().iter().all(|var| system.variables.get(var).is_some_and(|v| v.role != Role::Choice));
    require(is_state_formula, || "a lemma is not a formula over the state".into())?;

    let relation = Relation::of(system);
    let in_every_state: Vec<Term> = relation.state.iter().chain(known).copied().collect();
    if proof.k > 0 {
        let mut base = relation.solver();
        base.assert_all(&relation.init, 0);
        let mut reached = base.all([]);
        let mut broken = Vec::new();
        for frame in 0..proof.k {
            let entered = frame.checked_sub(1).map(|before| base.lit(Term::all(relation.step.iter().copied()), before));
            let valid = base.lit(Term::all(in_every_state.iter().copied()), frame);
            reached = base.all([reached, valid].into_iter().chain(entered));
            let holds = base.lit(claim, frame);
            broken.push(base.all([reached, !holds]));
        }
        let broken = base.any(broken);
        require(!base.check(&[broken], deadline)?, || "the base case fails".into())?;
    }

    let mut step = relation.solver();
    for frame in 0..=proof.k {
        step.assert_all(&in_every_state, frame);
        step.assert(claim.negated_if(frame == proof.k), frame);
        if frame < proof.k {
            step.assert_all(&relation.step, frame);
        }
        for earlier in (0..frame).filter(|_| proof.acyclic) {
            let same = step.same(system.state_vars(), earlier, frame);
            step.assert_lit(!same);
        }
    }
    require(!step.check(&[], deadline)?, || "the induction step fails".into())?;
    Ok(Checked(proof))
}

pub fn has_initial_state(system: &System, deadline: Deadline) -> Result<bool, Stop> {
    let mut solver = Solver::new(Workload::Fresh);
    let definitions = system.definitions().map(|(var, value)| Term::var(var).equals(value));
    solver.assert(Term::all(definitions.chain(state_conditions(system)).chain(effects(system, true))), 0);
    solver.check(&[], deadline)
}

/// The meaning of a system, as formulas.
pub struct Relation {
    /// Each behind those that it reads.
    pub definitions: Rc<OrderedMap<Var, Term>>,
    /// What holds in every state, besides the ranges of the variables.
    pub state: Vec<Term>,
    pub init: Vec<Term>,
    pub step: Vec<Term>,
}

impl Relation {
    pub fn of(system: &System) -> Relation {
        let mut state = state_conditions(system);
        let mut definitions = OrderedMap::default();
        for (var, value) in system.definitions() {
            // A substituted variable would be trusted to lie in its range, even in a frame that no run reaches.
            if var.sort() != Sort::Int || (value.sort() == Sort::Int && var.range().includes(value.bounds())) {
                definitions.insert(var, value);
            } else {
                state.push(Term::var(var).equals(value));
            }
        }
        Relation { definitions: Rc::new(definitions), state, init: effects(system, true), step: effects(system, false) }
    }

    fn solver(&self) -> Solver {
        Solver::substituting(
            Workload::Fresh,
            Substitution { definitions: self.definitions.clone(), ..Default::default() },
        )
    }
}

pub(super) fn state_conditions(system: &System) -> Vec<Term> {
    let inhabited = system.variables.keys().all(|var| var.value_count().is_none_or(|count| !count.is_zero()));
    system.types.iter().chain(&system.constraints).copied().chain([Term::bool(inhabited)]).collect()
}

pub(super) fn effects(system: &System, initial: bool) -> Vec<Term> {
    let action = if initial { &system.init } else { &system.step };
    let writers = action.writers();
    let of_var = |var| Action::effects(var, writers.get(&var).map_or(&[], Vec::as_slice), initial);
    action.conditions().into_iter().chain(system.with_role(Role::State).flat_map(of_var)).collect()
}
