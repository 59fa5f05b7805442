//! Picks out the events that are easily seen to be impossible, so that they can be proved together.
//! It proves nothing itself.

use std::rc::Rc;

use super::Unrolling;
use super::harvest::{Wanted, take_some};
use crate::ir::{Event, Map, Term};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::{Machine, independent_parts};

/// A smaller group is too likely to have no event that can happen.
const LEAST_GROUP: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mesh {
    /// An event cannot happen in, or on leaving, any state that meets the known invariants.
    Coarse,
    /// None of them can happen after a step on which none did. The base case is not looked at.
    Inductive,
}

/// Their positions. `known` are invariants.
pub fn impossible(
    (machine, known): (&Rc<Machine>, &[Term]),
    events: &[Event],
    mesh: Mesh,
    deadline: Deadline,
) -> Vec<usize> {
    let last = usize::from(mesh == Mesh::Inductive);
    let sift = |(part, own): (Rc<Machine>, Vec<usize>)| {
        let Unrolling { mut solver, .. } = Unrolling::from_anywhere(&part).extended(2 * last);
        (0..=last).for_each(|frame| solver.assert_all(known, frame));
        let happens = |at: usize| events[at].initial | events[at].state | events[at].step;
        let [before, now] =
            [0, last].map(|frame| Vec::from_iter(own.iter().map(|at| (*at, solver.lit(happens(*at), frame)))));
        match mesh {
            Mesh::Coarse => never(&mut solver, now, deadline),
            Mesh::Inductive => never_first(&mut solver, before, now, deadline).unwrap_or_default(),
        }
    };
    let parts = independent_parts(machine, events).into_iter().filter(|(_, own)| !own.is_empty());
    parts.flat_map(sift).map(|(at, _)| at).collect()
}

/// Those that cannot hold. The groups are halved for as long as each has one that can. If all at once are too hard,
/// they are asked for one by one.
fn never(solver: &mut Solver, mut left: Wanted, deadline: Deadline) -> Wanted {
    let (mut groups, share) = (1, deadline.share(2));
    while let Ok(taken) = take_some(solver, &mut left, (&[], groups), share) {
        groups = match taken.is_empty() {
            true if groups == 1 => return left,
            true => groups / 2,
            false => (2 * groups).min(left.len() / LEAST_GROUP).max(1),
        };
    }
    left.retain(|(_, lit)| solver.check(&[*lit], deadline) == Ok(false));
    left
}

/// The most of `now` of which none can hold unless one of them held `before`.
fn never_first(solver: &mut Solver, before: Wanted, mut now: Wanted, deadline: Deadline) -> Result<Wanted, Stop> {
    let before: Map<usize, Lit> = before.into_iter().collect();
    loop {
        let hypothesis: Vec<Lit> = now.iter().map(|(at, _)| !before[at]).collect();
        if take_some(solver, &mut now, (&hypothesis, 1), deadline)?.is_empty() {
            return Ok(now);
        }
    }
}
