//! The source languages. Each lexes, parses, resolves, types and lowers to `ir`; none knows a solver.

mod program;

pub use program::{LoadOptions, Lowered, Program};
