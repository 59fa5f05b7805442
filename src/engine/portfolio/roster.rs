//! The engines of the portfolio, in the order in which they are first tried.

use crate::engine::bdd::Exhaustive;
use crate::engine::{Acceleration, Bmc, Engine, Goal, Ic3, Induction, Lemmas, Zones};

pub struct Member {
    pub name: &'static str,
    /// Milliseconds in this process, before any worker starts.
    pub warm_up: u64,
    /// Its share of the cores while more engines are at work than `--jobs` allows.
    pub weight: u32,
    /// `None` if the engine is of no use for this goal.
    pub start: fn(&Goal) -> Option<Box<dyn Engine>>,
}

pub const ACCELERATOR: &str = "acceleration";
pub const UNROLLER: &str = "bmc";

pub const ROSTER: &[Member] = &[
    Member { name: "induction", warm_up: 10, weight: 1, start: |goal| Some(Box::new(Induction::new(goal, false))) },
    Member { name: "lemmas", warm_up: 30, weight: 2, start: |goal| Some(Box::new(Lemmas::new(goal))) },
    // After `lemmas`, whose proofs are easier to read.
    Member { name: ACCELERATOR, warm_up: 30, weight: 3, start: |goal| Some(Box::new(Acceleration::new(goal)?)) },
    Member { name: "ic3", warm_up: 40, weight: 4, start: |goal| Some(Box::new(Ic3::new(goal))) },
    Member { name: "zones", warm_up: 0, weight: 2, start: |goal| Zones::new(goal).map(|zones| Box::new(zones) as _) },
    Member { name: UNROLLER, warm_up: 0, weight: 1, start: |goal| Some(Box::new(Bmc::new(goal))) },
    Member { name: "smc", warm_up: 0, weight: 1, start: |goal| Some(Box::new(Exhaustive::new(goal)?)) },
];
