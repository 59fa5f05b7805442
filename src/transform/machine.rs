//! A system in the flat form that solver-based engines unroll: no definitions, and functions where possible.

use std::rc::Rc;

use super::equations::{Equations, fits, in_sort, inliner};
use crate::ir::{
    EvalError, Evaluator, Op, OrderedMap, OrderedSet, Rewriter, Role, Set, Stage, State, System, Term, Var,
};

#[derive(Clone)]
pub struct Machine {
    /// What this was made from. No term below mentions its defined variables.
    pub system: Rc<System>,
    /// Holds in every state, besides the ranges of the variables.
    pub invariant: Vec<Term>,
    /// The variables that start as a function of other initial values, each behind those that it reads.
    pub initial_values: Rc<OrderedMap<Var, Term>>,
    /// What else holds in the initial state.
    pub init: Vec<Term>,
    /// The variables whose next value is a function of the state, the choices and other next values,
    /// each behind those that it reads.
    pub next_values: Rc<OrderedMap<Var, Term>>,
    /// What else holds in a step, including that those functions stay in range.
    pub step: Vec<Term>,
    /// The small integers that are better left to arithmetic.
    pub data: Rc<Set<Var>>,
    variables: Vec<Var>,
    definitions: Rc<OrderedMap<Var, Term>>,
}

impl Machine {
    pub fn new(system: Rc<System>) -> Machine {
        let mut inliner = inliner(&system, in_sort);
        let defined_in_range = system.definitions().map(|(var, value)| fits(var, value));
        let inhabited =
            system.variables.keys().map(|var| Term::bool(var.value_count().is_none_or(|count| !count.is_zero())));
        let conditions =
            system.types.iter().chain(&system.constraints).copied().chain(defined_in_range).chain(inhabited);
        let invariant = conditions.flat_map(|condition| inliner.rewrite(condition).conjuncts()).collect();
        let [(initial_values, init), (next_values, step)] = [Stage::Initial, Stage::Step].map(|stage| {
            let Equations { functions, mut constraints, writers } =
                Equations::new(&system, stage, &mut inliner, in_sort);
            for (var, updates) in writers.iter().filter(|(var, _)| functions.contains_key(*var)) {
                let in_range =
                    updates.iter().filter_map(|(fires, update)| Some(fires.implies(fits(*var, update.value?))));
                constraints.extend(in_range.map(|condition| inliner.rewrite(condition)));
            }
            (Rc::new(functions), constraints.into_iter().flat_map(Term::conjuncts).collect())
        });
        let definitions = system.definitions().map(|(var, _)| (var, inliner.rewrite(Term::var(var)))).collect();
        let data = Rc::new(system.sorted_data());
        let free = system.variables.iter().filter(|(_, variable)| !matches!(variable.role, Role::Defined(_)));
        let (variables, definitions) = (free.map(|(var, _)| *var).collect(), Rc::new(definitions));
        Machine { system, invariant, initial_values, init, next_values, step, data, variables, definitions }
    }

    /// Deals the variables and the constraints out to `count` machines.
    pub(super) fn split(&self, count: usize, part_of: impl Fn(Term) -> usize) -> Vec<Machine> {
        let (invariant, init, step, variables) = Default::default();
        let mut parts = vec![Machine { invariant, init, step, variables, ..self.clone() }; count];
        self.variables().for_each(|var| parts[part_of(Term::var(var))].variables.push(var));
        self.invariant.iter().for_each(|term| parts[part_of(*term)].invariant.push(*term));
        self.init.iter().for_each(|term| parts[part_of(*term)].init.push(*term));
        self.step.iter().for_each(|term| parts[part_of(*term)].step.push(*term));
        parts
    }

    /// A formula of the system, as a formula of the machine.
    pub fn inline(&self, formula: Term) -> Term {
        self.inliner().rewrite(formula)
    }

    /// Does the same for many formulas that share parts.
    pub fn inliner(&self) -> Rewriter<impl FnMut(Term) -> Option<Term>> {
        Rewriter::new(|term: Term| match term.op() {
            Op::Var(var) => self.definitions.get(var).copied(),
            Op::Next(var) => self.definitions.get(var).map(|value| value.primed()),
            _ => None,
        })
    }

    pub fn inline_all(&self, formulas: &[Term]) -> Vec<Term> {
        let mut inliner = self.inliner();
        formulas.iter().map(|formula| inliner.rewrite(*formula)).collect()
    }

    /// Every variable but the defined ones.
    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.variables.iter().copied()
    }

    /// Whether the variable has one value throughout a run.
    pub fn is_frozen(&self, var: Var) -> bool {
        var.is_rigid() || self.next_values.get(&var) == Some(&Term::var(var))
    }

    /// The variables whose next value a step reads.
    pub fn read_ahead(&self) -> OrderedSet<Var> {
        Term::next_vars_of(self.step.iter().chain(self.next_values.values()).copied())
    }

    /// Recomputes, in a run that has its free values, all those that are functions of them.
    pub fn complete(&self, states: &mut [State], from_initial: bool) -> Result<(), EvalError> {
        for position in 0..states.len() {
            let (before, rest) = states.split_at_mut(position);
            let state = &mut rest[0];
            let computed = match before.last() {
                Some(previous) => {
                    Evaluator::new(previous, Some(state)).solve(equations(&self.next_values), Term::next)?
                }
                None if from_initial => {
                    Evaluator::new(state, None).solve(equations(&self.initial_values), Term::var)?
                }
                None => Vec::new(),
            };
            state.extend(computed);
            let defined = Evaluator::new(state, None).solve(equations(&self.definitions), Term::var)?;
            state.extend(defined);
        }
        Ok(())
    }
}

fn equations(functions: &OrderedMap<Var, Term>) -> impl Iterator<Item = (Var, Term)> {
    functions.iter().map(|(var, function)| (*var, *function))
}
