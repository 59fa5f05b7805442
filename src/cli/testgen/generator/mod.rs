//! The search for tests. Tours extend one test for as long as anything new is near, and then start another. What they
//! leave is for `pursuit`.
//!
//! Tests keep clear of faults and hidden unknowns where they can, but a proof is always about every run.

mod pursuit;

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::goals::{Aim, Goals, Place, Seen, Target};
use super::prover::Prover;
use super::selection;
use crate::cli::Failure;
use crate::engine::{Itinerary, Leg, Mesh, tour};
use crate::evidence::{Gauge, Reading};
use crate::ir::{Event, Map, Set, Sort, Stage, System, Term, Trace};
use crate::solver::Deadline;
use crate::transform::{Certainty, Machine};

/// A large model gets a multiple.
const FIRST_TURN: Duration = Duration::from_millis(300);
/// The most steps that a tour looks ahead, at first and once a goal is known to lie further off.
const NEAR: usize = 4;
const FAR: usize = 10;
/// How many of the latest tests are tried as a way to a distant goal.
const MOST_DETOURS: usize = 2;
/// How often a target is met in a way that does not count before tours leave it alone.
const MOST_STRIKES: usize = 3;
/// The least time between two publications of the suite so far.
const QUIET: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Underway,
    CutShort,
    Whole,
}

/// Makes a suite of the drafts.
type Publisher<'a> = &'a mut dyn FnMut(&Goals, &[Draft], Progress) -> Result<(), Failure>;

#[derive(Clone)]
pub struct Draft {
    pub trace: Trace,
    pub reading: Reading,
}

pub struct Generator<'a> {
    goals: Goals<'a>,
    drafts: Vec<Draft>,
    publish: Publisher<'a>,
    next_publication: Instant,
    /// Of the user's own tests.
    given: Vec<&'a Reading>,
    gauge: &'a Gauge<'a>,
    whole: &'a Rc<Machine>,
    /// The runs with no fault and no loop that is given up.
    careful: System,
    /// Absent if the model has no hidden unknowns. The system is its observer.
    certainty: Option<(Certainty<'a>, System)>,
    prover: Prover,
    deadline: Deadline,
    /// How long one question may take. It grows from round to round.
    turn: Duration,
    /// By whether they ask for certainty.
    events: Map<(Target, bool), Event>,
    strikes: Map<Target, usize>,
    /// For each target, the known invariants and the time with which each sieve last let it pass.
    sieved: Map<(Target, Mesh), (usize, Duration)>,
    /// Where tests have been left for another way, and with which horizon.
    forked: Set<(Place, usize)>,
}

fn careful(system: &System) -> System {
    let (mut careful, faults) = (system.clone(), system.faults());
    let harmless = |stage| Term::all(faults.iter().filter(|one| one.stage == stage).map(|one| !one.hazard.condition));
    careful.constraints.extend((harmless(Stage::State) & !Term::any(system.astray)).conjuncts());
    let (init, step) =
        (careful.init.requiring(harmless(Stage::Initial)), careful.step.requiring(harmless(Stage::Step)));
    System { init, step, ..careful }
}

impl<'a> Generator<'a> {
    /// The search ends at `deadline`.
    pub fn new(
        whole: &'a Rc<Machine>,
        (goals, gauge): (Goals<'a>, &'a Gauge<'a>),
        given: Vec<&'a Reading>,
        prover: Prover,
        deadline: Deadline,
        publish: Publisher<'a>,
    ) -> Generator<'a> {
        let (careful, certainty) = (careful(&whole.system), Certainty::new(&whole.system));
        let (events, strikes, sieved, forked) = Default::default();
        Generator {
            goals,
            drafts: Vec::new(),
            publish,
            next_publication: Instant::now() + QUIET,
            given,
            gauge,
            whole,
            careful,
            certainty,
            prover,
            deadline,
            turn: FIRST_TURN * (whole.system.variables.len() / 500).clamp(1, 10) as u32,
            events,
            strikes,
            sieved,
            forked,
        }
    }

    pub fn run(mut self) -> Result<(), Failure> {
        self.drop_dead_code()?;
        self.explore();
        let has_toured = self.deadline.check().is_ok();
        self.goals.is_thorough = true;
        while !self.targets().is_empty() {
            self.explore();
            if !self.pursue()? {
                break;
            }
        }
        self.publish_if_due(self.turn);
        self.merge();
        let progress = if has_toured && !self.prover.has_lost_worker { Progress::Whole } else { Progress::CutShort };
        (self.publish)(&self.goals, &self.drafts, progress)
    }

