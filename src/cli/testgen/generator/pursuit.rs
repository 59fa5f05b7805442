//! The targets that no tour has met: cheap ways first, then the portfolio, which proves them unreachable or finds a run.
//!
//! A run that is found from the start would be a test of its own, so an earlier test is led to its goal if possible.

use std::time::{Duration, Instant};

use super::{Draft, FAR, Generator, MOST_DETOURS, NEAR};
use crate::cli::Failure;
use crate::cli::testgen::goals::{Aim, Obstacle, Place, Seen, Target};
use crate::cli::testgen::prover::Answer;
use crate::engine::{Mesh, impossible};
use crate::ir::{Evaluator, Event, OrderedSet, Set, Term, Trace, Vector};
use crate::solver::{Deadline, Stop};

/// The most steps that a detour looks ahead.
const FURTHEST: usize = 40;
/// A detour may take this long, or twice as long as it took to find the goal.
const LEAST_DETOUR: Duration = Duration::from_millis(250);
/// The vectors of a unique-cause pair get no longer turns than this, since there are other pairs.
const VECTOR_PATIENCE: Duration = Duration::from_secs(1);
const DOUBTFUL: &str = "it is met only by way of a value that is not modelled or not initialised";
const ASTRAY: &str = "a loop may take more rounds than are modelled; `--unroll` sets how many";

fn is_vector((_, aim): &Target) -> bool {
    matches!(aim, Aim::Vector(vector) if !vector.is_empty())
}

