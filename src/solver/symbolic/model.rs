//! A system as BDDs. A set of states is a function of the current bits of its variables, inputs and constants.

use std::rc::Rc;

use num_bigint::BigUint;

use super::clusters::clustered;
use super::finite::{self, Taint};
use super::relation::{self, Alternative, Translator, cluster_limit};
use super::support::Supports;
use super::{Part, Space, order};
use crate::ir::{Action, Role, Set, Shape, State, System, Term, Var};
use crate::solver::bits::{Algebra, Domain};
use crate::solver::cudd::{Bdd, Exhausted, Manager, Pair};

pub struct Model {
    pub(super) space: Rc<Space>,
    pub(super) system: Rc<System>,
    /// The bits of a state.
    pub(super) state: Vec<Pair>,
    /// What the initialisation allows, before the constraints.
    initialised: Bdd,
    /// The same, of the last observer alone.
    observer_initialised: Bdd,
    initial: Bdd,
    parts: Vec<Part>,
    /// What holds in every state, apart from what each part ensures of the variables that it writes.
    constraints: Vec<Bdd>,
}

impl Model {
    /// The system must pass `require_finite`. `formulas` are those that will be asked about, as a hint for the order.
    pub fn new(manager: Manager, system: Rc<System>, formulas: &[Term]) -> Result<Model, Exhausted> {
        let domains = finite::domains(&system);
        let mut supports = Supports::new(&system);
        let space = Rc::new(Space::new(manager, &domains, &order::order(&system, &domains, formulas, &mut supports))?);
        let nothing = Model {
            system: Rc::default(),
            state: Vec::new(),
            initialised: space.manager.constant(true),
            observer_initialised: space.manager.constant(true),
            initial: space.manager.constant(true),
            parts: vec![Part::new(&space, Default::default(), &Set::default(), &[])?],
            constraints: Vec::new(),
            space,
        };
        nothing.joined(&system, system.clone(), &mut supports)
    }

    /// This model in lock step with a finite observer that reads none of its choices.
    pub fn observed_by(&self, observer: &System) -> Result<Model, Exhausted> {
        let product = Rc::new(self.system.observed_by(observer));
        self.joined(observer, product.clone(), &mut Supports::new(&product))
    }

    fn joined(&self, added: &System, system: Rc<System>, supports: &mut Supports<'_>) -> Result<Model, Exhausted> {
        let space = &*self.space;
        let (private, shared) = choices_read(added, &system, supports);
        let is_new = |var: &Var| !self.system.variables.contains_key(var);
        let mut well_spelt = Vec::new();
        for (var, domain) in finite::domains(added).iter().filter(|(var, _)| is_new(var)) {
            let role = added.variables[var].role;
            if role != Role::Choice || private.contains(var) || shared.contains(var) {
                space.declare(*var, domain)?;
                well_spelt.push((role, space.well_spelt(*var, false)));
            }
        }
        space.define_all(added);
        let spelt = |wanted: fn(Role) -> bool| {
            well_spelt.iter().filter(move |(role, _)| wanted(*role)).map(|(_, bdd)| bdd.clone())
        };
        let in_types = space.manager.all(&Vec::from_iter(spelt(|role| role != Role::Choice)));

        let mut constraints = self.constraints.clone();
        constraints.extend(spelt(|role| role == Role::Input));
        for condition in state_conditions(added).map(|condition| space.formula(condition)) {
            if !in_types.implies(&condition)? {
                constraints.push(condition);
            }
        }
        let constraints = clustered(constraints, cluster_limit())?;

        let alternatives = |action: &Action, initial: bool| {
            let mut alternatives =
                Translator { space, initial, private: &private, shared: &shared }.alternatives(action)?;
            for alternative in &mut alternatives {
                alternative.conjuncts.extend(shared.iter().map(|var| space.well_spelt(*var, false)));
            }
            Ok(alternatives)
        };
        let state = space.pairs(system.state_vars().chain(system.with_role(Role::Constant)));
        let kept = state.iter().copied().collect();
        let observer_initialised = &relation::allowed(space, &alternatives(&added.init, true)?, &kept)? & &in_types;
        let initialised = &self.initialised & &observer_initialised;
        let initial = constraints.iter().fold(initialised.clone(), |initial, constraint| &initial & constraint);

        let inputs = space.pairs(system.with_role(Role::Input));
        let mut parts = Vec::new();
        for step in alternatives(&added.step, false)? {
            for own in &self.parts {
                parts.push(Part::new(space, own.alternative().along_with(&step), &kept, &inputs)?);
            }
        }
        space.forget_terms();
        Ok(Model {
            space: self.space.clone(),
            system,
            state,
            initialised,
            observer_initialised,
            initial,
            parts,
            constraints,
        })
    }

