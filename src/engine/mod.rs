//! Searches for counterexamples and proofs. Engines only claim: `evidence` checks, and `report` prints.

mod acceleration;
pub mod bdd;
mod bmc;
mod cone;
mod enabled;
mod filler;
mod forms;
mod harvest;
mod houdini;
mod ic3;
mod induction;
mod lasso;
mod lemmas;
pub mod locations;
mod pairing;
pub mod portfolio;
mod premise;
pub mod projection;
mod sets;
mod shrink;
mod sieve;
pub mod simulation;
mod support;
mod synthesis;
mod tour;
mod unrolling;
mod zones;

use std::rc::Rc;

pub use acceleration::Acceleration;
pub use bmc::Bmc;
pub use enabled::has_successor;
pub use houdini::Houdini;
pub use ic3::Ic3;
pub use induction::Induction;
pub use lasso::LassoSearch;
pub use lemmas::Lemmas;
pub use pairing::{Pairing, Prospect};
pub use shrink::{Outline, shrink};
pub use sieve::{Mesh, impossible};
pub use support::{Supports, with_supports};
pub use synthesis::{Synthesis, parameters};
pub use tour::{Itinerary, Leg, tour};
pub use unrolling::Unrolling;
pub use zones::Zones;

use crate::ir::{Proof, Term, Trace};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

/// An invariant to decide. Its formulas are over the machine: they mention no defined variable.
#[derive(Clone)]
pub struct Goal {
    pub machine: Rc<Machine>,
    pub invariant: Term,
    /// Invariants that a proof may rely on.
    pub known: Vec<Term>,
    /// Candidate lemmas, which may be false.
    pub hints: Vec<Term>,
    /// The most steps that `Bmc` and `Induction` unroll, and the largest k of any proof or shared lemma.
    pub max_depth: usize,
    /// Only runs within `max_depth` matter, and a violation must be a shortest. In the portfolio, unrolling then goes
    /// first and keeps a core to itself.
    pub bounded: bool,
    /// No time goes into showing that a violation is a shortest.
    pub is_hasty: bool,
}

impl Goal {
    /// From formulas over the system, with no hints and no limit.
    pub fn new(machine: Rc<Machine>, invariant: Term, known: &[Term]) -> Goal {
        let known = machine.inline_all(known);
        Goal {
            invariant: machine.inline(invariant),
            known,
            hints: Vec::new(),
            max_depth: usize::MAX,
            bounded: false,
            is_hasty: false,
            machine,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Claim {
    Holds(Proof),
    /// `shortest` says that no violation takes fewer steps.
    Fails {
        trace: Trace,
        shortest: bool,
    },
    /// BDDs found no violation among all reachable states. They cannot leave a worker, so the caller repeats that.
    Exhausted,
    /// No violation takes this many steps or fewer.
    SafeUpTo(usize),
    /// Safe up to the depth asked, but this counterexample to induction stands. It may be unreachable.
    NotInductive(Trace),
}

pub trait Engine {
    /// After `Stop::OutOfTime`, another call goes on from where this one stopped.
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop>;
}

/// Whom an engine works beside.
pub trait Peers {
    /// No violation takes this many steps or fewer.
    fn safe_up_to(&self, depth: usize);

    /// These are together `k`-inductive, given the goal's known invariants and all that was shared or received.
    fn share(&self, _lemmas: &[Term], _k: usize) {}

    /// The invariants that others have shared since the last call. A proof need not list them.
    fn received(&self) -> Vec<Term> {
        Vec::new()
    }
}

/// An engine that works alone has only someone to tell its depth.
impl<F: Fn(usize)> Peers for F {
    fn safe_up_to(&self, depth: usize) {
        self(depth);
    }
}

/// How long an engine may run, and its peers.
#[derive(Clone)]
pub struct Budget {
    pub deadline: Deadline,
    peers: Rc<dyn Peers>,
}

impl Budget {
    pub fn new(deadline: Deadline, peers: impl Peers + 'static) -> Budget {
        Budget { deadline, peers: Rc::new(peers) }
    }

    pub fn until(&self, deadline: Deadline) -> Budget {
        Budget { deadline: self.deadline.earlier(deadline), peers: self.peers.clone() }
    }
}

impl std::ops::Deref for Budget {
    type Target = dyn Peers;
    fn deref(&self) -> &Self::Target {
        &*self.peers
    }
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::new(Deadline::NEVER, |_| {})
    }
}
