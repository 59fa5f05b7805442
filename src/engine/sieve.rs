//! Picks out, with one solver for all, the events that are easily seen to be impossible, so that they can be proved
//! together. It proves nothing itself.

use std::rc::Rc;

use super::Unrolling;
use super::harvest::Harvest;
use crate::ir::{Event, Term};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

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
    let (mut run, last) = (Unrolling::from_anywhere(machine), usize::from(mesh == Mesh::Inductive));
    (0..2 * last).for_each(|_| run.extend());
    (0..=last).for_each(|frame| run.solver.assert_all(known, frame));
    let mut lits = |frame| -> Vec<(usize, Lit)> {
        events.iter().map(|event| run.solver.lit(event.initial | event.state | event.step, frame)).enumerate().collect()
    };
    let (before, now) = (lits(0), lits(last));
    let dead = match mesh {
        Mesh::Coarse => never(&mut run.solver, now, deadline),
        Mesh::Inductive => never_first(&mut run.solver, &before, now, deadline).unwrap_or_default(),
    };
    dead.into_iter().map(|(at, _)| at).collect()
}

/// Those that cannot hold. If that is too hard to tell of all at once, they are asked for one by one.
fn never(solver: &mut Solver, wanted: Vec<(usize, Lit)>, deadline: Deadline) -> Vec<(usize, Lit)> {
    let (mut harvest, share) = (Harvest::new(wanted), deadline.share(2));
    loop {
        match harvest.take(solver, &[], share) {
            Ok(taken) if taken.is_empty() => return harvest.left,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    harvest.left.retain(|(_, lit)| solver.check(&[*lit], deadline) == Ok(false));
    harvest.left
}

/// The most of `now` of which none can hold unless one of them held `before`.
fn never_first(
    solver: &mut Solver,
    before: &[(usize, Lit)],
    now: Vec<(usize, Lit)>,
    deadline: Deadline,
) -> Result<Vec<(usize, Lit)>, Stop> {
    let mut harvest = Harvest::new(now);
    loop {
        let hypothesis: Vec<Lit> = harvest.left.iter().map(|(at, _)| !before[*at].1).collect();
        if harvest.take(solver, &hypothesis, deadline)?.is_empty() {
            return Ok(harvest.left);
        }
    }
}
