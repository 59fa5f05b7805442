//! One run of a system at a time, at random or as asked, with an eye on invariants and faults.
//!
//! Random steps run as compiled code where the model allows, and exactly where it does not. Like any engine's, the
//! findings are only claims. A state here holds the choices that led to it; `trace` moves them to the state before.

mod code;
mod dice;
mod hazards;
mod history;
mod leap;
mod plan;
mod sprint;
mod stepper;

use std::rc::Rc;

use super::Unrolling;
use crate::ir::{Evaluator, Fault, Stage, State, Term, Trace, Value};
use crate::solver::{Deadline, Stop};
use crate::transform::Machine;
pub(super) use dice::Dice;
use hazards::Hazards;
use history::History;
use sprint::{Lap, Sprint};
use stepper::Stepper;

/// The most steps between two looks at the clock.
const LAP: usize = 1 << 16;

/// A value for a term, which reads either the new state or the choices of the step to it.
pub type Pin = (Term, Value);

/// What is asked of a step. All else is left to chance.
#[derive(Clone, Default)]
pub struct Request {
    pub demands: Vec<Pin>,
    /// Met as far as possible, the earlier ones first.
    pub wishes: Vec<Pin>,
}

pub enum Breach {
    /// By its position in the list that was given.
    Invariant(usize),
    Fault(Fault),
}

pub struct Finding {
    pub breach: Breach,
    pub step: usize,
    /// Absent if the run is too long to be on record.
    pub trace: Option<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    AllSteps,
    ConditionHolds,
    DeadEnd,
}

pub struct Simulation {
    /// Each invariant and each faulty place is found at most once.
    pub findings: Vec<Finding>,
    stepper: Stepper,
    history: History,
    /// Absent before the run starts.
    current: Option<State>,
    /// Those that have held so far.
    invariants: Vec<(usize, Term)>,
    hazards: Hazards,
    /// With the alarm and the suspicion that it was compiled for.
    sprint: Option<([Term; 2], Option<Sprint>)>,
}

impl Simulation {
    pub fn new(machine: Rc<Machine>, invariants: &[Term], faults: &[Fault], seed: u64) -> Simulation {
        let invariants: Vec<Term> = invariants.iter().map(|invariant| machine.inline(*invariant)).collect();
        Simulation {
            findings: Vec::new(),
            hazards: Hazards::new(&machine, faults),
            history: History::new(machine.clone()),
            stepper: Stepper::new(machine, seed, &invariants),
            current: None,
            invariants: invariants.into_iter().enumerate().collect(),
            sprint: None,
        }
    }

    pub fn state(&self) -> Option<&State> {
        self.current.as_ref()
    }

    pub fn steps(&self) -> usize {
        self.history.steps()
    }

    pub fn is_on_record(&self) -> bool {
        self.history.is_whole()
    }

    /// The most steps of a run that stays on record, but for those that it leaps.
    pub fn room(&self) -> usize {
        self.history.room
    }

    pub fn restart(&mut self) {
        self.history.clear();
        self.current = None;
    }

    /// Takes a step, or an initial state if the run has not started. False if none meets the demands.
    pub fn advance(&mut self, request: &Request) -> Result<bool, Stop> {
        let suspect = if self.current.is_some() { self.hazards.on_step } else { Term::bool(false) };
        let found = self.stepper.find(self.current.as_ref(), request, suspect)?;
        if found.is_suspect || self.current.is_none() {
            self.seek_faults(&request.demands)?;
        }
        let Some(state) = found.state else { return Ok(false) };
        self.enter(state);
        self.inspect().map(|()| true)
    }

    fn enter(&mut self, state: State) {
        if let Some(left) = self.current.replace(state) {
            self.history.push(left);
        }
    }

    /// Whether some step meets the demand.
    pub fn allows(&mut self, demand: Pin) -> Result<bool, Stop> {
        let request = Request { demands: vec![demand], wishes: Vec::new() };
        Ok(self.stepper.find(self.current.as_ref(), &request, Term::bool(false))?.state.is_some())
    }

    /// False at the start, and in a run that is too long to be on record.
    pub fn undo(&mut self) -> Result<bool, Stop> {
        Ok(self.history.pop()?.map(|state| self.current = Some(state)).is_some())
    }

    /// Takes the last step, or the initial state, again: with the demands, and otherwise as it was as far as can be.
    pub fn amend(&mut self, demands: Vec<Pin>) -> Result<bool, Stop> {
        let Some(old) = self.current.take() else { return Ok(false) };
        self.current = self.history.pop()?;
        let is_amended = (self.current.is_some() || self.steps() == 0)
            && self.advance(&Request { demands, wishes: self.pins(&old) })?;
        if !is_amended {
            self.enter(old);
        }
        Ok(is_amended)
    }

    /// The choices first, so that they are the last to give way.
    fn pins(&self, state: &State) -> Vec<Pin> {
        let mut vars = self.history.vars.clone();
        vars.sort_by_key(|var| !self.stepper.choices.contains(var));
        let pins = vars.into_iter().filter_map(|var| Some((Term::var(var), state.get(&var)?.clone())));
        pins.filter(|(_, value)| !matches!(value, Value::Array(_))).collect()
    }

