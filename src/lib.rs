//! saltus, a verifier for infinite-state and timed systems. `docs/architecture.md` maps the layers.

#![deny(unsafe_code)]

pub mod diagnostic;
pub mod frontend;
pub mod ir;
