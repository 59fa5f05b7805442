//! Finds which of many formulas can hold, with few questions to a solver.
//!
//! Asked for any one of them, a solver changes its last model as little as it can, so n independent formulas would take
//! n questions. So it is asked for one of each group, and the groups are halved for as long as it succeeds.

use crate::solver::{Deadline, Lit, Solver, Stop};

/// A smaller group is too likely to have no formula that can hold.
const LEAST_GROUP: usize = 8;

pub(super) struct Harvest {
    /// Each with the caller's number for it. Neighbours tend to exclude each other, so they share a group.
    pub left: Vec<(usize, Lit)>,
    groups: usize,
}

impl Harvest {
    pub fn new(wanted: Vec<(usize, Lit)>) -> Harvest {
        Harvest { left: wanted, groups: 1 }
    }

    /// Takes out some that can hold together with what is `given`. It takes none only if none can hold.
    pub fn take(&mut self, solver: &mut Solver, given: &[Lit], deadline: Deadline) -> Result<Vec<(usize, Lit)>, Stop> {
        loop {
            let size = self.left.len().div_ceil(self.groups).max(LEAST_GROUP);
            let some = |group: &[(usize, Lit)]| solver.any(group.iter().map(|(_, lit)| *lit));
            let asked: Vec<Lit> = self.left.chunks(size).map(some).collect();
            if !asked.is_empty() && solver.check(&[given, &asked].concat(), deadline)? {
                self.groups = 2 * asked.len();
                return self.take_true(solver);
            } else if asked.len() <= 1 {
                return Ok(Vec::new());
            }
            self.groups = asked.len() / 2;
        }
    }

    fn take_true(&mut self, solver: &mut Solver) -> Result<Vec<(usize, Lit)>, Stop> {
        let truths = self.left.iter().map(|(_, lit)| solver.is_true(*lit)).collect::<Result<Vec<bool>, _>>()?;
        let mut truths = truths.into_iter();
        Ok(self.left.extract_if(.., |_| truths.next() == Some(true)).collect())
    }
}
