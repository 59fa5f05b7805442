//! Bounded search for a run that meets many events.
//!
//! At each depth it takes as many of the open events as will go together, binds the run to them there, and goes one
//! step deeper. What is not bound stays free, so a later event can still choose an earlier value. An event is bound
//! to its step and not to the run as a whole, since fitting n events into fewer steps is a pigeonhole problem.

use std::rc::Rc;
use std::time::Duration;

use super::Unrolling;
use super::filler::Filler;
use super::harvest::Harvest;
use crate::ir::{Event, Trace};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

/// A run that can be resumed is handed over after this many steps, which keeps the questions small.
const WINDOW: usize = 8;
/// Or after this many that have met nothing new.
const IDLE_STEPS: usize = 2;

#[derive(Clone, Copy)]
pub struct Itinerary<'a> {
    /// Over the machine.
    pub events: &'a [Event],
    /// The most steps from one event to the next.
    pub horizon: usize,
    /// For the questions at one depth.
    pub patience: Duration,
    /// The machine starts where an earlier run has ended, so its first state meets nothing new.
    pub is_resumed: bool,
    pub can_resume: bool,
}

pub struct Leg {
    pub trace: Trace,
    /// The positions of the events that it is claimed to meet. Never empty.
    pub met: Vec<usize>,
}

/// `None` if no event lies within the horizon, or none was found in time.
pub fn tour(machine: &Rc<Machine>, itinerary: Itinerary, deadline: Deadline) -> Option<Leg> {
    let mut leg = search(machine, itinerary, deadline)?;
    machine.complete(&mut leg.trace.states, true).ok().map(|()| leg)
}

/// The states of its leg hold only the free values.
fn search(machine: &Rc<Machine>, itinerary: Itinerary, deadline: Deadline) -> Option<Leg> {
    let Itinerary { events, horizon, patience, is_resumed, can_resume } = itinerary;
    let mut run = Unrolling::from_initial(machine);
    let (mut open, mut best): (Vec<usize>, Option<Leg>) = ((0..events.len()).collect(), None);
    let mut filler = Filler::new(machine, events);
    loop {
        let (frame, deadline) = (run.steps(), deadline.earlier(Deadline::after(patience)));
        let happens = |at: &usize| {
            let Event { initial, state, step } = events[*at];
            let entry = frame.checked_sub(1).map_or((initial, 0), |before| (step, before));
            let ways = [run.solver.lit(entry.0, entry.1), run.solver.lit(state, frame)];
            (*at, run.solver.any(ways))
        };
        let wanted = open.iter().filter(|_| frame > 0 || !is_resumed).map(happens).collect();
        if frame > 0 || !is_resumed {
            filler.cover(frame);
        }
        let Ok(mut met) = bind_most(&mut run.solver, wanted, deadline) else { return best };
        if !met.is_empty() {
            let Ok(true) = filler.solve(&mut run.solver, deadline) else { return best };
            let Ok(states) = run.free_values() else { return best };
            met.sort_unstable();
            open.retain(|at| met.binary_search(at).is_err());
            met.extend(best.into_iter().flat_map(|earlier| earlier.met));
            best = Some(Leg { trace: Trace { states, ..Trace::default() }, met });
        }
        let idle = frame - best.as_ref().map_or(0, |leg| leg.trace.steps());
        let is_due = can_resume && best.is_some() && (frame >= WINDOW || idle >= IDLE_STEPS);
        if open.is_empty() || idle >= horizon || is_due {
            return best;
        }
        run.extend();
    }
}

/// Asserts some of `wanted`, to which no other could be added in time.
fn bind_most(solver: &mut Solver, wanted: Vec<(usize, Lit)>, deadline: Deadline) -> Result<Vec<usize>, Stop> {
    let mut harvest = Harvest::new(wanted);
    let (mut taken, mut met) = (harvest.take(solver, &[], deadline)?, Vec::new());
    while !taken.is_empty() {
        taken.iter().for_each(|(_, lit)| solver.assert_lit(*lit));
        met.extend(taken.into_iter().map(|(at, _)| at));
        // The checks that read the run need some of the time.
        taken = harvest.take(solver, &[], deadline.share(3)).unwrap_or_default();
    }
    Ok(met)
}
