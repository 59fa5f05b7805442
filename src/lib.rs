//! saltus, a verifier for infinite-state and timed systems. `docs/architecture.md` maps the layers.

#![deny(unsafe_code)]

pub mod cli;
pub mod diagnostic;
pub mod engine;
pub mod evidence;
pub mod frontend;
pub mod ir;
pub mod lsp;
pub mod report;
pub mod solver;
pub mod transform;
