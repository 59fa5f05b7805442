//! Searches for counterexamples and proofs. Engines only claim: `evidence` checks, and `report` prints.

pub mod bdd;
mod bmc;
mod enabled;
mod induction;
mod lasso;
pub mod projection;
mod unrolling;

use std::rc::Rc;

pub use bmc::Bmc;
pub use enabled::has_successor;
pub use induction::Induction;
pub use lasso::LassoSearch;
pub use unrolling::Unrolling;

use crate::ir::{Proof, System, Term, Trace};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

/// An invariant to decide. Its formulas are over the machine: they mention no defined variable.
#[derive(Clone)]
pub struct Goal {
    pub machine: Rc<Machine>,
    pub invariant: Term,
    /// Invariants that a proof may rely on.
    pub known: Vec<Term>,
}

impl Goal {
    /// From formulas over the system.
    pub fn new(system: Rc<System>, invariant: Term, known: &[Term]) -> Goal {
        let machine = Rc::new(Machine::new(system));
        let known = known.iter().map(|lemma| machine.inline(*lemma)).collect();
        Goal { invariant: machine.inline(invariant), known, machine }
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
    /// No violation takes this many steps or fewer.
    SafeUpTo(usize),
    /// Safe up to the depth asked, but this counterexample to induction stands. It may be unreachable.
    NotInductive(Trace),
}

pub trait Engine {
    /// After `Stop::OutOfTime`, another call goes on from where this one stopped.
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop>;
}

/// How long an engine may run, and whom it tells how far it has come.
#[derive(Clone)]
pub struct Budget {
    pub deadline: Deadline,
    on_depth: Rc<dyn Fn(usize)>,
}

impl Budget {
    /// `on_depth` hears of each depth up to which there is no violation.
    pub fn new(deadline: Deadline, on_depth: impl Fn(usize) + 'static) -> Budget {
        Budget { deadline, on_depth: Rc::new(on_depth) }
    }

    pub fn until(&self, deadline: Deadline) -> Budget {
        Budget { deadline: self.deadline.earlier(deadline), on_depth: self.on_depth.clone() }
    }

    pub fn safe_up_to(&self, depth: usize) {
        (self.on_depth)(depth);
    }
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::new(Deadline::NEVER, |_| {})
    }
}
