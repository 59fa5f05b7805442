//! A system as BDDs. A set of states is a function of the current bits of its variables, inputs and constants.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::clusters::clustered;
use super::relation::{self, CLUSTER_LIMIT, Translator};
use super::support::Supports;
use super::whole::Whole;
use super::{Layout, Part, Space, cases, finite, fixed, memory, order};
use crate::ir::{Action, Role, Set, State, System, Term, Var};
use crate::solver::bits::Algebra;
use crate::solver::cudd::{Bdd, Exhausted, Manager, Pair};
use crate::solver::{Deadline, Stop};

/// A small observer steers, and is best on top. There, a large one would split a set by each subset of its flags.
const MOST_ON_TOP: usize = 24;

#[derive(Clone)]
pub struct Model {
    pub(super) space: Rc<Space>,
    pub(super) system: Rc<System>,
    /// The variables that have no place in a state.
    pub(super) fixed: State,
    /// The formula that it was built for.
    pub(super) formula: Term,
    /// The bits of a state.
    pub(super) state: Vec<Pair>,
    /// What the initialisation allows, before the constraints.
    pub(super) initialised: Bdd,
    /// The same, of the last observer alone.
    pub(super) observer_initialised: Bdd,
    pub(super) initial: Bdd,
    pub(super) parts: Vec<Part>,
    /// That the bits of the variables that keep their values spell values.
    pub(super) in_types: Bdd,
    /// What holds in every state, apart from what each part ensures of the variables that it writes.
    pub(super) conditions: Vec<Bdd>,
    /// The same, in clusters.
    pub(super) constraints: Vec<Bdd>,
    pub(super) whole: RefCell<Whole>,
    /// The cube of the transient bits.
    pub(super) unread: OnceCell<Bdd>,
}

impl Model {
    /// The system must pass `require_finite`. The model `covers` the formula, which also guides the order.
    pub fn new(
        manager: Manager,
        system: Rc<System>,
        formula: Term,
        layout: Layout,
        deadline: Deadline,
    ) -> Result<Model, Stop> {
        let domains = finite::domains(&system);
        let mut supports = Supports::new(&system);
        let interleaved = cases::interleaved(&system);
        let acting = interleaved.as_ref().unwrap_or(&system);
        let order = order::order(acting, &domains, &[formula], layout, &mut supports);
        let space = Rc::new(Space::new(manager, &domains, &order)?);
        let constants = fixed::spare_constants(&system, deadline)?;
        let always = space.manager.constant(true);
        let nothing = Model {
            system: Rc::default(),
            formula,
            state: Vec::new(),
            initialised: space.manager.constant(constants.is_some()),
            fixed: constants.unwrap_or_default(),
            observer_initialised: always.clone(),
            in_types: always.clone(),
            initial: always,
            parts: vec![Part::new(&space, Default::default(), &Set::default(), &[])?],
            conditions: Vec::new(),
            constraints: Vec::new(),
            whole: RefCell::default(),
            unread: OnceCell::new(),
            space,
        };
        Ok(nothing.joined(acting, system.clone(), &mut supports, Some(formula))?)
    }

    /// This model in lock step with a finite observer that reads none of its choices.
    pub fn observed_by(&self, observer: &System) -> Result<Model, Exhausted> {
        let product = Rc::new(self.system.observed_by(observer));
        self.joined(observer, product.clone(), &mut Supports::new(&product), None)
    }

    /// With a `formula`, the hidden values that neither it nor the system depends on are fixed.
    fn joined(
        &self,
        added: &System,
        system: Rc<System>,
        supports: &mut Supports<'_>,
        formula: Option<Term>,
    ) -> Result<Model, Exhausted> {
        let space = &*self.space;
        let (private, shared) = choices_read(added, &system, supports);
        let (in_types, mut constraints) = self.declare(added, |var| private.contains(&var) || shared.contains(&var))?;
        let alternatives = |action: &Action, initial: bool| {
            let mut alternatives =
                Translator { space, initial, private: &private, shared: &shared }.alternatives(action)?;
            for alternative in &mut alternatives {
                alternative.conjuncts.extend(shared.iter().map(|var| space.well_spelt(*var, false)));
            }
            Ok(alternatives)
        };
        let (starts, steps) = (alternatives(&added.init, true)?, alternatives(&added.step, false)?);
        let users = starts.iter().chain(&steps).flat_map(|alternative| &alternative.conjuncts);
        let mut fixed = match formula {
            Some(formula) => fixed::inert_inputs(space, added, users, formula, &mut constraints)?,
            None => State::default(),
        };
        space.forget_terms();
        fixed.iter().for_each(|(var, value)| space.fix(*var, value));
        fixed.extend(self.fixed.clone());
        let conditions = [&self.conditions[..], &constraints].concat();
        let constraints = clustered([&self.constraints[..], &constraints].concat(), CLUSTER_LIMIT)?;

        let pairs = |role| space.pairs(system.with_role(role).filter(|var| !fixed.contains_key(var)));
        let inputs = pairs(Role::Input);
        let state = [pairs(Role::State), pairs(Role::Constant), inputs.clone()].concat();
        let kept = state.iter().copied().collect();
        let observer_initialised = &relation::allowed(space, &starts, &kept)? & &in_types;
        let initialised = &self.initialised & &observer_initialised;
        let initial = constraints.iter().fold(initialised.clone(), |initial, constraint| &initial & constraint);
        let both = steps.iter().flat_map(|step| self.parts.iter().map(|own| own.alternative().along_with(step)));
        let parts = both.map(|alternative| Part::new(space, alternative, &kept, &inputs)).collect::<Result<_, _>>()?;
        let space = self.space.clone();
        Ok(Model {
            space,
            system,
            formula: self.formula,
            fixed,
            state,
            initialised,
            observer_initialised,
            initial,
            parts,
            in_types: &self.in_types & &in_types,
            conditions,
            constraints,
            whole: RefCell::default(),
            unread: OnceCell::new(),
        })
    }

