//! Widens a blocked cube for as long as it stays blocked: fewer literals, sums of bounds, looser constants.

use super::cube::{Bound, Cube, is_wide, subject};
use super::frames::{Blocked, Frames};
use super::knob;
use crate::ir::{Evaluator, Map, Number, Set, Shape, Sort, System, Term, Var};
use crate::solver::Stop;

pub(super) struct Generaliser {
    /// How often, and how lately, each subject stayed in a lemma.
    activity: Map<Term, f64>,
    increment: f64,
    /// The variables that the source names.
    visible: Set<Var>,
}

fn collect_variables(shape: &Shape, vars: &mut Set<Var>) {
    match shape {
        Shape::Scalar(term) | Shape::Noted(term, _) => vars.extend(term.current_vars()),
        Shape::Parts(parts) => parts.iter().for_each(|(_, part)| collect_variables(part, vars)),
        Shape::Variant { tag, fields } => {
            vars.extend(tag.current_vars());
            fields.iter().flatten().for_each(|field| collect_variables(field, vars));
        }
    }
}

impl Generaliser {
    pub fn new(system: &System) -> Generaliser {
        let mut visible = Set::default();
        system.signals.iter().for_each(|signal| collect_variables(&signal.shape, &mut visible));
        Generaliser { activity: Map::default(), increment: 1.0, visible }
    }

    /// `level` is where the cube must stay blocked. The result is raised as far as it goes.
    pub fn generalise(
        &mut self,
        frames: &mut Frames,
        blocked: Blocked,
        level: usize,
        depth: usize,
    ) -> Result<Blocked, Stop> {
        let mut blocked = self.drop_literals(frames, blocked, level, depth)?;
        if knob("SUM", 1) > 0 {
            while let Some(wider) = self.add_bounds(frames, &blocked, level)? {
                blocked = wider;
            }
        }
        while blocked.level < frames.top()
            && let Some(higher) = frames.try_block(&blocked.cube, blocked.level + 1)?
        {
            blocked = higher;
        }
        if knob("RELAX", 1) > 1 || (knob("RELAX", 1) > 0 && blocked.level == super::frames::FOREVER) {
            blocked = relax_bounds(frames, blocked)?;
        }
        for literal in blocked.cube.literals() {
            *self.activity.entry(subject(*literal)).or_default() += self.increment;
        }
        self.increment *= 1.01;
        if self.increment > 1e100 {
            self.activity.values_mut().for_each(|activity| *activity /= self.increment);
            self.increment = 1.0;
        }
        Ok(blocked)
    }

    fn drop_literals(
        &mut self,
        frames: &mut Frames,
        mut blocked: Blocked,
        level: usize,
        depth: usize,
    ) -> Result<Blocked, Stop> {
        let rank = |literal: &Term| {
            let is_visible = literal.current_vars().iter().all(|var| self.visible.contains(var));
            (is_visible, self.activity.get(&subject(*literal)).map_or(0, |activity| activity.to_bits()))
        };
        let mut order = blocked.cube.literals().to_vec();
        order.sort_by_cached_key(rank);
        let mut needed = Vec::new();
        for literal in order {
            if !blocked.cube.literals().contains(&literal) {
                continue;
            }
            match self.shrink(frames, blocked.cube.filter(|own| own != literal), level, &needed, depth)? {
                Some(wider) => blocked = wider,
                None => needed.push(literal),
            }
        }
        Ok(blocked)
    }

    /// Blocks the cube or a part of it that has the `needed` literals, if need be after blocking what steps into it.
    fn shrink(
        &mut self,
        frames: &mut Frames,
        mut cube: Cube,
        level: usize,
        needed: &[Term],
        depth: usize,
    ) -> Result<Option<Blocked>, Stop> {
        let mut helped = 0;
        loop {
            if frames.apart_from_start(&cube)?.is_some() {
                if let Some(blocked) = frames.try_block(&cube, level)? {
                    return Ok(Some(blocked));
                }
            } else {
                return Ok(None);
            }
            if level == 1 || depth > 0 || knob("CTG", 1) == 0 {
                return Ok(None);
            }
            let state = frames.obstacle()?;
            if helped < knob("CTG", 1) && knob("CTG", 1) < 100 {
                let before = frames.predecessor(&state, &cube)?;
                if let Some(blocked) = frames.attempt(&before, level - 1)? {
                    let lemma = self.generalise(frames, blocked, level - 1, depth + 1)?;
                    frames.add(lemma);
                    helped += 1;
                    continue;
                }
            }
            let mut state = Evaluator::new(&state, None);
            let common = cube.filter(|literal| state.holds(literal) == Ok(true));
            if knob("JOIN", 1) == 0
                || common.len() == cube.len()
                || needed
                    .iter()
                    .any(|literal| cube.literals().contains(literal) && !common.literals().contains(literal))
            {
                return Ok(None);
            }
            (cube, helped) = (common, 0);
        }
    }

    /// Replaces two bounds by a sum of them.
    fn add_bounds(&mut self, frames: &mut Frames, blocked: &Blocked, level: usize) -> Result<Option<Blocked>, Stop> {
        let bounds: Vec<(Term, Bound)> =
            blocked.cube.bounds().filter(|(literal, _)| is_wide(subject(*literal))).collect();
        if bounds.len() > knob("SUMMAX", 6) {
            return Ok(None);
        }
        for (position, (literal, bound)) in bounds.iter().enumerate() {
            for (other_literal, other) in &bounds[..position] {
                let cancelling = cancelling_factor(bound, other);
                if cancelling.is_none() && knob("SUM", 1) < 2 {
                    continue;
                }
                let sum = bound.plus(&cancelling.unwrap_or(Number::ONE), other).literal();
                if sum.as_bool().is_none()
                    && let Some(wider) =
                        frames.attempt(&blocked.cube.replacing(&[*literal, *other_literal], [sum]), level)?
                {
                    return Ok(Some(wider));
                }
            }
        }
        Ok(None)
    }
}

/// The multiple of `other` that cancels a variable of `bound`.
pub(super) fn cancelling_factor(bound: &Bound, other: &Bound) -> Option<Number> {
    let factor = |(term, own): &(Term, Number)| {
        let theirs = other.sum.coefficient(*term);
        (own * &theirs).is_negative().then(|| -(own / theirs))
    };
    bound.sum.monomials().iter().find_map(factor)
}

/// Loosens each bound on integers, by doubling and then bisection.
fn relax_bounds(frames: &mut Frames, mut blocked: Blocked) -> Result<Blocked, Stop> {
    let level = blocked.level.min(frames.top() + 1);
    for (mut literal, bound) in
        blocked.cube.clone().bounds().filter(|(literal, _)| subject(*literal).sort() == Sort::Int)
    {
        let two = Number::from(2i64);
        let (mut good, mut bad) = (Number::ZERO, None::<Number>);
        while blocked.cube.literals().contains(&literal) && is_wide(subject(literal)) {
            let slack = match &bad {
                None => &good * &two + Number::ONE,
                Some(bad) => (&good + bad).div_euclid(&two),
            };
            if slack == good || slack.to_i64().is_none() {
                break;
            }
            let looser = bound.relaxed(&slack).literal();
            match frames.attempt(&blocked.cube.replacing(&[literal], [looser]), level)? {
                Some(wider) if wider.level >= blocked.level => (blocked, literal, good) = (wider, looser, slack),
                _ => bad = Some(slack),
            }
        }
    }
    Ok(blocked)
}
