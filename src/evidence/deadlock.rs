//! The check of a deadlock: the trace is a run, and a fresh solver finds no step out of its last state.
//! The same solver says what stops each command.

use super::relation::{definitions, effects, state_conditions};
use super::{Checked, Rejection, check_run, require};
use crate::ir::{Command, Evaluator, Interval, Sort, State, System, Term, Trace, Value, Var};
use crate::solver::{Deadline, Solver, Stop, Workload};

/// Why a command does not fire in a state with no successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This part of the guard is false, whatever comes next.
    Guard(Term),
    /// The value assigned is outside the variable's type.
    OutOfType(Var),
    /// No values meet its `IN` selections, the types and the definitions.
    NoValues,
    /// It could fire, but a module in lock step with it cannot.
    Partner,
}

pub fn check_deadlock(system: &System, trace: Trace, deadline: Deadline) -> Result<Checked<Trace>, Rejection> {
    let trace = check_run(system, trace)?;
    let mut solver = leaving(system, trace.last(), Workload::Fresh);
    solver.assert_all(&effects(system, false), 0);
    solver.assert_all(&state_conditions(system), 1);
    require(!solver.check(&[], deadline)?, || "the last state has a successor".into())?;
    Ok(trace)
}

/// What stops each command in a state that has no successor.
pub fn obstacles<'a>(
    system: &'a System,
    state: &State,
    deadline: Deadline,
) -> Result<Vec<(&'a Command, Obstacle)>, Stop> {
    let mut evaluator = Evaluator::new(state, None);
    let mut solver = None;
    let mut obstacles = Vec::new();
    for (_, command) in system.step.commands() {
        let is_plain = |part: &Term| system.is_of_state(*part);
        let false_part =
            command.guard.conjuncts().into_iter().filter(is_plain).find(|part| evaluator.holds(*part) == Ok(false));
        let obstacle = match false_part {
            Some(part) => Obstacle::Guard(part),
            None => obstacle(
                system,
                command,
                solver.get_or_insert_with(|| leaving(system, state, Workload::Incremental)),
                deadline,
            )?,
        };
        obstacles.push((command, obstacle));
    }
    Ok(obstacles)
}

/// Adds the command's demands one by one, until they cannot be met.
fn obstacle(system: &System, command: &Command, solver: &mut Solver, deadline: Deadline) -> Result<Obstacle, Stop> {
    let assignments = command.updates.iter().filter_map(|update| {
        let typed = system.types.iter().filter(|predicate| predicate.current_vars().contains(&update.var));
        let typed = Term::all(typed.map(|predicate| predicate.primed()));
        Some((Term::next(update.var).equals(update.value?) & typed, Obstacle::OutOfType(update.var)))
    });
    let rest = command.relation & Term::all(state_conditions(system)).primed();
    let demands = [(command.guard, Obstacle::Guard(command.guard))].into_iter().chain(assignments);
    let mut assumed = Vec::new();
    for (demand, obstacle) in demands.chain([(rest, Obstacle::NoValues)]) {
        assumed.push(solver.lit(demand, 0));
        if !solver.check(&assumed, deadline)? {
            return Ok(obstacle);
        }
    }
    Ok(Obstacle::Partner)
}

/// A solver with the state at frame 0, and the definitions at frame 1.
fn leaving(system: &System, state: &State, workload: Workload) -> Solver {
    let mut solver = Solver::new(workload);
    for var in system.variables.keys().filter(|var| !system.is_choice(**var)) {
        solver.assert(has_value(Term::var(*var), &state[var]), 0);
    }
    definitions(system).for_each(|equation| solver.assert(equation, 1));
    solver
}

fn has_value(term: Term, value: &Value) -> Term {
    let (Value::Array(table), Sort::Array { index, .. }) = (value, term.sort()) else {
        return term.equals(Term::constant(value.clone()));
    };
    let other = Var::create("index".into(), *index, Interval::ALL, true);
    let indices = || table.entries().keys().map(|index| Term::constant(index.clone()));
    let is_listed = Term::any(indices().map(|index| Term::var(other).equals(index)));
    let listed = indices().zip(table.entries().values()).map(|(index, element)| has_value(term.select(index), element));
    Term::all(listed)
        & Term::forall(other, is_listed | has_value(term.select(Term::var(other)), table.default_element()))
}
