//! Forward abstract reachability: the states are split by their finite part, and each such location keeps a convex
//! region of numbers, mostly bounds on differences in terms of the model's constants, symbolic ones too.
//!
//! The result is the diagram that proofs of timed systems draw by hand. It over-approximates, so meeting a bad state
//! only means that the next attempt splits finer and widens later.

mod executor;
mod invariant;
mod polyhedron;
mod region;
mod space;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::cone::{Cone, is_control};
use super::premise::Premised;
use super::{Budget, Claim, Engine, Goal};
use crate::ir::{Linear, Op, OrderedMap, OrderedSet, Proof, Relation, Sort, Term, Var};
use crate::solver::{Deadline, Stop};
use executor::{Executor, Location, Program};
use invariant::Part;
use polyhedron::{Polyhedron, TooComplex};
use region::{Region, Widening};
use space::Space;

/// Past these the invariant could not be checked or read anyway.
const MOST_LOCATIONS: usize = 6000;
const MOST_DIMENSIONS: usize = 32;
/// For one step from one location.
const MOST_SPLITS: usize = 4000;

struct Plan {
    /// Which comparisons split the locations, besides those of labels.
    predicates: Predicates,
    patience: usize,
    any_facet: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Predicates {
    None,
    OfGoal,
    OfSteps,
}

const FOR_CLOCKS: &[Plan] = &[
    Plan { predicates: Predicates::None, patience: 6, any_facet: false },
    Plan { predicates: Predicates::OfGoal, patience: 12, any_facet: false },
    Plan { predicates: Predicates::None, patience: 2, any_facet: true },
    Plan { predicates: Predicates::OfSteps, patience: 4, any_facet: false },
    Plan { predicates: Predicates::OfSteps, patience: 4, any_facet: true },
];

/// Counters are related by sums more than by differences.
const FOR_COUNTERS: &[Plan] = &[
    Plan { predicates: Predicates::None, patience: 1, any_facet: true },
    Plan { predicates: Predicates::None, patience: 4, any_facet: true },
    Plan { predicates: Predicates::None, patience: 6, any_facet: false },
    Plan { predicates: Predicates::OfGoal, patience: 3, any_facet: true },
    Plan { predicates: Predicates::OfSteps, patience: 2, any_facet: true },
    Plan { predicates: Predicates::OfSteps, patience: 6, any_facet: false },
];

pub struct Zones {
    goal: Goal,
    premise: Term,
    cone: Cone,
    plans: &'static [Plan],
    /// The position in `plans`.
    level: usize,
    search: Option<Search>,
}

/// One attempt.
struct Search {
    space: Space,
    widening: Widening,
    step: Program,
    violation: Program,
    regions: OrderedMap<Location, Region>,
    /// The regions that grew since their successors were computed. The oldest goes first, so loops settle in order.
    pending: BTreeSet<usize>,
}

impl Zones {
    /// `None` for a goal that has no numbers, or allows no step of induction.
    pub fn new(goal: &Goal) -> Option<Zones> {
        let cone = Cone::of(goal);
        let has_numbers = cone.state_vars(&goal.machine).any(|var| var.sort().is_numeric() && !is_control(var));
        let plans = if cone.vars.iter().any(|var| var.sort() == Sort::Real) { FOR_CLOCKS } else { FOR_COUNTERS };
        (has_numbers && goal.max_depth > 0).then(|| Zones {
            goal: goal.clone(),
            premise: Premised::of(goal).premise,
            cone,
            plans,
            level: 0,
            search: None,
        })
    }
}

impl Engine for Zones {
    fn run(&mut self, budget: &Budget) -> Result<Claim, Stop> {
        while let Some(plan) = self.plans.get(self.level) {
            let search = self.search.take().map_or_else(|| Search::new(&self.goal, self.premise, &self.cone, plan), Ok);
            let outcome = search.and_then(|search| self.search.insert(search).run(budget.deadline));
            match outcome {
                Ok(Outcome::Safe(lemmas)) => {
                    let lemmas = lemmas.into_iter().map(|lemma| self.premise.implies(lemma)).collect();
                    return Ok(Claim::Holds(Proof { lemmas, k: 1, acyclic: false }));
                }
                Ok(Outcome::Paused) => return Err(Stop::OutOfTime),
                Err(TooComplex) if self.search.as_ref().is_none_or(|search| search.regions.len() > MOST_LOCATIONS) => {
                    break;
                }
                Ok(Outcome::Unsafe) | Err(TooComplex) => (self.level, self.search) = (self.level + 1, None),
            }
        }
        self.level = self.plans.len();
        Err(Stop::GaveUp("no zones for the model's locations prove it".into()))
    }
}

enum Outcome {
    Safe(Vec<Term>),
    /// A region has a bad state, which may be unreachable.
    Unsafe,
    Paused,
}

impl Search {
    fn new(goal: &Goal, premise: Term, cone: &Cone, plan: &Plan) -> Result<Search, TooComplex> {
        let machine = &*goal.machine;
        let space = Space::of(goal, cone)?;
        if space.size > MOST_DIMENSIONS {
            return Err(TooComplex);
        }
        let predicates = predicates(&space, plan.predicates);
        let ranges = space.axes[1..space.size].iter().filter_map(|axis| Some(axis.as_var()?.admits(*axis)));
        let types = ranges.flat_map(Term::conjuncts).chain(cone.invariant.iter().copied()).chain(premise.conjuncts());
        let valid: Vec<Term> = types.filter(|condition| !space.is_absolute(*condition)).collect();
        let in_cone = |condition: &&Term| !condition.current_vars().is_disjoint(&cone.vars);
        let program = |functions: &OrderedMap<Var, Term>, leaf: fn(Var) -> Term, constraints: Vec<Term>| {
            let moved = |term: Term| term.rewrite(|term| term.as_var().map(leaf));
            let remembered = |axis: &Term| axis.as_var().is_none_or(|var| !space.fleeting.contains(&var));
            let parts = space.discrete.iter().map(|var| Term::var(*var)).chain(predicates.iter().copied());
            Program {
                functions: functions.iter().map(|(var, value)| (leaf(*var), *value)).collect(),
                choices: machine.variables().filter(|var| machine.system.is_choice(*var)).map(Term::var).collect(),
                constraints: valid.iter().copied().chain(constraints).collect(),
                location: parts.map(|part| (moved(part), part)).collect(),
                numbers: space.axes[..space.size].iter().map(|axis| remembered(axis).then(|| moved(*axis))).collect(),
            }
        };
        let init = program(&machine.initial_values, Term::var, machine.init.iter().filter(in_cone).copied().collect());
        let step = program(&machine.next_values, Term::next, cone.step.clone());
        let constraints = [!goal.invariant].into_iter().chain(valid.iter().copied()).collect();
        let violation = Program { constraints, numbers: vec![Some(Term::number(1))], ..Program::default() };
        let updates = cone.updates(machine).map(|(_, value)| value);
        let widening = Widening::new(&space, updates, plan.patience, plan.any_facet);
        let starts = Executor::run(&space, &init, &[], &Polyhedron::universe(space.size)?, MOST_SPLITS)?;
        let mut search =
            Search { space, widening, step, violation, regions: Default::default(), pending: BTreeSet::new() };
        search.add(starts)?;
        Ok(search)
    }

