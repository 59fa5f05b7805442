//! Differential tests: saltus against an explicit-state oracle, on small random models given to it as source text.
//!
//! Trace replay and proof checking both read the lowered model, so only these tests catch a fault in lowering. Each
//! also requires a share of every kind of case, so that a generator gone dull cannot pass.

mod generate;
mod harness;
mod invariants;
mod oracle;
mod print;
mod printed;
mod simulation;
mod syntax;
mod temporal;
mod value;
