//! From one step into a cube to a whole cube of states that can step into it.
//!
//! Every state of a preimage really has such a step, so the guards and constraints of the step are part of it.

use std::rc::Rc;

use super::cube::Cube;
use crate::engine::projection::Projector;
use crate::ir::{Evaluator, Map, Op, Rewriter, Role, Set, State, Term, Var};
use crate::solver::{Solver, Stop};
use crate::transform::Machine;

pub(super) struct Preimages {
    projector: Projector,
    priming: Rewriter<fn(Term) -> Option<Term>>,
    /// Replaces next values by their functions.
    stepping: Rewriter<fn(Term) -> Option<Term>>,
    /// What must hold in any step.
    conditions: Vec<Term>,
    variables: Vec<Var>,
    /// The variables whose next value is no function.
    open: Vec<Var>,
    after: Map<Term, Term>,
}

/// The inputs that neither the initialisation nor the step into a state looks at. They are as good as choices.
fn free_inputs(machine: &Machine) -> Set<Var> {
    let mut inputs: Set<Var> = machine.system.with_role(Role::Input).collect();
    let initial = machine.init.iter().chain(machine.initial_values.values());
    Term::walk(initial.copied(), |term| {
        term.as_var().inspect(|var| _ = inputs.remove(var));
        true
    });
    Term::walk(machine.step.iter().chain(machine.next_values.values()).copied(), |term| {
        if let Op::Next(var) = term.op() {
            inputs.remove(var);
        }
        term.has_next()
    });
    inputs
}

impl Preimages {
    pub fn new(machine: &Rc<Machine>) -> Preimages {
        let mut stepping = Rewriter::substitution();
        for (var, function) in machine.next_values.iter() {
            let function = stepping.rewrite(*function);
            stepping.bind(Term::next(*var), function);
        }
        let mut passing = free_inputs(machine);
        passing.extend(machine.system.with_role(Role::Choice));
        let (about_inputs, given): (Vec<Term>, Vec<Term>) =
            machine.invariant.iter().partition(|fact| fact.current_vars().iter().any(|var| passing.contains(var)));
        let mut priming = Rewriter::priming();
        let in_next_state: Vec<Term> = machine.invariant.iter().map(|fact| priming.rewrite(*fact)).collect();
        let conditions = machine.step.iter().chain(&in_next_state).chain(&about_inputs);
        let conditions = conditions.map(|condition| stepping.rewrite(*condition)).collect();
        let is_open = |var: &Var| !var.is_rigid() && !machine.next_values.contains_key(var);
        let open = machine
            .variables()
            .filter(is_open)
            .filter(|var| machine.system.variables[var].role != Role::Choice)
            .collect();
        let mut projector = Projector::new(move |leaf| leaf.as_var().is_none_or(|var| passing.contains(&var)));
        projector.assume(given);
        Preimages {
            projector,
            priming,
            stepping,
            conditions,
            variables: machine.variables().collect(),
            open,
            after: Map::default(),
        }
    }

    /// Preimages need only be right in the states where this invariant holds.
    pub fn assume(&mut self, invariant: Term) {
        self.projector.assume(invariant.conjuncts());
    }

    /// The first state of the step in the solver's model.
    pub fn source(&self, solver: &mut Solver) -> Result<State, Stop> {
        solver.state(self.variables.iter().copied(), 0)
    }

    /// A cube around `source`. The solver's model must be a step from there into `target`.
    pub fn around(&mut self, source: &State, target: &Cube, solver: &mut Solver) -> Result<Cube, Stop> {
        let next = solver.state(self.open.iter().copied(), 1)?;
        let mut formulas = self.conditions.clone();
        for literal in target.literals() {
            formulas.push(
                *self.after.entry(*literal).or_insert_with(|| self.stepping.rewrite(self.priming.rewrite(*literal))),
            );
        }
        Ok(Cube::new(self.projector.project(&formulas, &mut Evaluator::new(source, Some(&next)))?))
    }
}
