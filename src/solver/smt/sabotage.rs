//! For tests only: makes chosen checks of this thread give up. A forked worker goes on counting by itself.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use crate::solver::Stop;

thread_local! {
    static CHECKS: Cell<usize> = const { Cell::new(0) };
    static DOOMED: RefCell<Range<usize>> = const { RefCell::new(0..0) };
}

/// Runs `work` while the checks with these numbers give up, and counts the checks that it makes.
pub fn sabotaged<T>(doomed: Range<usize>, work: impl FnOnce() -> T) -> (T, usize) {
    CHECKS.set(0);
    DOOMED.set(doomed);
    let result = work();
    DOOMED.set(0..0);
    (result, CHECKS.get())
}

pub(super) fn strike() -> Result<(), Stop> {
    let number = CHECKS.replace(CHECKS.get() + 1);
    if DOOMED.with_borrow(|doomed| doomed.contains(&number)) { Err(Stop::GaveUp("sabotage".into())) } else { Ok(()) }
}
