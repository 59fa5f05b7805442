//! Replaying a trace on the whole system, command by command, with the evaluator alone.
//!
//! A stretch is not walked. Its rounds are cut into ranges over which every condition of a step keeps one truth value,
//! and the first and the last round of each range are replayed.

use std::borrow::Cow;

use super::guesses::check_independence;
use super::relation::{effects, state_conditions};
use super::{Checked, Rejection, require, temporal};
use crate::ir::{
    Action, Command, Evaluator, Fault, Logic, Map, Number, Property, Role, Sort, Stage, State, Stretch, System, Term,
    Trace, Var, even_ranges,
};
use crate::solver::Stop;

/// The trace is a run of the system that violates the property, an invariant or an LTL formula.
pub fn check_violation(system: &System, property: &Property, trace: Trace) -> Result<Checked<Trace>, Rejection> {
    let violates = || {
        replay(system, &trace, false)?;
        let (violated, formula) = match property.logic() {
            Logic::Invariant(body) => (!Evaluator::new(trace.last(), None).holds(body)?, body),
            _ => (temporal::refutes(system, &trace, property.formula)?, property.formula),
        };
        require(violated, || "the trace does not violate the property".into())?;
        check_independence(system, &trace, formula, false)
    };
    excuse_quantifiers(system, property.formula, violates()).map(|()| Checked(trace))
}

/// The trace is a run of the system.
pub fn check_run(system: &System, trace: Trace) -> Result<Checked<Trace>, Rejection> {
    excuse_quantifiers(system, Term::bool(true), replay(system, &trace, false)).map(|()| Checked(trace))
}

/// The fault strikes at the end of the trace, whose last state is relaxed unless the fault is one of a state.
pub fn check_fault(system: &System, fault: &Fault, trace: Trace) -> Result<Checked<Trace>, Rejection> {
    let strikes = || {
        let mut evaluator = match (fault.stage, &trace.states[..]) {
            (Stage::Initial, [last]) | (Stage::State, [.., last]) => Evaluator::new(last, None),
            (Stage::Step, [.., before, last]) if trace.stretch_ending_at(trace.states.len() - 1).is_none() => {
                Evaluator::new(before, Some(last))
            }
            _ => return Err(Rejection::Wrong("the trace has the wrong length for its fault".into())),
        };
        replay(system, &trace, fault.stage != Stage::State)?;
        require(evaluator.holds(fault.hazard.condition)?, || "the fault does not strike".into())?;
        check_independence(system, &trace, fault.hazard.condition, fault.stage == Stage::Step)
    };
    excuse_quantifiers(system, fault.hazard.condition, strikes()).map(|()| Checked(trace))
}

/// The solver only approximates quantifiers over infinite types, so with those a wrong trace is to be expected.
fn excuse_quantifiers(system: &System, formula: Term, outcome: Result<(), Rejection>) -> Result<(), Rejection> {
    let quantified = || {
        let commands = [&system.init, &system.step].into_iter().flat_map(Action::commands).map(|(_, command)| command);
        let in_commands = commands.flat_map(Command::terms);
        let in_states =
            system.types.iter().chain(&system.constraints).copied().chain(system.definitions().map(|d| d.1));
        in_commands.chain(in_states).chain([formula]).any(Term::has_quantifier)
    };
    match outcome {
        Err(Rejection::Wrong(_)) if quantified() => Err(Rejection::Undecided(Stop::GaveUp(
            "a possible counterexample could not be confirmed, because the model quantifies over an infinite type"
                .into(),
        ))),
        other => other,
    }
}

fn replay(system: &System, trace: &Trace, relax_last: bool) -> Result<(), Rejection> {
    require(!trace.states.is_empty(), || "the trace is empty".into())?;
    require(is_well_formed(trace), || "a stretch is malformed".into())?;
    for (position, state) in trace.states.iter().enumerate() {
        let relaxed = relax_last && position + 1 == trace.states.len();
        let before = match trace.stretch_ending_at(position) {
            Some(stretch) => {
                replay_stretch(system, trace, stretch)?;
                Some(trace.state_in(system, stretch, stretch.steps() - 1)?)
            }
            None => position.checked_sub(1).map(|before| Cow::Borrowed(&trace.states[before])),
        };
        in_step(trace.step_of(position), Entry::new(system, before.as_deref(), state).check(relaxed))?;
    }
    let Some(start) = trace.loop_start else { return Ok(()) };
    let closes = |var: Var| trace.states[start].get(&var) == trace.last().get(&var);
    require(start + 1 < trace.states.len() && system.state_vars().all(closes), || "the loop does not close".into())
}

fn in_step(step: usize, outcome: Result<(), Rejection>) -> Result<(), Rejection> {
    outcome.map_err(|rejection| match rejection {
        Rejection::Wrong(complaint) => Rejection::Wrong(format!("in step {step}, {complaint}")),
        undecided => undecided,
    })
}

