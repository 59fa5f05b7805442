//! The module that is simulated, with its assertions, and the way from the simulator's findings to checked results.

use std::rc::Rc;

use super::{Halt, SimulateOptions};
use crate::cli::Failure;
use crate::cli::faults::fault_outcome;
use crate::cli::problem::{Model, Problem};
use crate::cli::session::Session;
use crate::engine::simulation::{Breach, Finding, Simulation};
use crate::evidence::first_refutation;
use crate::ir::{Evaluator, Leaf, Logic, Property, State, System, Term, Trace};
use crate::report::{FiredCommand, Kind, Outcome};

pub struct Subject<'a> {
    pub session: &'a mut Session,
    /// With the observers of the assertions.
    pub model: Rc<Model>,
    pub simulation: Simulation,
    /// The commands of the step that have names, each with the condition under which it fires.
    pub commands: Vec<(String, Term)>,
    pub violations: usize,
    invariants: Vec<Property>,
    /// The LTL assertions that no run has violated. They are read off each run when it ends.
    temporal: Vec<Property>,
    unchecked: Vec<String>,
}

impl<'a> Subject<'a> {
    pub fn new(session: &'a mut Session, options: &SimulateOptions) -> Result<Subject<'a>, Failure> {
        let (module, properties, mut unchecked) = lower(session)?;
        let (mut system, mut invariants, mut bodies, mut temporal) =
            (System::clone(&module), Vec::new(), Vec::new(), Vec::new());
        for property in properties {
            if property.observer.variables.keys().all(|var| system.variables.contains_key(var)) {
                system.hazards.extend_from_slice(&property.observer.hazards);
            } else {
                system = system.observed_by(&property.observer);
            }
            match property.logic() {
                Logic::Invariant(body) => {
                    bodies.push(body);
                    invariants.push(property);
                }
                Logic::Ltl => temporal.push(property),
                Logic::Ctl => unchecked.push(property.name),
            }
        }
        let faults = if options.no_faults { Vec::new() } else { system.faults() };
        let commands = named_commands(session, &system);
        let model = Model::new(Rc::new(system));
        let simulation = Simulation::new(model.machine(), &bodies, &faults, options.seed);
        Ok(Subject { session, model, simulation, commands, violations: 0, invariants, temporal, unchecked })
    }

    /// With no assertions and no faults to look out for.
    pub fn unwatched(session: &'a mut Session, model: Rc<Model>) -> Subject<'a> {
        let (commands, simulation) =
            (named_commands(session, &model.system), Simulation::new(model.machine(), &[], &[], 1));
        let (invariants, temporal, unchecked) = Default::default();
        Subject { session, model, simulation, commands, violations: 0, invariants, temporal, unchecked }
    }

    /// Settles a result for each new finding.
    pub fn report_findings(&mut self) -> Result<(), Failure> {
        for Finding { breach, step, trace } in std::mem::take(&mut self.simulation.findings) {
            let too_long = || {
                let advice = format!(
                    "make more and shorter runs, of at most {} steps, or use `saltus prove`",
                    self.simulation.room()
                );
                Ok(Outcome::unknown(format!("it seems to fail at step {step}, but the run is too long to be replayed"))
                    .advising(advice))
            };
            match breach {
                Breach::Invariant(position) => {
                    let property = &self.invariants[position];
                    let outcome = trace.map_or_else(too_long, |trace| self.violated(property, trace))?;
                    self.settle(&property.name.clone(), Kind::Assertion, outcome);
                }
                Breach::Fault(fault) => {
                    let outcome = trace.map_or_else(too_long, |trace| {
                        fault_outcome(self.session, &self.model.system, &fault, trace)
                    })?;
                    self.settle(
                        fault.hazard.kind.describe().0,
                        Kind::Fault,
                        Outcome { shortest: outcome.shortest.and(Some(false)), ..outcome },
                    );
                }
            }
        }
        Ok(())
    }

    fn violated(&self, property: &Property, trace: Trace) -> Result<Outcome, Failure> {
        Problem::new(property.name.clone(), property.clone(), self.model.clone()).violated(self.session, trace, false)
    }

    fn settle(&mut self, name: &str, kind: Kind, outcome: Outcome) {
        let slot = self.session.plan(name, kind);
        self.session.settle(slot, outcome.by("simulation"));
        self.violations += 1;
    }

    /// Reports the findings, and the LTL assertions that the run so far violates.
    pub fn end_run(&mut self) -> Result<(), Halt> {
        self.report_findings()?;
        if !self.simulation.is_on_record() {
            self.unchecked.extend(self.temporal.drain(..).map(|property| property.name));
        }
        let Some(run) = (if self.temporal.is_empty() { None } else { self.simulation.trace()? }) else { return Ok(()) };
        for property in std::mem::take(&mut self.temporal) {
            let refutes = |trace: &Trace| {
                first_refutation(&self.model.system, trace, property.formula, 0).map(|at| at == Some(0))
            };
            match refutes(&run) {
                Ok(false) => self.temporal.push(property),
                Err(_) => self.unchecked.push(property.name),
                Ok(true) => {
                    let prefix = |steps: usize| run.clone().truncated(steps);
                    let steps = Vec::from_iter((0..run.states.len()).map(|position| run.step_of(position)));
                    let least = steps[steps.partition_point(|steps| refutes(&prefix(*steps)) != Ok(true))];
                    let outcome = self.violated(&property, prefix(least))?;
                    self.settle(&property.name, Kind::Assertion, outcome);
                }
            }
        }
        Ok(())
    }

    /// What was checked, and what was not.
    pub fn remarks(&self) -> Vec<String> {
        let checked = self.invariants.len() + self.temporal.len();
        let held = (self.violations == 0 && checked > 0)
            .then(|| "no assertion was violated on the way, which is no proof".into());
        let unchecked = (!self.unchecked.is_empty()).then(|| format!("not checked: {}", self.unchecked.join(", ")));
        let guessed = self
            .model
            .system
            .guesses
            .first()
            .map(|guess| format!("the run may use an arbitrary value for {}", guess.reason));
        held.into_iter().chain(unchecked).chain(guessed).collect()
    }
}

/// The module, the assertions on it, and the names of those that could not be lowered.
type Parts = (Rc<System>, Vec<Property>, Vec<String>);

fn lower(session: &mut Session) -> Result<Parts, Failure> {
    let (target, names) = (session.names.first().cloned(), session.program.assertions());
    let system = match session.named_module()? {
        (system, Some(property)) => return Ok((system, vec![property], Vec::new())),
        (system, None) => system,
    };
    let (mut properties, mut unchecked) = (Vec::new(), Vec::new());
    for name in names {
        let sibling = session.program.sibling(target.as_deref().unwrap_or_default(), &name);
        match session.lower(|program, sources| program.assertion(sources, &sibling)) {
            Ok(one) if session.systems.iter().any(|(lowered, _)| Rc::ptr_eq(lowered, &one.system)) => {
                properties.push(one.property)
            }
            Ok(_) => {}
            Err(_) => unchecked.push(name),
        }
    }
    Ok((system, properties, unchecked))
}

fn named_commands(session: &Session, system: &System) -> Vec<(String, Term)> {
    let nowhere = State::default();
    let name = |origin: &crate::ir::Origin| {
        FiredCommand::new(origin, session.sources.position(origin.span).line, &mut Evaluator::new(&nowhere, None))
    };
    system
        .step
        .commands()
        .into_iter()
        .filter_map(|(fires, command)| Some((name(command.origin.as_ref()?).to_string(), fires)))
        .collect()
}

/// The variable of this name, or else the only one that differs from it in letter case alone.
pub fn find_leaf<'l, 's>(leaves: &'l [Leaf<'s>], name: &str) -> Option<&'l Leaf<'s>> {
    let mut alike = leaves.iter().filter(|leaf| leaf.name.eq_ignore_ascii_case(name));
    alike.clone().find(|leaf| leaf.name == name).or_else(|| alike.next().filter(|_| alike.next().is_none()))
}
