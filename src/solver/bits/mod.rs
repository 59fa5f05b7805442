//! Terms over finite variables as Boolean circuits, in any Boolean algebra.
//!
//! Arithmetic is exact: a word is as wide as its value can be. Its bounds hold only while each variable's bits
//! spell a value of its type, so a user must assert `Domain::admits` for each.

mod blast;
mod gates;
#[cfg(test)]
mod tests;
mod vectors;
mod word;

pub use blast::{Bits, Blaster, Domain};
pub use gates::Algebra;
