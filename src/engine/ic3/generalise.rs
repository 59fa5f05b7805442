//! Widens a blocked cube for as long as it stays blocked: fewer literals, sums of bounds, looser constants.
//!
//! Constants are loosened only with cause. Otherwise a timer would get the lemma `count <= k` in each frame `k`, which
//! hides its loop from `drift`, and the search would take as many frames as the delay has ticks.

use super::cube::{Bound, Cube, is_wide};
use super::frames::{Blocked, FOREVER, Frames};
use crate::ir::{Map, Number, Set, Sort, System, Term, Var};
use crate::solver::Stop;

/// In a cube with more bounds than this, there are too many pairs to try their sums.
const MOST_SUMMED: usize = 6;
/// How much more a lemma counts than the one before it.
const RECENCY: f64 = 1.01;

pub(super) struct Generaliser {
    /// How often, and how lately, each subject stayed in a lemma.
    activity: Map<Term, f64>,
    /// The variables that the source names.
    visible: Set<Var>,
}

impl Generaliser {
    pub fn new(system: &System) -> Generaliser {
        let shown = system.signals.iter().flat_map(|signal| signal.shape.terms());
        Generaliser { activity: Map::default(), visible: shown.flat_map(Term::current_vars).collect() }
    }

    /// `level` is where the cube must stay blocked. The result is raised as far as it goes.
    pub fn generalise(&mut self, frames: &mut Frames, blocked: Blocked, level: usize) -> Result<Blocked, Stop> {
        let mut blocked = self.drop_literals(frames, blocked, level)?;
        while let Some(wider) = sum_bounds(frames, &blocked.cube, level)? {
            blocked = wider;
        }
        while blocked.level < frames.top()
            && let Some(higher) = frames.try_block(&blocked.cube, blocked.level + 1)?
        {
            blocked = higher;
        }
        if blocked.level == FOREVER || frames.has_tighter_variant(&blocked) {
            blocked = loosen_bounds(frames, blocked)?;
        }
        self.activity.values_mut().for_each(|activity| *activity /= RECENCY);
        blocked.cube.literals().iter().for_each(|literal| *self.activity.entry(literal.subject()).or_default() += 1.0);
        Ok(blocked)
    }

    /// Literals about hidden variables go first, as users read the lemmas, and then those that seldom matter.
    fn drop_literals(&self, frames: &mut Frames, mut blocked: Blocked, level: usize) -> Result<Blocked, Stop> {
        let mut order = blocked.cube.literals().to_vec();
        order.sort_by_cached_key(|literal| {
            let is_visible = literal.current_vars().iter().all(|var| self.visible.contains(var));
            (is_visible, self.activity.get(&literal.subject()).map_or(0, |activity| activity.to_bits()))
        });
        for literal in order {
            if blocked.cube.literals().contains(&literal)
                && let Some(wider) = frames.attempt(&blocked.cube.filter(|own| own != literal), level)?
            {
                blocked = wider;
            }
        }
        Ok(blocked)
    }
}

/// Replaces two bounds by a sum of them, in which a shared variable cancels if one can.
fn sum_bounds(frames: &mut Frames, cube: &Cube, level: usize) -> Result<Option<Blocked>, Stop> {
    let bounds: Vec<(Term, Bound)> = cube.bounds().filter(|(literal, _)| is_wide(literal.subject())).collect();
    if bounds.len() > MOST_SUMMED {
        return Ok(None);
    }
    for (position, (literal, bound)) in bounds.iter().enumerate() {
        for (other_literal, other) in &bounds[..position] {
            let cancelling = bound.sum.monomials().iter().find_map(|(term, own)| {
                let theirs = other.sum.coefficient(*term);
                (own * &theirs).is_negative().then(|| -(own / theirs))
            });
            let sum = bound.plus(&cancelling.unwrap_or(Number::ONE), other).literal();
            if sum.as_bool().is_none()
                && let Some(wider) = frames.attempt(&cube.replacing(&[*literal, *other_literal], [sum]), level)?
            {
                return Ok(Some(wider));
            }
        }
    }
    Ok(None)
}

/// Loosens each bound on integers, by doubling and then bisection.
fn loosen_bounds(frames: &mut Frames, mut blocked: Blocked) -> Result<Blocked, Stop> {
    let is_count = |(literal, _): &(Term, Bound)| literal.subject().sort() == Sort::Int && is_wide(literal.subject());
    let two = Number::from(2i64);
    for (mut literal, bound) in blocked.cube.clone().bounds().filter(is_count) {
        let (mut enough, mut too_much) = (Number::ZERO, None::<Number>);
        while blocked.cube.literals().contains(&literal) {
            let slack = too_much.as_ref().map_or(&enough * &two + Number::ONE, |end| (&enough + end).div_euclid(&two));
            if slack == enough || slack.to_i64().is_none() {
                break;
            }
            let looser = bound.loosened(&slack).literal();
            match frames.attempt(&blocked.cube.replacing(&[literal], [looser]), blocked.level)? {
                Some(wider) => (blocked, literal, enough) = (wider, looser, slack),
                None => too_much = Some(slack),
            }
        }
    }
    Ok(blocked)
}
