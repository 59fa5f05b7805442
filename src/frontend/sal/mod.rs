//! The SAL front end: `syntax` parses, `check` yields the `tree`, and `lower` evaluates that to `ir`.

pub mod check;
mod cycles;
mod lower;
mod program;
mod show;
mod syntax;
pub mod tree;
pub mod types;

pub use program::load;
