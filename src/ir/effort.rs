//! A count of the work that this thread has put into terms, so that a limit on work is the same on every machine.
//!
//! The unit is a *step*, about the time of evaluating one node of a syntax tree. Few terms can still be much work:
//! long ones, ones with huge numbers, and ones that are made again and again.

use std::cell::Cell;

use super::{Number, Op, Value};

const STEPS_TO_FIND: usize = 2;
/// For a new term or variable.
pub(super) const STEPS_TO_MAKE: usize = 12;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

pub fn effort() -> usize {
    STEPS.get()
}

pub(super) fn spend(steps: usize) {
    STEPS.set(STEPS.get().wrapping_add(steps));
}

/// What it takes to build a term and look it up.
pub(super) fn steps_to_find(op: &Op, arguments: usize) -> usize {
    let quadratic = |number: &Number| number.to_fraction().map_or_else(|| number.bits().pow(2) / 1024, |_| 0);
    STEPS_TO_FIND
        + match op {
            Op::Const(Value::Number(number)) | Op::Compare(_, number) => quadratic(number),
            Op::Sum { coefficients, constant } => {
                arguments + coefficients.iter().chain([constant]).map(quadratic).sum::<usize>()
            }
            _ => arguments / 4,
        }
}
