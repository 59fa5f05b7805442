//! The proof checker: a set of formulas is k-inductive, by queries to fresh solver contexts.
//!
//! The base asks about runs of each length below k separately. One longer run would hide a violation in a state
//! with no successor.

use std::rc::Rc;

use super::functions::{Functions, always_fits};
use super::{Checked, Rejection, distinguishing, require};
use crate::ir::{Action, OrderedMap, Proof, Role, System, Term, Var};
use crate::solver::{Deadline, Solver, Substitution, Workload, pieces};

/// What a proof must show.
#[derive(Clone, Copy)]
pub struct Obligation<'a> {
    pub system: &'a System,
    pub invariant: Term,
    /// Invariants that were proved before, or that the verdict names as assumptions.
    pub known: &'a [Term],
}

pub fn check_proof(obligation: Obligation, proof: Proof, deadline: Deadline) -> Result<Checked<Proof>, Rejection> {
    let queries = Queries::new(obligation, &proof)?;
    queries.base(deadline)?;
    queries.step(&queries.pieces, deadline)?;
    Ok(Checked(proof))
}

/// What has to be asked of a proof.
pub(super) struct Queries {
    relation: Relation,
    /// What the solver applies, and so is left out of the relation.
    substitution: Substitution,
    in_every_state: Term,
    /// The invariant with the lemmas.
    claim: Term,
    /// The claim again, as conjuncts.
    pub pieces: Vec<Term>,
    k: usize,
    distinct: Option<Vec<Var>>,
}

impl Queries {
    pub fn new(obligation: Obligation, proof: &Proof) -> Result<Queries, Rejection> {
        let Obligation { system, invariant, known } = obligation;
        let claim = Term::all(proof.lemmas.iter().copied().chain([invariant]));
        let is_state_formula = !claim.has_next()
            && !claim.is_temporal()
            && claim.current_vars().iter().all(|var| system.role(*var).is_some_and(|role| role != Role::Choice));
        require(is_state_formula, || "a lemma is not a formula over the state".into())?;
        let (initial, next) = (Functions::starting(system), Functions::stepping(system));
        let relation = Relation::except(system, &initial, &next);
        let (definitions, data) = (relation.definitions.clone(), Rc::new(system.sorted_data()));
        let substitution =
            Substitution { definitions, initial: Rc::new(initial.values), next: Rc::new(next.values), data };
        let in_every_state = Term::all(relation.state.iter().chain(known).copied());
        let distinct = proof.acyclic.then(|| distinguishing(system)).transpose()?;
        Ok(Queries { relation, substitution, in_every_state, claim, pieces: pieces(claim), k: proof.k, distinct })
    }

    pub fn base(&self, deadline: Deadline) -> Result<(), Rejection> {
        let mut solver = Solver::substituting(Workload::Incremental, self.substitution.clone());
        for frame in 0..self.k {
            match frame.checked_sub(1) {
                None => solver.assert_all(&self.relation.init, 0),
                Some(before) => solver.assert_all(&self.relation.step, before),
            }
            solver.assert(self.in_every_state, frame);
            require(solver.implies(&[self.claim], frame, None, deadline)?, || "the base case fails".into())?;
        }
        Ok(())
    }

    /// The whole claim, in k states, carries `pieces` into the next.
    pub fn step(&self, pieces: &[Term], deadline: Deadline) -> Result<(), Rejection> {
        let from_anywhere = Substitution { initial: Rc::default(), ..self.substitution.clone() };
        let mut solver = Solver::substituting(Workload::Incremental, from_anywhere);
        for frame in 0..self.k {
            solver.assert_all([&self.in_every_state, &self.claim].into_iter().chain(&self.relation.step), frame);
        }
        solver.assert(self.in_every_state, self.k);
        require(solver.implies(pieces, self.k, self.distinct.as_deref(), deadline)?, || {
            "the induction step fails".into()
        })
    }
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
        Relation::except(system, &Functions::default(), &Functions::default())
    }

    /// Says only that these initial and next values are in range.
    fn except(system: &System, initial: &Functions, next: &Functions) -> Relation {
        let mut state = state_conditions(system);
        let mut definitions = OrderedMap::default();
        for (var, value) in system.definitions() {
            if always_fits(var, value) {
                definitions.insert(var, value);
            } else {
                state.push(Term::var(var).equals(value));
            }
        }
        let (init, step) = (effects_except(system, true, initial), effects_except(system, false, next));
        Relation { definitions: Rc::new(definitions), state, init, step }
    }
}

pub(super) fn state_conditions(system: &System) -> Vec<Term> {
    let inhabited = system.variables.keys().all(|var| var.value_count().is_none_or(|count| !count.is_zero()));
    system.types.iter().chain(&system.constraints).copied().chain([Term::bool(inhabited)]).collect()
}

pub(super) fn effects(system: &System, initial: bool) -> Vec<Term> {
    effects_except(system, initial, &Functions::default())
}

fn effects_except(system: &System, initial: bool, applied: &Functions) -> Vec<Term> {
    let action = if initial { &system.init } else { &system.step };
    let writers = action.writers();
    let of_var = |var| Action::effects(var, writers.get(&var).map_or(&[], Vec::as_slice), initial);
    let others = system.with_role(Role::State).filter(|var| !applied.values.contains_key(var));
    action.conditions().into_iter().chain(others.flat_map(of_var)).chain(applied.in_range.iter().copied()).collect()
}
