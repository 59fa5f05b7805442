//! A finite system as BDDs: its initial states, and the image of a set of states under a step.
//!
//! Engines and the checker of their claims both stand on this, as they do on the Yices encoding.

mod arrangement;
mod cases;
mod clusters;
mod finite;
mod fixed;
mod memory;
mod model;
mod order;
mod part;
mod queries;
mod relation;
mod run;
mod space;
mod support;
mod whole;

pub use finite::require_finite;
pub use model::Model;
pub use order::Layout;
pub use part::Part;
pub use space::Space;