    /// Looks among all runs for one whose states meet these pins, one list for each, and makes it the run.
    pub fn follow(&mut self, pins: &[Vec<Pin>], deadline: Deadline) -> Result<bool, Stop> {
        let mut run = Unrolling::from_initial(&self.stepper.machine);
        for (step, pins) in pins.iter().enumerate() {
            if step > 0 {
                run.extend();
            }
            pins.iter().for_each(|pin| run.solver.assert(self.stepper.formula(pin, step == 0), step.saturating_sub(1)));
        }
        if !run.solver.check(&[], deadline)? {
            return Ok(false);
        }
        let mut states = run.trace()?.states;
        (1..states.len()).rev().for_each(|at| self.copy_choices(&mut states, at - 1, at));
        self.restart();
        for state in states {
            self.enter(state);
            self.inspect()?;
        }
        Ok(true)
    }

    /// Takes at most `steps` random steps, and stops after one that makes `until` true.
    pub fn roam(&mut self, steps: usize, until: Term, deadline: Deadline) -> Result<Ending, Stop> {
        let (end, until) = (self.steps().saturating_add(steps), self.stepper.machine.inline(until));
        let mut is_exact = false;
        while self.steps() < end {
            deadline.check()?;
            let most = LAP.min(end - self.steps());
            let lap = if is_exact { Lap::default() } else { self.sprint(most, until)? };
            if lap.is_suspect {
                self.seek_faults(&[])?;
            }
            is_exact = lap.steps > 0 && lap.steps < most;
            if lap.steps == 0 && !self.advance(&Request::default())? {
                return Ok(Ending::DeadEnd);
            }
            if self.holds(until)? {
                return Ok(Ending::ConditionHolds);
            }
        }
        Ok(Ending::AllSteps)
    }

    pub fn holds(&self, formula: Term) -> Result<bool, Stop> {
        Ok(self.current.as_ref().map_or(Ok(false), |state| Evaluator::new(state, None).holds(formula))?)
    }

    fn sprint(&mut self, most: usize, until: Term) -> Result<Lap, Stop> {
        let broken = self.invariants.iter().map(|(_, invariant)| !*invariant);
        let [alarm, suspect] = [Term::any(broken.chain([until, self.hazards.in_state])), self.hazards.on_step];
        self.sprint.take_if(|(compiled_for, _)| *compiled_for != [alarm, suspect]);
        let compile = || ([alarm, suspect], Sprint::new(&self.history.vars, &self.stepper.step, alarm, suspect));
        let (Some(sprint), Some(state)) = (&mut self.sprint.get_or_insert_with(compile).1, &self.current) else {
            return Ok(Lap::default());
        };
        let row: Option<Vec<i64>> = self.history.vars.iter().map(|var| dice::encode(state.get(var)?)).collect();
        let (Some(mut row), mut log) = (row, Vec::new()) else { return Ok(Lap::default()) };
        // One step more than there is room for ends the record.
        let is_recorded = self.history.is_whole();
        let most = if is_recorded { most.min(self.history.room + 1 - self.history.listed) } else { most };
        let lap = sprint.go(&mut row, most, &mut self.stepper.dice, is_recorded.then_some(&mut log));
        if lap.steps > 0 {
            self.history.push_rows(log, lap.steps);
            self.current = Some(self.history.unpack(&row)?);
            self.inspect()?;
        }
        Ok(lap)
    }

    fn inspect(&mut self) -> Result<(), Stop> {
        let Some(state) = &self.current else { return Ok(()) };
        let mut evaluator = Evaluator::new(state, None);
        let broken = self.invariants.extract_if(.., |(_, invariant)| evaluator.holds(*invariant) == Ok(false));
        let mut breaches: Vec<Breach> = broken.map(|(position, _)| Breach::Invariant(position)).collect();
        while let Some(fault) = self.hazards.striking(Stage::State, state) {
            self.hazards.retire(&self.stepper.machine, &fault);
            breaches.push(Breach::Fault(fault));
        }
        for breach in breaches {
            self.findings.push(Finding { breach, step: self.steps(), trace: self.trace()? });
        }
        Ok(())
    }

    /// Looks for a fault on a step out of the current state. One that the solver cannot handle goes unseen.
    fn seek_faults(&mut self, demands: &[Pin]) -> Result<(), Stop> {
        let Ok(Some(guess)) = self.hazards.seek(&self.stepper, self.current.as_ref(), demands) else { return Ok(()) };
        let stage = if self.current.is_some() { Stage::Step } else { Stage::Initial };
        let mut state = self.current.clone().unwrap_or_default();
        state.extend(guess);
        let Some(fault) = self.hazards.striking(stage, &state) else { return Ok(()) };
        let run = if stage == Stage::Step {
            self.trace_to(state)?
        } else {
            Some(Trace { states: vec![state], ..Trace::default() })
        };
        let trace = run.map(|run| self.hazards.probe(stage).explain(stage, run)).transpose()?;
        self.hazards.retire(&self.stepper.machine, &fault);
        self.findings.push(Finding {
            breach: Breach::Fault(fault),
            step: self.steps() + usize::from(stage == Stage::Step),
            trace,
        });
        Ok(())
    }

    /// `None` before the run starts, and if it is too long to be on record.
    pub fn trace(&self) -> Result<Option<Trace>, Stop> {
        self.current.clone().map_or(Ok(None), |state| self.trace_to(state))
    }

    fn trace_to(&self, last: State) -> Result<Option<Trace>, Stop> {
        let mut states = self.history.states()?;
        states.push(last);
        (1..states.len()).for_each(|at| self.copy_choices(&mut states, at, at - 1));
        Ok(self.history.is_whole().then(|| Trace {
            states,
            loop_start: None,
            stretches: self.history.stretches.clone(),
        }))
    }

    fn copy_choices(&self, states: &mut [State], from: usize, to: usize) {
        for choice in &self.stepper.choices {
            let value = states[from][choice].clone();
            states[to].insert(*choice, value);
        }
    }
}
