//! The search for tests. Tours extend one test for as long as anything new is near, and then start another. What they
//! leave goes to the portfolio, which proves it unreachable or gives a run that is then extended in the same way.
//!
//! Tests keep clear of faults and guesses where they can, but a proof is always about every run.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::goals::{Aim, Goals, Obstacle, Place, Seen, Target};
use super::prover::{Answer, Prover};
use crate::cli::Failure;
use crate::engine::{Itinerary, Leg, Mesh, impossible, tour};
use crate::evidence::{Gauge, Reading};
use crate::ir::{Action, Command, Event, Map, OrderedSet, Set, Stage, System, Term, Trace};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;

const FIRST_TURN: Duration = Duration::from_millis(300);
/// The most steps that a tour looks ahead, at first and once a goal is known to lie further off.
const NEAR: usize = 4;
const FAR: usize = 40;
/// How many of the latest tests are tried as a way to a distant goal.
const MOST_DETOURS: usize = 2;
/// Each may take this long, or twice as long as it took to find the goal.
const LEAST_DETOUR: Duration = Duration::from_millis(250);
/// How often a target is met in a way that does not count before tours leave it alone.
const MOST_STRIKES: usize = 3;
/// The vectors of a unique-cause pair get no longer turns than this, since there are other pairs.
const VECTOR_PATIENCE: Duration = Duration::from_secs(1);
const DOUBTFUL: &str = "every run that was found to it depends on a value that is not modelled or not initialised";

#[derive(Clone)]
pub struct Draft {
    pub trace: Trace,
    pub reading: Reading,
}

pub struct Generator<'a> {
    pub goals: Goals<'a>,
    pub drafts: Vec<Draft>,
    /// Of the user's own tests.
    given: Vec<&'a Reading>,
    gauge: &'a Gauge<'a>,
    whole: Rc<Machine>,
    /// The runs with no fault, no guess and no loop that is given up.
    careful: Rc<Machine>,
    prover: Prover,
    deadline: Deadline,
    /// How long one question may take. It grows from round to round.
    turn: Duration,
    events: Map<Target, Event>,
    strikes: Map<Target, usize>,
    /// For each target, the known invariants and the time with which each sieve last let it pass.
    sieved: Map<(Target, Mesh), (usize, Duration)>,
    /// Where tests have been left for another way.
    forked: Set<Place>,
}

fn careful(system: &System) -> System {
    let (mut careful, faults) = (system.without_guessing(), system.faults());
    let harmless = |stage| !Term::any(faults.iter().filter(|one| one.stage == stage).map(|one| one.hazard.condition));
    careful.constraints.extend((harmless(Stage::State) & !Term::any(system.astray)).conjuncts());
    for (action, stage) in [(&mut careful.init, Stage::Initial), (&mut careful.step, Stage::Step)] {
        *action = Action::All(vec![std::mem::take(action), Action::Command(Command::assigning([], harmless(stage)))]);
    }
    careful
}

impl<'a> Generator<'a> {
    /// The search ends at `deadline`.
    pub fn new(
        whole: Rc<Machine>,
        (goals, gauge): (Goals<'a>, &'a Gauge<'a>),
        given: Vec<&'a Reading>,
        prover: Prover,
        deadline: Deadline,
    ) -> Generator<'a> {
        let careful = Rc::new(Machine::new(Rc::new(careful(&whole.system))));
        let (events, strikes, sieved, forked) = Default::default();
        Generator {
            goals,
            drafts: Vec::new(),
            given,
            gauge,
            whole,
            careful,
            prover,
            deadline,
            turn: FIRST_TURN,
            events,
            strikes,
            sieved,
            forked,
        }
    }

    fn seen(&self) -> Seen {
        Seen::of(self.goals.points, self.given.iter().copied().chain(self.drafts.iter().map(|draft| &draft.reading)))
    }

    pub fn targets(&mut self) -> Vec<Target> {
        self.goals.targets(&self.seen(), (&self.whole, &self.prover.known), self.deadline)
    }

    fn events(&mut self, targets: &[Target]) -> Vec<Event> {
        let new: Vec<&Target> = targets.iter().filter(|target| !self.events.contains_key(*target)).collect();
        let mut inliner = self.whole.inliner();
        for target in new {
            self.events.insert(target.clone(), self.goals.event(target).map(|term| inliner.rewrite(term)));
        }
        targets.iter().map(|target| self.events[target]).collect()
    }

    fn read_on(&self, draft: &mut Draft) {
        // What cannot be evaluated covers nothing, and the last measurement reports why.
        _ = self.gauge.read_on(&mut draft.reading, &draft.trace);
    }

    fn draft(&self, trace: Trace) -> Draft {
        let mut draft = Draft { trace, reading: Reading::default() };
        self.read_on(&mut draft);
        draft
    }

    fn joined(&self, mut draft: Draft, rest: Trace) -> Draft {
        draft.trace.append(&self.whole.system, rest);
        self.read_on(&mut draft);
        draft
    }

