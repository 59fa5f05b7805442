//! Finds some of many formulas that can hold together.
//!
//! Asked for any one of them, a solver changes its last model as little as it can. So it may be asked for several.

use crate::solver::{Deadline, Lit, Solver, Stop};

/// Each formula with the caller's number for it.
pub(super) type Wanted = Vec<(usize, Lit)>;

/// Takes out those of `wanted` that hold in a model of `given` and of one from each of so many groups of neighbours.
/// It takes none only if there is no such model.
pub(super) fn take_some(
    solver: &mut Solver,
    wanted: &mut Wanted,
    (given, groups): (&[Lit], usize),
    deadline: Deadline,
) -> Result<Wanted, Stop> {
    let some = |group: &[(usize, Lit)]| solver.any(group.iter().map(|(_, lit)| *lit));
    let asked: Vec<Lit> = wanted.chunks(wanted.len().div_ceil(groups).max(1)).map(some).collect();
    if wanted.is_empty() || !solver.check(&[given, &asked].concat(), deadline)? {
        return Ok(Vec::new());
    }
    let mut truths = wanted.iter().map(|(_, lit)| solver.is_true(*lit)).collect::<Result<Vec<bool>, _>>()?.into_iter();
    Ok(wanted.extract_if(.., |_| truths.next() == Some(true)).collect())
}
