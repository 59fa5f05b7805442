//! Bounded search for a run that meets many events.
//!
//! At each depth it takes as many of the open events as will go together, binds the run to them there, and goes one
//! step deeper. What is not bound stays free, so a later event can still choose an earlier value. An event is bound
//! to its step and not to the run as a whole, since fitting n events into fewer steps is a pigeonhole problem.

use std::rc::Rc;
use std::time::Duration;

use super::Unrolling;
use crate::ir::{Event, Interval, Role, Set, Sort, Term, Trace, Var};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

/// A run that can be resumed is handed over after this many steps, which keeps the questions small.
const WINDOW: usize = 8;
/// Or after this many that have met nothing new.
const IDLE_STEPS: usize = 2;
/// The first bound on the size of an input.
const MODEST: i64 = 100;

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
    let Itinerary { events, horizon, patience, is_resumed, can_resume } = itinerary;
    let mut run = Unrolling::from_initial(machine);
    let (mut open, mut best): (Vec<usize>, Option<Leg>) = ((0..events.len()).collect(), None);
    let mut modesty = Modesty::new(machine);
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
            modesty.cover(frame);
        }
        let Ok(mut met) = bind_most(&mut run.solver, wanted, deadline) else { return best };
        if !met.is_empty() {
            let Ok(true) = modesty.solve(&mut run.solver, deadline) else { return best };
            let Ok(trace) = run.trace() else { return best };
            open.retain(|at| !met.contains(at));
            met.extend(best.into_iter().flat_map(|earlier| earlier.met));
            best = Some(Leg { trace, met });
        }
        let idle = frame - best.as_ref().map_or(0, |leg| leg.trace.steps());
        let is_due = can_resume && best.is_some() && (frame >= WINDOW || idle >= IDLE_STEPS);
        if open.is_empty() || idle >= horizon || is_due {
            return best;
        }
        run.extend();
    }
}

/// Takes out some of `wanted` that can hold together. It takes none only if none can hold.
fn take_some(
    solver: &mut Solver,
    wanted: &mut Vec<(usize, Lit)>,
    deadline: Deadline,
) -> Result<Vec<(usize, Lit)>, Stop> {
    let some = solver.any(wanted.iter().map(|(_, lit)| *lit));
    if !solver.check(&[some], deadline)? {
        return Ok(Vec::new());
    }
    let mut truths = wanted.iter().map(|(_, lit)| solver.is_true(*lit)).collect::<Result<Vec<bool>, _>>()?.into_iter();
    Ok(wanted.extract_if(.., |_| truths.next() == Some(true)).collect())
}

/// Asserts some of `wanted`, to which no other could be added in time.
fn bind_most(solver: &mut Solver, mut wanted: Vec<(usize, Lit)>, deadline: Deadline) -> Result<Vec<usize>, Stop> {
    let (mut taken, mut met) = (take_some(solver, &mut wanted, deadline)?, Vec::new());
    while !taken.is_empty() {
        taken.iter().for_each(|(_, lit)| solver.assert_lit(*lit));
        met.extend(taken.into_iter().map(|(at, _)| at));
        // The checks that read the run need some of the time.
        let share = deadline.remaining().map_or(deadline, |left| Deadline::after(left / 3));
        taken = take_some(solver, &mut wanted, share).unwrap_or_default();
    }
    Ok(met)
}

/// Bounds on the size of the integer inputs. A solver likes the ends of a range, such as a cycle time of 24 days.
struct Modesty {
    inputs: Vec<Var>,
    /// For an input at a frame, the bound that has not failed yet.
    bounds: Vec<(Var, usize, i64)>,
}

impl Modesty {
    fn new(machine: &Machine) -> Modesty {
        let is_wide = |var: &Var| var.sort() == Sort::Int && !Interval::new(-MODEST, MODEST).includes(var.range());
        Modesty { inputs: machine.system.with_role(Role::Input).filter(is_wide).collect(), bounds: Vec::new() }
    }

    fn cover(&mut self, frame: usize) {
        self.bounds.extend(self.inputs.iter().map(|var| (*var, frame, MODEST)));
    }

    /// Finds a model of the assertions within the bounds, and widens those that stand in the way.
    fn solve(&mut self, solver: &mut Solver, deadline: Deadline) -> Result<bool, Stop> {
        let share = deadline.remaining().map_or(deadline, |left| Deadline::after(left / 4));
        while !self.bounds.is_empty() {
            let within = |(var, frame, bound): &(Var, usize, i64)| {
                solver.lit(Interval::new(-bound, *bound).holds_of(Term::var(*var)), *frame)
            };
            let lits: Vec<Lit> = self.bounds.iter().map(within).collect();
            let core: Set<Lit> = match solver.check(&lits, share) {
                Ok(true) => return Ok(true),
                Ok(false) => solver.core().collect(),
                Err(_) => Set::default(),
            };
            let mut in_core = lits.iter().map(|lit| core.contains(lit));
            self.bounds.retain_mut(|(.., bound)| {
                *bound *= if in_core.next() == Some(true) { 10 } else { 1 };
                *bound <= i32::MAX.into() && !core.is_empty()
            });
        }
        solver.check(&[], deadline)
    }
}