    fn met_by(&self, draft: &Draft, targets: &[Target]) -> Vec<Target> {
        let seen = Seen::of(self.goals.points, [&draft.reading]);
        targets.iter().filter(|target| self.goals.is_met(target, &seen)).cloned().collect()
    }

    /// The runs that go on from a test. One that has had a fault need not avoid another.
    fn onward(&self, draft: &Draft) -> Option<System> {
        let machine = if draft.reading.fault.is_some() { &self.whole } else { &self.careful };
        machine.system.starting_in(draft.trace.last())
    }

    /// One leg towards `targets`, from the end of a test or else from the start.
    fn leg(&mut self, from: Option<&Draft>, targets: &[Target], horizon: usize) -> Option<Leg> {
        self.deadline.check().ok().filter(|()| !targets.is_empty())?;
        let machine = match from {
            Some(draft) => Rc::new(Machine::new(Rc::new(self.onward(draft)?))),
            None => self.careful.clone(),
        };
        let can_resume = !machine.variables().any(|var| matches!(var.sort(), crate::ir::Sort::Array { .. }));
        let events = &self.events(targets);
        tour(
            &machine,
            Itinerary { events, horizon, patience: self.turn, is_resumed: from.is_some(), can_resume },
            self.deadline,
        )
    }

    /// Extends a test, or a new one, until none of the `wanted` targets is within the horizon. Says whether it grew.
    fn travel(&mut self, mut from: Option<usize>, horizon: usize, wanted: impl Fn(&mut Self) -> Vec<Target>) -> bool {
        let mut has_grown = false;
        loop {
            let mut targets = wanted(self);
            targets.retain(|target| self.strikes.get(target) < Some(&MOST_STRIKES));
            let before = from.map(|test| self.drafts.remove(test));
            let Some(Leg { trace, met }) = self.leg(before.as_ref(), &targets, horizon) else {
                from.zip(before).into_iter().for_each(|(test, draft)| self.drafts.insert(test, draft));
                return has_grown;
            };
            let test = *from.get_or_insert(self.drafts.len());
            let draft = match before {
                Some(before) => self.joined(before, trace),
                None => self.draft(trace),
            };
            let confirmed = self.met_by(&draft, &targets);
            for target in met.into_iter().map(|at| &targets[at]).filter(|target| !confirmed.contains(target)) {
                *self.strikes.entry(target.clone()).or_default() += 1;
            }
            self.drafts.insert(test, draft);
            has_grown = true;
        }
    }

    /// Covers all that is near the end of the last test, or near the start.
    pub fn explore(&mut self) {
        if let Some(last) = self.drafts.len().checked_sub(1) {
            self.travel(Some(last), NEAR, Self::targets);
        }
        while self.travel(None, NEAR, Self::targets) {}
    }

