//! How a system moves between its control locations, for a state diagram.
//!
//! A move is drawn if some state that the types allow has it, reachable or not.

use std::rc::Rc;

use super::Unrolling;
use crate::ir::{Op, Origin, Shape, Sort, System, Term, Value};
use crate::solver::{Deadline, Lit, Solver, Stop};
use crate::transform::Machine;

const MOST_LOCATIONS: usize = 32;

/// An enumeration, or a small integer to which only constants are assigned.
pub struct Location {
    term: Term,
    pub values: Vec<Value>,
}

pub struct ControlGraph<'a> {
    /// Positions in `Location::values`, as are the ends of the moves.
    pub initial: Vec<usize>,
    /// From, to, and the command that makes the move if it has a name.
    pub moves: Vec<(usize, usize, Option<&'a Origin>)>,
}

impl Location {
    pub fn of(system: &System, shape: &Shape) -> Option<Location> {
        let (Shape::Scalar(term) | Shape::Variant { tag: term, .. }) = *shape else { return None };
        let values: Vec<Value> = match (term.sort(), term.as_var()) {
            (Sort::Enum(sort), _) => (0..sort.elements().len()).map(|position| Value::Enum(sort, position)).collect(),
            (Sort::Int, Some(var)) => {
                let values = var.values(MOST_LOCATIONS)?;
                let writers = system.step.writers();
                writers.get(&var)?.iter().all(|(_, update)| update.value.is_some_and(is_jump)).then_some(values)?
            }
            _ => return None,
        };
        (2..=MOST_LOCATIONS).contains(&values.len()).then_some(Location { term, values })
    }

    fn lits(&self, machine: &Machine, solver: &mut Solver, frame: usize) -> Vec<Lit> {
        let term = machine.inline(self.term);
        self.values.iter().map(|value| solver.lit(term.equals(Term::constant(value.clone())), frame)).collect()
    }
}

fn is_jump(value: Term) -> bool {
    value.as_value().is_some() || (*value.op() == Op::Ite && value.args()[1..].iter().all(|branch| is_jump(*branch)))
}

fn first_true(solver: &mut Solver, lits: &[Lit]) -> Result<Option<usize>, Stop> {
    let truths = lits.iter().map(|lit| solver.is_true(*lit)).collect::<Result<Vec<_>, _>>()?;
    Ok(truths.iter().position(|truth| *truth))
}

pub fn control_graph<'a>(
    machine: &'a Rc<Machine>,
    location: &Location,
    deadline: Deadline,
) -> Result<ControlGraph<'a>, Stop> {
    let mut graph = ControlGraph { initial: Vec::new(), moves: Vec::new() };
    let solver = &mut Unrolling::from_initial(machine).solver;
    for (position, starts) in location.lits(machine, solver, 0).into_iter().enumerate() {
        graph.initial.extend(solver.check(&[starts], deadline)?.then_some(position));
    }
    let solver = &mut Unrolling::from_anywhere(machine).extended(1).solver;
    let [before, after] = [0, 1].map(|frame| location.lits(machine, solver, frame));
    let term = machine.inline(location.term);
    solver.assert(!term.equals(term.primed()), 0);
    let (read, mut commands) = (term.current_vars(), machine.system.step.commands());
    commands.retain(|(_, command)| {
        command.origin.is_some() && command.updates.iter().any(|update| read.contains(&update.var))
    });
    let fires: Vec<Lit> = commands.iter().map(|(fires, _)| solver.lit(*fires, 0)).collect();
    while solver.check(&[], deadline)? {
        let (Some(from), Some(to)) = (first_true(solver, &before)?, first_true(solver, &after)?) else { break };
        let command = first_true(solver, &fires)?;
        graph.moves.push((from, to, command.and_then(|at| commands[at].1.origin.as_ref())));
        let by = command.map_or_else(|| fires.iter().map(|lit| !*lit).collect(), |at| vec![fires[at]]);
        let found = solver.all(by.into_iter().chain([before[from], after[to]]));
        solver.assert_lit(!found);
    }
    graph.moves.sort_by_key(|(from, to, origin)| (*from, *to, origin.map(|origin| origin.span)));
    Ok(graph)
}
