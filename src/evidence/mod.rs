//! The checks between an engine's claim and a verdict. They read the system as the front end built it,
//! and know no engine.

mod closure;
mod coverage;
mod deadlock;
mod distinct;
mod functions;
mod guesses;
mod induction;
mod pending;
mod relation;
mod replay;
mod signal;
mod start;
mod temporal;
#[cfg(test)]
mod tests;

pub use closure::{check_closure, check_no_deadlock, check_no_fault, check_total};
pub use coverage::{Gauge, Measured, Reading};
pub use deadlock::{Obstacle, check_deadlock, obstacles};
pub use distinct::distinguishing;
pub use induction::{Obligation, check_proof};
pub use pending::PendingCheck;
pub use relation::Relation;
pub use replay::{check_fault, check_run, check_violation};
pub use start::has_initial_state;
pub use temporal::first_refutation;

use crate::ir::{EvalError, Guess};
use crate::solver::Stop;

/// Evidence that has passed its check. Only this module can make one.
#[derive(Clone, Debug)]
pub struct Checked<T>(T);

impl<T> std::ops::Deref for Checked<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The evidence is wrong, which is a bug in saltus.
    Wrong(String),
    /// The check could not be finished.
    Undecided(Stop),
    /// The counterexample rests on a value that the model only approximates.
    Guessed(Guess),
}

impl From<Stop> for Rejection {
    fn from(stop: Stop) -> Rejection {
        Rejection::Undecided(stop)
    }
}

impl From<EvalError> for Rejection {
    fn from(error: EvalError) -> Rejection {
        match error {
            EvalError::Quantifier | EvalError::Irregular => Rejection::Undecided(error.into()),
            _ => Rejection::Wrong(error.to_string()),
        }
    }
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Rejection::Wrong(complaint())) }
}
