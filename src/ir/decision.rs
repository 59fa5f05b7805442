//! A decision is a Boolean expression, seen as a function of its conditions: the parts with no Boolean operator on top.
//!
//! Each occurrence is a condition of its own, so the function reads each once. A condition *decides* in a vector if
//! flipping it alone would flip the outcome, whether or not the program can make that other vector.
//! A condition that is skipped has no value. It is given a fixed one that masks nothing, and may differ in any pair.

use std::ops::{BitAnd, Not, Range};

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
    /// Skips its right side if the left is false.
    AndThen(Box<[Gate; 2]>),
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
    /// Gives the gate's value, and adds to `deciding`, for each of its conditions in `asked`, when that decides it.
    fn sweep<T: Truth>(&self, values: &[T], asked: &Range<usize>, deciding: &mut Vec<T>) -> T {
        match self {
            Gate::Condition(at) => {
                deciding.extend(asked.contains(at).then(|| T::from(true)));
                values[*at]
            }
            Gate::Constant(truth) => T::from(*truth),
            Gate::Not(inner) => !inner.sweep(values, asked, deciding),
            Gate::And(sides) | Gate::AndThen(sides) | Gate::Xor(sides) => {
                let (start, left) = (deciding.len(), sides[0].sweep(values, asked, deciding));
                let (middle, right) = (deciding.len(), sides[1].sweep(values, asked, deciding));
                if matches!(self, Gate::Xor(_)) {
                    return !(left & right) & !(!left & !right);
                }
                deciding[start..middle].iter_mut().for_each(|decides| *decides = *decides & right);
                deciding[middle..].iter_mut().for_each(|decides| *decides = *decides & left);
                left & right
            }
        }
    }

    /// The values that the gate can take when the condition is true and decides it. None if it lies elsewhere.
    fn effects(&self, condition: usize) -> Vec<bool> {
        match self {
            Gate::Condition(at) if *at == condition => vec![true],
            Gate::Condition(_) | Gate::Constant(_) => Vec::new(),
            Gate::Not(inner) => inner.effects(condition).into_iter().map(Not::not).collect(),
            Gate::And(sides) | Gate::AndThen(sides) | Gate::Xor(sides) => {
                match [sides[0].effects(condition), sides[1].effects(condition)].concat() {
                    effects if effects.is_empty() || !matches!(self, Gate::Xor(_)) => effects,
                    _ => vec![true, false],
                }
            }
        }
    }

    /// Gives the conditions from `*next` on their fixed values where they are skipped, and says where that is.
    fn fill<T: Truth>(&self, values: &mut [T], skipped: &mut [T], next: &mut usize) {
        match self {
            Gate::Condition(_) => *next += 1,
            Gate::Constant(_) => {}
            Gate::Not(inner) => inner.fill(values, skipped, next),
            Gate::And(sides) | Gate::Xor(sides) => sides.iter().for_each(|side| side.fill(values, skipped, next)),
            Gate::AndThen(sides) => {
                sides[0].fill(values, skipped, next);
                let (start, goes_on, rows) =
                    (*next, sides[0].sweep(values, &(0..0), &mut Vec::new()), sides[1].fewest());
                sides[1].fill(values, skipped, next);
                for (at, fixed) in (start..).zip(&rows[resting(&rows)].0) {
                    values[at] = if *fixed { !(goes_on & !values[at]) } else { goes_on & values[at] };
                    skipped[at] = !(goes_on & !skipped[at]);
                }
            }
        }
    }

    fn may_skip(&self) -> bool {
        match self {
            Gate::Condition(_) | Gate::Constant(_) => false,
            Gate::Not(inner) => inner.may_skip(),
            Gate::And(sides) | Gate::Xor(sides) => sides.iter().any(Gate::may_skip),
            Gate::AndThen(_) => true,
        }
    }

    /// Vectors of this gate's own conditions, with its value for each. One side goes through its vectors while the
    /// other stands on one that lets it through, and the two runs share a vector.
    fn fewest(&self) -> Vec<(Vector, bool)> {
        match self {
            Gate::Condition(_) => vec![(vec![true], true), (vec![false], false)],
            Gate::Constant(truth) => vec![(Vec::new(), *truth)],
            Gate::Not(inner) => inner.fewest().into_iter().map(|(vector, value)| (vector, !value)).collect(),
            Gate::And(sides) | Gate::AndThen(sides) | Gate::Xor(sides) => {
                let (left, right) = (sides[0].fewest(), sides[1].fewest());
                let (at_left, at_right) = (resting(&left), resting(&right));
                let others = (0..right.len()).filter(|at| *at != at_right).map(|at| (at_left, at));
                let join = |(one, other): (usize, usize)| {
                    let ((first, a), (second, b)) = (&left[one], &right[other]);
                    ([&first[..], second].concat(), if matches!(self, Gate::Xor(_)) { a ^ b } else { a & b })
                };
                (0..left.len()).map(|at| (at, at_right)).chain(others).map(join).collect()
            }
        }
    }
}

/// The position of the first vector that makes a gate true, if any does.
fn resting(rows: &[(Vector, bool)]) -> usize {
    rows.iter().position(|(_, value)| *value).unwrap_or(0)
}

impl Decision {
    pub fn outcome<T: Truth>(&self, values: &[T]) -> T {
        self.gate.sweep(values, &(0..0), &mut Vec::new())
    }

    pub fn may_skip(&self) -> bool {
        self.gate.may_skip()
    }

    /// Gives the skipped conditions their fixed values, and says which they are.
    pub fn fill<T: Truth>(&self, values: &mut [T]) -> Vec<T> {
        let mut skipped = vec![T::from(false); values.len()];
        self.gate.fill(values, &mut skipped, &mut 0);
        skipped
    }

    pub fn flipped(&self, vector: &[bool], condition: usize) -> Vector {
        let mut flipped = vector.to_vec();
        flipped[condition] ^= true;
        self.fill(&mut flipped);
        flipped
    }

    /// For each condition, whether it decides.
    pub fn deciding(&self, vector: &[bool]) -> Vec<bool> {
        let mut deciding = Vec::with_capacity(vector.len());
        self.gate.sweep(vector, &(0..vector.len()), &mut deciding);
        deciding
    }

    pub fn decides<T: Truth>(&self, condition: usize, values: &[T]) -> T {
        let mut deciding = Vec::new();
        self.gate.sweep(values, &(condition..condition + 1), &mut deciding);
        deciding[0]
    }

    /// The outcomes that a condition can decide by being true. Only under an exclusive or are there two.
    pub fn effects(&self, condition: usize) -> Vec<bool> {
        self.gate.effects(condition)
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
        let skipped: Option<Vec<Vector>> =
            self.may_skip().then(|| seen.iter().map(|row| self.fill(&mut row.to_vec())).collect());
        let options = |condition: usize| {
            let side = |value: bool| {
                let (seen, rows) = (&seen, &rows);
                (0..rows.len()).filter(move |at| rows[*at].1[condition] && seen[*at][condition] == value)
            };
            let twin = |at: usize| {
                let Some(skipped) = &skipped else {
                    return Some([at, seen.get_index_of(&self.flipped(seen[at], condition))?]);
                };
                let agree =
                    |other: usize, it: usize| seen[at][it] == seen[other][it] || skipped[at][it] || skipped[other][it];
                let is_twin = |other: &usize| {
                    rows[*other].0 != rows[at].0 && (0..seen[at].len()).all(|it| it == condition || agree(*other, it))
                };
                Some([at, side(false).find(is_twin)?])
            };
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
