//! Picks out, with one solver for all, the events that are easily seen to be impossible, so that they can be proved
//! together. It proves nothing itself.

use std::rc::Rc;

use super::Unrolling;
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
    let lits = |(at, event): (usize, &Event)| {
        (at, [0, last].map(|frame| run.solver.lit(event.initial | event.state | event.step, frame)))
    };
    let mut left: Vec<(usize, [Lit; 2])> = events.iter().enumerate().map(lits).collect();
    // This many at the front have been found impossible.
    let mut settled = 0;
    while settled < left.len() {
        match drop_possible(&mut run.solver, &mut left, settled, mesh, deadline) {
            Ok(false) => settled = if mesh == Mesh::Coarse { settled + 1 } else { left.len() },
            Ok(true) => {}
            Err(_) => left.truncate(settled),
        }
    }
    left.into_iter().map(|(at, _)| at).collect()
}

/// Asks for the event at `next`, or under induction for any, and drops all that happen with it.
fn drop_possible(
    solver: &mut Solver,
    left: &mut Vec<(usize, [Lit; 2])>,
    next: usize,
    mesh: Mesh,
    deadline: Deadline,
) -> Result<bool, Stop> {
    let asked = match mesh {
        Mesh::Coarse => vec![left[next].1[1]],
        Mesh::Inductive => {
            let some = solver.any(left.iter().map(|(_, [_, now])| *now));
            left.iter().map(|(_, [before, _])| !*before).chain([some]).collect()
        }
    };
    if !solver.check(&asked, deadline)? {
        return Ok(false);
    }
    for entry @ (_, [_, now]) in left.split_off(next) {
        left.extend((!solver.is_true(now)?).then_some(entry));
    }
    Ok(true)
}