    /// Gives each open target one turn in the portfolio, together at first. False once there is none, or no time.
    pub fn pursue(&mut self) -> Result<bool, Failure> {
        let (mut tried, turn) = (Set::default(), self.turn);
        let (mut is_alone, mut forking) = (false, turn * 2);
        loop {
            let mut group = self.targets();
            if group.is_empty() || self.deadline.check().is_err() {
                return Ok(false);
            }
            if self.sift(&group, Mesh::Coarse)?
                || self.fork(&group, &mut forking)
                || self.sift(&group, Mesh::Inductive)?
            {
                continue;
            }
            group.retain(|target| !tried.contains(target));
            // If half of a pair is out of reach, so is every vector for it.
            if group.iter().any(|target| !self.is_vector(target)) {
                group.retain(|target| !self.is_vector(target));
            }
            group.truncate(if is_alone { 1 } else { usize::MAX });
            let Some(first) = group.first().cloned() else {
                self.turn *= 4;
                return Ok(true);
            };
            let Err(stop) = self.settle(&group, turn)? else { continue };
            match stop {
                _ if group.len() > 1 => is_alone = true,
                Stop::GaveUp(reason) => self.goals.block(first, Obstacle::GivenUp(reason)),
                _ if turn >= VECTOR_PATIENCE && self.is_vector(&first) => {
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
        let (events, deadline) = (self.events(targets), self.deadline.earlier(Deadline::after(turn * 2)));
        let dead = impossible((&self.whole, &self.prover.known), &events, mesh, deadline);
        let dead: Vec<Target> = dead.into_iter().map(|at| targets[at].clone()).collect();
        let has_settled = !dead.is_empty() && self.settle(&dead, turn)?.is_ok();
        // One of them may have been reached instead, in the base case.
        dead.into_iter().filter(|_| has_settled).for_each(|target| _ = self.sieved.remove(&(target, mesh)));
        Ok(has_settled)
    }

    /// Leaves a test shortly before it passes a target's neighbour in the source, such as the other way out of the
    /// same `IF`. That is much cheaper than a search from the start. Says whether it has led to any target.
    /// Failures are charged to the allowance.
    fn fork(&mut self, targets: &[Target], allowance: &mut Duration) -> bool {
        let (seen, mut places) =
            (Seen::of(self.goals.points, self.drafts.iter().map(|draft| &draft.reading)), OrderedSet::default());
        for target in targets {
            let around = [target.0, target.0 + 1, target.0.saturating_sub(1)].into_iter();
            let near = around.filter_map(|point| seen.0.get(point)?.first());
            places.extend(
                near.map(|(_, (test, step))| (*test, step.saturating_sub(NEAR) / 2 * 2)).filter(|(_, step)| *step > 0),
            );
        }
        let mut has_led = false;
        for (test, step) in places {
            if allowance.is_zero() || !self.forked.insert((test, step)) {
                continue;
            }
            let (start, prefix) = (Instant::now(), self.drafts[test].trace.clone().truncated(step));
            let (prefix, open) = (self.draft(prefix), self.targets());
            let leg = self.leg(Some(&prefix), &open, NEAR + 2).filter(|_| prefix.reading.fault.is_none());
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

    fn is_vector(&self, (_, aim): &Target) -> bool {
        matches!(aim, Aim::Vector(vector) if !vector.is_empty())
    }

    /// Proves all of `group` unreachable, or covers some of it.
    fn settle(&mut self, group: &[Target], turn: Duration) -> Result<Result<(), Stop>, Failure> {
        let (events, start, system) = (self.events(group), Instant::now(), self.whole.system.clone());
        let within_turn = |deadline: Deadline| deadline.earlier(Deadline::after(turn));
        // A run that has gone astray might do anything.
        let astray = system.astray.map(|state| Event { state, initial: Term::bool(false), step: Term::bool(false) });
        let or_astray: Vec<Event> = events.iter().copied().chain(astray).collect();
        let any = match self.prover.decide(&system, &or_astray, within_turn(self.deadline))? {
            Answer::Run(trace) => self.draft(trace),
            Answer::Open(stop) => return Ok(Err(stop)),
            Answer::Never(proof) => {
                group.iter().for_each(|target| self.goals.block(target.clone(), Obstacle::Proof(proof)));
                return Ok(Ok(()));
            }
        };
        let is_useful = |draft: &Draft| !self.met_by(draft, group).is_empty();
        let witness = if any.reading.fault.is_none() && is_useful(&any) {
            any
        } else {
            // What is not initialised is often overwritten in the first step.
            let never = Term::bool(false);
            let later = |event: &Event| Event { initial: never, state: never, step: event.step | event.state.primed() };
            let events = if any.trace.steps() == 0 { events.iter().map(later).collect() } else { events };
            match self.prover.find(&self.careful.system, &events, within_turn(self.deadline)).map(|run| self.draft(run))
            {
                Ok(draft) if is_useful(&draft) => draft,
                _ if is_useful(&any) => any,
                Err(Some(stop)) => return Ok(Err(stop)),
                _ => return Ok(Err(Stop::GaveUp(DOUBTFUL.into()))),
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
        self.travel(Some(test), steps.clamp(NEAR, FAR / 4), Self::targets);
    }

    /// Extends a test to some of `prize`, which `witness` reaches from the start.
    fn lead(&mut self, test: usize, prize: &[Target], witness: &Trace, spent: Duration) -> bool {
        let (draft, deadline) = (self.drafts[test].clone(), self.deadline);
        self.deadline = deadline.earlier(Deadline::after(LEAST_DETOUR.max(spent * 2)));
        let rest = if witness.stretches.is_empty() {
            self.leg(Some(&draft), prize, FAR.min(witness.steps() + NEAR)).map(|leg| leg.trace)
        } else {
            let events = self.events(prize);
            self.onward(&draft).and_then(|onward| self.prover.find(&onward, &events, self.deadline).ok())
        };
        self.deadline = deadline;
        let longer = rest.map(|rest| self.joined(draft, rest));
        longer
            .filter(|longer| !self.met_by(longer, prize).is_empty())
            .map(|longer| self.drafts[test] = longer)
            .is_some()
    }

    /// Tries to have later tests go on to all that only `test` is needed for, so that it can be dropped.
    pub fn absorb(&mut self, test: usize, needed: &[Target]) -> bool {
        let (before, horizon) =
            (self.drafts.clone(), self.drafts[test].trace.steps().saturating_add(NEAR).min(FAR / 4));
        self.drafts.remove(test);
        let lacking = |this: &mut Self| {
            let seen = this.seen();
            needed.iter().filter(|target| !this.goals.is_met(target, &seen)).cloned().collect::<Vec<_>>()
        };
        let hosts = (test..self.drafts.len()).rev().filter(|host| self.drafts[*host].reading.fault.is_none());
        for host in hosts.take(MOST_DETOURS).collect::<Vec<_>>() {
            self.travel(Some(host), horizon, lacking);
        }
        let is_absorbed = lacking(self).is_empty();
        if !is_absorbed {
            self.drafts = before;
        }
        is_absorbed
    }
}