    fn add(&mut self, states: Vec<(Location, Polyhedron)>) -> Result<(), TooComplex> {
        for (location, zone) in states {
            let entry = self.regions.entry(location);
            let (at, region) = (entry.index(), entry.or_default());
            if !region.includes(&zone) {
                region.join(&zone, &self.space, &self.widening)?;
                self.pending.insert(at);
            }
        }
        if self.regions.len() > MOST_LOCATIONS { Err(TooComplex) } else { Ok(()) }
    }

    fn run(&mut self, deadline: Deadline) -> Result<Outcome, TooComplex> {
        while deadline.check().is_ok() {
            let next = self.pending.pop_first().and_then(|at| self.regions.get_index(at));
            let Some((location, Region { zone: Some(zone), .. })) = next else {
                return self.lemmas().map(Outcome::Safe);
            };
            if !Executor::run(&self.space, &self.violation, location, zone, MOST_SPLITS)?.is_empty() {
                return Ok(Outcome::Unsafe);
            }
            self.add(Executor::run(&self.space, &self.step, location, zone, MOST_SPLITS)?)?;
        }
        Ok(Outcome::Paused)
    }

    fn lemmas(&self) -> Result<Vec<Term>, TooComplex> {
        let mut parts = Vec::new();
        for (values, region) in &self.regions {
            let constraints = region.essentials(&self.space)?.into_iter().map(|own| (self.space.formula(&own), own));
            parts.extend(region.zone.as_ref().map(|zone| Part { values, zone, constraints: constraints.collect() }));
        }
        Ok(invariant::lemmas(&self.space.discrete, &parts))
    }
}

/// Linear comparisons of the state whose two sides are both convex.
fn predicates(space: &Space, source: Predicates) -> OrderedSet<Term> {
    const MOST: usize = 24;
    let is_wanted = |test: &&Term| match source {
        _ if test.args().first().is_some_and(|argument| space.labels.contains(argument)) => true,
        Predicates::None => false,
        Predicates::OfGoal => space.goal_tests.contains(*test),
        Predicates::OfSteps => true,
    };
    let mut predicates = OrderedSet::default();
    for &test in space.tests.iter().filter(is_wanted) {
        let Op::Compare(relation, bound) = test.op() else { continue };
        let (argument, bound) = (test.args()[0], Term::number(bound.clone()));
        let is_lasting = argument.current_vars().is_disjoint(&space.fleeting);
        if is_lasting && predicates.len() < MOST && space.state_vector(&Linear::from(argument)).is_some() {
            match relation {
                Relation::Equal => predicates.extend([argument.less_than(bound), argument.at_most(bound)]),
                _ => _ = predicates.insert(test),
            }
        }
    }
    predicates
}
