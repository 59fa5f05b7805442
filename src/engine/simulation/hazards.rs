//! The faults that a simulation still looks for.
//!
//! A step that faults may not exist, so it never shows in a run. Drawn steps are screened by a cheap formula, and the
//! solver then looks for a relaxed step on which a fault strikes.

use super::Pin;
use super::stepper::Stepper;
use crate::ir::{Evaluator, Fault, FaultKind, Role, Stage, State, Term};
use crate::solver::{Deadline, Solver, Stop, Workload};
use crate::transform::{FaultProbe, Machine};

pub struct Hazards {
    pub starting: FaultProbe,
    pub running: FaultProbe,
    /// Holds in a state that has a fault.
    pub in_state: Term,
    /// Holds on every step that faults.
    pub on_step: Term,
}

impl Hazards {
    pub fn new(machine: &Machine, faults: &[Fault]) -> Hazards {
        let (starting, running) =
            (FaultProbe::starting(&machine.system, faults), FaultProbe::running(&machine.system, faults));
        let mut hazards = Hazards { starting, running, in_state: Term::bool(false), on_step: Term::bool(false) };
        hazards.summarise(machine);
        hazards
    }

    fn summarise(&mut self, machine: &Machine) {
        let faults = |stage| self.running.faults.iter().filter(move |(fault, _)| fault.stage == stage);
        let any = |stage| Term::any(faults(stage).map(|(fault, _)| fault.hazard.condition));
        self.in_state = machine.inline(any(Stage::State));
        self.on_step = machine.inline(any(Stage::Step) & Term::all(machine.system.step.conditions()));
    }

    /// Each place in the source is reported once.
    pub fn retire(&mut self, machine: &Machine, found: &Fault) {
        for probe in [&mut self.starting, &mut self.running] {
            probe.faults.retain(|(fault, _)| fault.hazard.span != found.hazard.span);
        }
        self.summarise(machine);
    }

    /// A fault of the stage that strikes in `state`, which holds the probe's guess if the stage needs one.
    pub fn striking(&self, stage: Stage, state: &State) -> Option<Fault> {
        let mut evaluator = Evaluator::new(state, None);
        let striking = self
            .probe(stage)
            .faults
            .iter()
            .filter(|(fault, strikes)| fault.stage == stage && evaluator.holds(*strikes) == Ok(true));
        // A bad index or divisor gives an arbitrary value, whose being out of type is only a consequence.
        striking
            .min_by_key(|(fault, _)| matches!(fault.hazard.kind, FaultKind::OutOfType(_)))
            .map(|(fault, _)| fault.clone())
    }

    pub fn probe(&self, stage: Stage) -> &FaultProbe {
        if stage == Stage::Initial { &self.starting } else { &self.running }
    }

    /// The guess of a step out of `from`, or of an initial state, that meets the demands and faults.
    pub fn seek(&self, stepper: &Stepper, from: Option<&State>, demands: &[Pin]) -> Result<Option<State>, Stop> {
        let stage = if from.is_some() { Stage::Step } else { Stage::Initial };
        let probe = self.probe(stage);
        let strikes =
            Term::any(probe.faults.iter().filter(|(fault, _)| fault.stage == stage).map(|(_, strikes)| *strikes));
        if strikes.is_false() {
            return Ok(None);
        }
        let mut solver = Solver::new(Workload::Fresh);
        solver.assert(strikes, 0);
        demands.iter().for_each(|pin| solver.assert(probe.on_guess(stage, stepper.formula(pin, from.is_none())), 0));
        for lit in from.map_or(Ok(Vec::new()), |state| stepper.describe(&mut solver, state))? {
            solver.assert_lit(lit);
        }
        let constants = stepper.machine.system.with_role(Role::Constant).filter(|_| from.is_none());
        let vars = probe.observer.variables.keys().copied().chain(constants);
        solver.check(&[], Deadline::NEVER)?.then(|| solver.state(vars, 0)).transpose()
    }
}
