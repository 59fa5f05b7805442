//! Loop acceleration: counterexamples, and proofs, whose cost does not grow with the delays.
//!
//! Two kinds of search take turns, each for cycles of growing length. One unrolls forward, with steps that may repeat.
//! The other goes backward from the bad states. Only that one can close, and so show that the invariant holds, or
//! that a trace is a shortest: a path with more distinct steps may well have fewer transitions.

mod backward;
mod dynamics;
mod path;
mod pruning;
mod slopes;
mod steady;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::time::{Duration, Instant};

pub(super) use dynamics::Dynamics;
pub(super) use path::Path;

use super::{Budget, Claim, Engine, Goal};
use crate::ir::{Proof, Stretch, Term, Trace};
use crate::solver::{Deadline, Stop};
use backward::Backward;

/// The lengths up to which cycles are tried, each with its share of the time.
pub(super) const PERIODS: [(usize, u32); 3] = [(1, 8), (2, 2), (4, 1)];
/// A search is charged this before its first question, so that the likely ones go first.
const ENTRY_FEE: Duration = Duration::from_millis(5);
/// One question may take this long, or as long as all those of its search before.
const LEAST_SLICE: Duration = Duration::from_millis(100);
const MOST_DEPTH: usize = 400;
/// From this bound on the backward search is worth a try even on short delays, since it may close.
const HUGE_BOUND: usize = 1000;
/// Unless the goal is bounded, this many questions, or this long, go into showing that a trace is a shortest.
const POLISH_QUESTIONS: usize = 600;
const POLISH_TIME: Duration = Duration::from_secs(3);

/// The time to shorten one trace. It is not cut short with the engine's turn, as the work would be lost.
fn shortening() -> Deadline {
    Deadline::after(Duration::from_secs(2))
}

enum Progress {
    Going,
    /// A violation within the limit.
    Found(Trace),
    /// There is none.
    Closed,
    /// The part of the machine that was followed has one, but the whole may not.
    Spurious,
}

enum Search {
    Forward(Option<Box<Path>>),
    /// `whole` is set once the cone has proved too coarse.
    Backward {
        search: Option<Box<Backward>>,
        whole: bool,
    },
}

struct Lane {
    search: Search,
    /// The longest cycle.
    period: usize,
    share: u32,
    spent: Duration,
}

impl Lane {
    fn forward(period: usize, share: u32) -> Lane {
        Lane { search: Search::Forward(None), period, share, spent: ENTRY_FEE }
    }

    fn backward(period: usize, share: u32) -> Lane {
        Lane { search: Search::Backward { search: None, whole: false }, ..Lane::forward(period, share) }
    }
}

/// What has been spent since there is a trace.
#[derive(Default)]
struct Polish {
    questions: usize,
    time: Duration,
}

pub struct Acceleration {
    goal: Goal,
    whole: Rc<Dynamics>,
    cone: Rc<Dynamics>,
    lanes: Vec<Lane>,
    best: Option<Trace>,
    polish: Polish,
}

impl Acceleration {
    /// A smaller bound is left to plain unrolling.
    pub const LEAST_BOUND: usize = 64;

    /// `None` if no counter has far to go, and the bound is not huge.
    pub fn new(goal: &Goal) -> Option<Acceleration> {
        let is_deep = goal.max_depth >= if goal.bounded { Acceleration::LEAST_BOUND } else { 1 };
        let is_beyond_unrolling = goal.bounded && goal.max_depth >= HUGE_BOUND;
        let cone = is_deep.then(|| Dynamics::cone(goal));
        let cone = cone.filter(|cone| is_beyond_unrolling || cone.has_long_waits(goal.invariant))?;
        let lanes = PERIODS.into_iter().flat_map(|(period, share)| {
            // Other engines can prove the invariant too, but only these can find a deep violation.
            [Lane::forward(period, 3 * share), Lane::backward(period, share)]
        });
        let (whole, polish) = (Dynamics::whole(&goal.machine), Default::default());
        Some(Acceleration { goal: goal.clone(), whole, cone, lanes: lanes.collect(), best: None, polish })
    }

    /// A violation that was found before time ran out. It may not be a shortest.
    pub fn into_trace(self) -> Option<Trace> {
        self.best
    }

    /// The most steps of a violation that is still of interest.
    fn limit(&self) -> Option<usize> {
        self.best.as_ref().map(|trace| trace.steps() - 1).or(self.goal.bounded.then_some(self.goal.max_depth))
    }

    fn advance(&mut self, position: usize, deadline: Deadline) -> Result<Progress, Stop> {
        let (limit, bad) = (self.limit(), !self.goal.invariant);
        let Lane { search, period, .. } = &mut self.lanes[position];
        match search {
            Search::Forward(path) => {
                let path = path.get_or_insert_with(|| Box::new(Path::from_initial(&self.whole)));
                unroll(path, bad, *period, limit, deadline)
            }
            Search::Backward { search, whole } => {
                let search = search.get_or_insert_with(|| {
                    let mut search =
                        Backward::new(&self.whole, if *whole { &self.whole } else { &self.cone }, bad, *period, limit);
                    search.assume(&self.goal.known);
                    Box::new(search)
                });
                search.advance(limit, self.best.as_ref(), deadline)
            }
        }
    }

