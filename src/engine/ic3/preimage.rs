//! From one step into a cube to a whole cube of states that can step into it.
//!
//! Every state of a preimage really has such a step, so the guards and constraints of the step are part of it.

use std::rc::Rc;

use super::cube::{Cube, is_wide, split};
use crate::engine::forms::outcomes;
use crate::engine::projection::Projector;
use crate::ir::{Evaluator, Linear, Op, Relation, Rewriter, Role, Set, Sort, State, Term, Var};
use crate::solver::{Solver, Stop};
use crate::transform::Machine;

pub(super) struct Preimages {
    projector: Projector,
    priming: Rewriter,
    /// Replaces next values by their functions.
    stepping: Rewriter,
    /// What must hold in any step.
    conditions: Vec<Term>,
    variables: Vec<Var>,
    /// The variables whose next value is no function.
    open: Vec<Var>,
    counters: Set<Term>,
    labels: Set<Term>,
}

/// The inputs that neither the initialisation nor the step into a state looks at. They are as good as choices.
fn free_inputs(machine: &Machine) -> Set<Var> {
    let mut inputs: Set<Var> = machine.system.with_role(Role::Input).collect();
    let initial = machine.init.iter().chain(machine.initial_values.values());
    Term::walk(initial.copied(), |term| {
        term.as_var().inspect(|var| _ = inputs.remove(var));
        true
    });
    machine.read_ahead().iter().for_each(|var| _ = inputs.remove(var));
    inputs
}

/// The integers with many values to which a step may add a constant.
fn counters(machine: &Machine) -> Set<Term> {
    let mut counters = Set::default();
    Term::walk(machine.next_values.values().copied(), |term| {
        if let (Op::Sum { constant, .. }, &[operand]) = (term.op(), term.args())
            && !constant.is_zero()
        {
            // The operand may be an `Ite` over the counter.
            Term::walk([operand], |part| {
                counters.extend(
                    Some(part).filter(|part| part.as_var().is_some() && part.sort() == Sort::Int && is_wide(*part)),
                );
                part.sort() == Sort::Int
            });
        }
        true
    });
    counters
}

/// The finite integers whose order means nothing, such as a lock's owner: they get constants, and are tested for them.
fn labels(machine: &Machine) -> Set<Term> {
    let is_label = |(var, value): &(&Var, &Term)| {
        var.value_count().is_some()
            && outcomes(**value).all(|outcome| outcome.as_number().is_some() || outcome == Term::var(**var))
    };
    let mut labels: Set<Term> = machine.next_values.iter().filter(is_label).map(|(var, _)| Term::var(*var)).collect();
    Term::walk(machine.step.iter().chain(machine.next_values.values()).copied(), |term| {
        if !matches!(term.op(), Op::Ite | Op::Compare(Relation::Equal, _)) {
            term.args().iter().for_each(|operand| _ = labels.remove(operand));
        }
        true
    });
    labels
}

impl Preimages {
    /// Only states in which `premise` holds take part.
    pub fn new(machine: &Rc<Machine>, premise: Term) -> Preimages {
        let mut stepping = Rewriter::unfolding(&machine.next_values, Term::next);
        let mut passing = free_inputs(machine);
        passing.extend(machine.system.with_role(Role::Choice));
        let facts = [machine.invariant.clone(), premise.conjuncts()].concat();
        let (about_inputs, given): (Vec<Term>, Vec<Term>) =
            facts.iter().partition(|fact| fact.current_vars().iter().any(|var| passing.contains(var)));
        let mut priming = Rewriter::priming();
        let in_next_state: Vec<Term> = facts.iter().map(|fact| priming.rewrite(*fact)).collect();
        let conditions = machine.step.iter().chain(&in_next_state).chain(&about_inputs);
        let conditions = conditions.map(|condition| stepping.rewrite(*condition)).collect();
        let is_open = |var: &Var| !var.is_rigid() && !machine.next_values.contains_key(var);
        let open = machine.variables().filter(is_open).filter(|var| !machine.system.is_choice(*var)).collect();
        let mut projector = Projector::new(move |leaf| leaf.as_var().is_none_or(|var| passing.contains(&var)));
        projector.assume(given);
        Preimages {
            projector,
            priming,
            stepping,
            conditions,
            variables: machine.variables().collect(),
            open,
            counters: counters(machine),
            labels: labels(machine),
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

    /// A cube around the first state of the step in the solver's model, which must lead into `target`.
    pub fn around(&mut self, target: &Cube, solver: &mut Solver) -> Result<Cube, Stop> {
        let (source, next) = (self.source(solver)?, solver.state(self.open.iter().copied(), 1)?);
        let mut formulas = self.conditions.clone();
        formulas.extend(target.literals().iter().map(|literal| self.stepping.rewrite(self.priming.rewrite(*literal))));
        let mut model = Evaluator::new(&source, Some(&next));
        let mut literals = self.projector.project(&formulas, &mut model)?;
        // A counter stays on one side of a value for long, and only a bound can be followed through its loop.
        for literal in &mut literals {
            if let (Op::Compare(Relation::Equal, point), &[argument]) = ((!*literal).op(), (!*literal).args())
                && Linear::from(argument).monomials().iter().any(|(term, _)| self.counters.contains(term))
            {
                let (below, point) = (model.number(argument)? < *point, Term::number(point.clone()));
                *literal = if below { argument.less_than(point) } else { point.less_than(argument) };
            }
        }
        let (exact, others): (Vec<Term>, Vec<Term>) =
            literals.iter().partition(|one| self.labels.contains(&one.subject()));
        Ok(Cube::new(others.into_iter().flat_map(split).chain(exact)))
    }
}