    /// `busy` is how long it may be until the next chance. Publishing gets about a tenth of the time.
    fn publish_if_due(&mut self, busy: Duration) {
        let start = Instant::now();
        if start + busy >= self.next_publication {
            // The last publication reports any failure.
            _ = (self.publish)(&self.goals, &self.drafts, Progress::Underway);
            self.next_publication = Instant::now() + QUIET.max(10 * start.elapsed());
        }
    }

    fn seen(&self) -> Seen {
        Seen::of(self.goals.points, self.given.iter().copied().chain(self.drafts.iter().map(|draft| &draft.reading)))
    }

    /// Every search asks this between its steps, so the suite so far is published from here.
    fn targets(&mut self) -> Vec<Target> {
        self.publish_if_due(Duration::ZERO);
        self.goals.targets(&self.seen(), (self.whole, &self.prover.known), self.deadline)
    }

    fn events(&mut self, targets: &[Target], must_be_certain: bool) -> Vec<Event> {
        let mut inliner = self.whole.inliner();
        let event = |target: &Target| {
            *self.events.entry((target.clone(), must_be_certain)).or_insert_with(|| {
                let certainty = self.certainty.as_mut().filter(|_| must_be_certain).map(|(certainty, _)| certainty);
                self.goals.event(target, certainty).map(|term| inliner.rewrite(term))
            })
        };
        targets.iter().map(event).collect()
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

    /// The runs that go on from a test, or else from the start, and the events by which they meet `targets`.
    /// A test that has had a fault need not avoid another.
    fn onward(&mut self, from: Option<&Draft>, targets: &[Target]) -> Option<(System, Vec<Event>)> {
        let base =
            if from.is_some_and(|draft| draft.reading.fault.is_some()) { &*self.whole.system } else { &self.careful };
        let certainty = self.certainty.as_ref().filter(|_| from.is_none_or(|draft| !draft.reading.is_all_certain()));
        let mut system = certainty.map_or_else(|| base.clone(), |(_, observer)| base.observed_by(observer));
        if let Some(Draft { trace, reading }) = from {
            let mut state = trace.last().clone();
            certainty.iter().for_each(|(certainty, _)| certainty.annotate(&mut state, |var| reading.is_certain(var)));
            system = system.starting_in(&state)?;
        }
        let must_be_certain = certainty.is_some();
        Some((system, self.events(targets, must_be_certain)))
    }

    /// One leg towards `targets`, from the end of a test or else from the start.
    fn leg(&mut self, from: Option<&Draft>, targets: &[Target], horizon: usize) -> Option<Leg> {
        self.deadline.check().ok().filter(|()| !targets.is_empty())?;
        let (system, events) = self.onward(from, targets)?;
        let (machine, events) = (Rc::new(Machine::new(Rc::new(system))), &events);
        let can_resume = !machine.variables().any(|var| matches!(var.sort(), Sort::Array { .. }));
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
            let confirmed = Set::from_iter(self.met_by(&draft, &targets));
            for target in met.into_iter().map(|at| &targets[at]).filter(|target| !confirmed.contains(*target)) {
                *self.strikes.entry(target.clone()).or_default() += 1;
            }
            self.drafts.insert(test, draft);
            has_grown = true;
        }
    }

    /// Covers all that is near the end of the last test, or near the start.
    fn explore(&mut self) {
        if let Some(last) = self.drafts.len().checked_sub(1) {
            self.travel(Some(last), NEAR, Self::targets);
        }
        while self.travel(None, NEAR, Self::targets) {}
    }

    /// A test went on for as long as it could, but a later one may be able to take over its goals.
    fn merge(&mut self) {
        let mut test = 0;
        loop {
            let duties = selection::select(&self.goals, &self.given, &self.drafts);
            self.drafts = duties.iter().map(|(at, _)| self.drafts[*at].clone()).collect();
            let Some((_, items)) = duties.get(test).filter(|_| test + 1 < duties.len()) else { return };
            let needed: Vec<_> = items.iter().map(|(point, vector)| (*point, Aim::Vector(vector.clone()))).collect();
            test += usize::from(!self.absorb(test, &needed));
        }
    }

    /// Tries to have later tests go on to all that only `test` is needed for, so that it can be dropped.
    fn absorb(&mut self, test: usize, needed: &[Target]) -> bool {
        let (before, horizon) = (self.drafts.clone(), self.drafts[test].trace.steps().saturating_add(NEAR).min(FAR));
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
