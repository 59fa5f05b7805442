//! Binary decision diagrams on CUDD, behind owning types.
//!
//! Running out of memory or time *poisons* a result, and every operation on a poisoned diagram gives another.
//! So building never fails, and every question returns a `Result`: no answer can rest on a failed operation.
//!
//! Variables come in pairs, a bit and its next value, which stay adjacent in the order.

mod diagram;
mod manager;
mod product;
mod sys;
#[cfg(test)]
mod tests;
mod walk;

pub use diagram::Bdd;
pub use manager::{Exhausted, Manager, Pair};
