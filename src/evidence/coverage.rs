//! Measures what a run covers, with the evaluator alone.
//!
//! A tester can set only what a test's table shows. So a visit does not count if it depends on a guess, on a hidden
//! value that nothing initialises or on an input that the table leaves open, and no output is expected that does.
//! Of a stretch, the first round and the last step are read, and the rest only to follow such a dependence.

use super::guesses::{Dependence, MOST_UNLISTED_STEPS, Taints};
use super::{Checked, Rejection, check_run};
use crate::ir::{
    EvalError, Fault, Hazard, Map, OrderedMap, OrderedSet, Point, Set, Stage, State, System, Term, Trace, Var, Vector,
};

pub struct Gauge<'a> {
    system: &'a System,
    points: &'a [Point],
    faults: Vec<Fault>,
    dependence: Dependence<'a>,
    visible: OrderedSet<Var>,
    uninitialised: OrderedSet<Var>,
}

#[derive(Clone, Default)]
pub struct Reading {
    /// The first step at which each point, by its position, was passed with each vector. Only a decision's has values.
    pub seen: OrderedMap<(usize, Vector), usize>,
    /// The first that strikes, and its step.
    pub fault: Option<(Hazard, usize)>,
    /// By step, the visible variables whose values a tester cannot rely on.
    pub unsure: Map<usize, Set<Var>>,
    /// How many listed states have been read.
    states: usize,
    tainted: Taints,
    /// Nothing counts any more, since the course of the run is itself in doubt.
    is_lost: bool,
}

impl Reading {
    /// In the last state that was read.
    pub fn is_certain(&self, var: Var) -> bool {
        !self.tainted.contains_key(&var)
    }

    pub fn is_all_certain(&self) -> bool {
        self.tainted.is_empty()
    }
}

pub struct Measured {
    pub trace: Trace,
    pub reading: Reading,
}

impl<'a> Gauge<'a> {
    /// `unset` are the inputs that the test does not give.
    pub fn new(system: &'a System, points: &'a [Point], unset: impl IntoIterator<Item = Var>) -> Gauge<'a> {
        let (hidden, uninitialised) = system.hidden_unknowns();
        let dependence = Dependence::new(system, hidden.into_iter().chain(unset));
        Gauge { system, points, faults: system.faults(), dependence, visible: system.visible(), uninitialised }
    }

    /// Replays the trace on the whole system, and reads it from its start.
    pub fn measure(&self, trace: Trace) -> Result<Checked<Measured>, Rejection> {
        let (Checked(trace), mut reading) = (check_run(self.system, trace)?, Reading::default());
        self.read_on(&mut reading, &trace)?;
        Ok(Checked(Measured { trace, reading }))
    }

    /// Reads the part of a growing trace that is new.
    pub fn read_on(&self, reading: &mut Reading, trace: &Trace) -> Result<(), EvalError> {
        for position in reading.states..trace.states.len() {
            let (step, state) = (trace.step_of(position), &trace.states[position]);
            match (trace.stretch_ending_at(position), position.checked_sub(1)) {
                (Some(stretch), _) => {
                    let is_walked = !reading.tainted.is_empty();
                    reading.is_lost |= is_walked && stretch.steps() > MOST_UNLISTED_STEPS;
                    let first = if is_walked && !reading.is_lost { stretch.period() } else { stretch.steps() };
                    let mut before = trace.state_in(self.system, stretch, first - 1)?;
                    for offset in first..=stretch.steps() {
                        let after = trace.state_in(self.system, stretch, offset)?;
                        self.read_step(reading, &before, &after, step - stretch.steps() + offset)?;
                        before = after;
                    }
                }
                (None, Some(before)) => self.read_step(reading, &trace.states[before], state, step)?,
                (None, None) => {
                    reading.tainted = self.dependence.at_start(state, &self.uninitialised);
                    self.read(reading, Stage::Initial, (state, None), 0)?;
                    self.read(reading, Stage::State, (state, None), 0)?;
                }
            }
        }
        reading.states = trace.states.len();
        Ok(())
    }

    fn read_step(&self, reading: &mut Reading, before: &State, after: &State, step: usize) -> Result<(), EvalError> {
        self.read(reading, Stage::Step, (before, Some(after)), step)?;
        self.read(reading, Stage::State, (after, None), step)
    }

    fn read(
        &self,
        reading: &mut Reading,
        stage: Stage,
        (state, next): (&State, Option<&State>),
        step: usize,
    ) -> Result<(), EvalError> {
        let mut flow = self.dependence.flow(&reading.tainted, state, next);
        if stage == Stage::Step {
            let is_astray = self.system.astray.map_or(Ok(false), |astray| flow.evaluator.holds(astray.primed()))?;
            reading.is_lost |= is_astray || flow.of_conditions().is_some();
        }
        for fault in self.faults.iter().filter(|fault| fault.stage == stage && !reading.is_lost) {
            if reading.fault.is_none() && flow.evaluator.holds(fault.hazard.condition) == Ok(true) {
                reading.fault = Some((fault.hazard.clone(), step));
            }
        }
        for (position, point) in self.points.iter().enumerate().filter(|_| !reading.is_lost) {
            if reading.seen.contains_key(&(position, Vector::new())) {
                continue;
            }
            for (_, visit) in point.visits.iter().filter(|(own, _)| *own == stage) {
                if flow.evaluator.holds(visit.reach) == Ok(true)
                    && let Ok(vector) = visit.values.iter().map(|value| flow.evaluator.holds(*value)).collect()
                    && visit.terms().all(|term| flow.of(term).is_none())
                {
                    reading.seen.entry((position, vector)).or_insert(step);
                }
            }
        }
        if stage == Stage::State && !reading.tainted.is_empty() {
            let unsure = self.visible.iter().copied().filter(|var| flow.of(Term::var(*var)).is_some());
            reading.unsure.extend(Some((step, unsure.collect::<Set<_>>())).filter(|(_, vars)| !vars.is_empty()));
        }
        if stage == Stage::Step {
            reading.tainted = flow.after();
        }
        Ok(())
    }
}