fn is_well_formed(trace: &Trace) -> bool {
    let keeps_sort =
        |(var, by): &(Var, Number)| var.sort() == Sort::Real || (var.sort() == Sort::Int && by.is_integer());
    let mut free_from = 0;
    let mut steps = Some(trace.states.len());
    trace.stretches.iter().all(|stretch| {
        steps = steps.and_then(|steps| steps.checked_add(stretch.rounds.checked_mul(stretch.period())?));
        steps.is_some()
            && stretch.rounds > 1
            && stretch.period() > 0
            && stretch.start < trace.states.len().saturating_sub(stretch.period())
            && stretch.start >= std::mem::replace(&mut free_from, stretch.end())
            && trace.loop_start.is_none_or(|start| start <= stretch.start || start >= stretch.end())
            && stretch.drift.iter().flatten().all(keeps_sort)
    })
}

/// Checks all steps of a stretch but the last, which leads to a listed state.
fn replay_stretch(system: &System, trace: &Trace, stretch: &Stretch) -> Result<(), Rejection> {
    // The range of any other variable holds between two rounds if it holds in both.
    let may_stray = |(var, value): &(Var, Term)| !var.always_admits(*value);
    let defined_in_range = system.definitions().filter(may_stray).map(|(var, _)| var.admits(Term::var(var)));
    let on_arrival = state_conditions(system).into_iter().chain(defined_in_range).map(Term::primed);
    let conditions: Vec<Term> = effects(system, false).into_iter().chain(on_arrival).collect();
    let period = stretch.period();
    let state = |offset: usize| trace.state_in(system, stretch, offset);
    for phase in 0..period {
        let rounds = stretch.rounds - usize::from(phase + 1 == period);
        let at = |round: usize| Ok((state(round * period + phase)?, Some(state(round * period + phase + 1)?)));
        for range in even_ranges(system, &conditions, rounds, at)? {
            for offset in [range.start, range.end - 1].map(|round| round * period + phase) {
                let entered = Entry::new(system, Some(&*state(offset)?), &*state(offset + 1)?).check(false);
                in_step(trace.step_of(stretch.start) + offset + 1, entered)?;
            }
        }
    }
    Ok(())
}

/// How a state is entered: by the initialisation, or by a step from the state before.
struct Entry<'a> {
    system: &'a System,
    before: Option<&'a State>,
    state: &'a State,
    /// Reads the terms of the action.
    acting: Evaluator<'a>,
    /// The variables written, and whether by an equation.
    written: Map<Var, bool>,
}

impl<'a> Entry<'a> {
    fn new(system: &'a System, before: Option<&'a State>, state: &'a State) -> Entry<'a> {
        let acting = Evaluator::new(before.unwrap_or(state), before.map(|_| state));
        Entry { system, before, state, acting, written: Map::default() }
    }

    fn check(mut self, relaxed: bool) -> Result<(), Rejection> {
        let system = self.system;
        self.act(if self.before.is_some() { &system.step } else { &system.init })?;
        let mut here = Evaluator::new(self.state, None);
        for (var, variable) in &system.variables {
            let name = var.name();
            // A choice belongs to the state that the step leaves.
            let holder = if variable.role == Role::Choice { self.before.unwrap_or(self.state) } else { self.state };
            let Some(value) = holder.get(var) else {
                require(variable.role == Role::Choice, || format!("`{name}` has no value"))?;
                continue;
            };
            let mut by_equation = self.written.get(var) == Some(&true);
            match variable.role {
                Role::Defined(definition) => {
                    by_equation = true;
                    require(here.value(definition)? == *value, || format!("`{name}` is not as defined"))?;
                }
                Role::Constant | Role::State if !self.written.contains_key(var) => {
                    let kept = self.before.is_none_or(|before| before.get(var) == Some(value));
                    require(kept, || format!("`{name}` changes though nothing writes it"))?;
                }
                _ => {}
            }
            require((relaxed && by_equation) || var.admits_value(value), || format!("`{name}` is outside its type"))?;
        }
        for constraint in system.constraints.iter().chain(if relaxed { &[][..] } else { &system.types }) {
            require(here.holds(*constraint)?, || "a constraint or a type is broken".into())?;
        }
        if relaxed {
            for predicate in system.relaxed_types(if self.before.is_some() { Stage::Step } else { Stage::Initial }) {
                require(self.acting.holds(predicate)?, || "a chosen value is outside its type".into())?;
            }
        }
        Ok(())
    }

    fn act(&mut self, action: &Action) -> Result<(), Rejection> {
        match action {
            Action::All(parts) => parts.iter().try_for_each(|part| self.act(part)),
            Action::OneOf { selector, options } => {
                let chosen = self.acting.number(Term::var(*selector))?.to_usize().and_then(|at| options.get(at));
                self.act(chosen.ok_or_else(|| Rejection::Wrong("no command is chosen".into()))?)
            }
            Action::Command(command) => {
                require(self.acting.holds(command.guard)?, || "a guard is false".into())?;
                require(self.acting.holds(command.relation)?, || "a chosen value is not allowed".into())?;
                for update in &command.updates {
                    self.written.insert(update.var, update.value.is_some());
                    if let Some(value) = update.value {
                        let assigned = self.state.get(&update.var) == Some(&self.acting.value(value)?);
                        require(assigned, || format!("`{}` is not as assigned", update.var.name()))?;
                    }
                }
                Ok(())
            }
        }
    }
}
