//! A decision is a Boolean expression, seen as a function of its conditions: the parts with no Boolean operator on top.
//!
//! Each occurrence is a condition of its own, so the function reads each once. A condition *decides* in a vector if
//! flipping it alone would flip the outcome, whether or not the program can make that other vector.

use std::ops::{BitAnd, Not};

use super::{Map, OrderedSet};
use crate::diagnostic::Span;

/// A truth value for each condition.
pub type Vector = Vec<bool>;

/// Conditions are numbered from left to right.
#[derive(Clone, Debug)]
pub enum Gate {
    Condition(usize),
    Constant(bool),
    Not(Box<Gate>),
    And(Box<[Gate; 2]>),
    Xor(Box<[Gate; 2]>),
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub gate: Gate,
    pub conditions: Vec<Span>,
}

/// Two vectors in which a condition decides, and which differ in it and in the outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The one in which the condition is true comes first.
    pub vectors: [Vector; 2],
    /// They differ in nothing else.
    pub is_unique_cause: bool,
}

/// Booleans, or terms for them.
pub trait Truth: Copy + From<bool> + Not<Output = Self> + BitAnd<Output = Self> {}

impl<T: Copy + From<bool> + Not<Output = T> + BitAnd<Output = T>> Truth for T {}

impl Not for Gate {
    type Output = Gate;
    fn not(self) -> Gate {
        Gate::Not(Box::new(self))
    }
}

impl Gate {
    fn value<T: Truth>(&self, values: &[T]) -> T {
        match self {
            Gate::Condition(at) => values[*at],
            Gate::Constant(truth) => T::from(*truth),
            Gate::Not(inner) => !inner.value(values),
            Gate::And(sides) => sides[0].value(values) & sides[1].value(values),
            Gate::Xor(sides) => {
                let [left, right] = [sides[0].value(values), sides[1].value(values)];
                !(left & right) & !(!left & !right)
            }
        }
    }

    /// Calls `visit` for each condition, from left to right, with when it decides and whether the outcome then follows
    /// it or opposes it. Under an exclusive or, that depends on the others.
    fn descend<T: Truth>(&self, values: &[T], above: (T, Option<bool>), visit: &mut impl FnMut(T, Option<bool>)) {
        let (decides, follows) = above;
        match self {
            Gate::Condition(_) => visit(decides, follows),
            Gate::Constant(_) => {}
            Gate::Not(inner) => inner.descend(values, (decides, follows.map(Not::not)), visit),
            Gate::And(sides) => {
                sides[0].descend(values, (decides & sides[1].value(values), follows), visit);
                sides[1].descend(values, (decides & sides[0].value(values), follows), visit);
            }
            Gate::Xor(sides) => sides.iter().for_each(|side| side.descend(values, (decides, None), visit)),
        }
    }

    /// Vectors of this gate's own conditions, with its value for each. One side goes through its vectors while the
    /// other stands on one that lets it through, and the two runs share a vector.
    fn fewest(&self) -> Vec<(Vector, bool)> {
        match self {
            Gate::Condition(_) => vec![(vec![true], true), (vec![false], false)],
            Gate::Constant(truth) => vec![(Vec::new(), *truth)],
            Gate::Not(inner) => inner.fewest().into_iter().map(|(vector, value)| (vector, !value)).collect(),
            Gate::And(sides) | Gate::Xor(sides) => {
                let (left, right) = (sides[0].fewest(), sides[1].fewest());
                let resting = |rows: &[(Vector, bool)]| rows.iter().position(|(_, value)| *value).unwrap_or(0);
                let (at_left, at_right) = (resting(&left), resting(&right));
                let others = (0..right.len()).filter(|at| *at != at_right).map(|at| (at_left, at));
                let join = |(one, other): (usize, usize)| {
                    let ((first, a), (second, b)) = (&left[one], &right[other]);
                    ([&first[..], second].concat(), if matches!(self, Gate::And(_)) { a & b } else { a ^ b })
                };
                (0..left.len()).map(|at| (at, at_right)).chain(others).map(join).collect()
            }
        }
    }
}

pub fn flipped(vector: &[bool], condition: usize) -> Vector {
    vector.iter().enumerate().map(|(at, value)| *value != (at == condition)).collect()
}

impl Decision {
    pub fn outcome<T: Truth>(&self, values: &[T]) -> T {
        self.gate.value(values)
    }

    /// For each condition, whether it decides.
    pub fn deciding<T: Truth>(&self, values: &[T]) -> Vec<T> {
        let mut deciding = Vec::new();
        self.gate.descend(values, (T::from(true), None), &mut |decides, _| deciding.push(decides));
        deciding
    }

    /// For each condition, the outcomes that it can decide by being true.
    pub fn effects(&self) -> Vec<Vec<bool>> {
        let (mut effects, values) = (Vec::new(), vec![true; self.conditions.len()]);
        let mut visit = |_, follows: Option<bool>| effects.push(follows.map_or(vec![true, false], |one| vec![one]));
        self.gate.descend(&values, (true, Some(true)), &mut visit);
        effects
    }

    /// n + 1 vectors that hold a unique-cause pair for each of the n conditions, unless a constant masks it.
    pub fn fewest_vectors(&self) -> Vec<Vector> {
        self.gate.fewest().into_iter().map(|(vector, _)| vector).collect()
    }

    /// A pair among `seen` for each condition that has one: unique-cause if possible, and from few vectors in all.
    pub fn pairs<'v>(&self, seen: impl IntoIterator<Item = &'v Vector>) -> Vec<Option<Pair>> {
        let (mut seen, fewest): (OrderedSet<&Vector>, _) = (seen.into_iter().collect(), self.fewest_vectors());
        if fewest.iter().all(|vector| seen.contains(vector)) {
            seen = fewest.iter().collect();
        }
        let rows: Vec<(bool, Vec<bool>)> = seen.iter().map(|row| (self.outcome(row), self.deciding(row))).collect();
        let options = |condition: usize| {
            let side = |value: bool| {
                let (seen, rows) = (&seen, &rows);
                (0..rows.len()).filter(move |at| rows[*at].1[condition] && seen[*at][condition] == value)
            };
            let twin = |at: usize| Some([at, seen.get_index_of(&flipped(seen[at], condition))?]);
            let unique: Vec<[usize; 2]> = side(true).filter_map(twin).collect();
            if !unique.is_empty() {
                return (unique, true);
            }
            let opposite = |at: usize| Some([at, side(false).find(|other| rows[*other].0 != rows[at].0)?]);
            (side(true).filter_map(opposite).collect(), false)
        };
        let mut open: Map<usize, _> = (0..self.conditions.len()).map(|at| (at, options(at))).collect();
        let (mut pairs, mut is_used) = (vec![None; self.conditions.len()], vec![false; seen.len()]);
        loop {
            let offers = open.iter().flat_map(|(at, (options, _))| options.iter().map(move |option| (*at, *option)));
            let cost = |(at, option): &(usize, [usize; 2])| {
                (option.iter().filter(|row| !is_used[**row]).count(), option[0].max(option[1]), *at)
            };
            let Some((condition, option)) = offers.min_by_key(cost) else { return pairs };
            option.iter().for_each(|row| is_used[*row] = true);
            let is_unique_cause = open.remove(&condition).is_some_and(|(_, is_unique)| is_unique);
            pairs[condition] = Some(Pair { vectors: option.map(|row| seen[row].clone()), is_unique_cause });
        }
    }
}