impl Generator<'_> {
    /// Tours would ask for dead code again at every step, and that question grows with their depth.
    pub(super) fn drop_dead_code(&mut self) -> Result<(), Failure> {
        let plain = self.goals.asked.iter().filter(|point| self.goals.points[**point].decision().is_none());
        let (seen, plain) = (self.seen(), plain.map(|point| (*point, Aim::Vector(Vector::new()))));
        let open: Vec<Target> = plain.filter(|target| !self.goals.is_met(target, &seen)).collect();
        // No induction this short would show that a loop stays within its bound.
        if self.whole.system.astray.is_none() {
            self.sift(&open, Mesh::Coarse)?;
        }
        Ok(())
    }

    /// Gives each open target one turn in the portfolio, together at first. False once there is none, or no time.
    pub(super) fn pursue(&mut self) -> Result<bool, Failure> {
        let (mut tried, turn) = (Set::default(), self.turn);
        let (mut is_alone, mut forking) = (false, turn * 2);
        loop {
            let mut group = self.targets();
            if group.is_empty() || self.deadline.check().is_err() {
                return Ok(false);
            }
            if self.sift(&group, Mesh::Coarse)?
                || self.fork(self.places_near(&group), NEAR + 2, &mut forking)
                || self.sift(&group, Mesh::Inductive)?
                || self.fork(self.ends_of_waits(), 2 * FAR, &mut forking)
            {
                continue;
            }
            let open = group.len();
            group.retain(|target| !tried.contains(target));
            // If half of a pair is out of reach, so is every vector for it.
            if group.iter().any(|target| !is_vector(target)) {
                group.retain(|target| !is_vector(target));
            }
            // An engine starts afresh in each turn, so the last few targets get long ones at once.
            let share = self.deadline.remaining().map_or(turn, |left| left / (3 * open as u32));
            group.truncate(if is_alone { 1 } else { usize::MAX });
            let Some(first) = group.first().cloned() else {
                self.turn *= 4;
                return Ok(true);
            };
            let turn = if group.len() > 1 || is_vector(&first) { turn } else { turn.max(share) };
            self.publish_if_due(turn);
            let Err(stop) = self.settle(&group, turn)? else { continue };
            match stop {
                _ if group.len() > 1 => is_alone = true,
                Stop::GaveUp(reason) => self.goals.block(first, Obstacle::GivenUp(reason)),
                _ if turn >= VECTOR_PATIENCE && is_vector(&first) => {
                    self.goals.block(first, Obstacle::GivenUp("out of time".into()));
                }
                _ => _ = tried.insert(first),
            }
        }
    }

    /// Proves those unreachable that the known invariants exclude by induction, and says whether there are any.
    fn sift(&mut self, targets: &[Target], mesh: Mesh) -> Result<bool, Failure> {
        let (effort, turn) = ((self.prover.known.len(), self.turn), self.turn);
        let is_new = |target: &&Target| self.sieved.insert(((*target).clone(), mesh), effort) != Some(effort);
        let new: Vec<Target> = targets.iter().filter(is_new).cloned().collect();
        if new.is_empty() {
            return Ok(false);
        }
        let targets = if mesh == Mesh::Coarse { &new } else { targets };
        let (events, deadline) = (self.events(targets, false), self.deadline.earlier(Deadline::after(turn * 2)));
        let dead = impossible((self.whole, &self.prover.known), &events, mesh, deadline);
        let dead: Vec<Target> = dead.into_iter().map(|at| targets[at].clone()).collect();
        if dead.is_empty() {
            return Ok(false);
        }
        let (events, k) = (self.or_astray(&dead), if mesh == Mesh::Coarse { 1 } else { 2 });
        if let Some(proof) =
            self.prover.confirm(&self.whole.system, &events, k, self.deadline.earlier(Deadline::after(turn * 4)))
        {
            dead.into_iter().for_each(|target| self.goals.block(target, Obstacle::Proof(proof)));
            return Ok(true);
        }
        let has_settled = self.settle(&dead, turn)?.is_ok();
        // One of them may have been reached instead, in the base case.
        dead.into_iter().filter(|_| has_settled).for_each(|target| _ = self.sieved.remove(&(target, mesh)));
        Ok(has_settled)
    }

    /// Shortly before a test passes a target's neighbour in the source, such as the other way out of the same `IF`.
    fn places_near(&self, targets: &[Target]) -> OrderedSet<Place> {
        let (seen, mut places) =
            (Seen::of(self.goals.points, self.drafts.iter().map(|draft| &draft.reading)), OrderedSet::default());
        for target in targets {
            let around = [target.0, target.0 + 1, target.0.saturating_sub(1)].into_iter();
            let near = around.filter_map(|point| seen.0.get(point)?.first());
            places.extend(
                near.map(|(_, (test, step))| (*test, step.saturating_sub(NEAR) / 2 * 2)).filter(|(_, step)| *step > 0),
            );
        }
        places
    }

    /// A goal that needs a long wait and many other steps is beyond the engines, which would have to find both at once.
    fn ends_of_waits(&self) -> OrderedSet<Place> {
        let ends = |(test, Draft { trace, .. }): (usize, &Draft)| {
            Vec::from_iter(trace.stretches.iter().map(|stretch| (test, trace.step_of(stretch.end()))))
        };
        self.drafts.iter().enumerate().flat_map(ends).rev().collect()
    }

    /// Leaves tests at these places, which is much cheaper than a search from the start. Says whether it has led to any
    /// target. Failures are charged to the allowance.
    fn fork(&mut self, places: OrderedSet<Place>, horizon: usize, allowance: &mut Duration) -> bool {
        let mut has_led = false;
        for (test, step) in places {
            if allowance.is_zero() || !self.forked.insert(((test, step), horizon)) {
                continue;
            }
            let (start, prefix) = (Instant::now(), self.drafts[test].trace.clone().truncated(step));
            let (prefix, open) = (self.draft(prefix), self.targets());
            let leg = self.leg(Some(&prefix), &open, horizon).filter(|_| prefix.reading.fault.is_none());
            match leg
                .map(|leg| self.joined(prefix, leg.trace))
                .filter(|witness| !self.met_by(witness, &open).is_empty())
            {
                Some(witness) => {
                    self.adopt(witness, &open, start.elapsed());
                    has_led = true;
                }
                None => *allowance = allowance.saturating_sub(start.elapsed()),
            }
        }
        has_led
    }

    /// What a proof against `targets` must rule out. A run that has gone astray might do anything.
    fn or_astray(&mut self, targets: &[Target]) -> Vec<Event> {
        let astray =
            self.whole.system.astray.map(|state| Event { state, initial: Term::bool(false), step: Term::bool(false) });
        self.events(targets, false).into_iter().chain(astray).collect()
    }

    /// Proves all of `group` unreachable, or covers some of it.
    fn settle(&mut self, group: &[Target], turn: Duration) -> Result<Result<(), Stop>, Failure> {
        let (events, start, system) = (self.or_astray(group), Instant::now(), self.whole.system.clone());
        let within_turn = |deadline: Deadline| deadline.earlier(Deadline::after(turn));
        let any = match self.prover.decide(&system, &events, within_turn(self.deadline))? {
            Answer::Run(trace) => self.draft(trace),
            Answer::Open(stop) => return Ok(Err(stop)),
            Answer::Never(proof) => {
                group.iter().for_each(|target| self.goals.block(target.clone(), Obstacle::Proof(proof)));
                return Ok(Ok(()));
            }
        };
        let witness = if any.reading.fault.is_none() && !self.met_by(&any, group).is_empty() {
            any
        } else {
            let is_astray = Evaluator::new(any.trace.last(), None).holds(Term::any(system.astray)) == Ok(true);
            let (careful, events) = self.onward(None, group).expect("runs can always start");
            let is_useful = |draft: &Draft| !self.met_by(draft, group).is_empty();
            match self.prover.find(&careful, &events, within_turn(self.deadline)).map(|run| self.draft(run)) {
                Ok(draft) if is_useful(&draft) => draft,
                _ if is_useful(&any) => any,
                Err(Some(stop)) => return Ok(Err(stop)),
                _ => return Ok(Err(Stop::GaveUp(if is_astray { ASTRAY } else { DOUBTFUL }.into()))),
            }
        };
        self.adopt(witness, group, start.elapsed());
        Ok(Ok(()))
    }

    /// Makes a test of the witness, unless an earlier test can be led to what it meets. That may take a while too.
    fn adopt(&mut self, witness: Draft, group: &[Target], spent: Duration) {
        let (prize, steps) = (self.met_by(&witness, group), witness.trace.steps());
        let tests = (0..self.drafts.len()).rev().filter(|test| self.drafts[*test].reading.fault.is_none());
        let tests: Vec<usize> = tests.take(if witness.reading.fault.is_none() { MOST_DETOURS } else { 0 }).collect();
        let led = tests.into_iter().find(|test| self.lead(*test, &prize, &witness.trace, spent));
        let test = led.unwrap_or(self.drafts.len());
        self.drafts.extend(led.is_none().then_some(witness));
        self.travel(Some(test), steps.clamp(NEAR, FAR), Self::targets);
    }

    /// Extends a test to some of `prize`, which `witness` reaches from the start.
    fn lead(&mut self, test: usize, prize: &[Target], witness: &Trace, spent: Duration) -> bool {
        let (draft, deadline) = (self.drafts[test].clone(), self.deadline);
        self.deadline = deadline.earlier(Deadline::after(LEAST_DETOUR.max(spent * 2)));
        let rest = if witness.stretches.is_empty() {
            self.leg(Some(&draft), prize, FURTHEST.min(witness.steps() + NEAR)).map(|leg| leg.trace)
        } else {
            self.onward(Some(&draft), prize)
                .and_then(|(onward, events)| self.prover.find(&onward, &events, self.deadline).ok())
        };
        self.deadline = deadline;
        let longer = rest.map(|rest| self.joined(draft, rest));
        longer
            .filter(|longer| !self.met_by(longer, prize).is_empty())
            .map(|longer| self.drafts[test] = longer)
            .is_some()
    }
}
