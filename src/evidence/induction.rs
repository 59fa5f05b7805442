//! The proof checker: a set of formulas is k-inductive, by queries to fresh solver contexts.
//!
//! The base asks about runs of each length below k separately. One longer run would hide a violation in a state
//! with no successor.

use std::rc::Rc;

use super::functions::Functions;
use super::relation::Relation;
use super::{Checked, Rejection, distinguishing, require};
use crate::ir::{Proof, Role, System, Term, Var};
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