    fn take_in(&mut self, lemmas: Vec<Term>) {
        for lane in &mut self.lanes {
            if let Search::Backward { search: Some(search), .. } = &mut lane.search {
                search.assume(&lemmas);
            }
        }
        self.goal.known.extend(lemmas);
    }

    /// From now on only shorter traces count. Most time goes backward, with cycles as long as this trace has.
    fn keep(&mut self, trace: Trace) {
        if self.best.is_none() {
            let needed = trace.stretches.iter().map(Stretch::period).max().unwrap_or(1);
            let is_useful = |period: usize| period >= needed && (self.goal.bounded || period < 2 * needed);
            self.lanes.retain(|lane| matches!(lane.search, Search::Forward(_)) && is_useful(lane.period));
            self.lanes.iter_mut().for_each(|lane| lane.spent = ENTRY_FEE);
            let periods = PERIODS.into_iter().filter(|(period, _)| is_useful(*period));
            self.lanes.extend(periods.map(|(period, share)| Lane::backward(period, 24 * share)));
        }
        self.best = Some(trace);
    }

    /// Starts a backward search again on the whole machine, or ends it if that has been tried.
    fn widen(&mut self, position: usize) {
        match &mut self.lanes[position].search {
            Search::Backward { search, whole } if !*whole && self.cone.vars.len() < self.whole.vars.len() => {
                (*search, *whole) = (None, true);
            }
            _ => _ = self.lanes.remove(position),
        }
    }

    fn conclude(&mut self, position: usize) -> Claim {
        match (self.best.take(), &self.lanes[position].search) {
            (Some(trace), _) => Claim::Fails { trace, shortest: true },
            (None, Search::Backward { search: Some(search), .. }) if !self.goal.bounded => {
                Claim::Holds(Proof { lemmas: search.lemmas(), k: 1, acyclic: false })
            }
            (None, _) => Claim::SafeUpTo(self.goal.max_depth),
        }
    }

    fn next_lane(&self) -> Option<usize> {
        let is_weary =
            !self.goal.bounded && (self.polish.questions >= POLISH_QUESTIONS || self.polish.time >= POLISH_TIME);
        (0..self.lanes.len()).filter(|_| !is_weary).min_by_key(|at| self.lanes[*at].spent / self.lanes[*at].share)
    }
}

/// Asks for a violation at the path's end, and lays out one more step if there is none.
fn unroll(
    path: &mut Path,
    bad: Term,
    period: usize,
    limit: Option<usize>,
    deadline: Deadline,
) -> Result<Progress, Stop> {
    let violates = path.at_end(bad);
    let within_limit = Term::all(limit.map(|limit| path.length.at_most(Term::number(limit))));
    if let Some(model) = path.solve(violates & within_limit, &[], deadline)? {
        return path.shorten(violates, model, shortening()).map(Progress::Found);
    }
    if limit.is_some_and(|limit| path.depth() >= limit) {
        return Ok(Progress::Closed);
    }
    if path.depth() == MOST_DEPTH {
        return Err(Stop::GaveUp(String::new()));
    }
    path.extend(1..=period);
    path.forbid_empty_repeats();
    Ok(Progress::Going)
}

impl Engine for Acceleration {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        let mut reason = String::new();
        while let Some(position) = self.next_lane() {
            // No peer can better a long trace, so it is finished now and not after their turns.
            let is_finishing = !self.goal.bounded && self.limit() >= Some(Acceleration::LEAST_BOUND);
            let deadline = if is_finishing {
                Deadline::after(POLISH_TIME.saturating_sub(self.polish.time))
            } else {
                budget.deadline
            };
            if !is_finishing {
                deadline.check()?;
            }
            self.take_in(budget.received());
            let (start, slice) = (Instant::now(), LEAST_SLICE.max(self.lanes[position].spent));
            let progress = self.advance(position, deadline.earlier(Deadline::after(slice)));
            self.lanes[position].spent += start.elapsed();
            if self.best.is_some() {
                self.polish.questions += 1;
                self.polish.time += start.elapsed();
            }
            match progress {
                Ok(Progress::Going) | Err(Stop::OutOfTime) => {}
                Ok(Progress::Found(trace)) if trace.steps() == 0 => return Ok(Claim::Fails { trace, shortest: true }),
                Ok(Progress::Found(trace)) if self.goal.is_hasty => return Ok(Claim::Fails { trace, shortest: false }),
                Ok(Progress::Found(trace)) => self.keep(trace),
                Ok(Progress::Closed) => return Ok(self.conclude(position)),
                Ok(Progress::Spurious) => self.widen(position),
                Err(Stop::GaveUp(cause)) => {
                    reason = reason.max(cause);
                    self.lanes.remove(position);
                }
            }
        }
        self.best.take().map(|trace| Claim::Fails { trace, shortest: false }).ok_or(Stop::GaveUp(reason))
    }
}
