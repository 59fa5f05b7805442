//! Proofs of invariants, as engines propose them.

use super::Term;

/// The claim that the property and the lemmas together are `k`-inductive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Proof {
    /// State formulas, proved along with the property.
    pub lemmas: Vec<Term>,
    /// At 0, they hold in every well-typed state.
    pub k: usize,
    /// The step may assume that its states are distinct.
    pub acyclic: bool,
}
