//! The SAL front end: `syntax` parses, `check` yields the `tree`, and `lower` evaluates that to `ir`.

mod check;
mod cycles;
mod index;
mod lower;
mod program;
mod show;
mod syntax;
mod tree;
mod types;

pub use index::index;
pub use program::{SEARCH_PATH, load, search_path};
