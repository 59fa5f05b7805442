//! The oracle: interprets a random model's own syntax tree by the language's definition, one state at a time.

pub mod evaluate;
pub mod graph;
pub mod instances;
pub mod steps;
pub mod temporal;
