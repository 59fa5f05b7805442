//! The SAL front end: `syntax` parses, `check` yields the `tree`, and `lower` evaluates that to `ir`.

pub mod check;
mod cycles;
mod index;
mod lower;
mod program;
mod show;
mod syntax;
pub mod tree;
pub mod types;

pub use index::index;
pub use program::{SEARCH_PATH, load, search_path};