    pub fn system(&self) -> &Rc<System> {
        &self.system
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub fn initial(&self) -> &Bdd {
        &self.initial
    }

    /// For a model from `observed_by`: the given states of the observed one, with the observer just starting.
    pub fn observer_started_in(&self, states: &Bdd) -> Bdd {
        self.constrained(states & &self.observer_initialised)
    }

    /// The step is the union of these.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Those of the valuations that meet the definitions and constraints.
    pub fn constrained(&self, valuations: Bdd) -> Bdd {
        self.constraints.iter().fold(valuations, |states, constraint| &states & constraint)
    }

    pub fn image_by(&self, part: &Part, states: &Bdd) -> Bdd {
        self.constrained(part.image(states))
    }

    pub fn image(&self, states: &Bdd) -> Bdd {
        self.constrained(self.space.manager.any(&Vec::from_iter(self.parts.iter().map(|part| part.image(states)))))
    }

    /// The states of `within` that have a successor in `states`.
    pub fn preimage(&self, states: &Bdd, within: &Bdd) -> Bdd {
        self.space.manager.any(&Vec::from_iter(self.parts.iter().map(|part| &part.preimage(states) & within)))
    }

    /// BDDs whose conjunction holds in just the states with no successor.
    pub fn stuck(&self) -> Result<Vec<Bdd>, Exhausted> {
        let states = self.constrained(self.space.manager.constant(true));
        clustered(self.parts.iter().map(|part| !&part.preimage(&states)).collect(), cluster_limit())
    }

    /// The states of `within` where some values of the `free` variables, which are finite, satisfy `formula`.
    pub fn where_possible(&self, formula: Term, free: &[Var], within: &Bdd) -> Result<Bdd, Exhausted> {
        let alternative = Alternative { conjuncts: self.conjuncts(formula, free)?, written: Default::default() };
        Ok(Part::new(&self.space, alternative, &self.state.iter().copied().collect(), &[])?.preimage(within))
    }

    /// Such values for one state.
    pub fn values_for(&self, formula: Term, free: &[Var], single: &Bdd) -> Result<Option<State>, Exhausted> {
        let allowed =
            self.conjuncts(formula, free)?.iter().fold(single.clone(), |allowed, conjunct| &allowed & conjunct);
        Ok(allowed.pick()?.map(|solution| free.iter().map(|var| (*var, self.space.value(*var, &solution))).collect()))
    }

    fn conjuncts(&self, formula: Term, free: &[Var]) -> Result<Vec<Bdd>, Exhausted> {
        let mut conjuncts = Vec::new();
        for var in free.iter().rev() {
            let domain = Domain::of(*var).unwrap_or_else(|| finite::domains(&self.system)[var].clone());
            self.space.declare(*var, &domain)?;
            conjuncts.push(self.space.well_spelt(*var, false));
        }
        conjuncts.extend(formula.conjuncts().into_iter().map(|conjunct| self.space.formula(conjunct)));
        Ok(conjuncts)
    }

    /// One of the states, as a set.
    pub fn one_of(&self, states: &Bdd) -> Result<Option<Bdd>, Exhausted> {
        let manager = &self.space.manager;
        let literal = |pair: Pair, value: bool| if value { manager.current(pair) } else { !&manager.current(pair) };
        Ok(states
            .pick()?
            .map(|values| manager.cube(self.state.iter().copied(), |pair| literal(pair, values[pair.id()]))))
    }

    /// How many states differ in what the source can name.
    pub fn count(&self, states: &Bdd) -> Result<BigUint, Exhausted> {
        fn leaves(shape: &Shape, terms: &mut Vec<Term>) {
            match shape {
                Shape::Scalar(term) | Shape::Noted(term, _) => terms.push(*term),
                Shape::Parts(parts) => parts.iter().for_each(|(_, part)| leaves(part, terms)),
                Shape::Variant { tag, fields } => {
                    terms.push(*tag);
                    fields.iter().flatten().for_each(|field| leaves(field, terms));
                }
            }
        }
        let mut terms = Vec::new();
        self.system.signals.iter().for_each(|signal| leaves(&signal.shape, &mut terms));
        let mut named = Set::default();
        Term::walk(terms, |term| (named.extend(term.as_var()), true).1);
        let vars = self.system.state_vars().chain(self.system.with_role(Role::Constant));
        let (named, hidden): (Vec<Var>, Vec<Var>) = vars.partition(|var| named.contains(var));
        states.exists(&self.space.current_cube(self.space.pairs(hidden))).count(&self.space.pairs(named))
    }

    /// Whether the window of an unspecified value may hide an initial state, a step from `reached`, or a value of
    /// `formula` there.
    pub fn inexact(&self, reached: &Bdd, formula: Term) -> Result<bool, Exhausted> {
        let system = &*self.system;
        if finite::windowed(system).next().is_none() {
            return Ok(false);
        }
        let mut taint = Taint::new(system);
        let in_action = |action: &Action, taint: &mut Taint<'_>| {
            Term::any(action.commands().into_iter().map(|(_, command)| {
                let values = command.updates.iter().filter_map(|update| update.value).chain([command.relation]);
                let in_values = Term::any(values.map(|value| taint.of(value)));
                taint.of(command.guard) | (command.guard & in_values)
            }))
        };
        let (in_init, in_step) = (in_action(&system.init, &mut taint), in_action(&system.step, &mut taint));
        let in_state = self.space.formula(Term::any(state_conditions(system).map(|condition| taint.of(condition))));
        // A state that fails a condition for the whole window is in no set, so the conditions are left out here.
        let candidates = self.parts.iter().map(|part| part.image(reached)).chain([self.initialised.clone()]);
        for candidate in candidates {
            if candidate.meets(&in_state)? {
                return Ok(true);
            }
        }
        Ok(!self.space.formula(in_init).is_empty()?
            || self.inexact_formula(reached, formula)?
            || reached.meets(&self.formula_over_choices(in_step)?)?)
    }

