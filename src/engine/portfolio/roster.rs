//! The engines of the portfolio, in the order in which they are first tried.

use crate::engine::bdd::Exhaustive;
use crate::engine::{Acceleration, Bmc, Engine, Goal, Ic3, Induction, Lemmas, Zones};

pub struct Member {
    pub name: &'static str,
    /// Milliseconds in this process, before any worker starts. A large model gets a multiple.
    pub warm_up: u64,
    /// Its share of the cores in the long run, while more engines are at work than `--jobs` allows.
    pub weight: u32,
    /// `None` if the engine is of no use for this goal.
    pub start: fn(&Goal) -> Option<Box<dyn Engine>>,
}

pub const ACCELERATOR: &str = "acceleration";
pub const UNROLLER: &str = "bmc";

/// Those whose proofs are easiest to read come first.
pub const ROSTER: &[Member] = &[
    Member { name: "induction", warm_up: 6, weight: 1, start: |goal| Some(Box::new(Induction::new(goal, None))) },
    Member { name: "lemmas", warm_up: 20, weight: 9, start: |goal| Some(Box::new(Lemmas::new(goal))) },
    Member { name: "zones", warm_up: 15, weight: 2, start: |goal| Some(Box::new(Zones::new(goal)?)) },
    Member { name: "ic3", warm_up: 15, weight: 6, start: |goal| Some(Box::new(Ic3::new(goal))) },
    // It starts only on a model with long waits, where it is the likely winner.
    Member { name: ACCELERATOR, warm_up: 100, weight: 6, start: |goal| Some(Box::new(Acceleration::new(goal)?)) },
    Member { name: UNROLLER, warm_up: 0, weight: 1, start: |goal| Some(Box::new(Bmc::new(goal))) },
    Member { name: "smc", warm_up: 0, weight: 1, start: |goal| Some(Box::new(Exhaustive::new(goal)?)) },
];
