//! A step by all the parts. Each part is a pass over the set, so they are united as the search grows, into
//! relations whose size is in proportion to the work that the passes have taken.

use super::clusters::in_rounds;
use super::relation::Frames;
use super::{Model, Part};
use crate::solver::bits::Algebra;
use crate::solver::cudd::{Bdd, Exhausted};

/// The work before the first try. Each later one waits for four times as much.
const FIRST_WORK: u64 = 20_000;
/// A union may have a node for so much work, within these bounds.
const WORK_A_NODE: u64 = 8;
const NODES: std::ops::RangeInclusive<u64> = 10_000..=100_000;

#[derive(Clone, Default)]
pub(super) struct Whole {
    /// Fewer parts with the same union.
    united: Option<Vec<Part>>,
    work: u64,
    work_at_last_try: u64,
}

impl Model {
    /// The union of what `step` gives for each part.
    pub(super) fn by_all_parts(&self, step: impl Fn(&Part) -> Bdd) -> Bdd {
        let (manager, whole) = (&self.space.manager, &mut *self.whole.borrow_mut());
        if self.parts.len() > 1 && whole.work > FIRST_WORK.max(4 * whole.work_at_last_try) {
            let limit = (whole.work / WORK_A_NODE).clamp(*NODES.start(), *NODES.end());
            // A failure is not lost: it poisons all that follows.
            whole.united = self.united(whole.united.as_ref().unwrap_or(&self.parts), limit as usize).ok();
            whole.work_at_last_try = whole.work;
        }
        let before = manager.work();
        let states = manager.any(&Vec::from_iter(whole.united.as_ref().unwrap_or(&self.parts).iter().map(step)));
        whole.work += manager.work() - before;
        states
    }

    fn united(&self, parts: &[Part], limit: usize) -> Result<Vec<Part>, Exhausted> {
        let frames = Frames { space: &self.space, wanted: true };
        let united =
            in_rounds(parts.iter().map(Part::alternative).collect(), |left, right| left.union(right, frames, limit));
        if united.len() == parts.len() {
            return Ok(parts.to_vec());
        }
        let state = self.state.iter().copied().collect();
        united.into_iter().map(|alternative| Part::new(&self.space, alternative, &state, &[])).collect()
    }
}