    /// Whether the window may hide a value that `formula` takes in `reached`, or on a step from there.
    pub fn inexact_formula(&self, reached: &Bdd, formula: Term) -> Result<bool, Exhausted> {
        let windowed = finite::windowed(&self.system).next().is_some();
        Ok(windowed && reached.meets(&self.formula_over_choices(Taint::new(&self.system).of(formula))?)?)
    }

    fn formula_over_choices(&self, formula: Term) -> Result<Bdd, Exhausted> {
        let is_choice = |var: &Var| self.system.variables[var].role == Role::Choice;
        let choices: Vec<Var> = formula.current_vars().into_iter().filter(is_choice).collect();
        Ok(self.space.manager.all(&self.conjuncts(formula, &choices)?))
    }
}

/// What a state must satisfy, beyond the ranges of the variables that have bits.
fn state_conditions(system: &System) -> impl Iterator<Item = Term> {
    let ranges = system.definitions().map(|(var, value)| var.admits(value));
    system.types.iter().chain(&system.constraints).copied().chain(ranges).flat_map(Term::conjuncts)
}

/// The choices that the terms of one command of `added` read, and those that more of it depends on.
fn choices_read(added: &System, whole: &System, supports: &mut Supports<'_>) -> (Set<Var>, Set<Var>) {
    let (mut private, mut shared, mut selectors) = (Set::default(), Set::default(), Set::default());
    for action in [&added.init, &added.step] {
        action.visit(Term::bool(false), &mut |_, action| match action {
            Action::OneOf { selector, .. } => drop(selectors.insert(*selector)),
            Action::All(_) => {}
            Action::Command(command) => {
                for (var, variable) in supports.read_by(command).ones().filter_map(|at| whole.variables.get_index(at)) {
                    if variable.role == Role::Choice && !private.insert(*var) {
                        shared.insert(*var);
                    }
                }
            }
        });
    }
    shared.extend(private.intersection(&selectors));
    (&private - &shared, shared)
}
