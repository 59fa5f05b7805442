//! Decision procedures behind safe, owning types. All of the crate's unsafe code is below this module.

#![allow(unsafe_code, reason = "Yices and CUDD are C libraries")]

pub mod bits;
pub mod cudd;
mod process;
mod smt;
pub mod symbolic;
mod yices;

use std::time::{Duration, Instant};

use crate::ir::EvalError;
pub use process::{Worker, has_no_reader, shared_log, tune_allocator};
#[cfg(test)]
pub use smt::sabotaged;
pub use smt::{Lit, Solver, Substitution, Workload, pieces};

/// Why a search ended with no answer. It never stands for yes or no.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    OutOfTime,
    /// The problem is beyond this method. The text is for the user.
    GaveUp(String),
}

impl From<EvalError> for Stop {
    fn from(error: EvalError) -> Stop {
        Stop::GaveUp(error.to_string())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Deadline = Deadline(None);

    pub fn after(duration: Duration) -> Deadline {
        Deadline(Instant::now().checked_add(duration))
    }

    pub fn earlier(self, other: Deadline) -> Deadline {
        Deadline(self.0.into_iter().chain(other.0).min())
    }

    /// The end of the first of so many equal parts of the time that is left.
    pub fn share(self, parts: u32) -> Deadline {
        self.remaining().map_or(self, |left| Deadline::after(left / parts))
    }

    pub fn remaining(self) -> Option<Duration> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()))
    }

    pub fn check(self) -> Result<(), Stop> {
        if self.remaining() == Some(Duration::ZERO) { Err(Stop::OutOfTime) } else { Ok(()) }
    }
}
