//! Bounded search for a run that meets many events.
//!
//! At each depth it takes as many of the open events as will go together, binds the run to them there, and goes one
//! step deeper. What is not bound stays free, so a later event can still choose an earlier value. An event is bound
//! to its step and not to the run as a whole, since fitting n events into fewer steps is a pigeonhole problem.

use std::rc::Rc;
use std::time::Duration;

use super::Unrolling;
use super::filler::Filler;
use super::harvest::{Wanted, take_some};
use crate::ir::{Event, State, Trace};
use crate::solver::{Deadline, Solver, Stop};
use crate::transform::{Machine, independent_parts};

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
    /// For the questions to one part at one depth.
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

/// The search in one independent part of the machine.
struct Part {
    run: Unrolling,
    filler: Filler,
    /// The positions of its events that are not met yet.
    open: Vec<usize>,
}

/// `None` if no event lies within the horizon, or none was found in time.
pub fn tour(machine: &Rc<Machine>, itinerary: Itinerary, deadline: Deadline) -> Option<Leg> {
    let Itinerary { events, horizon, patience, is_resumed, can_resume } = itinerary;
    let part = |(machine, open): (Rc<Machine>, Vec<usize>)| {
        let filler = Filler::new(&machine, &Vec::from_iter(open.iter().map(|at| events[*at])));
        Part { run: Unrolling::from_initial(&machine), filler, open }
    };
    let mut parts: Vec<Part> = independent_parts(machine, events).into_iter().map(part).collect();
    let (mut states, mut met) = (Vec::<State>::new(), Vec::new());
    for frame in 0.. {
        let within_patience = || deadline.earlier(Deadline::after(patience));
        if frame > 0 || !is_resumed {
            let Ok(more) = advance(&mut parts, events, within_patience) else { break };
            if let Some((run, new)) = more {
                states = run;
                met.extend(new);
            }
        }
        let idle = frame - states.len().saturating_sub(1);
        let is_due = can_resume && !met.is_empty() && (frame >= WINDOW || idle >= IDLE_STEPS);
        if met.len() == events.len() || idle >= horizon || is_due {
            break;
        }
        parts.iter_mut().for_each(|part| part.run.extend());
    }
    machine.complete(&mut states, true).ok().filter(|()| !met.is_empty())?;
    Some(Leg { trace: Trace { states, ..Trace::default() }, met })
}

/// The free values of a run, and the events that it meets in its last frame.
type Progress = (Vec<State>, Vec<usize>);

/// `None` if no open event can happen in the last frame.
fn advance(parts: &mut [Part], events: &[Event], deadline: impl Fn() -> Deadline) -> Result<Option<Progress>, Stop> {
    let (frame, mut met) = (parts[0].run.steps(), Vec::new());
    for Part { run: Unrolling { solver, .. }, filler, open } in parts.iter_mut() {
        let happens = |at: &usize| {
            let Event { initial, state, step } = events[*at];
            let entry = frame.checked_sub(1).map_or((initial, 0), |before| (step, before));
            let ways = [solver.lit(entry.0, entry.1), solver.lit(state, frame)];
            (*at, solver.any(ways))
        };
        let wanted = open.iter().map(happens).collect();
        filler.cover(frame);
        let own = bind_most(solver, wanted, deadline())?;
        open.retain(|at| !own.contains(at));
        met.extend(own);
    }
    if met.is_empty() {
        return Ok(None);
    }
    let mut states = vec![State::default(); frame + 1];
    for Part { run, filler, .. } in parts {
        if !filler.solve(&mut run.solver, deadline())? {
            return Err(Stop::GaveUp("a part of the model has no run of this length".into()));
        }
        states.iter_mut().zip(run.free_values()?).for_each(|(state, own)| state.extend(own));
    }
    Ok(Some((states, met)))
}

/// Asserts some of `wanted`, to which no other could be added in time.
fn bind_most(solver: &mut Solver, mut wanted: Wanted, deadline: Deadline) -> Result<Vec<usize>, Stop> {
    let (mut taken, mut met) = (take_some(solver, &mut wanted, (&[], 1), deadline)?, Vec::new());
    while !taken.is_empty() {
        taken.iter().for_each(|(_, lit)| solver.assert_lit(*lit));
        met.extend(taken.into_iter().map(|(at, _)| at));
        // The checks that read the run need some of the time.
        taken = take_some(solver, &mut wanted, (&[], 1), deadline.share(3)).unwrap_or_default();
    }
    Ok(met)
}
