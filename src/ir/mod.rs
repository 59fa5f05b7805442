//! What every language compiles to: typed terms, transition systems that keep their guarded commands,
//! properties, and the evidence (traces and proofs) that engines hand back.

mod action;
mod bits;
mod bounds;
mod build;
mod coverage;
mod data;
mod decision;
mod effort;
mod eval;
mod eval_forall;
mod fault;
mod float;
mod leaf;
mod linear;
mod literal;
mod notation;
mod number;
mod proof;
mod rewrite;
mod sort;
mod sweep;
mod system;
mod taint;
mod temporal;
mod term;
mod timed;
mod trace;
mod value;
mod var;
mod wire;
mod word;

pub use action::{Action, Command, Origin, Update};
pub use bounds::Interval;
pub use coverage::{Event, Point, SiteKind, Visit};
pub use decision::{Decision, Gate, Pair, Vector};
pub use effort::effort;
pub use eval::{EvalError, Evaluator};
pub use fault::{Fault, FaultKind, Hazard, Stage};
pub use float::{Float, Rounding};
pub use leaf::{Leaf, split_list};
pub use linear::Linear;
pub use notation::{Notation, parse_duration};
pub use number::Number;
pub use proof::Proof;
pub use rewrite::Rewriter;
pub use sort::{Enumeration, Sort};
pub use sweep::even_ranges;
pub use system::{
    Assertion, Guess, Logic, Property, Role, Shape, Signal, SignalKind, System, Variable, dependency_order,
};
pub use taint::Taint;
pub use term::{Modality, Op, Path, Relation, Term};
pub use timed::{Timed, Window};
pub use trace::{State, Stretch, Trace};
pub use value::{Table, Value};
pub use var::Var;
pub use wire::PackedTerms;
pub use word::{BitsOp, Sign, Word};

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;
/// A map that iterates in order of insertion, for whatever reaches a solver or the user.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
pub type OrderedSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

/// Gives a handle to an interned record its identity: the `id` field, which counts up in order of creation.
macro_rules! identified_by_id {
    ($handle:ty) => {
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }
        impl Eq for $handle {}
        impl std::hash::Hash for $handle {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.id.hash(state);
            }
        }
        impl Ord for $handle {
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.0.id.cmp(&other.0.id)
            }
        }
        impl PartialOrd for $handle {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }
    };
}
use identified_by_id;
