//! Guesses by how much each number can move in a step that repeats.
//!
//! A *counter* adds something to itself in some branch of its update, or copies counters. Its slopes must be
//! constants, so that n steps are linear in n. A wrong guess costs only time: the solver checks each use.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::ir::{Linear, Map, Number, Op, OrderedMap, OrderedSet, Relation, Sort, Term, Var};
use crate::transform::Machine;

const MOST_BRANCHES: usize = 48;
const MOST_SLOPES: usize = 12;

/// For each counter, its slopes other than zero.
pub type Slopes = OrderedMap<Var, BTreeSet<Number>>;

pub fn slopes(machine: &Machine, functions: &OrderedMap<Var, Term>, step: &[Term]) -> Slopes {
    let mut branches = Branches { machine, known: Map::default() };
    let numeric = functions.iter().filter(|(var, _)| var.sort().is_numeric()).map(|(var, value)| (*var, *value));
    let mut updates: Vec<(Var, Linear)> = Vec::new();
    for (var, value) in numeric.chain(chosen_values(functions, step)) {
        updates.extend(branches.of(value).iter().map(|branch| (var, Linear::from(*branch))));
    }
    let mut slopes = Slopes::default();
    for (var, update) in updates.iter().filter(|(var, update)| update.coefficient(Term::var(*var)).is_one()) {
        let increment = update.plus_multiple(&-Number::ONE, &Term::var(*var).into());
        add(&mut slopes, *var, sums(&increment, increment.constant(), |part| branches.likely_values(part)));
    }
    updates.retain(|(var, update)| update.coefficient(Term::var(*var)).is_zero() && !update.monomials().is_empty());
    let mut grown = !slopes.is_empty();
    while std::mem::take(&mut grown) {
        for (var, update) in &updates {
            let of_part = |part: Term| {
                let own = part.as_var().and_then(|var| slopes.get(&var));
                own.into_iter().flatten().cloned().chain([Number::ZERO]).collect()
            };
            let followed = sums(update, &Number::ZERO, of_part);
            grown |= add(&mut slopes, *var, followed);
        }
    }
    slopes
}

/// What `period` steps together can add to a counter, zero included.
pub fn over_period(slopes: &BTreeSet<Number>, period: usize) -> BTreeSet<Number> {
    let mut totals = BTreeSet::from([Number::ZERO]);
    for _ in 0..period {
        let longer: Vec<Number> =
            totals.iter().flat_map(|total| slopes.iter().map(move |slope| total + slope)).collect();
        totals.extend(longer.into_iter().take(2 * MOST_SLOPES));
    }
    totals
}

/// Says whether any was new.
fn add(slopes: &mut Slopes, var: Var, guesses: BTreeSet<Number>) -> bool {
    let mut grown = false;
    for slope in
        guesses.into_iter().filter(|slope| !slope.is_zero() && (slope.is_integer() || var.sort() == Sort::Real))
    {
        let known = slopes.entry(var).or_default();
        grown |= known.len() < MOST_SLOPES && known.insert(slope);
    }
    grown
}

/// The values of `start` plus the monomials of `sum`, where each part takes any of its `values`.
fn sums(sum: &Linear, start: &Number, mut values: impl FnMut(Term) -> Vec<Number>) -> BTreeSet<Number> {
    sum.monomials().iter().fold(BTreeSet::from([start.clone()]), |totals, (part, factor)| {
        let values = values(*part);
        let all = totals.iter().flat_map(|total| values.iter().map(move |value| total + factor * value));
        all.take(MOST_BRANCHES).collect()
    })
}

/// For the numbers that a step chooses: the values at which a comparison that limits the choice flips.
fn chosen_values(functions: &OrderedMap<Var, Term>, step: &[Term]) -> Vec<(Var, Term)> {
    let mut values = Vec::new();
    Term::walk(step.iter().copied(), |term| {
        if let Op::Compare(relation, bound) = term.op() {
            let zero = Linear::from(term.args()[0]).plus_constant(&-bound);
            for (part, factor) in zero.monomials() {
                if let Op::Next(var) = part.op()
                    && !functions.contains_key(var)
                {
                    let value = Linear::from(*part).plus_multiple(&(-Number::ONE / factor), &zero);
                    values.push((*var, value.to_term()));
                    if *relation != Relation::Equal {
                        values.push((*var, value.plus_constant(&(Number::ONE / factor)).to_term()));
                    }
                }
            }
        }
        term.has_next()
    });
    values
}

struct Branches<'a> {
    machine: &'a Machine,
    known: Map<Term, Rc<[Term]>>,
}

impl Branches<'_> {
    /// The sums that a number can be, with its conditions decided either way and its wrapping left out.
    fn of(&mut self, term: Term) -> Rc<[Term]> {
        if let Some(known) = self.known.get(&term) {
            return known.clone();
        }
        let args = term.args();
        let all: OrderedSet<Term> = match term.op() {
            Op::Ite => self.of(args[1]).iter().chain(&*self.of(args[2])).copied().collect(),
            Op::Floor | Op::Mod => self.of(args[0]).iter().copied().collect(),
            Op::Next(var) => match self.machine.next_values.get(var) {
                Some(function) => self.of(*function).iter().copied().collect(),
                None => OrderedSet::from_iter([term]),
            },
            Op::Sum { coefficients, constant } => {
                let start = OrderedSet::from_iter([Term::number(constant.clone())]);
                args.iter().zip(coefficients).fold(start, |totals, (arg, factor)| {
                    let parts = self.of(*arg);
                    let all =
                        totals.iter().flat_map(|total| parts.iter().map(|part| *total + part.scaled(factor.clone())));
                    all.take(MOST_BRANCHES).collect()
                })
            }
            _ => OrderedSet::from_iter([term]),
        };
        let all: Rc<[Term]> = all.into_iter().take(MOST_BRANCHES).collect();
        self.known.insert(term, all.clone());
        all
    }

    /// For a variable that is added to a counter: the constants that it is given or, if it is free, its extremes.
    fn likely_values(&mut self, part: Term) -> Vec<Number> {
        let (Op::Var(var) | Op::Next(var)) = part.op() else { return Vec::new() };
        let given = [self.machine.initial_values.get(var), self.machine.next_values.get(var)];
        let mut values = Vec::new();
        for value in given.into_iter().flatten() {
            values.extend(self.of(*value).iter().filter_map(|branch| branch.as_number().cloned()));
        }
        if values.is_empty() && !var.is_rigid() && var.sort() == Sort::Int {
            let range = var.range();
            values.extend(range.low.iter().chain(&range.high).cloned().chain([range.clamp(Number::ONE)]));
        }
        values
    }
}
