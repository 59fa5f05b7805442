//! Sets of steps of a run, as ranges, so that the cost of an operator does not depend on its bound.
//!
//! On a lasso a set repeats with the loop, but perhaps only from some later step: looking back delays the repetition.

use std::ops::Range;

use crate::ir::EvalError;

/// The most ranges that unrolling a loop may yield.
const MOST_RANGES: usize = 1 << 23;

/// In order, none empty, and no two touching.
type Ranges = Vec<Range<usize>>;

#[derive(Clone)]
pub struct Signal {
    /// Covers the steps before `stem + period`.
    ranges: Ranges,
    stem: usize,
    /// From `stem` on the set repeats with this period. If it is zero, the run ends before `stem`.
    period: usize,
}

impl Signal {
    /// `ranges` are in the order of their starts, and may overlap or go too far.
    pub fn new(ranges: impl IntoIterator<Item = Range<usize>>, stem: usize, period: usize) -> Signal {
        Signal { ranges: merged(ranges, stem + period), stem, period }
    }

    pub fn contains(&self, step: usize) -> bool {
        containing(&self.ranges, step).is_some()
    }

    /// Looks no further than where the set begins to repeat itself.
    pub fn first_from(&self, step: usize) -> Option<usize> {
        self.ranges.iter().find(|range| range.end > step).map(|range| range.start.max(step))
    }

    pub fn or(&self, other: &Signal) -> Result<Signal, EvalError> {
        let stem = self.stem.max(other.stem);
        let mut ranges = [self.before(stem + self.period)?, other.before(stem + self.period)?].concat();
        ranges.sort_by_key(|range| range.start);
        Ok(Signal::new(ranges, stem, self.period))
    }

    pub fn and(&self, other: &Signal) -> Result<Signal, EvalError> {
        Ok(self.complement().or(&other.complement())?.complement())
    }

    pub fn complement(&self) -> Signal {
        let starts = [0].into_iter().chain(self.ranges.iter().map(|range| range.end));
        let ends = self.ranges.iter().map(|range| range.start).chain([usize::MAX]);
        Signal::new(starts.zip(ends).map(|(start, end)| start..end), self.stem, self.period)
    }

    /// The steps that are `steps` ahead of a member.
    pub fn later(&self, steps: usize) -> Result<Signal, EvalError> {
        let stem = self.stem_after(self.stem, steps)?;
        let shifted =
            self.ranges.iter().map(|range| range.start.saturating_add(steps)..range.end.saturating_add(steps));
        Ok(Signal::new(shifted, stem, self.period))
    }

    /// The steps from which a member is `steps` ahead.
    pub fn earlier(&self, steps: usize) -> Result<Signal, EvalError> {
        let steps = match steps.checked_sub(self.stem) {
            Some(beyond) => self.stem + beyond.checked_rem(self.period).unwrap_or(0),
            None => steps,
        };
        let ranges = self.before(self.stem + self.period + steps)?.into_iter();
        let shifted = ranges.map(|range| range.start.saturating_sub(steps)..range.end.saturating_sub(steps));
        Ok(Signal::new(shifted, self.stem, self.period))
    }

    /// The steps from which members lead to a `goal`, within `reach` steps if that is given.
    pub fn until(&self, goal: &Signal, reach: Option<usize>) -> Result<Signal, EvalError> {
        let stem = self.stem.max(goal.stem);
        let meanwhile = self.before(stem + 2 * self.period)?;
        let approach = |goal: Range<usize>| {
            let run = goal.start.checked_sub(1).and_then(|step| containing(&meanwhile, step));
            let nearest = reach.map_or(0, |reach| goal.start.saturating_sub(reach));
            run.map_or(goal.start, |run| run.start.max(nearest))..goal.end
        };
        Ok(Signal::new(goal.before(stem + 2 * self.period)?.into_iter().map(approach), stem, self.period))
    }

    /// The members that are followed by `reach` more, or by members for ever.
    pub fn lasting(&self, reach: Option<usize>) -> Result<Signal, EvalError> {
        let horizon = self.stem + 2 * self.period;
        let shorten = |run: Range<usize>| match reach {
            _ if self.period > 0 && run.end == horizon => run,
            Some(reach) => run.start..run.end.saturating_sub(reach),
            None => run.start..run.start,
        };
        Ok(Signal::new(self.before(horizon)?.into_iter().map(shorten), self.stem, self.period))
    }

    /// The steps to which members lead from an `origin`, within `reach` steps if that is given.
    pub fn since(&self, origin: &Signal, reach: Option<usize>) -> Result<Signal, EvalError> {
        let settled = self.stem.max(origin.stem) + self.period;
        // An origin in the loop comes again within a period.
        let recurs = origin.ranges.last().is_some_and(|last| last.end > origin.stem);
        let stem = self.stem_after(settled, if recurs { 0 } else { reach.unwrap_or(0) })?;
        let meanwhile = self.before(stem + self.period)?;
        let carry = |origin: Range<usize>| {
            let farthest = reach.map_or(usize::MAX, |reach| origin.end.saturating_add(reach));
            origin.start..containing(&meanwhile, origin.end).map_or(origin.end, |run| run.end.min(farthest))
        };
        Ok(Signal::new(origin.before(stem + self.period)?.into_iter().map(carry), stem, self.period))
    }

    /// Where a set repeats that looks `steps` back at one that repeats from `stem`.
    fn stem_after(&self, stem: usize, steps: usize) -> Result<usize, EvalError> {
        let later = if self.period == 0 { stem } else { stem.saturating_add(steps) };
        if later < usize::MAX / 8 { Ok(later) } else { Err(EvalError::Irregular) }
    }

    /// The members before `end`.
    fn before(&self, end: usize) -> Result<Ranges, EvalError> {
        let round = self.ranges.iter().filter(|range| range.end > self.stem);
        let round: Ranges = round.map(|range| range.start.max(self.stem)..range.end).collect();
        let mut ranges = self.ranges.clone();
        if round.first().is_some_and(|first| first.len() == self.period) {
            ranges.push(self.stem..end);
        } else if !round.is_empty() {
            let rounds = end.saturating_sub(self.stem).div_ceil(self.period);
            if rounds.saturating_mul(round.len()) > MOST_RANGES {
                return Err(EvalError::Irregular);
            }
            let shifted = |by: usize| round.iter().map(move |range| range.start + by..range.end + by);
            ranges.extend((1..rounds).flat_map(|count| shifted(count * self.period)));
        }
        Ok(merged(ranges, end))
    }
}

fn merged(ranges: impl IntoIterator<Item = Range<usize>>, end: usize) -> Ranges {
    let mut merged = Ranges::new();
    for range in ranges.into_iter().map(|range| range.start..range.end.min(end)).filter(|range| !range.is_empty()) {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

fn containing(ranges: &[Range<usize>], step: usize) -> Option<&Range<usize>> {
    ranges.get(ranges.partition_point(|range| range.end <= step)).filter(|range| range.start <= step)
}