    /// Gives the new variables bits. Returns the types of those that keep their values, and the other constraints.
    fn declare(&self, added: &System, is_read: impl Fn(Var) -> bool) -> Result<(Bdd, Vec<Bdd>), Exhausted> {
        let space = &*self.space;
        let (mut in_types, mut constraints) = (Vec::new(), Vec::new());
        for (var, domain) in finite::domains(added).iter().filter(|(var, _)| !self.system.variables.contains_key(*var))
        {
            let role = added.variables[var].role;
            if role != Role::Choice || is_read(*var) {
                space.declare(*var, domain, added.variables.len() <= MOST_ON_TOP)?;
            }
            match role {
                Role::Choice => {}
                // A hidden constant may yet be fixed, and then takes its constraints with it.
                _ if role == Role::Input || added.variables[var].is_hidden() => {
                    constraints.push(space.well_spelt(*var, false))
                }
                _ => in_types.push(space.well_spelt(*var, false)),
            }
        }
        space.define_all(added);
        let in_types = space.manager.all(&in_types);
        for condition in state_conditions(added).map(|condition| space.formula(condition)) {
            if !in_types.implies(&condition)? {
                constraints.push(condition);
            }
        }
        Ok((in_types, constraints))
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

    /// Every state, reachable or not.
    pub fn states(&self) -> Bdd {
        self.constrained(self.in_types.clone())
    }

    /// Takes the transient bits out of a set, which each part would otherwise do for itself.
    fn remembered(&self, states: &Bdd) -> Bdd {
        let unread = || self.space.current_cube(memory::transient(&self.state, &self.parts));
        if self.parts.len() > 1 { states.exists(self.unread.get_or_init(unread)) } else { states.clone() }
    }

    pub fn image_by(&self, part: &Part, states: &Bdd) -> Bdd {
        self.constrained(part.image(&self.remembered(states)))
    }

    /// The successors by each part.
    pub fn images(&self, states: &Bdd) -> impl Iterator<Item = Bdd> {
        let states = self.remembered(states);
        self.parts.iter().map(move |part| self.constrained(part.image(&states)))
    }

    pub fn image(&self, states: &Bdd) -> Bdd {
        let states = self.remembered(states);
        self.constrained(self.by_all_parts(|part| part.image(&states)))
    }

    /// The states of `within` that have a successor in `states`.
    pub fn preimage(&self, states: &Bdd, within: &Bdd) -> Bdd {
        self.by_all_parts(|part| &part.preimage(states) & within)
    }

    /// BDDs whose conjunction holds in just the states with no successor.
    pub fn stuck(&self) -> Result<Vec<Bdd>, Exhausted> {
        let states = self.constrained(self.space.manager.constant(true));
        clustered(self.parts.iter().map(|part| !&part.preimage(&states)).collect(), CLUSTER_LIMIT)
    }

    /// One of the states, as a set.
    pub fn one_of(&self, states: &Bdd) -> Result<Option<Bdd>, Exhausted> {
        let manager = &self.space.manager;
        let literal = |pair: Pair, value: bool| if value { manager.current(pair) } else { !&manager.current(pair) };
        Ok(states
            .pick()?
            .map(|values| manager.cube(self.state.iter().copied(), |pair| literal(pair, values[pair.id()]))))
    }
}

/// What a state must satisfy, beyond the ranges of the variables that have bits.
pub(super) fn state_conditions(system: &System) -> impl Iterator<Item = Term> {
    let spare = finite::infinite(system);
    let ranges = system.definitions().flat_map(|(var, value)| var.admits(value).conjuncts());
    finite::conditions(system).filter(move |condition| !finite::is_only_about(*condition, &spare)).chain(ranges)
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
