//! Bounded and past operators, the timed library, the rules of timeout automata, and their examples.

mod examples;
mod formula;
mod library;
mod operators;
mod unrolled;
